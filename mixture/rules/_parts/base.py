"""What every rule is, and how a single kernel becomes one."""

from functools import cached_property
from typing import Any

from mixture._base.arguments import positive
from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS, Loss
from mixture._kernel.contract import Kernel
from mixture._kernel.stretch import Forecast, Lanes, Run, Stretch
from mixture.rules._parts import tuning


class Rule:
    """A way to forecast from experts. A composed rule runs other rules, and then one over their forecasts.

    A subclass writes `forecast`, and sets those of the three traits below that differ.
    """

    convex = True  # weights are never negative, and sum to one
    square_only = False  # it takes no loss but the square
    uses_context = False  # it reads `rows.context`

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        """What the rule issues for each row.

        Args:
            rows: The stretch of rows.
            run: Runs a kernel over rows. Make the same calls of it, in the same order, on every stretch.
        """
        raise NotImplementedError

    def breadth(self) -> int:
        """About how many lanes the rule runs, which sizes its first stretch of rows."""
        return 100

    def check(self, loss: Loss) -> None:
        """Refuse a loss that the rule cannot use.

        Args:
            loss: The mixture's loss.
        """
        if self.square_only and loss != SQUARE_LOSS:
            raise ValueError(
                f"{self!r} works with the square loss only, not the {loss} loss. "
                "MLpol, BOA, EWA and OGD take any loss."
            )

    def __repr__(self) -> str:
        changed = [f.name for f in tuning.fields_of(self) if getattr(self, f.name) != f.default]
        given = [f"{name}={getattr(self, name)!r}" for name in changed]
        return f"{type(self).__name__}({', '.join(given)})"


def rule_words(rule: Rule) -> str:
    """A rule as people name it: its repr, without brackets that hold nothing."""
    return repr(rule).removesuffix("()")


class KernelRule(Rule):
    """A rule that is one kernel. Fields made by `tunable` reach it as `row.parameters`, and can be tuned.

    A subclass is a frozen dataclass that sets `kernel` and writes `start`.
    """

    kernel: Kernel

    def start(self, prior: Floats) -> Floats:
        """The state before any row, as `blank` or `at_prior` makes it.

        Args:
            prior: The experts' starting weights, which sum to one.
        """
        raise NotImplementedError

    def __post_init__(self) -> None:
        set_fields(self, **tuning.checked(self))

    @cached_property
    def parameter_grid(self) -> tuning.ParameterGrid:
        """The values of the tunable fields, with a row for each lane."""
        return tuning.grid_of(self)

    @property
    def tunes(self) -> bool:
        """Whether any field has several values to choose among."""
        return len(self.parameter_grid.values) > 1

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        lanes = self.lanes(rows, run)
        if not self.tunes:
            return Forecast(lanes.predictions[:, 0], lanes.weights[:, 0])
        return tuning.choose(lanes, self.parameter_grid, rows, run)

    def breadth(self) -> int:
        return len(self.parameter_grid.values)

    def lanes(self, rows: Stretch, run: Run, **options: Any) -> Lanes:
        """Run the kernel, with a lane for each point of its grid.

        Args:
            rows: The stretch of rows.
            run: Runs a kernel over rows. Make the same calls of it, in the same order, on every stretch.
            **options: Passed on to `run`.
        """
        grid = self.parameter_grid
        return run(self.kernel, self.start, rows, parameters=grid.values, relative=grid.relative, **options)


def forgetting() -> Any:
    """The field `forget`: the share of an expert's past regret that is dropped on each row it is awake."""
    return tuning.tunable([0, 1e-4, 1e-3, 1e-2, 1e-1], default=0.0, within="[0, 1)")


def positive_or_none(value: Any, name: str) -> None:
    """Check a field that is either left out or one positive number."""
    if value is not None:
        positive(value, name)


def set_fields(rule: Rule, **values: Any) -> None:
    """Put checked values in a frozen rule's fields, from its `__post_init__`."""
    for name, value in values.items():
        object.__setattr__(rule, name, value)
