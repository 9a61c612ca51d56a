"""Online tuning: one lane for each point of a grid, under a master that follows the best of them.

The master is AdaHedge (de Rooij, van Erven, Grünwald and Koolen, 2014) on the loss of what each lane issued.
It has no parameter and no unit, and it never goes back over old rows.
"""

import dataclasses
import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mixture.arrays import Floats
from mixture.rules.kernel import NUMBERS, Kernel, Outcome, Row
from mixture.rules.play import EXPONENT, SCORE, exponential_at_prior, exponentiate, play_exponential
from mixture.rules.rows import Forecast, Lanes, Rows, Run

Tunable = float | Iterable[float] | None  # a value, a grid to tune over, or None for the rule's own grid
MOST_LANES = 10_000


class Grid(NamedTuple):
    values: Floats  # lanes × tunable fields
    tuned: dict[str, int]  # the column of each field that is tuned
    scaled: str | None  # the field whose values are multiples of the data's scale

    @property
    def relative(self) -> bool:
        return self.scaled is not None


def tunable(grid: ArrayLike, *, default: Any = None, within: str = "(0, inf)", has_unit: bool = False) -> Any:
    """A dataclass field that is tuned over `grid` when it is None.

    With `has_unit`, that grid holds multiples of a scale: the kernel measures the scale where
    `row.relative`, and leaves the value that results in `state[NUMBERS, 0]`.
    """
    return dataclasses.field(default=default, metadata={"grid": grid, "within": within, "has_unit": has_unit})


def checked(rule: Any) -> dict[str, float | tuple[float, ...]]:
    """The tunable fields that were given, as floats or tuples of them."""
    given = {}
    for field in _fields(rule):
        value, within = getattr(rule, field.name), field.metadata["within"]
        if value is None:
            continue
        values = np.array(list(value) if isinstance(value, Iterable) and np.ndim(value) else value)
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


def grid_of(rule: Any) -> Grid:
    if "_grid" not in vars(rule):
        axes, tuned, scaled = [], {}, None
        for column, field in enumerate(_fields(rule)):
            value = getattr(rule, field.name)
            axes.append(np.atleast_1d(field.metadata["grid"] if value is None else value))
            if len(axes[-1]) > 1:
                tuned[field.name] = column
            if value is None and field.metadata["has_unit"]:
                scaled = field.name
        if (count := math.prod(map(len, axes))) > MOST_LANES:
            raise ValueError(f"The grid has {count:,} points, and the limit is {MOST_LANES:,}.")
        vars(rule)["_grid"] = Grid(np.array(list(itertools.product(*axes)), float), tuned, scaled)
    return vars(rule)["_grid"]


def choose(lanes: Lanes, grid: Grid, rows: Rows, run: Run) -> Forecast:
    """Mix the lanes, and report the parameters of the one that leads."""
    master = run(MASTER, start, rows.over(lanes.predictions)._replace(gradient=False))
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


REGRET = 3
GAP = 0


def start(prior: Floats) -> Floats:
    return exponential_at_prior(4, prior)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    size = row.prior.size
    # The gap between the weighted loss and the mix loss, by its second-order bound.
    total = mean = 0.0
    best = -math.inf
    for k in range(size):
        total += state[SCORE, k]
        mean += state[SCORE, k] * outcome.regret[k]
        best = max(best, outcome.regret[k])
    mean /= total
    variance = 0.0
    for k in range(size):
        variance += state[SCORE, k] * (outcome.regret[k] - mean) ** 2 / total
    complexity = math.log(size)
    gap = state[NUMBERS, GAP]
    gap += min(best - mean, complexity * variance / (2 * gap)) if gap > 0 else best - mean
    state[NUMBERS, GAP] = gap
    eta = complexity / gap if gap > 0 else 0.0
    for k in range(size):
        state[REGRET, k] += outcome.regret[k]
        state[EXPONENT, k] = eta * state[REGRET, k]
    exponentiate(state, size)


MASTER = Kernel(play_exponential, learn)


def _fields(rule: Any) -> list[dataclasses.Field]:
    fields = dataclasses.fields(rule) if dataclasses.is_dataclass(rule) else ()
    return [field for field in fields if "grid" in field.metadata]
