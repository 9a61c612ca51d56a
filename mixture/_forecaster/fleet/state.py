"""All that the forecaster of a fleet holds."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import pandas as pd

from mixture._base.arrays import Floats
from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.raw import Keys
from mixture._fleet.work import Failures, Outcomes, Result, on_each
from mixture._forecaster.state import State
from mixture._screen.flags import holding_back, joined_flags, warn_of_many


class FleetState(NamedTuple):
    """No step changes it, or the dicts in it."""

    blank: State  # the options, and the columns with their types. Every series starts from it.
    keys: Keys
    series: dict[Hashable, State]  # one that waits for more history has issued nothing
    hierarchy: Hierarchy
    summed: dict[Hashable, Any]  # the parents that are summed here, each after a time, or None for always
    own: dict[Hashable, Floats]  # each node's forecasts before they were reconciled
    shared: pd.DataFrame | None  # the rows that came for all the series, kept for those that join
    shared_vintages: pd.DataFrame | None
    retired: list[Hashable]
    refused: Failures  # why the latest rows of a series were not taken
    unissued: Failures  # why a series lacks the latest issue

    @property
    def active(self) -> list[Hashable]:
        """The series that have not been retired."""
        retired = set(self.retired)
        return [id for id in self.series if id not in retired]

    @property
    def begun(self) -> dict[Hashable, State]:
        """The series that have issued something."""
        return {id: state for id, state in self.series.items() if state.has_begun}

    @property
    def failures(self) -> Failures:
        """By id, why a series' latest rows were not taken, or else why it lacks the latest issue."""
        return self.unissued | self.refused

    def each(
        self, work: Callable[[Hashable], Result], ids: Sequence[Hashable], title: str | None = None
    ) -> Outcomes[Result]:
        """Some work on each of some series, with one warning for all that the screen sets aside in it."""
        flags = {}

        def quietly(id: Hashable) -> Result:
            with holding_back() as held:
                result = work(id)
            flags[id] = joined_flags(*held)
            return result

        outcomes = on_each(quietly, ids, self.blank.recipe.threads, title)
        warn_of_many({id: flags[id] for id in outcomes.results}, ".flags")
        return outcomes
