"""Columns that are no forecasts. Those that are certain are left out, and doubtful ones are refused.

A poor, biased or constant column is a forecast, and so is one in the wrong unit or with faulty values.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, spaced_rows
from mixture._base.losses import Loss
from mixture._inputs.faults import Fault, about_columns
from mixture._inputs.quantile_names import quantile_name

VOUCHED = "experts"  # the key in a frame's `attrs` that lists columns known to be forecasts
_ROW_NUMBERS = re.compile(r"Unnamed: \d+|index|level_\d|__index_level_\d__|row_nr|\.\.\.1|")
_COUNTERS = re.compile(r"h|fold|window|horizon|step|lead", re.IGNORECASE)
_COVARIATES = re.compile(
    r"((air|mean|avg|min|max|is)[-_ ]?)?"
    r"(temp|temp[eé]ratur[ea]?|t2m|humidity|wind[-_ ]?speed|cloud[-_ ]?cover|irradiance|ghi|precipitation"
    r"|holiday|weekend|weekday|day[-_ ]?of[-_ ]?(week|year)|hour|day|week|month|year|date|time|timestamp"
    r"|(settlement[-_ ]?)?period|id|row)"
    r"([-_ ](°?[cfk]|\d+m|forecast)| ?[(\[].*)?",  # a unit or a height
    re.IGNORECASE,
)
_SAMPLE = 256  # rows that are looked at
_WILD = 10  # times the size that nine values in ten keep to
_FEWEST = 12  # rows that say anything by their values alone


class Vetting(NamedTuple):
    """How strictly to take the columns of a frame."""

    doubts: bool = True  # False where any feature may be an expert
    takes_quantiles: bool = False
    trusted: Collection[Hashable] = ()

    @classmethod
    def of(cls, loss: Loss, doubts: bool) -> "Vetting":
        """Quantiles are the very forecasts that a lopsided loss asks for."""
        return cls(doubts, loss.name == "custom" or (loss.name == "pinball" and loss.tau != 0.5))

    def trusting(self, frame: Any) -> "Vetting":
        """The same, with trust in the columns that a frame vouches for."""
        vouched = getattr(frame, "attrs", {}).get(VOUCHED)
        return self._replace(trusted=[*self.trusted, *vouched]) if vouched else self

    def left_out(self, names: list[Hashable], experts: Floats) -> list[Hashable]:
        """The columns that are certainly no forecasts: counters, interval ends and quantiles."""
        out = [
            name
            for column, name in enumerate(names)
            if (_is_counter(name, column, experts) or self._is_spread(name, names))
            and name not in self.trusted
        ]
        return out if len(out) < len(names) else []

    def doubtful(self, names: list[Hashable], experts: Floats, y: Floats) -> dict[Hashable, str]:
        """The columns that look like no forecasts of y, and why."""
        if not (self.doubts and len(y)):
            return {}
        suspects = [column for column in _suspects(names, experts, y) if names[column] not in self.trusted]
        if not suspects:
            return {}
        rows = spaced_rows(len(y), _SAMPLE)
        sample, reference = experts[rows], _without_wild(y[rows])
        observed = reference[~np.isnan(reference)]
        if len(observed) < _FEWEST or np.ptp(observed) == 0:  # the other forecasts stand in
            trusted = np.array([name in self.trusted for name in names])
            reference = _row_medians(sample[:, trusted] if trusted.any() else sample)
        nested = [] if self.takes_quantiles else _nested_quantiles(names, sample)
        reasons = {}
        for column in suspects:
            name, counts = names[column], _counts_rows(experts[:_SAMPLE, column])
            if name in nested:
                reasons[name] = "is one side of a spread"
            elif reason := _doubt(name, sample[:, column], reference, counts):
                reasons[name] = reason
        return reasons

    def questioned(self, names: list[Hashable], experts: Floats, y: Floats) -> list[Hashable]:
        """The columns that a frame must vouch for, if they are all to be experts."""
        return list(dict.fromkeys([*self.left_out(names, experts), *self.doubtful(names, experts, y)]))

    def _is_spread(self, name: Hashable, names: list[Hashable]) -> bool:
        """Whether a column gives the spread around a forecast that is there too."""
        parts = quantile_name(name)
        if parts is None or self.takes_quantiles:
            return False
        others = [*names, *self.trusted]
        if parts.stem in others and (parts.explicit or not str(name)[-1].isdigit()):
            return True
        return parts.explicit and parts.level != 0.5 and any(map(_is_central, others))


def doubt_faults(reasons: dict[Hashable, str], role: str, otherwise: str = "") -> list[Fault]:
    """The refusal of doubtful columns. `otherwise` takes the place of the usual ways to keep them."""
    if not reasons:
        return []
    names = list(reasons)
    otherwise = otherwise or (
        "Dates belong in the index, and a covariate in context=. "
        f"To keep a real forecast, set frame.attrs[{VOUCHED!r}] = {names!r}."
    )
    cause = f"looks like no forecast: it {reasons[names[0]]}"
    mend = f"Run `frame = frame.drop(columns={names!r})`. {otherwise}"
    return [ValueError(about_columns(names, role, cause, mend))]


@lru_cache(maxsize=4096)
def _has_counter_name(name: Hashable) -> bool:
    return bool(_ROW_NUMBERS.fullmatch(str(name)) or _COUNTERS.fullmatch(str(name)))


@lru_cache(maxsize=4096)
def _has_suspect_name(name: Hashable) -> bool:
    return bool(_COVARIATES.fullmatch(str(name)) or quantile_name(name))


def _is_central(name: Hashable) -> bool:
    """Whether a name may be that of a point forecast."""
    if parts := quantile_name(name):
        return parts.level == 0.5
    return not (_has_counter_name(name) or _has_suspect_name(name))


def _suspects(names: list[Hashable], experts: Floats, y: Floats) -> list[int]:
    """The quick look, at a few rows. It clears a column with a plain name that is ever near the target."""
    step = len(y) // 16 + 1
    sample, target = experts[::step], y[::step, None]
    target = np.where(np.isnan(target), sample[:, :1], target)
    near = np.abs(sample - target) <= 0.75 * np.abs(target)
    cleared = (near | ((sample >= target.min()) & (sample <= target.max()))).any(axis=0)
    if len(y) > 1:
        cleared &= np.abs(experts[1] - experts[0]) != 1  # it may count the rows
    return [column for column, name in enumerate(names) if _has_suspect_name(name) or not cleared[column]]


def _is_counter(name: Hashable, column: int, experts: Floats) -> bool:
    """Whether a column has the name of a counter, and its values. `h` may also be the eighth expert."""
    if not _has_counter_name(name) or (experts[:_SAMPLE, column] % 1 > 0).any():
        return False
    sample = experts[spaced_rows(len(experts), _SAMPLE)]
    values = sample[:, column]
    if np.isnan(values).all():
        return bool(_ROW_NUMBERS.fullmatch(str(name)))  # a separator at the end of each line
    if (values % 1 > 0).any():
        return False
    if name in ("Unnamed: 0", "index") or _counts_rows(experts[:_SAMPLE, column]):
        return True
    others = _row_medians(np.delete(sample, column, axis=1))
    return bool(np.mean(np.abs(values - others) <= 0.2 * np.abs(others)) < 0.5 * np.mean(~np.isnan(values)))


def _counts_rows(values: Floats) -> bool:
    steps = np.diff(values)
    return len(values) >= _FEWEST and max(np.mean(steps == 1), np.mean(steps == -1)) > 0.9


def _without_wild(y: Floats) -> Floats:
    """NaN in place of values such as -9999, beside which any forecast would look astray."""
    sizes = np.abs(y[~np.isnan(y) & (y != 0)])
    if not len(sizes):
        return y
    return np.where(np.abs(y) > _WILD * np.quantile(sizes, 0.9, method="lower"), np.nan, y)


def _doubt(name: Hashable, values: Floats, reference: Floats, counts: bool) -> str | None:
    """Why a column looks like no forecast of the reference, if it does."""
    both = ~np.isnan(values + reference)
    values, reference = values[both], reference[both]
    if not len(values):
        return None
    error, spread = np.abs(values - reference).mean(), np.abs(reference - np.median(reference)).mean()
    if error <= 0.9 * spread:
        return None
    if counts and _agreement(values, reference) < 0.99:
        return "counts the rows"
    astray = abs(values.mean() - reference.mean()) > 0.25 * np.abs(reference).mean()
    if (astray and _COVARIATES.fullmatch(str(name))) or _on_another_scale(values, reference):
        return f"is about {np.median(values):g} where the target is about {np.median(reference):g}"
    return None


def _on_another_scale(values: Floats, reference: Floats) -> bool:
    """Whether values move, never come near the reference, and are not the reference in another unit."""
    stuck = np.unique(values, return_counts=True)[1].max() >= len(values) / 2
    if len(values) < _FEWEST or stuck:
        return False
    low, high = np.quantile(reference, [0.02, 0.98])
    size, own_size = np.quantile(np.abs(reference), 0.8), np.quantile(np.abs(values), 0.8)
    if min(size, own_size) == 0 or size / 5 < own_size < size * 5:
        return False
    if (values.min() < low and values.max() > high) or ((values >= low) & (values <= high)).any():
        return False
    unit = 1000.0 ** round(np.log10(own_size / size) / 3)
    in_that_unit = np.median(np.abs(values / unit - reference)) < 0.15 * size
    return not (in_that_unit or _agreement(values, reference) > 0.7)


def _nested_quantiles(names: list[Hashable], sample: Floats) -> list[Hashable]:
    """Columns such as `p10` and `p90`, whose names may be levels and whose values keep to that order."""
    families = defaultdict(list)
    for column, name in enumerate(names):
        if parts := quantile_name(name):
            families[parts.stem].append((parts.level, column))
    nested = []
    for stem, members in families.items():
        if stem in names:
            members.append((0.5, names.index(stem)))
        members.sort()
        values = pd.DataFrame(sample[:, [column for _, column in members]]).dropna().to_numpy()
        if len(values) < _FEWEST or not members[0][0] < 0.5 < members[-1][0]:
            continue
        constant = (values == values[0]).all(axis=0).any()
        if not constant and (np.diff(values) >= 0).mean() > 0.95:
            nested += [names[column] for level, column in members if level != 0.5]
    return [] if len(nested) == len(names) == 2 else nested  # two bounds alone are a choice


def _agreement(values: Floats, reference: Floats) -> float:
    """The correlation of ranks, which faulty values hardly move."""
    return pd.DataFrame({"values": values, "reference": reference}).corr("spearman").fillna(0).iloc[0, 1]


def _row_medians(table: Floats) -> Floats:
    return pd.DataFrame(table).median(axis=1).to_numpy(float)
