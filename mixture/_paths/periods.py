"""The days, weeks or months that an issue forecasts whole."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.clock import STEPS_SEEN, TIME_INDEXES, instants, on_wall_clock, row_length, wall_clock
from mixture._base.leads import ISSUED, has_leads, lead_index, times_of
from mixture._base.recurrence import WEEK, Recurrence
from mixture._base.timing import Timing
from mixture._paths.issued import starts_of

STATISTICS = {"sum": np.add, "mean": np.add, "max": np.maximum, "min": np.minimum}
_WORDS = {"day": "1D", "week": "7D", "month": "MS"}


class Periods(NamedTuple):
    """Runs of rows, each of which is one period as one issue forecast it."""

    firsts: Ints  # the first row of each
    sizes: Ints  # how many rows it has
    places: Ints  # how many periods lie between its issue's first row and it
    labels: pd.Index  # its start, after its issue where there are leads

    @classmethod
    def of(cls, index: pd.Index, schedule: Timing, over: Any) -> Periods:
        """The periods that lack no row. A period that spans two issues is refused."""
        recurrence, times = read_over(over), times_of(index)
        if not isinstance(times, TIME_INDEXES):
            raise ValueError(
                f"over={over!r} needs a time index, and the rows have none. Set one with pd.to_datetime."
            )
        clock = wall_clock(times)
        numbers = recurrence.number(clock)
        issues = index.codes[0] if has_leads(index) else schedule.block_number(index)
        firsts = starts_of(numbers, issues) if has_leads(index) else starts_of(numbers)
        sizes = np.diff(firsts, append=len(index))
        begins, ends = recurrence.time(numbers[firsts]), recurrence.time(numbers[firsts] + 1)
        starts = on_wall_clock(begins, times)
        split = issues[firsts] != issues[firsts + sizes - 1]
        if split.any():
            raise ValueError(
                f"The period from {starts[split.argmax()]} spans several issues ({schedule}), so no one "
                f"forecast covers it. Choose a shorter period than over={over!r}, or forecast each whole: "
                'with schedule="day ahead" for days, or with Schedule.every and a horizon for longer ones.'
            )
        # Rows may be even on the wall clock, or run on through a change of the clocks.
        whole = _filled(clock, firsts, begins, ends)
        if getattr(times, "tz", None):
            whole |= _filled(instants(times), firsts, instants(starts), instants(on_wall_clock(ends, times)))
        whole |= _as_usual(clock, sizes, begins, ends)
        if not whole.any():
            raise ValueError(
                f"No issue forecasts a whole period of over={over!r}: the rows run from {times[0]} to "
                f"{times[-1]} ({schedule}). Choose another period, or forecast further ahead."
            )
        issue_starts = starts_of(issues)
        places = numbers[firsts] - numbers[issue_starts[issue_starts.searchsorted(firsts, "right") - 1]]
        labels = starts.as_unit(getattr(times, "unit", "us")).rename(times.name)
        if has_leads(index):
            labels = lead_index(index[firsts].get_level_values(ISSUED), labels)
        return cls(firsts, sizes, places, labels).take(whole)

    @property
    def lasts(self) -> Ints:
        """The last row of each."""
        return self.firsts + self.sizes - 1

    @property
    def offsets(self) -> Ints:
        """Where each begins among `rows`."""
        return self.sizes.cumsum() - self.sizes

    def rows(self) -> Ints:
        """The rows of them all."""
        return np.arange(self.sizes.sum()) + (self.firsts - self.offsets).repeat(self.sizes)

    def take(self, chosen: slice | np.ndarray) -> Periods:
        return Periods(*(part[chosen] for part in self))

    def holding(self, rows: Ints) -> np.ndarray:
        """Whether each has any of some rows."""
        rows = np.sort(rows)
        return rows.searchsorted(self.firsts) < rows.searchsorted(self.lasts, "right")

    def batches(self, rows: int) -> Iterator[Periods]:
        """The same periods, about so many rows at a time."""
        starts = starts_of(self.offsets // rows).tolist()
        return (self.take(slice(*ends)) for ends in zip(starts, [*starts[1:], None], strict=True))

    def reduced(self, values: Floats, of: str) -> Floats:
        """A statistic of each, from values on `rows`. It is NaN where any of them is."""
        reduced = STATISTICS[of].reduceat(values, self.offsets)
        return (reduced.T / self.sizes).T if of == "mean" else reduced


def read_over(over: Any) -> Recurrence:
    """The argument `over`, checked."""
    try:
        return Recurrence.read(_WORDS.get(str(over).lower(), over), None)
    except ValueError:
        raise ValueError(
            "over must be '1D' for days, 'W' for weeks from Monday, 'MS' for months, or another period "
            f"that Schedule.every takes, not {over!r}."
        ) from None


def read_of(of: Any) -> str:
    """The argument `of`, checked."""
    if not isinstance(of, str) or of.lower() not in STATISTICS:
        raise ValueError(f"of must be 'sum', 'mean', 'max' or 'min', as in of='max', over='1D', not {of!r}.")
    return of.lower()


def _filled(clock: Ints, firsts: Ints, begins: Ints, ends: Ints) -> np.ndarray:
    """Whether each period's rows fill it evenly. Their length is read from no later rows than its own."""
    steps, lasts = np.diff(clock, prepend=clock[0]), np.append(firsts[1:], len(clock)) - 1
    step = row_length(steps.take(lasts[:, None] - np.arange(STEPS_SEEN), mode="clip"))
    steps[firsts] = 0
    longest = np.maximum(np.maximum.reduceat(steps, firsts), ends - clock[lasts])
    return (clock[firsts] - begins < step) & (longest < 1.5 * step) & (step < 1.5 * (ends - begins))


def _as_usual(clock: Ints, sizes: Ints, begins: Ints, ends: Ints) -> np.ndarray:
    """Whether each period has its usual rows, in a series that closes at night or at weekends.

    The first two weeks tell at which times of the week rows come.
    """
    settled = clock[0] + 2 * WEEK
    usual = np.unique((clock[np.logical_and.accumulate(clock < settled)] - clock[0]) % WEEK)
    steps = np.diff(usual, append=WEEK)
    if steps.max() < 1.5 * steps.min():
        return np.zeros(len(sizes), bool)
    weeks, rest = np.divmod(np.array([begins, ends]) - clock[0], WEEK)
    before_begin, before_end = weeks * len(usual) + usual.searchsorted(rest)
    return (ends > settled) & (sizes == before_end - before_begin)
