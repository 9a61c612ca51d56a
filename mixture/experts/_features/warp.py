"""A scale on which the target is easier to learn, chosen from its training values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats

_CLEAR_OF_ZERO = 0.2  # the lowest percentile over the median
_HEAVY = 4.5  # how many widths lie between the median and the furthest thousandth; 3.1 for a normal law
_FURTHEST = 30  # on the new scale, so that the way back cannot overflow


class Warp(NamedTuple):
    """asinh((y − centre) / width): a line near the centre, and a logarithm far from it (Uniejewski, 2018).

    Load that keeps clear of zero is centred there, so that effects become proportions. Prices with heavy
    tails are centred on their median, which draws the tails in. Anything else, such as net load or solar
    output, gets so large a width that it stays as it is.
    """

    centre: float
    width: float

    @classmethod
    def of(cls, y: Floats) -> Warp:
        lowest, low, lower, median, upper, highest = np.nanquantile(y, [0.001, 0.01, 0.25, 0.5, 0.75, 0.999])
        if low > _CLEAR_OF_ZERO * median > 0:
            return cls(0.0, low / 2)
        width = (upper - lower) / 1.35
        if low < lower < upper and max(highest - median, median - lowest) > _HEAVY * width:
            return cls(median, width)
        return cls(median, 100 * (np.nanmax(np.abs(y)) or 1.0))

    def forward(self, values: Floats) -> Floats:
        return np.arcsinh((values - self.centre) / self.width)

    def back(self, values: Floats) -> Floats:
        return self.centre + self.width * np.sinh(values.clip(-_FURTHEST, _FURTHEST))
