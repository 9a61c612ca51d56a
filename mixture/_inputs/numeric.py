"""Columns as floats, or a refusal that names every column that is not, with the cause."""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.clock import TIME_INDEXES
from mixture._inputs.dates import CLOCK, DATE, column_mend
from mixture._inputs.faults import Fault, about_columns, refuse

LARGEST = 1e60  # the rules add up fourth powers, which must stay finite
_NUMERIC = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}
_MOST_MARKERS = 10  # spellings of a missing value
Marks = tuple[str, str]  # the decimal mark, and the one that groups digits
# The first pair that reads the most is taken.
_MARKS = (
    (".", ""),
    (".", ","),
    (",", ""),
    (",", "."),
    *((decimal, space) for decimal in ",." for space in " \u00a0\u202f'"),
)


class Survey(NamedTuple):
    """What is wrong with a frame's values, and the numbers that it would hold once mended."""

    faults: list[Fault]
    legible: pd.DataFrame


class _Finding(NamedTuple):
    columns: list[Hashable]
    cause: str
    mend: str
    kind: type[Fault] = TypeError


def numbers(data: pd.Series | pd.DataFrame, role: str) -> Floats:
    """The values as floats, with NaN where they are missing. They may share memory with `data`."""
    values = data.to_numpy()
    if values.dtype.kind in "fiub":
        values = values.astype(np.float64, copy=False)
    else:
        columns = [data] if isinstance(data, pd.Series) else [column for _, column in data.items()]
        if not all(map(_is_numeric, columns)):
            refuse(survey(data, role).faults)
        values = np.array([_floats(column) for column in columns]).reshape(data.shape[::-1]).T
    if _out_of_range(values):
        refuse(survey(data, role).faults)
    return values


def are_numbers(column: pd.Series) -> bool:
    """Whether a column plainly has nothing for a `survey` to find."""
    values = column.to_numpy()
    return values.dtype.kind in "fiub" and not _out_of_range(values.astype(np.float64, copy=False))


def survey(data: pd.Series | pd.DataFrame, role: str, timed: bool = False) -> Survey:
    """Look at every cell. Columns with the same fault share one message. `timed` rows need no more dates."""
    frame = data.to_frame() if isinstance(data, pd.Series) else data
    texts = {name: _text(column) for name, column in frame.items() if not _is_numeric(column)}
    dates = [name for name, text in texts.items() if holds_dates(text)]
    findings, taken = [], dates
    if dates:
        mend, taken = _dates_mend(frame, dates, timed)
        cause = f"holds dates ({_example(texts[dates[0]])}), which belong in the index"
        findings.append(_Finding(dates, cause, mend))
    texts = {name: text for name, text in texts.items() if name not in dates}
    marks = _marks_of(texts)
    findings += _text_findings(texts, marks, dates)

    columns = {name: _legible(column, marks) for name, column in frame.items() if name not in taken}
    legible = pd.DataFrame(columns, frame.index, dtype=float)
    huge = legible.abs() > LARGEST
    if huge.any(axis=None):
        names = legible.columns[huge.any()].tolist()
        cells = legible[names[0]][huge[names[0]].to_numpy()]
        value = "an infinite value" if np.isinf(cells.iloc[0]) else f"a value beyond the limit of {LARGEST:g}"
        cause = f"has {value} at row {cells.index[0]}"
        findings.append(_Finding(names, cause, "Mend it, or replace it by NaN.", ValueError))

    if isinstance(data, pd.Series):
        faults = [kind(f"{role} {cause}. {mend}") for _, cause, mend, kind in findings]
    else:
        faults = [kind(about_columns(names, role, cause, mend)) for names, cause, mend, kind in findings]
    return Survey(faults, legible.mask(huge).dropna(axis=1, how="all"))


