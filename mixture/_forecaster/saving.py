"""A forecaster's state as the arrays that its file holds beside the mixture."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.clock import stamps_of
from mixture._forecaster.plain import PackedFit, is_plain, pack, unpack
from mixture._forecaster.state import Recipe, State
from mixture._mixture import Mixture
from mixture._state.row_index import times_like
from mixture._state.storage import Arrays
from mixture.experts._backtest.ledger import Holder, Ledger
from mixture.experts._backtest.roster import named_builders

_NOT_SAVED = np.empty(0, np.uint8)


def as_arrays(state: State) -> Arrays:
    """All of a state but its mixture. A user's own builders and their fits are left out."""
    ledger, arrays = state.ledger, {}
    builders = {name: each if is_plain(each) else None for name, each in state.recipe.builders.items()}
    for number, (key, holder) in enumerate(ledger.fits):
        arrays[f"fits/{number}"] = _NOT_SAVED if builders[key.builder] is None else _packed(holder)
    header = {
        "recipe": state.recipe._replace(builders=builders)._asdict(),  # type: ignore[arg-type]
        "context": state.context,
        "until": ledger.until,
        "fits": [key for key, _ in ledger.fits],
        "flags": {name: pd.Index(column) for name, column in state.flags.items()},
        "rows": put_frame(state.rows, "rows", arrays),
        "vintages": None if state.vintages is None else put_frame(state.vintages, "vintages", arrays),
        "forecasts": {
            key: put_frame(table, f"forecasts/{number}", arrays)
            for number, (key, table) in enumerate(ledger.forecasts.items())
        },
    }
    return {"header": pack(header), **arrays}


def from_arrays(arrays: Arrays, mixture: Mixture) -> State:
    """The state that `as_arrays` took apart. A user's own builders are None in it."""
    header = unpack(arrays["header"])
    ledger = Ledger(
        [(key, PackedFit(arrays[f"fits/{number}"])) for number, key in enumerate(header["fits"])],
        {key: taken_frame(table, arrays) for key, table in header["forecasts"].items()},
        until=header["until"],
    )
    rows = taken_frame(header["rows"], arrays)
    vintages = None if header["vintages"] is None else taken_frame(header["vintages"], arrays)
    flags = pd.DataFrame(header["flags"])
    return State(Recipe(**header["recipe"]), header["context"], rows, vintages, ledger, flags, mixture)


def with_own_builders(state: State, given: Any) -> State:
    """A loaded state, with the user's own builders back in their places. They may come among the others."""
    saved = state.recipe.builders
    named = {} if given is None else named_builders(given)
    if missing := [name for name, builder in saved.items() if builder is None and name not in named]:
        raise ValueError(
            f"The file was saved with a builder of your own ({missing[0]!r}), and files hold no code. Pass "
            f"it again: load(path, builders={{{missing[0]!r}: ...}})."
        )
    for name, builder in named.items():
        if name not in saved or not (saved[name] is None or _is_same(builder, saved[name])):
            raise ValueError(
                f"The file has no such builder as {name!r}: it has {saved}. Only your own are passed "
                "again. To change the builders, make a new Forecaster."
            )
    builders = {name: named[name] if builder is None else builder for name, builder in saved.items()}
    return state._replace(recipe=state.recipe._replace(builders=builders))


def _is_same(builder: Any, saved: Any) -> bool:
    return is_plain(builder) and np.array_equal(pack(builder), pack(saved))


def _packed(holder: Holder) -> np.ndarray:
    return holder.packed if isinstance(holder, PackedFit) else pack(holder.fit)


def put_frame(frame: pd.DataFrame, folder: str, arrays: Arrays) -> dict[str, Any]:
    """Put a frame of floats and categories among the arrays, and give what else `taken_frame` needs."""
    index = frame.index
    levels = list(index.levels) if isinstance(index, pd.MultiIndex) else [index]
    for number, level in enumerate(levels):
        arrays[f"{folder}/times/{number}"] = stamps_of(level)
    for number, codes in enumerate(getattr(index, "codes", ())):
        arrays[f"{folder}/codes/{number}"] = codes
    columns: dict[Hashable, list[str] | None] = {}  # the categories of each
    for number, (name, column) in enumerate(frame.items()):
        categorical = isinstance(column.dtype, pd.CategoricalDtype)
        columns[name] = column.cat.categories.tolist() if categorical else None
        arrays[f"{folder}/columns/{number}"] = (column.cat.codes if categorical else column).to_numpy()
    return {"folder": folder, "levels": [level[:0] for level in levels], "columns": columns}


def taken_frame(entry: dict[str, Any], arrays: Arrays) -> pd.DataFrame:
    folder, models = entry["folder"], entry["levels"]
    levels = [times_like(model, arrays[f"{folder}/times/{number}"]) for number, model in enumerate(models)]
    index = levels[0]
    if len(levels) > 1:
        codes = [arrays[f"{folder}/codes/{number}"] for number in range(len(levels))]
        index = pd.MultiIndex(levels, codes, names=[model.name for model in models])
    columns = {}
    for number, (name, categories) in enumerate(entry["columns"].items()):
        values = arrays[f"{folder}/columns/{number}"]
        columns[name] = values if categories is None else pd.Categorical.from_codes(values, categories)
    return pd.DataFrame(columns, index)
