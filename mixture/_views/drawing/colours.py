"""The colours of every figure, and which expert gets which."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._scores.comparison import Comparison

# From the colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
MIXTURE, MISS = "#0072B2", "#D55E00"
EXPERTS = ("#E69F00", "#009E73", "#CC79A7", "#332288", "#56B4E9", "#882255", "#999933")
BAND, OTHERS, OUTAGE = "#BBD9EC", "#C3C8CE", "#FBF3E0"
INK, MUTED, GRID = "#22262B", "#656C74", "#E4E7EA"


class Palette(NamedTuple):
    """The experts that get a colour of their own, by column number. The rest are "others"."""

    names: pd.Index
    colours: dict[int, str]

    @classmethod
    def of(
        cls, names: pd.Index, importance: Floats | None = None, given: Mapping[Hashable, str] | None = None
    ) -> Palette:
        """Colours go by column, or to the most important where there are too many. `given` ones are kept."""
        if not isinstance(given, Mapping | None):
            raise TypeError(f"colours must map names to colours, as in {{'gam': 'teal'}}, not {given!r}.")
        names, given = names.to_flat_index(), given or {}
        leaders: Any = range(len(names))
        if len(names) > len(EXPERTS):
            leaders = [] if importance is None else np.argsort(-importance, kind="stable")[: len(EXPERTS)]
        kept = {given.get(names[column]) for column in leaders}
        free = iter(sorted((each for each in EXPERTS if each not in kept), key=list(given.values()).count))
        return cls(names, {int(column): given.get(names[column]) or next(free) for column in leaders})

    def by_name(self) -> dict[Hashable, str]:
        return {self.names[column]: colour for column, colour in self.colours.items()}

    @property
    def others(self) -> str:
        rest = len(self.names) - len(self.colours)
        return f"{rest} others" if rest > 1 else "1 other"

    def folded(self, table: Floats) -> list[tuple[Hashable, str, Floats]]:
        """The name, colour and column of each leader, and then the sum of the other columns."""
        parts = [(self.names[column], colour, table[:, column]) for column, colour in self.colours.items()]
        if len(parts) < len(self.names):
            lesser = ~np.isin(np.arange(len(self.names)), list(self.colours))
            parts.append((self.others, OTHERS, table @ lesser.astype(float)))
        return parts


def palette_of(mix: Any, given: Mapping[Hashable, str] | None = None) -> Palette:
    """A mixture's colours. They rest on its whole history, so every figure and period has the same.

    Among many experts, they go to the most accurate one and to those with the most weight.
    """
    data = mix.snapshot().data
    if len(data.names) <= len(EXPERTS):
        return Palette.of(data.names, given=given)
    importance = np.nansum(np.abs(mix.snapshot().weights), axis=0)
    comparison = Comparison.of(data, mix.loss_function, {})
    errors = [comparison.error(entry) for entry in comparison.entries if entry.kind == "expert"]
    if not np.isnan(errors).all():
        importance[np.nanargmin(errors)] = np.inf
    return Palette.of(data.names, importance, given)
