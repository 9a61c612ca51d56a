"""A frame of scores that prints with its caption."""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from mixture._base.losses import Loss
from mixture._scores.errors import error_name


class Summary(pd.DataFrame):
    """A frame of scores that prints with its caption. Whatever is derived from it is a plain DataFrame."""

    def __repr__(self) -> str:
        return self._card().text()

    def _repr_html_(self) -> str:
        return self._card().html()

    def _card(self) -> Any:
        from mixture import _views

        return _views.card(self.attrs.get("table", "summary"), self)


def captioned(table: pd.DataFrame, card: str, schedule: Any, loss: Loss, /, **facts: Any) -> Summary:
    """A table that prints as that `card` of the views. What the caption needs goes in its `attrs`."""
    table = Summary(table)
    table.attrs = {
        "table": card,
        "schedule": str(schedule),
        "loss": str(loss),
        "measure": error_name(loss),
        **facts,
    }
    return table


def names_index(names: Iterable[Hashable], title: str) -> pd.Index:
    """An index of forecasts' names, which stay whole even if they are tuples."""
    return pd.Index(list(names), dtype=object, name=title, tupleize_cols=False)