def _text_findings(texts: dict[Hashable, pd.Series], marks: Marks, dates: list[Hashable]) -> list[_Finding]:
    """Why columns of text are not numbers."""
    separated, spoiled, words, plain = {}, {}, {}, {}  # for each column, the cells that show it
    for name, text in texts.items():
        read, plainly_read = _parsed(text, marks).to_numpy(), _parsed(text, _MARKS[0]).to_numpy()
        unread = np.isnan(read)
        marked = ~unread & (read != plainly_read)
        if unread.all():
            words[name] = text
        elif unread.any():
            spoiled[name] = text[unread]
        elif not marked.any():
            plain[name] = text
        if marked.any():
            separated[name] = text[marked]

    spelling = "decimal commas" if marks[0] == "," else "grouped digits"
    drop = f"Take the unit off any numbers, or run `frame = frame.drop(columns={list(words)!r})`."
    kinds = [
        (separated, f"is text that looks like numbers with {spelling}", _marks_mend(marks, dates)),
        (spoiled, "holds text among its numbers", _markers_mend(spoiled.values())),
        (words, "holds text, not numbers", drop),
        (plain, "holds numbers as text", "Convert it with pd.to_numeric."),
    ]
    return [
        _Finding(list(cells), f"{cause} ({_example(next(iter(cells.values())))})", mend)
        for cells, cause, mend in kinds
        if cells
    ]


def _marks_mend(marks: Marks, dates: list[Hashable]) -> str:
    decimal, thousands = marks
    options = [f"decimal={decimal!r}", *([f"thousands={thousands!r}"] if thousands else [])]
    if thousands == "." and dates:  # or pandas would read 31.01.2024 as a number
        options.append(f"dtype={dict.fromkeys(dates, 'str')!r}")
    doubt = ", or with decimal=',' if they are decimal commas" if thousands == "," else ""
    return f"Read the file with `{', '.join(options)}`{doubt}."


def _markers_mend(columns: Iterable[pd.Series]) -> str:
    markers = sorted({cell for cells in columns for cell in cells})
    has_figures = any(re.match(r"(?!#).*\d", marker) for marker in markers)  # #DIV/0! is no number
    if len(markers) > _MOST_MARKERS or has_figures:
        return "Mend those cells, or drop their rows."
    return f"If that marks a missing value, read the file with `na_values={markers!r}`."


def _dates_mend(frame: pd.DataFrame, dates: list[Hashable], timed: bool) -> tuple[str, list[Hashable]]:
    if timed or (isinstance(frame.index, TIME_INDEXES) and frame.index.is_unique):
        return f"The rows have times already, so run `frame = frame.drop(columns={dates!r})`.", dates
    return column_mend(frame, dates)


def _text(column: pd.Series) -> pd.Series:
    return column.dropna().astype(str).str.strip()


def _marks_of(texts: dict[Hashable, pd.Series]) -> Marks:
    """The decimal and grouping marks of a file, which all of its columns share."""
    if not texts:
        return _MARKS[0]
    sample = pd.concat([text.iloc[:: len(text) // 2000 + 1] for text in texts.values()])
    return max(_MARKS, key=lambda marks: _parsed(sample, marks).count())


def _parsed(text: pd.Series, marks: Marks) -> pd.Series:
    decimal, thousands = marks
    if marks != _MARKS[0]:
        group = f"[0-9]{{1,3}}(?:[{thousands}][0-9]{{3}})+|" if thousands else ""
        number = f"[-+]?(?:{group}[0-9]+)(?:[{decimal}][0-9]+)?(?:[eE][-+]?[0-9]+)?"
        text = text.where(text.str.fullmatch(number, na=False))
        text = text.str.replace(thousands, "") if thousands else text
    return pd.to_numeric(text.str.replace(decimal, "."), errors="coerce").astype(float)


def _legible(column: pd.Series, marks: Marks) -> Floats:
    if _is_numeric(column):
        return _floats(column)
    return _parsed(column.astype(str).str.strip(), marks).to_numpy()


def holds_dates(column: pd.Series) -> bool:
    """Whether a column is mostly dates or times of day, as text or not."""
    sample = column.dropna().iloc[:: column.count() // 20 + 1].astype(str)
    return 2 * sum(bool(DATE.match(cell) or CLOCK.match(cell)) for cell in sample) > len(sample)


def _example(text: pd.Series) -> str:
    return f"{text.iloc[0][:40]!r} at row {text.index[0]}"


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "fiub" or pd.api.types.infer_dtype(column.dropna().astype(object)) in _NUMERIC


def _floats(column: pd.Series) -> Floats:
    present = column.notna().to_numpy()
    values = np.full(len(column), np.nan)
    values[present] = column[present].to_numpy(np.float64)
    return values


def _out_of_range(values: Floats) -> bool:
    if not values.size:
        return False
    return np.fmax.reduce(values, None) > LARGEST or np.fmin.reduce(values, None) < -LARGEST
