"""Names of columns that hold an interval's end or a quantile, as forecasting libraries spell them."""

import re
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

_NUMBER = r"\d+(?:\.\d+)?"
_STEM = r"(?:(?P<stem>.*?)[-_ .]+)??"
_END = re.compile(
    rf"{_STEM}(?:(?:ci|pi)[-_ ])?(?P<side>lo|hi|lower|upper|lwr|upr)(?:[-_ ]?(?:bound|ci|pi))?"
    rf"(?:[-_ .]?(?P<width>{_NUMBER})%?)?",
    re.IGNORECASE,
)
_QUANTILE = re.compile(
    rf"{_STEM}(?P<mark>q|ql|quantile|percentile|p|)[-_ ]?"
    r"(?P<level>0?\.\d+|\d\d(?:\.\d+)?|[1-9]\.\d|(?<=q-)\d|5)%?",
    re.IGNORECASE,
)


class QuantileName(NamedTuple):
    """What a name says. It is `explicit` if it could hardly be a model's: `ar_p10` or `0.1` could."""

    stem: str
    level: float
    explicit: bool


@lru_cache(maxsize=4096)
def quantile_name(name: Hashable) -> QuantileName | None:
    """The model and the level in a name, if it has them.

    >>> quantile_name("ETS-lo-80")
    QuantileName(stem='ETS', level=0.1, explicit=True)
    """
    if end := _END.fullmatch(str(name)):
        width = _share(end["width"] or "90")
        level = (1 - width) / 2 if end["side"].lower().startswith("l") else (1 + width) / 2
        return QuantileName(end["stem"] or "", round(level, 12), end["width"] is not None and width >= 0.1)
    if quantile := _QUANTILE.fullmatch(str(name)):
        stem, mark = quantile["stem"] or "", quantile["mark"].lower()
        if mark or "." in quantile["level"] or str(name).endswith("%"):
            explicit = bool(stem) and mark not in ("p", "")
            return QuantileName(stem, _share(quantile["level"]), explicit)
    return None


def _share(number: str) -> float:
    return float(number) if float(number) < 1 else round(float(number) / 100, 12)
