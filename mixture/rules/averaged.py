"""Online to batch: the mean of the weights that a rule has played."""

from dataclasses import dataclass, field
from functools import cached_property

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture._kernel.weights import SCORE, play_linear
from mixture.rules._parts.base import Rule
from mixture.rules.mlpol import MLpol

# The state's rows, after the scores, which are scratch.
TOTAL = SCORE + 1  # the sum of the weights that the inner rule issued
VECTORS = TOTAL + 1
# Its single numbers.
COUNT = 0  # how many rows that sum holds


def start(prior: Floats) -> Floats:
    return blank(VECTORS, len(prior))


def play(state: Floats, row: Row, weights: Floats) -> float:
    """The row's context holds the weights that the inner rule issued."""
    for k in range(weights.size):
        state[SCORE, k] = (state[TOTAL, k] + row.context[k]) / (state[NUMBERS, COUNT] + 1)
    return play_linear(state, row, weights)


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    state[NUMBERS, COUNT] += 1
    for k in range(row.prior.size):
        state[TOTAL, k] += row.context[k]


@dataclass(frozen=True, repr=False)
class Averaged(Rule):
    """Play the mean of the weights that `rule` issued, on the rows learned so far and on this one.

    From Cesa-Bianchi, Conconi and Gentile (2004). Pick it when the data is stationary, and you want
    weights that settle. A correction of the inner rule is passed on as it is.

    Args:
        rule: The rule whose weights are averaged.

    >>> from mixture import Mixture, rules
    >>> y, experts = [1, 4, 2], [[0, 4, 2], [1, 5, 9], [2, 6, 7]]
    >>> Mixture(y, experts, rules.Averaged(rules.BOA())).coefficients.round(2).tolist()
    [0.56, 0.18, 0.26]
    """

    rule: Rule = field(default_factory=MLpol)

    def __post_init__(self) -> None:
        if not isinstance(self.rule, Rule):
            raise TypeError(f"Averaged takes a rule object, such as rules.BOA(), not {self.rule!r}.")

    @cached_property
    def convex(self) -> bool:  # type: ignore[override]
        return self.rule.convex

    @cached_property
    def square_only(self) -> bool:  # type: ignore[override]
        return self.rule.square_only

    @cached_property
    def uses_context(self) -> bool:  # type: ignore[override]
        return self.rule.uses_context

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        inner = self.rule.forecast(rows, run)
        mean = run(Kernel(play, learn), start, rows._replace(context=inner.weights))
        predictions = mean.predictions[:, 0]
        if inner.correction is not None:
            predictions = predictions + inner.correction
        return inner._replace(predictions=predictions, weights=mean.weights[:, 0])
