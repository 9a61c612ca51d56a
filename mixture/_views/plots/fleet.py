"""The figure of a fleet."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch

from mixture._base.arguments import whole
from mixture._base.words import count
from mixture._panel.health import Health
from mixture._views.drawing.colours import GRID, INK, MISS, MIXTURE, MUTED
from mixture._views.drawing.figure import view
from mixture._views.drawing.style import FONT, Numbers, heading, measure, name_rows, split
from mixture._views.text.formats import labels_of, name_of

_SHADES = LinearSegmentedColormap.from_list("errors", ["white", MIXTURE, "#062A45"]).with_extremes(bad=GRID)
_ERROR = "mean absolute error, as a share of the series' mean size"


@view(size=(11.0, 5.2), over="nothing")
def overview(health: Health, ax: Axes, worst: int = 20) -> list[Axes]:
    """The worst and the faulty series over time, beside the error of every series."""
    over_time, ranking = split(ax, 1, 2, width_ratios=[2.1, 1])
    _over_time(health, over_time, _chosen(health, whole(worst, "worst", 1)))
    _ranking(health, ranking)
    return [over_time, ranking]


def _chosen(health: Health, most: int) -> np.ndarray:
    """The places of the worst series. A quarter each are kept for the most faulty, and for the failed."""
    failed, faults = health.errors.isna().to_numpy(), health.faults.to_numpy()
    faulty = np.argsort(-faults, kind="stable")[: min(most // 4, np.count_nonzero(faults))]
    places = [np.flatnonzero(failed)[: most // 4], faulty, np.flatnonzero(~failed), np.flatnonzero(failed)]
    return np.sort(pd.unique(np.concatenate(places))[:most])


def _over_time(health: Health, ax: Axes, places: np.ndarray) -> None:
    errors, periods = health.period_errors.to_numpy()[places], health.period_errors.columns
    top = np.nanquantile(errors, 0.99) or 1.0
    image = ax.imshow(errors, cmap=_SHADES, vmin=0, vmax=top, aspect="auto", interpolation="nearest")
    rows, columns = health.period_faults.to_numpy()[places].nonzero()
    crosses = ax.scatter(columns, rows, s=16, marker="x", linewidths=1.2, color=MISS)
    scores = ["no forecast" if np.isnan(error) else f"{error:.1f}%" for error in health.errors.iloc[places]]
    name_rows(
        ax,
        [f"{name_of(id)} · {score}" for id, score in zip(health.errors.index[places], scores, strict=True)],
    )
    ax.grid(False)
    ticks = np.unique(np.linspace(0, len(periods) - 1, 5).round().astype(int))
    ax.set_xticks(ticks, labels_of(periods[ticks]))
    legend = [(crosses, "faulty values")] if len(rows) else []
    if np.isnan(errors).any():
        legend.append((Patch(color=GRID), "no forecast or no reading"))  # type: ignore[arg-type]
    whole_fleet = len(places) == len(health.errors)
    heading(ax, "Each series' error" if whole_fleet else "The worst and the faulty series", legend)
    bar = ax.figure.colorbar(
        image, ax=ax, location="bottom", shrink=0.5, aspect=40, pad=0.02, format=Numbers("%")
    )
    bar.set_label(_ERROR, color=MUTED, fontsize=FONT)
    bar.ax.tick_params(labelsize=FONT, labelcolor=MUTED, length=0)
    bar.ax.spines[:].set_visible(False)


def _ranking(health: Health, ax: Axes) -> None:
    errors = health.errors.dropna()
    faulty, ranks = health.faults[errors.index].to_numpy() > 0, np.arange(1, len(errors) + 1)
    ax.scatter(errors[~faulty], ranks[~faulty], s=14, color=MIXTURE, linewidths=0, clip_on=False)
    crosses = ax.scatter(
        errors[faulty], ranks[faulty], s=16, marker="x", linewidths=1.2, color=MISS, clip_on=False
    )
    median = ax.axvline(errors.median(), color=INK, linewidth=0.8, linestyle=":")
    legend = [(median, f"median {errors.median():.1f}%")]
    if faulty.any():
        legend = [(crosses, f"{faulty.sum():,} with faults"), *legend]  # type: ignore[list-item]
    heading(ax, f"The {count(len(errors), 'series')} scored", legend)
    measure(ax.xaxis, "error", in_unit=False, suffix="%")
    measure(ax.yaxis, "rank", in_unit=False)
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    ax.set(xlim=(0, None), ylim=(1.02 * len(errors) + 0.5, 0.5 - 0.02 * len(errors)))
