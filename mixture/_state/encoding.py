"""Settings and labels as JSON values. Whatever JSON lacks becomes {"tag": content}."""

import dataclasses
import datetime
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from mixture._base.clock import stamps_of
from mixture._base.cutoffs import Cutoffs
from mixture._base.leads import AS_ISSUED, AsIssued
from mixture._base.losses import Loss, read_loss
from mixture._base.schedule import Schedule
from mixture.rules import RULES, Rule


class NeedsOwnCode(NamedTuple):
    """A stand-in for a user's rule or loss, which a file cannot hold."""

    name: str


def encode(value: Any) -> Any:
    match value:
        case np.number() | np.bool_():
            return encode(value.item())
        case float() if not math.isfinite(value):
            return {"float": repr(value)}
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [encode(item) for item in value]
        case tuple():
            return {"tuple": encode(list(value))}
        case np.ndarray():
            return {"array": encode(value.tolist())}
        case Mapping() | pd.Series():
            return {"dict": [encode(list(pair)) for pair in value.items()]}
        case datetime.datetime():
            return {"time": [value.isoformat(), _zone(value.tzinfo)]}
        case datetime.date():
            return {"date": value.isoformat()}
        case datetime.timedelta():
            return {"duration": pd.Timedelta(value).isoformat()}
        case pd.Index():
            return _encode_index(value)
        case AsIssued():
            return {"as issued": None}
        case Schedule() if "period" in value.to_dict():
            return {"every": list(value.to_dict().values())}
        case Schedule():
            return {"schedule": [value.block, value.delay]}
        case Cutoffs():
            return {"cutoffs": value.counts.tolist()}
        case Loss(function=None):
            return {"loss": [value.name, value.tau]}
        case Loss():
            return {"own": getattr(value.function, "__name__", "a function")}
        case Rule():
            return _encode_rule(value)
    raise TypeError(f"{value!r} cannot be saved. Use text, numbers, dates or tuples of them as labels.")


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    [(tag, content)] = value.items()
    return _DECODERS[tag](decode(content))


def _encode_rule(rule: Rule) -> Any:
    name = type(rule).__name__
    if RULES.get(name) is type(rule) and dataclasses.is_dataclass(rule):
        fields = {field.name: getattr(rule, field.name) for field in dataclasses.fields(rule)}
        with suppress(TypeError):  # a field that holds a function or a scipy object
            encoded = encode(fields)
            if not any(isinstance(part, NeedsOwnCode) for part in decode(encoded).values()):
                return {"rule": [name, encoded]}
    return {"own": name}


def _encode_index(index: pd.Index) -> Any:
    name = encode(index.name)
    if isinstance(index, pd.RangeIndex):
        return {"range": [index.start, index.stop, index.step, name]}
    if isinstance(index, pd.MultiIndex):
        return {"levels": [_encode_index(index.get_level_values(level)) for level in range(index.nlevels)]}
    if isinstance(index, pd.PeriodIndex):
        return {"periods": [stamps_of(index).tolist(), index.freqstr, name]}
    if isinstance(index, pd.DatetimeIndex):
        step = None
        with suppress(ValueError):  # custom calendars and offsets with options have no name that reads back
            step = index.freqstr if index.freq and to_offset(index.freqstr) == index.freq else None
        return {"times": [stamps_of(index).tolist(), index.unit, _zone(index.tz), step, name]}
    # Text gets whichever type the pandas that opens the file gives it.
    kind = None if pd.api.types.is_string_dtype(index) and index.dtype != "category" else str(index.dtype)
    return {"index": [encode(index.tolist()), kind, name]}


def _zone(zone: datetime.tzinfo | None) -> str | None:
    if zone is None:
        return None
    if (offset := zone.utcoffset(None)) is not None and not hasattr(zone, "key"):
        return str(datetime.timezone(offset))
    # Private to dateutil, which keeps no other name. A test watches it.
    file = getattr(zone, "_filename", None)
    return "dateutil/" + file.rpartition("zoneinfo/")[2] if file else str(zone)


def _times(stamps: list[int], unit: str, zone: str | None, step: str | None, name: Any) -> pd.Index:
    index = pd.DatetimeIndex(np.array(stamps, f"datetime64[{unit}]"), name=name)
    return pd.DatetimeIndex(index.tz_localize("UTC").tz_convert(zone) if zone else index, freq=step)


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "tuple": tuple,
    "array": np.array,
    "dict": dict,
    "time": lambda parts: pd.Timestamp(parts[0], tz=parts[1]),
    "date": datetime.date.fromisoformat,
    "duration": pd.Timedelta,
    "range": lambda parts: pd.RangeIndex(*parts[:3], name=parts[3]),
    "levels": pd.MultiIndex.from_arrays,
    "periods": lambda parts: pd.PeriodIndex.from_ordinals(
        np.array(parts[0], int), freq=parts[1], name=parts[2]
    ),
    "times": lambda parts: _times(*parts),
    "index": lambda parts: pd.Index(parts[0], parts[1], name=parts[2], tupleize_cols=False),
    "schedule": lambda parts: Schedule(*parts),
    "every": lambda parts: Schedule.every(parts[0], at=parts[1], horizon=parts[2]),
    "as issued": lambda _: AS_ISSUED,
    "cutoffs": lambda counts: Cutoffs(np.array(counts, np.int64)),
    "loss": lambda parts: read_loss(*parts),
    "rule": lambda parts: RULES[parts[0]](**parts[1]),
    "own": NeedsOwnCode,
}
