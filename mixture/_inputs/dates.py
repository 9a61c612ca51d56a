"""Dates that are not yet a time index: what pandas reads in them, and the code that makes them one."""

import re
import warnings
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_YEAR = r"(?:19|20)\d\d"
DATE = re.compile(
    rf"""(?ix)\s*(?:[^\W\d]+\.?,?\s)?(?:  # perhaps after a weekday
        \d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}(?!\d|\.\d|,\d)(?<!\.\d\d\d)  # 31.01.2024, and not 1.23.456
        | {_YEAR}(?:[-/]\d\d?$|[-\ ]?[qwm]\d|[-/\ ]{_MONTH}|[01]\d[0-3]\d[t\ ]\d|年)  # 2024-01, 2024Q1
        | (?:\d\d?[-/]|q[1-4][-/\ ]?){_YEAR}$  # 01/2024, Q1 2024
        | \d\d?\.?[-/\ ]?[^\W\d]{{3,}}\.?,?[-/\ ]?{_YEAR}  # 31 Jan 2024, in any language
        | (?:\d\d?[-/\ ])?{_MONTH}\.?[-/\ ]\d  # Jan 31, 31-Jan-24
    )"""
)
CLOCK = re.compile(r"\s*\d{1,2}:\d{2}")
_MIDNIGHT = "[ T]24:00"
_OFFSET = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)$")
_PERIOD = re.compile(r".*(period|hour|heure|stunde|hora|interval).*|he|sp", re.IGNORECASE)
_UNGUESSED_FORMATS = ("ISO8601", "%b-%y", "%b %y")
_DIGIT_FORMATS = {
    6: ("%Y%m", "%y%m%d"),
    8: ("%Y%m%d", "%d%m%Y", "%m%d%Y"),
}
DROP_BLANKS = "frame = frame[frame.index.notna()]"
_OWN_FORMAT = "Make them times with pd.to_datetime and the format that they have."
ZONE = "Set zone to the local one, such as 'Europe/Paris'."


class Reading(NamedTuple):
    """Times as pandas reads them, NaT where it cannot, and statements that leave the same in `times`."""

    times: pd.DatetimeIndex
    code: list[str]


def are_dates(labels: pd.Index | pd.Series) -> np.ndarray:
    """Which labels are spelt like dates."""
    return np.array([DATE.match(str(label)) is not None for label in labels], bool)


def read_text(text: pd.Index) -> Reading:
    """The best reading of dates in a variable `text`: the one that reads most, and then is most in order."""
    code = []
    if text.str.contains(" - ").any():  # a span counts from its start
        text = text.str.split(" - ").str[0]
        code.append("text = text.str.split(' - ').str[0]")
    late = np.asarray(text.str.contains(_MIDNIGHT, na=False), bool)
    if late.any():
        text = text.str.replace("24:00", "00:00")
        code.append(f"late = text.str.contains({_MIDNIGHT!r}, na=False).astype(int)")
        code.append("text = text.str.replace('24:00', '00:00')")
    first = next((label for label in text.dropna() if DATE.match(label)), str(text[0]))
    options, times = _best_reading(text, first)
    if times.hasnans:
        options["errors"] = "coerce"
    if _OFFSET.search(first):
        code.append(f"times = pd.to_datetime(text, {_keywords(options)}, utc=True).tz_convert(zone)")
    else:
        times = times.tz_localize(None)
        code.append(f"times = pd.to_datetime(text, {_keywords(options)})")
    if late.any():
        times += pd.to_timedelta(late.astype(int), "D")
        code.append("times += pd.to_timedelta(late, 'D')")
    return Reading(times, code)


