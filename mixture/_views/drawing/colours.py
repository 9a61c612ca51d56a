"""The colours of every figure, and which expert gets which."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture._base.words import count
from mixture._scores import weights
from mixture._state.snapshot import Snapshot

# From the colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
MIXTURE, MISS = "#0072B2", "#D55E00"
EXPERTS = ("#E69F00", "#009E73", "#CC79A7", "#332288", "#56B4E9", "#882255", "#999933")
BAND, OTHERS, OUTAGE = "#BBD9EC", "#C3C8CE", "#FBF3E0"
SET_ASIDE = "#F6D5D8"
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
        if len(names) <= len(EXPERTS):
            leaders = list(range(len(names)))
        elif importance is None:
            leaders = []
        else:
            leaders = np.argsort(-importance, kind="stable")[: len(EXPERTS)].tolist()
        kept = {given.get(names[column]) for column in leaders}
        unused = [colour for colour in EXPERTS if colour not in kept]
        free = iter(sorted(unused, key=list(given.values()).count))  # first those that nobody was given
        return cls(names, {column: given.get(names[column]) or next(free) for column in leaders})

    def by_name(self) -> dict[Hashable, str]:
        """The colours, as the option `colours` takes them."""
        return {self.names[column]: colour for column, colour in self.colours.items()}

    def folded(self, table: Floats) -> list[tuple[Hashable, str, Floats]]:
        """The name, colour and column of each leader, and then the sum of the other columns."""
        parts = [(self.names[column], colour, table[:, column]) for column, colour in self.colours.items()]
        if len(parts) < len(self.names):
            lesser = ~np.isin(np.arange(len(self.names)), list(self.colours))
            parts.append((count(int(lesser.sum()), "other"), OTHERS, table @ lesser.astype(float)))
        return parts


def palette_of(snapshot: Snapshot, given: Mapping[Hashable, str] | None = None) -> Palette:
    """The experts' colours. Pass the whole history, so that every figure and period has the same."""
    names = snapshot.data.names
    if len(names) <= len(EXPERTS) or snapshot.weights is None:
        return Palette.of(names, given=given)
    return Palette.of(names, weights.importance(snapshot), given)
