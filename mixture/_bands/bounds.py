"""The band of Wintenberger's talk: the rule under the pinball loss, with two experts that bound the data."""

from dataclasses import dataclass

import numpy as np

from mixture._bands.levels import tails
from mixture._bands.reliability import RELIABLE, is_reliable, overdue
from mixture._base.arrays import Floats
from mixture._base.losses import SQUARE_LOSS, read_loss
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules import BOA, Rule

# The state's single numbers, all of which are issued.
LEAST = 0  # the lowest observation so far, or zero
GREATEST = LEAST + 1  # the highest, or zero
SEEN = GREATEST + 1  # how many rows were learned, for the warm-up
REACH = SEEN + 1  # one past the last of them, to tell how late a row is
ISSUED = REACH + 1

MARGIN = 1.5


def play(state: Floats, row: Row, issued: Floats) -> float:
    for k in range(issued.size):
        issued[k] = state[NUMBERS, k]
    return row.experts[0]


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    state[NUMBERS, LEAST] = min(state[NUMBERS, LEAST], outcome.y)
    state[NUMBERS, GREATEST] = max(state[NUMBERS, GREATEST], outcome.y)
    state[NUMBERS, SEEN] += 1
    state[NUMBERS, REACH] = row.number + 1


@dataclass(frozen=True, repr=False)
class BoundsBand(Rule):
    """The rule that issues both ends of one band.

    The bounds are 1.5 × the extremes known so far, and they enclose zero.
    """

    rule: Rule
    level: float

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        rows = rows._replace(importance=None)  # a band answers to spikes in full
        assert rows.issued is not None
        plain = rows.over(rows.issued[:, None])._replace(loss=SQUARE_LOSS)
        known = run(Kernel(play, learn), lambda prior: blank(0, 0), plain, width=ISSUED).weights[:, 0]
        # The forecast counts among the extremes, so that there are bounds before any observation.
        bounds = np.minimum(known[:, LEAST], rows.issued), np.maximum(known[:, GREATEST], rows.issued)
        prior = np.pad(rows.prior, (0, 2), "mean")
        bounded = rows._replace(
            experts=np.column_stack([rows.experts, MARGIN * np.transpose(bounds)]),
            awake=None if rows.awake is None else np.pad(rows.awake, ((0, 0), (0, 2)), constant_values=1),
            prior=prior / prior.sum(),
            gradient=True,
        )
        ends = [self._end(bounded._replace(loss=read_loss("pinball", tau)), run) for tau in tails(self.level)]
        late = overdue(rows, known[:, REACH])
        reliable = is_reliable(known[:, SEEN], late)
        return Forecast(np.sort(np.transpose(ends)), parameters={RELIABLE: reliable.astype(float)})

    def _end(self, rows: Stretch, run: Run) -> Floats:
        try:
            self.rule.check(rows.loss)
        except ValueError:  # the rule cannot learn a quantile, so the talk's own rule stands in
            return BOA().forecast(rows, run).predictions
        return self.rule.forecast(rows, run).predictions
