"""How a learner reads the columns of its experts."""

from typing import Any, Protocol

import pandas as pd

from mixture._base.arrays import Floats
from mixture._inputs.frames import Data, read, read_prior
from mixture._state import matching
from mixture._state.history import History


class Reader(Protocol):
    """Turns the arguments of a mixture's methods into checked rows."""

    def first_rows(self, y: Any, experts: Any, awake: Any, context: Any) -> Data:
        """The rows that begin a history."""

    def later_rows(
        self, history: History, y: Any, experts: Any, awake: Any, context: Any, needs_context: bool
    ) -> Data:
        """Further rows, with the columns that the history knows them by."""

    def prior(self, prior: Any, names: pd.Index) -> Floats:
        """A starting weight for each column."""


class PlainReader:
    """The reader of frames with one column for each expert."""

    first_rows = staticmethod(read)
    later_rows = staticmethod(matching.read_rows)
    prior = staticmethod(read_prior)
