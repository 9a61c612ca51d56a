"""The regular wall-clock grid under a time index. Lags are counted on it, so gaps never shift them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from mixture._base.arrays import Floats, Ints, require_memory
from mixture._base.clock import DAY, ended_by, wall_clock
from mixture._base.schedule import Schedule

YEAR = 365.2425  # days
_BYTES_PER_SLOT = 2000  # the features, and the GAM's basis
_MOST_SLOTS_PER_ROW = 20
_LASTING_STEPS = 48  # so many equal steps in a row are no chance gaps
_RESAMPLE = "Put the rows on a regular grid first, as in data.resample('1h').mean(). Gaps may stay."


@dataclass(frozen=True)
class TimeGrid:
    """Evenly spaced slots of wall-clock time, and the slot of each row.

    A skipped hour leaves empty slots, and a repeated hour visits its slots twice.
    """

    slots: Ints
    days: float  # from one slot to the next
    clock: Ints  # the wall clock of each row

    @classmethod
    def from_index(cls, index: pd.Index) -> "TimeGrid":
        """The grid at the commonest step of a sorted time index. An irregular index is refused."""
        clock = wall_clock(index)
        if len(index) < 3:
            raise ValueError(f"data has {len(index)} rows, too few to show a frequency. Give more history.")
        step = _commonest(np.diff(clock))
        if step >= 28 * DAY and not _all_multiples(np.diff(clock // DAY), step // DAY, 28):
            ticks, unit = clock.astype("datetime64[us]").astype("datetime64[M]").view(np.int64), YEAR / 12
        elif step >= DAY:
            ticks, unit = clock // DAY, 1.0
        else:
            ticks, unit = clock, 1 / DAY
        step = max(_commonest(np.diff(ticks)), 1)
        _require_regular(index, ticks, step, sub_daily=ticks is clock)
        slots = (ticks - ticks[0] + step // 2) // step
        slots -= slots.min()
        if slots.max() > _MOST_SLOTS_PER_ROW * len(slots):
            widest = np.diff(slots).argmax()
            raise ValueError(
                f"The index has no usable frequency: at its usual step, {len(slots):,} rows lie among "
                f"{slots.max() + 1:,} times. The longest gap is from {index[widest]} to {index[widest + 1]}. "
                "Check those dates, or resample to a longer step."
            )
        require_memory(
            (slots.max() + 1.0) * _BYTES_PER_SLOT,
            f"Building experts from {index[0]} to {index[-1]} at this frequency",
            "Give less history, or resample to a longer step.",
        )
        return cls(slots, step * unit, clock)

    @cached_property
    def size(self) -> int:
        """How many slots there are."""
        return int(self.slots.max()) + 1

    def count(self, days: float) -> int:
        """How many slots make this many days."""
        return round(days / self.days)

    @property
    def per_day(self) -> int:
        """The slots in a day, or 1 where rows are further apart."""
        return max(self.count(1), 1)

    @property
    def seasons(self) -> dict[str, int]:
        """The cycles worth a lag, in slots, shortest first."""
        days = {"day": 1, "week": 7} if self.count(7) >= 7 else {"year": YEAR}
        return {name: self.count(span) for name, span in days.items() if self.count(span) > 1}

    @property
    def has_week(self) -> bool:
        """Whether rows are a day apart or less, so that the features have a weekday and a weekend."""
        return "week" in self.seasons

    @property
    def season(self) -> int:
        """The longest of those cycles: a week, or a year where rows are further apart than a day."""
        return max(self.seasons.values(), default=1)

    @property
    def fewest_rows(self) -> int:
        """The fewest rows worth a regression: five days, or 12 to 26 rows that are a week or more apart."""
        return 5 * self._per_week // 7 if self.has_week else self.ample_rows

    @property
    def ample_rows(self) -> int:
        """So many rows can spare the incomplete ones: three weeks, or 12 to 26 sparser rows."""
        return 3 * self._per_week if self.has_week else min(max(2 * self.season, 12), 26)

    @cached_property
    def _per_week(self) -> int:
        """The slots of the week that ever have a row: not all, on business days or in office hours."""
        week = self.count(7)
        if self.slots.max() < 2 * week:
            return week
        return int(np.count_nonzero(np.bincount(self.slots % week)))

    def on_slots(self, values: Floats, rows: slice = slice(None)) -> Floats:
        """Values of `rows` on their slots, and NaN elsewhere. A slot keeps its first visit."""
        own, spread = self.on_own_slots(values, rows), np.full(self.size, np.nan)
        first = self.slots[rows].min(initial=self.size)
        spread[first : first + len(own)] = own
        return spread

    def on_own_slots(self, values: Floats, rows: slice) -> Floats:
        """The same, from the first of their slots to the last. `values` may have several columns."""
        slots, advancing = self.slots[rows], self._first_visits[rows]
        slots = slots - slots.min(initial=self.size)
        spread = np.full((slots.max(initial=-1) + 1, *values.shape[1:]), np.nan)
        spread[slots[advancing]] = values[advancing]
        return spread

    @cached_property
    def _first_visits(self) -> np.ndarray:
        return np.diff(np.maximum.accumulate(self.slots), prepend=-1) > 0

    def origins(self, schedule: Schedule, known: Ints) -> Ints:
        """For each row, the first slot that is unknown when its forecast is issued."""
        origins = np.minimum(np.maximum.accumulate(self.slots)[known], self.slots)
        if not schedule.timed or self.days > 1:
            return origins
        known_slots = schedule.known(pd.DatetimeIndex(self._ticks.view("datetime64[us]")))
        return np.minimum(origins, known_slots[self.slots])

    def origins_at(self, issues: Ints, known: Ints) -> Ints:
        """The first slot that is unknown at each of some wall-clock times, which know so many rows."""
        origins = np.maximum.accumulate(self.slots)[known]
        return origins if self.days > 1 else np.minimum(origins, ended_by(issues, self._ticks))

    @cached_property
    def _ticks(self) -> Ints:
        """The clock of each slot, up to a day long. It says where knowledge ends where rows are absent."""
        ticks = self.clock[0] + (np.arange(self.size) - self.slots[0]) * (DAY // self.per_day)
        ticks[self.slots] = self.clock
        return ticks

    def positions(self, clock: Ints) -> Floats:
        """Where any wall-clock times lie, in slots. Rows of days or months start with their day or month."""
        if self.per_day > 1:
            return self.slots[0] + (clock - self.clock[0]) / (DAY // self.per_day)
        if self.days == round(self.days):
            return (clock - self.clock[0] // DAY * DAY) / (DAY * self.days)
        dates = pd.DatetimeIndex(np.append(self.clock[0], clock).view("datetime64[us]"))
        months = (12 * dates.year + dates.month).to_numpy()
        within = ((dates.day - 1) / dates.days_in_month).to_numpy()
        return (months - months[0] + within)[1:] / round(12 * self.days / YEAR)

    def duration_in_words(self, rows: int) -> str:
        """A number of rows as a length of time."""
        days = rows * (7 / self._per_week if self.has_week else self.days)
        if self.days > 27:
            unit, length = "months", YEAR / 12
        elif self.days > 6:
            unit, length = "weeks", 7
        else:
            unit, length = "days", 1
        return f"{round(days / length, 1):g} {unit}"


def change_of_step(index: pd.Index) -> str:
    """Where the step between rows changes for long, and the mend, in words. Empty if it never does."""
    steps = np.diff(wall_clock(index))
    edges = np.flatnonzero(np.diff(steps, prepend=-1, append=-1))
    starts = edges[:-1][np.diff(edges) >= _LASTING_STEPS]
    changes = np.flatnonzero(np.diff(steps[starts]))
    if not len(changes):
        return ""
    earlier, later = starts[changes[0]], starts[changes[0] + 1]
    before, after = (to_offset(pd.Timedelta(steps[row], "us")).freqstr for row in (earlier, later))
    longer = before if steps[earlier] > steps[later] else after
    return (
        f"The step between rows changes from {before!r} to {after!r} at {index[later]}. Keep the rows on one "
        f"side of that time, or use one step throughout, as in data.resample({longer!r}).mean()."
    )


def _commonest(steps: Ints) -> int:
    values, counts = np.unique(steps, return_counts=True)
    return int(values[counts.argmax()])


def _all_multiples(gaps: Ints, step: int, unit: int) -> bool:
    """Whether rows are whole units apart, which tells every four or eight weeks from months."""
    return step % unit == 0 and not (gaps % step).any()


def _require_regular(index: pd.Index, ticks: Ints, step: int, sub_daily: bool) -> None:
    gaps = np.diff(ticks)
    stray = gaps % step != 0
    if not sub_daily:
        stray |= gaps == 0
    elif isinstance(index, pd.DatetimeIndex):
        stray &= np.diff(index.as_unit("us").view(np.int64)) % step != 0  # a clock change is no irregularity
    if stray.any():
        row = stray.argmax()
        raise ValueError(
            f"The index has no usable frequency: {index[row + 1]} follows {index[row]}, which does not fit "
            f"the usual step between rows. {change_of_step(index) or _RESAMPLE}"
        )
    if sub_daily and DAY % step:
        raise ValueError(
            f"The index has no usable frequency: its step, {pd.Timedelta(step, 'us')}, does not divide "
            f"a day. {_RESAMPLE}"
        )
