"""A rule as a user would write it."""

from dataclasses import dataclass

import numpy as np

from mixture import rules


def learn_inverse_errors(state, row, outcome):
    scores, errors = state[:2, : row.prior.size]
    errors += row.awake * abs(row.experts - outcome.y)
    scores[:] = row.prior * np.exp(-row.parameters[0] * errors / (errors.mean() or 1))


@dataclass(frozen=True)
class Humble(rules.KernelRule):
    sharpness: float | None = rules.tunable([1, 4])
    kernel = rules.Kernel(rules.play_convex, learn_inverse_errors)

    def start(self, prior):
        return rules.at_prior(2, prior)
