"""Weights for the nearest leads, among which the best expert changes fastest."""

from dataclasses import dataclass

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._kernel.stretch import Forecast, Run, Stretch
from mixture.rules import Rule
from mixture.rules._parts.block_boa import block_boa

PART_ENDS = (1 / 8, 1 / 4, 1 / 2)  # in widths of the first group: 3, 6 and 12 hours for daily issues
PARTS = len(PART_ENDS) + 1
WHOLE_PRIOR = 0.7


@dataclass(frozen=True, repr=False)
class NearLeads(Rule):
    """A rule on a whole group, and again on each part of it. On each part, BOA weighs the two."""

    rule: Rule

    def breadth(self) -> int:
        return self.rule.breadth()

    def check(self, loss: Loss) -> None:
        self.rule.check(loss)

    def forecast(self, rows: Stretch, run: Run) -> Forecast:
        assert rows.parts is not None
        parts, every_row = rows.parts.astype(np.int64), np.arange(len(rows.y))
        whole = self.rule.forecast(rows, run)
        each = [
            self.rule.forecast(rows._replace(y=np.where(parts == part, rows.y, np.nan)), run)
            for part in range(PARTS)
        ]

        def own(columns: list[Floats]) -> Floats:
            return np.array(columns)[parts, every_row]

        both = np.column_stack([whole.predictions, own([part.predictions for part in each])])
        mixed = block_boa(both, rows, run, WHOLE_PRIOR, slots=parts, slot_count=PARTS)
        trust = mixed.weights[:, 0, 1]

        def blended(name: str) -> Floats | None:
            values = getattr(whole, name)
            if values is None:
                return None
            return values + (trust * (own([getattr(part, name) for part in each]) - values).T).T

        return Forecast(mixed.predictions[:, 0], blended("weights"), blended("correction"), whole.parameters)
