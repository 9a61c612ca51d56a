"""A mixture's forecasts, with the band that it gives them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from mixture._bands.levels import tails
from mixture._base.arguments import read_levels
from mixture._scores.rows import Observed
from mixture._views.drawing.figure import view
from mixture._views.drawing.timeline import Timeline, period_or_latest
from mixture._views.plots import bands

if TYPE_CHECKING:
    from mixture import Mixture

FAN = (0.5, 0.8, 0.95)


@view()
def forecast(mix: Mixture, ax: Axes, period: Any = None, level: float | None = 0.9) -> None:
    """The forecast against the observations, with the band at `level` and its misses, or with no band."""
    if level is None:
        observed = Observed.of(mix.snapshot())
        time = Timeline(observed.y.index, period)
        bands.draw_forecast(ax, time, observed, mix.predictions, "Forecast and observations", [])
    else:
        bands.forecast(mix.band(level), ax, period=period)


@view()
def fan(mix: Mixture, ax: Axes, period: Any = None, levels: Sequence[float] = FAN) -> None:
    """Nested bands. Without a period, a long series shows its latest rows."""
    taus = fan_levels(levels)
    time = Timeline(mix.y.index, period_or_latest(mix.y.index, period))
    bands.draw_fan(ax, time, Observed.of(mix.snapshot()), mix.quantiles(taus), mix.predictions)


def fan_levels(levels: Sequence[float]) -> list[float]:
    """The levels of the quantiles that bound some central bands."""
    return sorted({tau for level in read_levels(levels, "levels") for tau in tails(level)})


@view()
def coverage(
    mix: Mixture, ax: Axes, period: Any = None, level: float = 0.9, window: Any = None, by: Any = None
) -> None:
    """The share of the observations inside the band, over a trailing `window` or for each group of `by`."""
    bands.coverage(mix.band(level), ax, period=period, window=window, by=by)
