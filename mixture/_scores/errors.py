"""The scores of a point forecast, and the names under which people quote them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._scores.means import mean, running_total
from mixture._state.snapshot import Snapshot

_ERROR_NAMES = {"square": "RMSE", "absolute": "MAE", "percentage": "MAPE"}
NEAR_ZERO = 0.05  # of the observations' mean size


def error_scores(forecast: Floats, y: Floats, mean_of: Callable[[np.ndarray], Any] = mean) -> dict[str, Any]:
    """RMSE, MAE, MAPE and bias. MAPE is in per cent, and means nothing if the series `comes_near_zero`.

    Args:
        forecast, y: a value for each row.
        mean_of: takes a value for each row to their mean, or to a mean for each series.
    """
    errors = forecast - y
    bias = mean_of(errors)
    sizes = np.abs(errors, out=errors)
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = mean_of(sizes / np.abs(y))
    return {"RMSE": np.sqrt(mean_of(sizes**2)), "MAE": mean_of(sizes), "MAPE": 100 * relative, "bias": bias}


def comes_near_zero(y: Floats, mean_of: Callable[[np.ndarray], Any] = mean, series: Any = ()) -> Any:
    """Whether an observation is `NEAR_ZERO`. For several series, `series` has the number of each row's."""
    sizes = np.abs(y)
    return mean_of(sizes <= NEAR_ZERO * np.asarray(mean_of(sizes))[series]) > 0


def gain(loss: Any, benchmark: Any) -> Any:
    """The per cent of a benchmark's mean loss that is saved; NaN where the benchmark is perfect."""
    return 100 * (1 - loss / np.where(benchmark > 0, benchmark, np.nan))


def mean_loss(snapshot: Snapshot, raw: bool = False) -> float:
    """The mean loss over the rows that have a forecast and an observation, even a faulty one if `raw`."""
    losses = snapshot.loss(snapshot.predictions, snapshot.given.y if raw else snapshot.data.y)
    return mean(losses[~np.isnan(losses)])


def regret(snapshot: Snapshot, rival: Floats) -> Floats:
    """The running total of the loss less a rival forecast's; NaN on the rows that are not scored."""
    loss, y = snapshot.loss, snapshot.data.y
    return running_total(loss(snapshot.predictions, y) - loss(rival, y))


def in_unit(loss: Loss, value: Any) -> Any:
    """A mean loss as people quote it, which `error_name` names."""
    name = error_name(loss)
    if name == "RMSE":
        return np.sqrt(value)
    return 100 * value if name == "MAPE" else value


def error_name(loss: Loss) -> str:
    """What people call a mean loss, such as "RMSE"."""
    if loss.function is None and loss.name in _ERROR_NAMES:
        return _ERROR_NAMES[loss.name]
    name = f"mean {loss.name} loss"
    return f"{name} at {loss.tau:g}" if loss.tau else name
