"""Builders, fits and options as plain data. Only the classes listed here are ever made from a file."""

from __future__ import annotations

import base64
import dataclasses
import json
import zlib
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from mixture import experts
from mixture._state.encoding import decode, encode
from mixture.experts._backtest.ledger import FitKey
from mixture.experts._backtest.roster import OWN_BUILDERS
from mixture.experts._features.warp import Warp
from mixture.experts.ar import FittedAR
from mixture.experts.builder import Fit
from mixture.experts.climatology import FittedClimatology
from mixture.experts.gam.model import FittedGAM, Part
from mixture.experts.gam.terms import Basis
from mixture.experts.least_squares import FittedLeastSquares
from mixture.experts.lightgbm import FittedLightGBM, library
from mixture.experts.net import FittedNeuralNet
from mixture.experts.regression import FittedRegression

# Saved files hold the names of these classes and of their fields.
_TERMS = experts.Categorical, experts.Cyclic, experts.Linear, experts.Smooth
_REGRESSIONS = FittedAR, FittedGAM, FittedLeastSquares, FittedRegression
_OTHER_FITS = FittedClimatology, FittedLightGBM, FittedNeuralNet
_PIECES = Part, Basis, Warp, FitKey
_CLASSES: dict[str, Any] = {
    each.__name__: each for each in (*OWN_BUILDERS, *_TERMS, *_REGRESSIONS, *_OTHER_FITS, *_PIECES)
}

_READERS: dict[str, Callable[[Any], Any]] = {
    "tuple": tuple,
    "floats": lambda parts: np.frombuffer(base64.b64decode(parts[0]), "<f8").reshape(parts[1]).copy(),
    "period": lambda index: index[0],
    "offset": to_offset,
    "trees": lambda text: library().Booster(model_str=text),
}


def pack(value: Any) -> np.ndarray:
    """A value as the bytes of compressed JSON. It raises `TypeError` if the value holds a user's own code."""
    return np.frombuffer(zlib.compress(json.dumps(encode(_tagged(value))).encode()), np.uint8)


def unpack(packed: np.ndarray) -> Any:
    try:
        text = zlib.decompress(packed.tobytes())
    except zlib.error as error:
        raise ValueError(str(error)) from error
    return _untagged(decode(json.loads(text)))


def is_plain(value: Any) -> bool:
    """Whether a value can be packed."""
    try:
        pack(value)
    except TypeError:
        return False
    return True


class PackedFit:
    """A fit from a file, which is unpacked only if it is used. It has no bytes if it was the user's code."""

    def __init__(self, packed: np.ndarray) -> None:
        self.packed = packed

    @cached_property
    def fit(self) -> Fit | None:
        return unpack(self.packed) if len(self.packed) else None


def _tagged(value: Any) -> Any:
    """The value, with a (tag, content) pair in place of each tuple, and of all that `encode` lacks."""
    kind: Any = type(value)
    if kind in _CLASSES.values():
        names = kind._fields if isinstance(value, tuple) else [f.name for f in dataclasses.fields(value)]
        return kind.__name__, {name: _tagged(getattr(value, name)) for name in names}
    if (kind.__module__, kind.__name__) == ("lightgbm.basic", "Booster"):
        return "trees", value.model_to_string()
    match value:
        case tuple():
            return "tuple", [_tagged(item) for item in value]
        case list() | range():
            return [_tagged(item) for item in value]
        case Mapping():
            return {key: _tagged(item) for key, item in value.items()}
        case np.ndarray() if value.dtype == float:  # as lists they would take most of a morning's time
            return "floats", [base64.b64encode(value.astype("<f8").tobytes()).decode(), list(value.shape)]
        case pd.Period():
            return "period", pd.PeriodIndex([value])
        case pd.offsets.BaseOffset():
            return "offset", value.freqstr
    return value


def _untagged(value: Any) -> Any:
    match value:
        case tuple((tag, content)) if tag in _CLASSES:
            return _CLASSES[tag](**_untagged(content))
        case tuple((tag, content)):
            return _READERS[tag](_untagged(content))
        case list():
            return [_untagged(item) for item in value]
        case dict():
            return {key: _untagged(item) for key, item in value.items()}
    return value
