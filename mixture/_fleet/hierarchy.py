"""Which series are the sums of which others."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import pandas as pd

from mixture._base.words import MOST_LISTED, listing
from mixture._fleet.ids import in_order, plain, with_hint


class Hierarchy(NamedTuple):
    """One tree or several. With no parents, it stands for a fleet that has no hierarchy."""

    children: dict[Hashable, list[Hashable]]  # each parent comes after the parents below it

    @classmethod
    def read(cls, given: Any) -> Hierarchy:
        """The argument `hierarchy`, checked. The order in which it lists things has no effect."""
        if given is None:
            return cls({})
        if not isinstance(given, Mapping) or not all(map(pd.api.types.is_list_like, given.values())):
            raise TypeError(
                "hierarchy must map each parent to a list of its children, as in "
                "{'total': ['north', 'south'], 'north': ['a', 'b']}."
            )
        children = {parent: in_order(given[parent]) for parent in in_order(given)}
        try:
            upwards = list(TopologicalSorter(children).static_order())
        except CycleError as error:
            cycle = " > ".join(map(repr, reversed(error.args[1])))
            raise ValueError(f"The hierarchy has a cycle: {cycle}. Take one of these links out.") from None
        _require_one_parent_each(children)
        return cls({node: children[node] for node in upwards if node in children})

    @property
    def leaves(self) -> list[Hashable]:
        return [child for below in self.children.values() for child in below if child not in self.children]

    @property
    def nodes(self) -> list[Hashable]:
        """The leaves and then the parents, each after its children."""
        return [*self.leaves, *self.children]

    def lacking(self, ids: Collection[Hashable]) -> list[Hashable]:
        """The parents that are not among some ids. A leaf that is not among them is refused."""
        known = set(map(plain, ids))
        if unknown := [leaf for leaf in self.leaves if leaf not in known]:
            named = [with_hint(leaf, known) for leaf in unknown[:MOST_LISTED]] + unknown[MOST_LISTED:]
            raise ValueError(
                f"The hierarchy has an unknown id: the data has no series {listing(named)}. Correct the id, "
                "give its rows, or list its own children."
            )
        return [parent for parent in self.children if parent not in known]

    def without(self, ids: Collection[Hashable]) -> Hierarchy:
        """Less some nodes, and any parent that is left with no child. A parent hands its children up."""
        children: dict[Hashable, list[Hashable]] = {}
        heirs: dict[Hashable, list[Hashable]] = {leaf: [] for leaf in self.leaves if leaf in ids}
        for parent, below in self.children.items():
            kept = [heir for child in below for heir in heirs.get(child, [child])]
            if parent in ids or not kept:
                heirs[parent] = kept
            else:
                children[parent] = kept
        return Hierarchy.read(children)


def _require_one_parent_each(children: dict[Hashable, list[Hashable]]) -> None:
    parents: dict[Hashable, Hashable] = {}
    for parent, below in children.items():
        if not below:
            raise ValueError(f"The hierarchy gives {parent!r} no children. List them, or leave it out.")
        for child in below:
            if child in parents:
                raise ValueError(
                    f"The hierarchy lists {child!r} twice, under {parents[child]!r} and under {parent!r}. "
                    "List each series once, under its nearest parent."
                )
            parents[child] = parent
