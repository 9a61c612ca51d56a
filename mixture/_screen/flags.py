"""What was set aside or filled, as a table of runs and as one warning."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import pandas as pd

from mixture._base.leads import has_leads, times_of
from mixture._base.warning import warn_user
from mixture._base.words import count
from mixture._inputs.frames import Data
from mixture._screen.screening import Verdicts
from mixture._screen.verdicts import REASONS

_MOST_NAMED = 3  # columns, in a warning
_held_back: ContextVar[list[pd.DataFrame] | None] = ContextVar("held_back", default=None)


def flags_of(data: Data, verdicts: Verdicts) -> pd.DataFrame:
    """The runs of faulty observations and forecasts."""
    columns: list[tuple[Hashable, np.ndarray]] = []
    if verdicts.y is not None:
        columns.append((target_name(data), verdicts.y))
    if verdicts.experts is not None:
        columns += [
            (data.names[k], verdicts.experts[:, k]) for k in np.flatnonzero(verdicts.experts.any(axis=0))
        ]
    if not has_leads(data.index):
        return runs_of(data.index, columns)
    by_time = pd.DataFrame(dict(enumerate(codes for _, codes in columns)), times_of(data.index))
    by_time = by_time.groupby(level=0).max()  # a time is flagged if any of its rows is
    return runs_of(by_time.index, [(name, by_time[k].to_numpy()) for k, (name, _) in enumerate(columns)])


def target_name(data: Data) -> Hashable:
    """What `flags` calls the observations."""
    return "y" if data.target is None else data.target


def runs_of(
    index: pd.Index, columns: Iterable[tuple[Hashable, np.ndarray]], reasons: Sequence[str] = REASONS
) -> pd.DataFrame:
    """A line for each run of one code, in time order. Codes are places in `reasons`, and 0 is no finding."""
    starts, stops, names, words = [], [], [], []
    for name, codes in columns:
        edges = np.flatnonzero(np.diff(codes, prepend=0, append=0))
        for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
            if codes[start]:
                starts.append(start)
                stops.append(stop)
                names.append(name)
                words.append(reasons[codes[start]])
    order = np.argsort(starts, kind="stable")
    first, last = np.array(starts, int)[order], np.array(stops, int)[order] - 1
    labels = index.to_flat_index()
    table = {
        "start": labels[first],
        "end": labels[last],
        "column": pd.Series([names[run] for run in order], dtype=object),
        "reason": pd.Series([words[run] for run in order], dtype=str),
        "rows": last - first + 1,
    }
    return pd.DataFrame(table, copy=False)


def joined_flags(*tables: pd.DataFrame | None) -> pd.DataFrame | None:
    """Several tables of runs as one, in time order. None if there is none."""
    present = [table for table in tables if table is not None and len(table)]
    return pd.concat(present).sort_values("start", kind="stable", ignore_index=True) if present else None


def warn_of(flags: pd.DataFrame, where: str = ".flags") -> None:
    """One warning that sums the flags up, if there are any. `where` says how to see them all."""
    if flags.empty:
        return
    if (held := _held_back.get()) is not None:
        held.append(flags)
        return
    totals: dict[Hashable, int] = {}
    reasons: dict[Hashable, dict[str, None]] = {}
    for name, reason, rows in zip(flags["column"], flags["reason"], flags["rows"], strict=True):
        totals[name] = totals.get(name, 0) + rows
        reasons.setdefault(name, {})[reason] = None
    worst = sorted(totals, key=lambda name: -totals[name])
    parts = [f"{totals[name]:,} in {name!r} ({', '.join(reasons[name])})" for name in worst[:_MOST_NAMED]]
    if len(worst) > _MOST_NAMED:
        parts.append(f"the rest in {count(len(worst) - _MOST_NAMED, 'other column')}")
    warn_user(
        f"Set aside or filled {count(sum(totals.values()), 'value')}, from {flags['start'].iloc[0]} on: "
        f"{'; '.join(parts)}. See {where}. To take every value as it is, pass screen=False."
    )


@contextmanager
def holding_back() -> Iterator[list[pd.DataFrame]]:
    """Gives a list that takes this thread's flags in place of their warnings."""
    held: list[pd.DataFrame] = []
    token = _held_back.set(held)
    try:
        yield held
    finally:
        _held_back.reset(token)


def warn_of_many(flags: Mapping[Hashable, pd.DataFrame | None], where: str) -> None:
    """One warning for the flags of several series, by id. It names (id, column) pairs."""
    named = [
        runs.assign(column=[(label, name) for name in runs["column"]])
        for label, runs in flags.items()
        if runs is not None and len(runs)
    ]
    if (joined := joined_flags(*named)) is not None:
        warn_of(joined, where)
