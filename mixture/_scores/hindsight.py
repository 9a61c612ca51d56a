"""A forecast against the oracles of its own rows."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from mixture._base.arrays import Floats
from mixture._oracles.result import MODELS, Oracle, oracle_of
from mixture._scores.errors import in_unit, regret
from mixture._state.snapshot import Snapshot


class SwitchErrors(NamedTuple):
    """What switching between experts can gain. Errors are in the data's unit."""

    shifting: pd.Series  # for each number of switches allowed
    convex: float  # the best fixed mix, as a yardstick

    @classmethod
    def of(cls, best: Oracle) -> "SwitchErrors":
        """The errors of a shifting oracle."""
        loss = best.loss_function
        convex = oracle_of(best.snapshot().data, "convex", loss)
        return cls(in_unit(loss, best.losses), in_unit(loss, convex.loss))

    @classmethod
    def solve(cls, snapshot: Snapshot, most: int | None) -> "SwitchErrors":
        """The errors on a snapshot's rows, for up to `most` switches."""
        return cls.of(oracle_of(snapshot.data, "shifting", snapshot.loss, switches=most))


def most_switches(best: Oracle) -> int | None:
    """How many switches a shifting oracle was allowed; None for the other oracles."""
    return None if best.losses is None else int(best.losses.index[-1])


def regrets(
    snapshot: Snapshot, against: str | Iterable[str] | None, switches: int
) -> list[tuple[Oracle, Floats]]:
    """Oracles, each with the regret against it.

    Args:
        snapshot: the rows, and the forecasts that are judged.
        against: the name of an oracle, or several. By default, all that exist on these rows.
        switches: the most that the shifting oracle may make.
    """
    models = [against] if isinstance(against, str) else against
    found = []
    for model in models or MODELS:
        allowed = switches if model == "shifting" else None
        try:
            best = oracle_of(snapshot.data, model, snapshot.loss, switches=allowed)
        except ValueError:
            if against or model != "shifting":
                raise
            continue  # sleeping experts force more switches than that
        found.append((best, regret(snapshot, best.snapshot().predictions)))
    return found
