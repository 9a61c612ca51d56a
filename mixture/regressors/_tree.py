"""The practical chaining tree on its own: the mean of y so far, plus a term for each scale."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import Function, Loss, read_loss
from mixture._base.schedule import Schedule
from mixture._engine.column_store import ColumnStore
from mixture._engine.track import Track
from mixture._kernel.running import running_mean_by_slot
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.regressors._inputs import Problem
from mixture.rules._parts import chaining_tree as tree
from mixture.rules._parts.base import Rule
from mixture.rules._parts.cells import Cells, positions

POINTS = 1024


class Scales(NamedTuple):
    """A learned function along one covariate. `table` has a column for each level, and they add up to it."""

    table: pd.DataFrame
    target: Hashable = None

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """The function as finer scales are added, above what each of them adds.

        Args:
            ax: where to draw. The default is a new figure.
            **options: those of every figure: `title` and `unit`.
        """
        from mixture._views.plots.learned import scales

        return scales(self, ax, **options)


class _Tree(Rule):
    """The tree as a rule, whose experts are the covariates, and whose weights are what each level adds."""

    def __init__(self, depth: int) -> None:
        tree.check_depth(depth)
        self.depth = depth

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        mean = running_mean_by_slot(rows.y[:, None], 0.0, rows, run)[:, 0, 0]
        mean = np.where(np.isnan(rows.experts).all(axis=1), np.nan, mean)
        cells = Cells.of(positions(rows.experts, rows, run), self.depth)
        grown = tree.grow(mean, cells, rows, run)
        by_level = grown.weights[:, 0] @ (cells.levels[:, None] == np.arange(self.depth + 1))
        by_level[:, 0] += mean
        return Forecast(grown.predictions[:, 0], by_level)

    def over(self, problem: Problem, y: Floats, x: Floats, known: Ints) -> ColumnStore:
        """The results on these rows. They run a stretch at a time, since each row has many cells."""
        whole = problem.rows(np.arange(0), y, x)

        def between(start: int, stop: int) -> Stretch:
            return whole._replace(
                first=start, y=y[start:stop], experts=x[start:stop], known=known[start:stop]
            )

        return Track(self, ColumnStore()).advanced(between, len(y), x.shape[1]).results.view(len(y))


def chaining_tree(
    y: Any,
    x: Any,
    *,
    depth: int = tree.DEPTH,
    loss: str | Loss | Function = "square",
    tau: float | None = None,
    schedule: Schedule | str | None = None,
) -> pd.Series:
    """Forecast y from any number of covariates, under any convex loss, with no range, scale or horizon.

    Each covariate is halved `depth` times, alone and together with the others, and each cell learns a term.
    It is the practical variant of Gaillard and Gerchinovitz (2015), and has no proved rate. Rows issued
    before any y is known get NaN.

    Args:
        y: the observations, or the name of a column of `x`.
        x: the covariates, a column for each.
        depth: how many times each covariate is halved.
        loss: a name such as 'square' or 'pinball', or a convex function of (prediction, y).
        tau: the level of the pinball loss.
        schedule: what is known of y at issue time. The default is one step ahead.

    >>> x = np.arange(2000) % 10
    >>> chaining_tree(x**2, x).iloc[-3:].round().tolist()
    [49.0, 64.0, 81.0]
    """
    rule, problem = _Tree(depth), Problem.of(y, x, schedule, read_loss(loss, tau))
    data = problem.data
    issued = rule.over(problem, data.y, data.experts, problem.known)
    return problem.result(issued.get("predictions", np.empty(0)), "chaining_tree")


def tree_scales(
    y: Any,
    x: Any,
    along: Hashable = None,
    *,
    depth: int = tree.DEPTH,
    loss: str | Loss | Function = "square",
    tau: float | None = None,
    schedule: Schedule | str | None = None,
) -> Scales:
    """What `chaining_tree` has learned from all the rows, along one column of x, by default the first.

    The other columns are held at their medians. Level 0 is a constant, and level n has 2ⁿ cells.

    Args:
        y, x, depth, loss, tau, schedule: as for `chaining_tree`.
        along: the name of the column of `x` that varies.
    """
    rule, problem = _Tree(depth), Problem.of(y, x, schedule, read_loss(loss, tau))
    data = problem.data
    along = data.names[0] if along is None else along
    if along not in data.names:
        raise ValueError(f"along={along!r} names no column of x, which has {list(data.names)}.")
    seen = pd.DataFrame(data.experts, columns=data.names)[~np.isnan(data.y)]
    if seen[along].isna().all():
        raise ValueError(f"No row has both y and column {along!r} of x, so nothing was learned along it.")
    low, high = seen[along].min(), seen[along].max()
    values = pd.Index(low + (high - low) * (np.arange(POINTS) + 0.5) / POINTS, name=along)
    grid = np.where(data.names.isin([along]), values.to_numpy()[:, None], seen.median().to_numpy())
    issued = rule.over(
        problem,
        np.append(data.y, np.full(POINTS, np.nan)),
        np.vstack([data.experts, grid]),
        np.append(problem.known, np.full(POINTS, len(data.y))),
    )
    return Scales(pd.DataFrame(issued["weights"][-POINTS:], values).rename_axis(columns="level"), data.target)
