"""Oracles: what the best choice would have been, with all the observations known."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import is_number, whole
from mixture._base.arrays import Floats, Ints, read_only, require_memory
from mixture._base.leads import has_leads, time_numbers
from mixture._base.losses import Function, Loss, read_loss
from mixture._base.schedule import ONE_STEP, Schedule
from mixture._base.timing import schedule_for
from mixture._base.waiting import announced
from mixture._inputs.frames import Data, check_observations, read
from mixture._inputs.sleepers import AwakeForecasts
from mixture._inputs.vetting import Vetting
from mixture._oracles.convex import best_convex, convex_bytes
from mixture._oracles.expert import best_expert
from mixture._oracles.linear import best_linear, linear_bytes
from mixture._oracles.shifting import best_path
from mixture._screen.flags import warn_of
from mixture._screen.screening import Verdicts
from mixture._state.screened import screened_history
from mixture._state.snapshot import Screened, Snapshot

MODELS = ("expert", "convex", "linear", "shifting")


@dataclass(frozen=True, eq=False, repr=False)
class Oracle:
    """The best use of the experts in hindsight, as `oracle` returns it.

    Attributes:
        model: "expert", "convex", "linear" or "shifting".
        loss: the mean loss over the rows with an observation and an awake expert.
        loss_function: the loss that was minimised.
        intercept: the constant that the linear oracle adds, or else zero.
        local: whether this is only a local optimum, since the problem is not convex.
        numerical: whether it was found by a numerical search, since the loss is the user's own.
    """

    model: str
    loss: float
    loss_function: Loss
    intercept: float
    local: bool
    numerical: bool
    _data: Data
    _predictions: Floats
    _weights: Floats
    _path: Ints | None
    _losses: Floats | None
    _screened: Screened | None = None

    @cached_property
    def predictions(self) -> pd.Series:
        """The forecast on every row; NaN where no expert is awake."""
        return pd.Series(self._predictions, self._data.index, name=self._data.target)

    @cached_property
    def coefficients(self) -> pd.Series:
        """The weight of each expert. For the shifting oracle, its share of the scored rows."""
        return pd.Series(self._weights, self._data.names, name="weight")

    @cached_property
    def y(self) -> pd.Series:
        """The observations, with NaN in place of faulty ones."""
        return pd.Series(self._data.y, self._data.index, name=self._data.target, copy=True)

    @cached_property
    def experts(self) -> pd.DataFrame:
        """The experts' forecasts, with NaN in place of faulty ones."""
        return pd.DataFrame(self._data.experts, self._data.index, self._data.names, copy=True)

    @cached_property
    def path(self) -> pd.Series | None:
        """The shifting oracle's expert on each row. It stays as it was over rows that are not scored.

        With leads, all the rows of one time have one expert, and switches are counted along the times.
        """
        if self._path is None:
            return None
        return pd.Series(self._data.names.to_flat_index()[self._path], self._data.index, name="expert")

    @cached_property
    def losses(self) -> pd.Series | None:
        """The shifting oracle's mean loss for each number of switches allowed; NaN where no path exists."""
        if self._losses is None:
            return None
        return pd.Series(self._losses, name="loss").rename_axis("switches")

    @property
    def flags(self) -> pd.DataFrame:
        """What the screen set aside, as `Mixture.flags` lists it."""
        return self.snapshot().flags()

    def snapshot(self) -> Snapshot:
        """The rows and the oracle's forecasts, as the read-only arrays that scores and views take.

        Every row knows all the rows, so the snapshot's schedule says nothing.
        """
        data = self._data._replace(y=read_only(self._data.y), experts=read_only(self._data.experts))
        known = np.broadcast_to(len(data.y), len(data.y))
        predictions = read_only(self._predictions)
        return Snapshot(data, known, ONE_STEP, self.loss_function, predictions, screened=self._screened)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """A matplotlib figure, or the `ax` that was passed.

        Args:
            kind: "ranking", "weights", "forecast", "switches" or "path". By default it is "switches" for
                the shifting oracle, and "ranking" for the others.
            options: `ax`, `period`, `title`, `unit`, `lead` or `issued`, and those of the kind.
        """
        from mixture import _views

        if not kind and self.model == "shifting":
            kind = "switches"
        return _views.view_of("oracle", kind)(self, **options)

    def __repr__(self) -> str:
        from mixture import _views

        return _views.card("oracle", self).text()

    def _repr_html_(self) -> str:
        from mixture import _views

        return _views.card("oracle", self).html()


