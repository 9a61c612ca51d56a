"""Columns that are (expert, level) pairs."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import read_level
from mixture._inputs.containers import as_table
from mixture._inputs.frames import as_frame, require_names
from mixture._inputs.quantile_names import quantile_name
from mixture._quantiles.levelwise import LevelColumns

_DIGITS = 12  # levels that agree this far are one level, as 0.3 and 0.1 + 0.2 are
MEND = (
    "Build them with pd.concat({'name': frame, ...}, axis=1), from frames with a column per level, or name "
    "them like 'ETS-q-10'."
)


def with_pairs(experts: Any) -> Any:
    """Columns named like `ETS-q-10` or `ETS-lo-80` as pairs, since only pandas can name a column by one."""
    table = as_table(experts, "experts")
    if not isinstance(table, pd.DataFrame | dict) or any(isinstance(name, tuple) for name in table):
        return table
    parts = {name: quantile_name(name) for name in table}
    pairs = {name: (part.stem, part.level) for name, part in parts.items() if part and part.explicit}
    labels = [pairs.get(name, name) for name in table]
    if isinstance(table, dict):
        return dict(zip(labels, table.values(), strict=True))
    return table.set_axis(pd.Index(labels), axis=1)


def expert_names(pairs: pd.Index) -> pd.Index:
    """The experts, in the order in which they first appear."""
    for pair in pairs:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise ValueError(f"The columns of experts must be (expert, level) pairs, not {pair!r}. {MEND}")
    return pd.Index(dict.fromkeys(name for name, _ in pairs), name="expert", tupleize_cols=False)


def expert_numbers(pairs: pd.Index) -> list[int]:
    """Which expert each column belongs to."""
    numbers = {name: number for number, name in enumerate(expert_names(pairs))}
    return [numbers[name] for name, _ in pairs]


def layout_of(pairs: pd.Index) -> LevelColumns:
    """Where each expert's levels lie among the columns."""
    experts, given = expert_numbers(pairs), np.array([_level(pair) for pair in pairs])
    _, first, levels = np.unique(given.round(_DIGITS), return_index=True, return_inverse=True)
    columns = np.full((len(first), max(experts) + 1), -1)
    columns[levels, experts] = np.arange(len(pairs))
    if np.count_nonzero(columns >= 0) < len(pairs):
        pair = pairs[np.setdiff1d(np.arange(len(pairs)), columns)[0]]
        raise ValueError(f"experts has the column {pair!r} twice. Give each expert's level once.")
    return LevelColumns(given[first], columns)


def check_pairs(pairs: pd.Index) -> None:
    """Refuse columns that are not distinct (expert, level) pairs."""
    layout_of(pairs)


def levels_of(pairs: pd.Index) -> pd.Index:
    """The levels that any expert gives, in order."""
    return pd.Index(layout_of(pairs).levels, name="level")


def require_levels(pairs: pd.Index, layout: LevelColumns) -> None:
    """Refuse later columns that bring a new level."""
    levels = layout_of(pairs).levels
    new = levels[~np.isin(levels.round(_DIGITS), layout.levels.round(_DIGITS))]
    if len(new):
        raise ValueError(
            f"The level {new[0]:g} is new, and the first rows fixed the levels. Drop its columns."
        )


def awake_by_pair(awake: Any, pairs: pd.Index) -> Any:
    """Activations with a column for each expert, repeated for each of its levels."""
    awake = as_table(awake, "awake")
    table, own, numbers = as_frame(awake, "awake"), expert_names(pairs), expert_numbers(pairs)
    if isinstance(awake, pd.DataFrame | Mapping):
        require_names(table.columns, own, "awake")
        repeated = table[own[numbers]].set_axis(pairs, axis=1)
        return repeated if isinstance(awake, pd.DataFrame) else repeated.to_numpy()
    if table.shape[1] != len(own):
        raise ValueError(f"awake has {table.shape[1]} columns for {len(own)} experts.")
    return table.to_numpy()[:, numbers]


def _level(pair: tuple[Hashable, Any]) -> float:
    try:
        level = float(pair[1])  # read_csv leaves the levels as text
    except (TypeError, ValueError):
        raise ValueError(
            f"Column {pair!r} of experts must be (expert, level), with the level second."
        ) from None
    return read_level(level, f"The level of column {pair!r}")