def read_digits(labels: pd.Index) -> Reading | None:
    """Dates that are spelt as numbers such as 20240131, in a variable `text`. None if they are not."""
    width = len(str(labels.max()))
    text = labels.astype(str).str.zfill(width + width % 2)
    readings = {
        form: pd.to_datetime(text, format=form, errors="coerce")
        for form in _DIGIT_FORMATS.get(width + width % 2, ())
    }
    whole = [form for form, times in readings.items() if not times.hasnans and times.year.min() > 1800]
    if not whole:
        return None
    form = min(whole, key=lambda form: _turns(readings[form]))
    return Reading(
        readings[form], [f"times = pd.to_datetime(text.str.zfill({len(text[0])}), format={form!r})"]
    )


def index_mend(index: pd.Index) -> str:
    """How to turn an index of dates, as text or as numbers, into a time index."""
    reading = _read_labels(index)
    if reading is None:
        return "Set one with pd.to_datetime and set_index, in the format that the dates have."
    return _mend(["text = frame.index.astype(str)", *reading.code], reading.times)


def parsing_mend(column: pd.Series) -> str:
    """How to turn a column of dates into times, where it stands."""
    reading = _read_labels(pd.Index(column))
    if reading is None:
        return _OWN_FORMAT
    place = f"frame[{column.name!r}]"
    return _run([f"text = pd.Index({place}.astype(str))", *reading.code, f"{place} = times"])


def column_mend(frame: pd.DataFrame, names: list[Hashable]) -> tuple[str, list[Hashable]]:
    """How to make the index from the columns that hold dates or times of day, and the columns it takes."""
    texts = {name: pd.Index(frame[name].astype(str)) for name in names}
    clocks = [name for name in names if texts[name].str.match(CLOCK.pattern, na=False).any()]
    dates = [name for name in names if name not in clocks]
    if dates:
        source, text = f"pd.Index(frame[{dates[0]!r}].astype(str))", texts[dates[0]]
    elif isinstance(frame.index, pd.DatetimeIndex) or DATE.match(str(frame.index[0])):
        source, text = "frame.index.astype(str)", frame.index.astype(str)
    else:
        return "Join them to their dates with pd.to_datetime, and use set_index.", names
    reading = _read_labels(text)
    if reading is None:
        return f"{_OWN_FORMAT} Then use set_index.", names
    times, code = reading.times, [f"text = {source}", *reading.code]
    periods = [name for name in frame if _numbers_periods(frame[name])]
    only_days = (times.dropna() == times.dropna().normalize()).all()
    if only_days and clocks:
        seconds = "" if texts[clocks[0]].str.count(":").max() == 2 else ":00"
        clock = texts[clocks[0]].str.split("-").str[0].str.strip() + seconds
        times += pd.to_timedelta(clock, errors="coerce")
        code.append(f"clock = pd.Index(frame[{clocks[0]!r}].astype(str)).str.split('-').str[0].str.strip()")
        code.append(f"times += pd.to_timedelta(clock + {seconds!r}, errors='coerce')")
    elif only_days and periods and not times.is_unique:
        names, numbers = [*names, periods[0]], frame[periods[0]]
        minutes = 60 // round(numbers.max() / 24)
        elapsed = f"(frame[{periods[0]!r}].to_numpy() - {numbers.min():g}) * {minutes}"
        code.append(f"times = times.tz_localize(zone) + pd.to_timedelta({elapsed}, 'min')")
        times = times.tz_localize("UTC") + pd.to_timedelta(numbers.to_numpy() * minutes, "min")
    return _mend([*code, f"frame = frame.drop(columns={names!r})"], times), names


def zone_mend(times: pd.DatetimeIndex) -> str:
    """How to give naive times their zone, through clock changes of either kind."""
    keep = "keep='last'" if len(times) and times[0] > times[-1] else ""
    localise = f"frame.tz_localize(zone, ambiguous=~frame.index.duplicated({keep}), nonexistent='NaT')"
    return (
        f"`frame = {localise}; {DROP_BLANKS}`, which drops an hour that the clocks skipped. {ZONE} If each "
        f"stamp is the end of its period (hour ending), run `frame.index -= {_step(times)}` just before."
    )