def oracle(
    y: Any,
    experts: Any,
    model: str = "convex",
    loss: str | Loss | Function = "square",
    *,
    tau: float | None = None,
    awake: Any = None,
    switches: int | None = None,
    intercept: bool = False,
    penalty: float = 0.0,
    screen: bool = True,
    schedule: Schedule | str | None = None,
) -> Oracle:
    """The best use of the experts in hindsight: a yardstick, and never a forecast.

    Args:
        y, experts, loss, tau, awake, screen: as for `Mixture`.
        model: the best single "expert", the best fixed "convex" or "linear" mix, or the best "shifting"
            sequence of experts.
        switches: the most changes of expert that the shifting oracle may make.
        intercept: whether the linear oracle may add a constant.
        penalty: adds penalty · ‖w − 1/K‖² to the linear oracle's total loss.
        schedule: as for `Mixture`. Only the screen uses it, to judge each forecast by what was known then.

    >>> experts = pd.DataFrame({"low": [0.0, 1.0, 2.0], "high": [4.0, 5.0, 6.0]})
    >>> oracle([1.0, 2.0, 3.0], experts).coefficients.round(6).to_dict()
    {'low': 0.75, 'high': 0.25}
    >>> oracle([0.0, 5.0, 6.0], experts, "shifting", switches=1).path.tolist()
    ['low', 'high', 'high']
    """
    loss = read_loss(loss, tau)
    data = read(y, experts, awake, vetting=Vetting.of(loss, doubts=screen and str(model).lower() != "linear"))
    check_observations(data.y, data.index, loss)
    verdicts = Verdicts()
    if screen and len(data.y):
        verdicts = screened_history(data, schedule_for(experts, schedule), loss).verdicts(slice(len(data.y)))
    screened = Screened(data._replace(y=data.y.copy(), experts=data.experts.copy(order="F")), verdicts)
    best = screened_oracle(screened, model, loss, switches=switches, intercept=intercept, penalty=penalty)
    if screened.has_faults():
        warn_of(best.flags)
    return best


@announced("solving the oracle")
def screened_oracle(screened: Screened, model: str, loss: Loss, **options: Any) -> Oracle:
    """`oracle_of` the sound values. The result remembers what was set aside."""
    return replace(oracle_of(screened.sound(), model, loss, **options), _screened=screened)


def oracle_of(
    data: Data,
    model: str,
    loss: Loss,
    *,
    switches: int | None = None,
    intercept: bool = False,
    penalty: float = 0.0,
) -> Oracle:
    """`oracle` for data that are already checked. The result keeps `data`, and does not copy it."""
    model = _read_options(model, switches, intercept, penalty)
    require_room(data, [model], loss, penalty)
    # A path may use any expert that is awake at all.
    awake = np.ceil(data.awake) if model == "shifting" and data.awake is not None else data.awake
    scored, present, forecasts = _scored(data._replace(awake=awake))
    rows: Any = slice(None) if scored.all() else np.flatnonzero(scored)
    y = data.y[rows]
    if model in ("expert", "linear"):
        forecasts = forecasts.fill()

    weights, constant, path, losses = np.zeros(len(present)), 0.0, None, None
    if model == "shifting":
        places = _places_on_path(data.index, scored)
        times = places[rows] if has_leads(data.index) else None
        steps, losses = best_path(y, forecasts, loss, None if switches is None else int(switches), times)
        path = np.flatnonzero(present)[steps][places]
        weights = np.bincount(path[rows], minlength=len(present)) / len(y)
        predictions = _along(data, path)
    else:
        if model == "convex":
            weights[present] = best_convex(y, forecasts, loss)
        elif model == "expert":
            weights[present] = best_expert(y, forecasts, loss)
        else:
            weights[present], constant = best_linear(y, forecasts, loss, bool(intercept), float(penalty))
        predict = AwakeForecasts.mixed if model == "convex" else AwakeForecasts.combined
        predictions = fitted = predict(forecasts, weights[present])
        if len(y) < len(scored):
            predictions = np.empty(len(scored))
            predictions[rows] = fitted
            predictions[~scored] = predict(AwakeForecasts.of(data.experts, data.awake, ~scored), weights)
        predictions += constant
    return Oracle(
        model,
        float(loss(predictions[rows], y).mean()),
        loss,
        intercept=constant,
        local=model == "convex" and forecasts.uneven(),
        numerical=model in ("convex", "linear") and loss.function is not None,
        _data=data,
        _predictions=predictions,
        _weights=weights,
        _path=path,
        _losses=losses,
    )


