"""Online tuning: one lane for each point of a grid, under a master that follows the best of them."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixture._base.arrays import Floats
from mixture._kernel.stretch import Forecast, Lanes, Run, Stretch
from mixture.rules._parts import adahedge

Tunable = float | Sequence[float] | None  # a value, a grid to tune over, or None for the rule's own grid
MOST_LANES = 10_000


class ParameterGrid(NamedTuple):
    """The points that a rule is tuned over."""

    values: Floats  # lanes × tunable fields
    tuned: dict[str, int]  # the column of each field that is tuned
    scaled: str | None  # the field whose values are multiples of the data's scale

    @property
    def relative(self) -> bool:
        return self.scaled is not None


def tunable(grid: ArrayLike, *, default: Any = None, within: str = "(0, inf)", has_unit: bool = False) -> Any:
    """A dataclass field that is tuned over `grid` when it is None.

    Args:
        grid: The values to tune over.
        default: The field's default. None tunes it.
        within: The interval of the values that it takes, such as "[0, 1)".
        has_unit: Whether the grid holds multiples of the data's scale. The kernel then measures that scale
            where `row.relative`, and leaves the value that results in `state[rules.NUMBERS, 0]`.
    """
    return dataclasses.field(default=default, metadata={"grid": grid, "within": within, "has_unit": has_unit})


def checked(rule: Any) -> dict[str, float | tuple[float, ...]]:
    """The tunable fields that were given, as floats or tuples of them."""
    given = {}
    for field in _tunable_fields(rule):
        value, within = getattr(rule, field.name), field.metadata["within"]
        if value is None:
            continue
        values = np.array(value)
        problem = (
            f"{field.name} must be a number in {within}, a list of them, or None to tune it, not {value!r}."
        )
        if values.dtype.kind not in "fiu" or values.ndim > 1:
            raise TypeError(problem)
        low, high = map(float, within[1:-1].split(","))
        above = values >= low if within[0] == "[" else values > low
        below = values <= high if within[-1] == "]" else values < high
        if not values.size or not (above & below).all():
            raise ValueError(problem)
        given[field.name] = tuple(map(float, values)) if values.ndim else float(values)
    return given


def grid_of(rule: Any) -> ParameterGrid:
    """Every combination of the values of a rule's tunable fields."""
    axes, tuned, scaled = [], {}, None
    for column, field in enumerate(_tunable_fields(rule)):
        value = getattr(rule, field.name)
        axes.append(np.atleast_1d(field.metadata["grid"] if value is None else value))
        if len(axes[-1]) > 1:
            tuned[field.name] = column
        if value is None and field.metadata["has_unit"]:
            scaled = field.name
    count = math.prod(map(len, axes))
    if count > MOST_LANES:
        raise ValueError(f"The grid has {count:,} points, and the limit is {MOST_LANES:,}.")
    return ParameterGrid(np.array(list(itertools.product(*axes)), float), tuned, scaled)


def choose(lanes: Lanes, grid: ParameterGrid, rows: Stretch, run: Run) -> Forecast:
    """Mix the lanes, and report the parameters of the one that leads."""
    master = run(adahedge.KERNEL, adahedge.start, rows.over(lanes.predictions)._replace(gradient=False))
    shares = master.weights[:, 0]
    leader = (shares >= (1 - 1e-9) * shares.max(axis=1, keepdims=True)).argmax(axis=1)  # ties go to the first
    chosen = {name: grid.values[leader, column] for name, column in grid.tuned.items()}
    if grid.scaled:
        value = lanes.readings[np.arange(len(leader)), leader]
        chosen[grid.scaled] = np.where(value > 0, value, np.nan)  # no scale before the first observation
    return Forecast(master.predictions[:, 0], blend(shares, lanes.weights), None, chosen)


def blend(shares: Floats, weights: Floats) -> Floats:
    """The weights on the experts, from the members' own (rows × members × experts) and their shares."""
    return np.matmul(shares[:, None, :], weights)[:, 0]


def fields_of(rule: Any) -> tuple[dataclasses.Field, ...]:
    return dataclasses.fields(rule) if dataclasses.is_dataclass(rule) else ()


def _tunable_fields(rule: Any) -> list[dataclasses.Field]:
    return [field for field in fields_of(rule) if "grid" in field.metadata]
