"""What every rule is, and how a single kernel becomes one."""

import math
from typing import Any

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS, Loss
from mixture._kernel.contract import Kernel
from mixture._kernel.stretch import Forecast, Lanes, Run, Stretch
from mixture.rules._parts import tuning


class Rule:
    """A way to forecast from experts. A composed rule runs other rules, and then one over their forecasts."""

    convex = True  # weights are never negative, and sum to one
    square_only = False
    uses_context = False

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        raise NotImplementedError

    def breadth(self) -> int:
        """About how many lanes the rule runs, which sizes its first stretch of rows."""
        return 100

    def check(self, loss: Loss) -> None:
        """Refuse a loss that the rule cannot use."""
        if self.square_only and loss != SQUARE_LOSS:
            raise ValueError(
                f"{self!r} works with the square loss only, not the {loss} loss. "
                "MLpol, BOA, EWA and OGD take any loss."
            )

    def __repr__(self) -> str:
        fields = tuning.fields_of(self)
        given = [f"{f.name}={value!r}" for f in fields if (value := getattr(self, f.name)) != f.default]
        return f"{type(self).__name__}({', '.join(given)})"


class KernelRule(Rule):
    """A rule that is one kernel. Fields made by `tunable` reach it as `row.parameters`, and can be tuned."""

    kernel: Kernel

    def start(self, prior: Floats) -> Floats:
        """The state before any row."""
        raise NotImplementedError

    def __post_init__(self) -> None:
        vars(self).update(tuning.checked(self))

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        lanes, grid = self.lanes(rows, run), tuning.grid_of(self)
        if len(grid.values) == 1:
            return Forecast(lanes.predictions[:, 0], lanes.weights[:, 0])
        return tuning.choose(lanes, grid, rows, run)

    def breadth(self) -> int:
        return len(tuning.grid_of(self).values)

    def lanes(self, rows: Stretch, run: Run, **options: Any) -> Lanes:
        """Run the kernel, with a lane for each point of its grid. The options are those of `Run`."""
        grid = tuning.grid_of(self)
        return run(self.kernel, self.start, rows, parameters=grid.values, relative=grid.relative, **options)


def forgetting() -> Any:
    """The field `forget`: the share of an expert's past regret that is dropped on each row it is awake."""
    return tuning.tunable([0, 1e-4, 1e-3, 1e-2, 1e-1], default=0.0, within="[0, 1)")


def positive(value: Any, name: str) -> None:
    """Check a field that is either left out or one positive number."""
    if value is not None and not (isinstance(value, int | float | np.number) and 0 < value < math.inf):
        raise ValueError(f"{name} must be a positive number, not {value!r}.")