def require_room(data: Data, models: Iterable[str], loss: Loss, penalty: float = 0.0) -> None:
    """Refuse some oracles before the first is solved, if one of them has too many experts."""
    rows, size = data.experts.shape
    needs = {"convex": convex_bytes(rows, size, loss), "linear": linear_bytes(rows, size, penalty)}
    for model in models:
        require_memory(needs.get(model, 0), f"The {model} oracle of {size:,} experts", "Keep fewer experts.")


def _scored(data: Data) -> tuple[np.ndarray, np.ndarray, AwakeForecasts]:
    """The rows with an observation and an awake expert, the experts awake on any, and their forecasts."""
    scored, present = ~np.isnan(data.y), np.ones(len(data.names), bool)
    forecasts = AwakeForecasts.of(data.experts, data.awake, scored)
    if forecasts.awake is not None:
        attended, present = forecasts.awake.max(axis=1) > 0, forecasts.awake.max(axis=0, initial=0) > 0
        if not attended.all():
            scored[scored.copy()] = attended
        if attended.any():
            forecasts = forecasts.select(attended, present)
    if not scored.any():
        raise ValueError("No row has both an observation and an awake expert, and an oracle needs some.")
    return scored, present, forecasts


def _places_on_path(index: pd.Index, scored: np.ndarray) -> Ints:
    """Each row's place among the times that are scored. Any other time takes that of the one before."""
    times = time_numbers(index)
    return np.maximum(np.cumsum(np.bincount(times, scored) > 0) - 1, 0)[times]


def _along(data: Data, path: Ints) -> Floats:
    """The forecast of one expert on each row. Where it sleeps, the mean of the awake ones."""
    cells = np.arange(len(path)), path
    predictions = data.experts[cells]
    asleep = np.isnan(predictions)
    if data.awake is not None:
        asleep |= data.awake[cells] == 0
    if asleep.any():
        predictions[asleep] = AwakeForecasts.of(data.experts, data.awake, asleep).mean()
    return predictions


def _read_options(model: Any, switches: Any, intercept: Any, penalty: Any) -> str:
    """The model's name, once the options are known to suit it."""
    name = model.lower() if isinstance(model, str) else None
    if name is None or name not in MODELS:
        raise ValueError(f"Unknown oracle {model!r}. Use one of {', '.join(MODELS)}.")
    if switches is not None:
        whole(switches, "switches")
        if name != "shifting":
            raise ValueError(
                "switches belongs to the shifting oracle. Add model='shifting', or leave it out."
            )
    if not isinstance(intercept, bool | np.bool_):
        raise TypeError(f"intercept must be True or False, not {intercept!r}.")
    if not (is_number(penalty) and 0 <= penalty < np.inf):
        raise ValueError(f"penalty must be a finite number from 0, not {penalty!r}.")
    if (intercept or penalty) and name != "linear":
        raise ValueError(
            "intercept and penalty belong to the linear oracle. Add model='linear', or leave them out."
        )
    return name
