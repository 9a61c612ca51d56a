"""How a learner reads the columns of its experts."""

from typing import Any, Protocol

import pandas as pd

from mixture._base.arrays import Floats
from mixture._inputs.frames import Data, read, read_prior
from mixture._state import matching
from mixture._state.history import History
from mixture._state.settings import Settings


class Reader(Protocol):
    """Turns the arguments of a mixture's methods into checked rows."""

    def first_rows(self, y: Any, experts: Any, awake: Any, context: Any, settings: Settings) -> Data:
        """The rows that begin a history."""

    def later_rows(
        self, history: History, y: Any, experts: Any, awake: Any, context: Any, settings: Settings
    ) -> Data:
        """Further rows, with the columns that the history knows them by."""

    def prior(self, prior: Any, names: pd.Index) -> Floats:
        """A starting weight for each column."""


class PlainReader:
    """The reader of frames with one column for each expert."""

    prior = staticmethod(read_prior)

    def first_rows(self, y: Any, experts: Any, awake: Any, context: Any, settings: Settings) -> Data:
        return read(y, experts, awake, context, settings.vetting)

    def later_rows(
        self, history: History, y: Any, experts: Any, awake: Any, context: Any, settings: Settings
    ) -> Data:
        needs_context = settings.model.uses_context
        return matching.read_rows(history, y, experts, awake, context, needs_context, settings.vetting)