def repeat_mend(times: pd.Index) -> str | None:
    """What to do about repeated times, where a clock change explains them."""
    if not isinstance(times, pd.DatetimeIndex) or times.tz is not None:
        return None
    repeated = times[times.duplicated()]
    once_a_year = repeated.normalize().nunique() == repeated.year.nunique() < 200
    if not (once_a_year and times.normalize().nunique() < len(times.unique())):
        return None
    if (repeated.hour == 0).all() and (repeated.day_of_week == 0).all():  # a long Sunday has spilled over
        return (
            "That looks like a clock change in numbered periods, such as 49 and 50. Count them from each "
            "day's local midnight, with the file's own dates and periods: `frame.index = "
            f"pd.DatetimeIndex(dates).tz_localize(zone) + (pd.Index(periods) - 1) * {_step(times)}`. {ZONE}"
        )
    if ((repeated.hour <= 4) | (repeated.hour == 23)).all():
        return f"That looks like a clock change. Give the times their zone: {zone_mend(times)}"
    return None


def _mend(code: list[str], times: pd.DatetimeIndex) -> str:
    """The statements that set the index, and what else those times will need."""
    code = [*code, "frame = frame.set_axis(times)", *([DROP_BLANKS] if times.hasnans else [])]
    mend, times = _run(code), times.dropna()
    if times.is_unique:
        return mend
    then = repeat_mend(times) or "Keep one row for each time. For many series in one frame, use panel."
    return f"{mend} Then {times[times.duplicated()][0]} comes twice. {then}"


def _run(code: list[str]) -> str:
    mend = f"Run `{'; '.join(code)}`."
    return f"{mend} {ZONE}" if "(zone)" in mend else mend


def _read_labels(labels: pd.Index) -> Reading | None:
    """The reading of labels, unless it would lose some of their dates."""
    if labels.dtype.kind in "iu":
        return read_digits(labels)
    reading = read_text(labels.astype(str))
    lost = reading.times.isna()
    return None if lost.all() or are_dates(labels[lost]).any() else reading


def _best_reading(text: pd.Index, first: str) -> tuple[dict[str, object], pd.DatetimeIndex]:
    def read(options: dict[str, object]) -> tuple[dict[str, object], pd.DatetimeIndex]:
        return options, pd.to_datetime(text, utc=True, errors="coerce", **options)

    # pandas warns where only one order of day and month fits.
    with warnings.catch_warnings(action="ignore"):
        orders = (False,) if re.match(r"\s*\d{4}", first) else (False, True)
        guesses = [guess_datetime_format(first, dayfirst) for dayfirst in orders]
        forms = dict.fromkeys([*guesses, *_UNGUESSED_FORMATS])
        readings = [read({"format": form}) for form in forms if form]
        if all(are_dates(text[times.isna()]).any() for _, times in readings):
            readings += [read({"format": "mixed", "dayfirst": dayfirst}) for dayfirst in orders]  # slow
    return min(readings, key=lambda each: (each[1].isna().sum(), _turns(each[1]), _longest_step(each[1])))


def _turns(times: pd.DatetimeIndex) -> int:
    """How many steps go against the main direction."""
    steps = np.diff(times.dropna().asi8)
    return int(min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)))


def _longest_step(times: pd.DatetimeIndex) -> int:
    """Swapping days and months makes it longer, even where the order stays right."""
    steps = np.abs(np.diff(times.dropna().asi8))
    return int(steps.max(initial=0))


def _step(times: pd.DatetimeIndex) -> str:
    steps = times.dropna().unique().sort_values().diff()[1:]
    minutes = steps.median().total_seconds() / 60 if len(steps) else 60
    return f"pd.Timedelta(minutes={minutes:g})"


def _numbers_periods(column: pd.Series) -> bool:
    """Whether a column counts the hours, half hours or quarters of each day."""
    if not (_PERIOD.fullmatch(str(column.name)) and column.dtype.kind in "iuf"):
        return False
    return column.min() in (0, 1) and 23 <= column.max() <= 100


def _keywords(options: dict[str, object]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())
