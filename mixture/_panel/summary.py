"""What is read from the result of `panel`: the scores of each series, what was set aside, and a figure."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.coverage import covered
from mixture._base.arrays import Floats, Ints
from mixture._base.losses import SQUARE_LOSS, Function, Loss, read_loss
from mixture._base.timing import carried_by_all, read_schedule, schedule_for
from mixture._fleet.long_frames import CUTOFF, computed, frame_like, grouped, is_dask, long_table
from mixture._fleet.work import FAILURES, TELLING
from mixture._inputs.selection import BY_LEAD, CALENDAR, groups
from mixture._inputs.vetting import VOUCHED, Vetting
from mixture._panel.faults import Faults
from mixture._panel.health import Health, daily_health
from mixture._panel.long_frame import (
    CORRECTION,
    FORECAST,
    INTERVAL,
    SCREEN,
    WEIGHT,
    ColumnRoles,
    Columns,
    Readable,
)
from mixture._panel.windows import pairs_by_series
from mixture._scores.errors import comes_near_zero, error_scores, gain
from mixture._scores.means import numbered_means
from mixture._scores.ranking import chosen_forecasts, expert_order
from mixture._screen.verdicts import SOUND
from mixture._state.settings import Settings


def panel_summary(
    result: Any,
    id: Hashable = "unique_id",
    time: Hashable = "ds",
    target: Hashable = "y",
    *,
    by: Any = None,
    experts: Any = None,
    context: Any = None,
    loss: str | Function | Loss = "square",
    tau: float | None = None,
    schedule: Any = None,
    screen: bool | None = None,
) -> Any:
    """Score each series of what `panel` returned, as `Mixture.summary` scores the mixture.

    It adds the series' best expert, the coverage of each band, and the schedule. Faulty values are left out.
    If there are any, `left_out` and `faulty` count the observations and forecasts, and `raw_RMSE` is the
    error with them.

    Args:
        result: the frame that `panel` returned.
        id, time, target, experts, context: the columns, named as they were for `panel`. The result
            remembers its experts, unless it has been through a merge or a file.
        by: splits each series by a calendar cycle such as "month", or with a `cutoff` column by "lead" or
            "day of lead", or by a column of the result. It may be a list of these.
        loss, tau: the loss behind the columns `loss`, `gain` and `best_expert`, as for `Mixture`.
        schedule, screen: what `panel` was given, so that the same values are found faulty. A pandas result
            remembers these too.
    """
    result, loss = long_table(result), read_loss(loss, tau)
    roles, settings = _read(result, (id, time, target), experts, context, loss, schedule, screen)
    table = grouped(result, id, partial(_summarise, roles=roles, settings=settings, by=by))
    if is_dask(table):
        table = table.persist()  # the columns depend on what is found, and the work is not to be done twice
    if not computed(table[["left_out", "faulty"]]).any(axis=None):
        table = table.drop(columns=["left_out", "faulty", "raw_RMSE"])
    return table.assign(schedule=_schedule_in_words(frame_like(result), schedule))


def panel_flags(
    result: Any,
    id: Hashable = "unique_id",
    time: Hashable = "ds",
    target: Hashable = "y",
    *,
    experts: Any = None,
    context: Any = None,
    loss: str | Function | Loss = "square",
    tau: float | None = None,
    schedule: Any = None,
    screen: bool | None = None,
) -> Any:
    """What `panel` set aside: a row for each run, as in `Mixture.flags`, indexed by the series' id.

    Args:
        result, id, time, target, experts, context, schedule, screen: as for `panel_summary`.
        loss, tau: the loss that `panel` was given.
    """
    result, loss = long_table(result), read_loss(loss, tau)
    roles, settings = _read(result, (id, time, target), experts, context, loss, schedule, screen)
    return grouped(result, id, partial(_flags, roles=roles, settings=settings))


def panel_plot(
    result: Any,
    id: Hashable = "unique_id",
    time: Hashable = "ds",
    target: Hashable = "y",
    *,
    experts: Any = None,
    schedule: Any = None,
    screen: bool | None = None,
    **options: Any,
) -> Any:
    """A figure of a fleet: the error of every series, and day by day that of the worst and the faulty.

    Errors are in per cent of each series' mean size, so that large and small ones compare.

    Args:
        result, id, time, target, experts, schedule, screen: as for `panel_summary`.
        options: `worst`, how many series to name, and `ax` and `title` as for any figure.
    """
    from mixture._views.plots.fleet import overview

    result = long_table(result)
    roles, settings = _read(result, (id, time, target), experts, None, SQUARE_LOSS, schedule, screen)
    days = computed(grouped(result, id, partial(daily_health, roles=roles, settings=settings)))
    return overview(Health.of(days, frame_like(result).attrs.get(FAILURES, {})), **options)


def _read(
    result: Any,
    keys: tuple[Hashable, Hashable, Hashable],
    experts: Any,
    context: Any,
    loss: Loss,
    schedule: Any,
    screen: bool | None,
) -> tuple[ColumnRoles, Settings]:
    """The columns and options that `panel` was given: as they are named, or else as the result remembers."""
    like, columns = frame_like(result), result.columns
    if FORECAST not in columns:
        raise ValueError(f"The frame has no column {FORECAST!r}. Pass what panel returned.")
    added = {FORECAST, *(f"{WEIGHT}{name}" for name in columns)}
    if experts is None:
        experts = [name for name in like.attrs.get(VOUCHED, ()) if name in columns] or None
    if experts is None:
        added.add(CORRECTION)
    given = like.drop(columns=added, errors="ignore")
    roles = ColumnRoles.of(given, keys, experts, context, Vetting.of(loss, doubts=False))
    if screen is None:
        screen = like.attrs.get(SCREEN, True)
    return roles, Settings.read(loss=loss, schedule=schedule_for(like, schedule), screen=screen)


def _schedule_in_words(result: pd.DataFrame, stated: Any) -> str:
    if CUTOFF in result.columns:
        return "by the cutoff column"
    if stated is not None:
        return str(read_schedule(stated))
    return str(carried_by_all(result) or "not recorded")


def _flags(result: pd.DataFrame, roles: ColumnRoles, settings: Settings) -> pd.DataFrame:
    columns = Readable.of(result, roles, TELLING).columns
    return Faults.of(columns, roles.names, settings).flags(columns, roles)


def _lines(result: pd.DataFrame, columns: Columns, id: Hashable, by: Any) -> tuple[Ints, pd.Index]:
    """The line of the table that each row belongs to, and the labels of the lines."""
    if by is None:
        return columns.series.astype(np.intp), columns.ids.rename(id)
    names, index = by if isinstance(by, list) else [by], columns.times
    choices = (*CALENDAR, *BY_LEAD)
    for name in names:
        if not isinstance(name, str) or name not in (*choices, *result.columns):
            listed = ", ".join(map(repr, choices))
            raise ValueError(f"by must be one of {listed}, or the name of a column, not {name!r}.")
        if name in BY_LEAD and columns.cutoffs is None:
            raise ValueError(f"by={name!r} needs a cutoff column, which says when each row was forecast.")
    if columns.cutoffs is not None:
        index = pairs_by_series(columns.times, columns.cutoffs, columns.groups())
    keys = [groups(index, name) if name in choices else pd.Index(result[name]) for name in names]
    lines = pd.Series(0, range(len(index))).groupby(
        [columns.ids[columns.series].rename(id), *keys], observed=True, dropna=False
    )
    return lines.ngroup().to_numpy(), lines.size().index


def _summarise(result: pd.DataFrame, roles: ColumnRoles, settings: Settings, by: Any) -> pd.DataFrame:
    readable, given, _ = Readable.of(result, roles, TELLING)
    result, loss = result[readable], settings.loss
    forecast = result[FORECAST].to_numpy(float)
    faults = Faults.of(given, roles.names, settings)
    columns = faults.sound(given)
    lines, labels = _lines(result, columns, roles.id, by)
    count = len(labels)
    y = np.where(np.isnan(forecast), np.nan, columns.y)

    def mean(values: Floats) -> Floats:
        return numbered_means(values, lines, count)

    losses = loss(forecast, y)
    best = expert_order(columns.experts, y, loss, mean, lines)[0]
    rival = chosen_forecasts(columns.experts, best, lines)
    benchmark = mean(loss(rival, y))
    best_expert = pd.array(np.array([str(name) for name in roles.experts])[best], "string")
    best_expert[np.isnan(benchmark)] = None
    table = {
        **error_scores(forecast, y, mean),
        "loss": mean(losses),
        "gain": gain(mean(np.where(np.isnan(rival), np.nan, losses)), benchmark),
        "best_expert": best_expert,
        "rows": np.bincount(lines[~np.isnan(y)], minlength=count),
    }
    table["MAPE"][comes_near_zero(y, mean, lines)] = np.nan
    for name in result.columns:
        if INTERVAL.fullmatch(str(name)) and name.startswith(f"{FORECAST}-lo-"):
            lower, upper = result[name].to_numpy(), result[name.replace("-lo-", "-hi-")].to_numpy()
            table[name.replace(f"{FORECAST}-lo-", "coverage-")] = mean(covered(y, lower, upper))
    faulty = faults.y != SOUND
    left_out = pd.DataFrame({"line": lines[faulty], "time": columns.times[faulty]}).drop_duplicates()
    table["left_out"] = np.bincount(left_out["line"], minlength=count)
    table["faulty"] = np.bincount(lines[faults.experts.nonzero()[1]], minlength=count)
    table["raw_RMSE"] = np.sqrt(mean((forecast - given.y) ** 2))
    return pd.DataFrame(table, labels)
