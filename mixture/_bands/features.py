"""What is known about each row before its band is made: how far ahead it is, and how unusual it looks."""

from typing import NamedTuple

import numpy as np

from mixture._bands.reliability import overdue
from mixture._base.arrays import Floats
from mixture._kernel.calendar import DAILY, WEEKLY
from mixture._kernel.contract import ROUNDING
from mixture._kernel.running import OWN, TOTAL, Mean, RunningMeans

RATES = {"last": 1.0, "fast": 0.4, "short": 0.12, "medium": 0.03, "long": 0.005, "ever": 0.001}
QUICKLY, SLOWLY = 0.8, 0.97  # two ways for the last known error to fade with the horizon
CLIP = 10.0  # errors are learned up to this many times their typical size, so that an outlier leaves no trace
SCALE_SHIFT = (0.7, 1.0)  # logarithms of the change in the errors' size that hints at one, and is sure
PROFILE_RATE = 0.008  # for each visit to a time of day
PROFILE_TRUST = 10  # how many visits a flat profile is worth


class Move(NamedTuple):
    """How far the forecast lies from an earlier one, or from a mean of them."""

    size: Floats  # in the data's unit
    signed: Floats  # in units of the usual move
    surprise: Floats  # the logarithm of its size over the usual


class BandFeatures(NamedTuple):
    """What a band is made from, for each row. Only `errors` depends on the row's own observation."""

    errors: Floats  # clipped. NaN where they tell no size: exact hits, and rows issued with nothing known.
    seen: Floats  # how many rows were learned
    reach: Floats  # one past the last of them
    horizon: Floats  # 1 for the row that follows it
    late: Floats  # how much of that lies past the schedule
    block: Floats  # about how many rows are issued together
    typical: Floats  # the errors' geometric mean size
    scale_shift: Floats  # from 0 to 1: how surely that size has left its old range
    profile: Floats  # their size at this time of day, over their size at any time
    exact: Floats  # the share of exact hits at this time of day
    certain: np.ndarray  # whether it has no error at all, as on a solar farm at night
    pull: Floats  # the experts' mean, less the forecast
    new_pull: Floats  # its change since the last row learned
    spread: Floats  # the experts' mean distance from the forecast
    spread_surprise: Floats  # the logarithm of that spread over the usual
    moves: dict[str, Move]

    def weight(self, dependence: float) -> Floats:
        """How much a row teaches. `dependence` is 0 if a block's rows err apart, and 1 if they err as one."""
        return self.block**-dependence

    def fading(self, keep: float) -> Floats:
        """What is left of the last known row's sway, if each further row keeps this share of it."""
        return np.exp(np.log(keep) * (self.horizon - 1))


def features_of(forecasts: Floats, gaps: Floats, means: RunningMeans) -> BandFeatures:
    """The features of the mixture's forecasts. `gaps` are the experts' less those, and NaN for sleepers."""
    rows = means.rows
    awake = ~np.isnan(gaps)
    gaps, count = np.where(awake, gaps, 0), np.einsum("tk->t", awake.astype(float))
    pull, spread = np.einsum("tk->t", gaps) / count, np.einsum("tk->t", np.abs(gaps)) / count
    numbers = rows.first + np.arange(len(forecasts), dtype=float)
    positions = numbers + 1 if rows.positions is None else rows.positions
    exact = np.abs(rows.y - forecasts) <= ROUNDING * np.abs(forecasts)
    errors = np.where(exact, np.nan, rows.y - forecasts)
    logs = np.log(np.abs(errors))
    anchors = {
        "last": Mean(forecasts, 1),
        "lately": Mean(forecasts, 0.02),
        "long": Mean(forecasts, 0.003),
        "yesterday": Mean(forecasts, 1, DAILY),
        "days": Mean(forecasts, 0.15, DAILY),
        "weeks": Mean(forecasts, 0.3, WEEKLY),
    }
    past = means(
        seen=Mean(np.ones(len(numbers)), kind=TOTAL),
        reach=Mean(numbers + 1, 1),
        position=Mean(positions, 1),
        fast=Mean(logs, 0.3),
        slow=Mean(logs, 0.03),
        settled=Mean(logs, 0.005),
        daily=Mean(logs, 0.15, DAILY),
        exact=Mean(exact, 0.2, DAILY),
        exact_ever=Mean(exact, 0.003),
        pull=Mean(pull, 1),
        **anchors,
    )
    reach, typical = filled(past["reach"], 0), np.exp(past["slow"])
    horizon = np.maximum(positions - filled(past["position"], 0), 1)
    limit = CLIP * np.exp(np.fmax(np.fmax(past["fast"], past["slow"]), past["daily"]))
    errors = np.minimum(np.maximum(errors, -limit), limit)

    # Usual sizes are geometric means, which one wild forecast cannot swamp.
    moves = {name: forecasts - past[name] for name in anchors}
    logs_of = {name: np.log(np.abs(move) + 0.4 * typical) for name, move in moves.items()}
    log_spread, relative = np.log(spread + 0.2 * typical), np.minimum(np.abs(errors) / typical, 6)
    scale_shift = filled(np.interp(np.abs(past["slow"] - past["settled"]), SCALE_SHIFT, (0, 1)), 0)
    relative[scale_shift > 0] = np.nan  # a change of level says nothing about the time of day
    usual = means(
        scale_shift,
        horizon=Mean(horizon, 0.01),
        late=Mean(overdue(rows, reach), kind=OWN),
        spread=Mean(log_spread, 0.03, DAILY),
        here=Mean(relative, PROFILE_RATE, DAILY),
        anywhere=Mean(relative, PROFILE_RATE / 24),
        visits=Mean(~np.isnan(errors), among=DAILY, kind=TOTAL),
        **{name: Mean(size, 0.01) for name, size in logs_of.items()},
    )
    block = filled(2 * usual["horizon"] - 1, 1)
    trust = usual["visits"] / (usual["visits"] + PROFILE_TRUST)
    return BandFeatures(
        errors=errors,
        seen=filled(past["seen"], 0),
        reach=reach,
        horizon=horizon,
        late=usual["late"],
        block=block,
        typical=typical,
        scale_shift=scale_shift,
        profile=filled(1 + trust * (usual["here"] / usual["anywhere"] - 1), 1),
        exact=filled(past["exact"], 0),
        # A run of hits is mere luck where errors are rare at every time of day.
        certain=(past["exact"] > 0.99) & ((past["exact_ever"] < 0.9) | (past["exact_ever"] > 0.999)),
        pull=pull,
        new_pull=pull - past["pull"],
        spread=spread,
        spread_surprise=log_spread - usual["spread"],
        moves={
            name: Move(move, within(move * np.exp(-usual[name]), 3.3), logs_of[name] - usual[name])
            for name, move in moves.items()
        },
    )


def filled(values: Floats, blank: Floats | float) -> Floats:
    """The values, with `blank` in place of NaN."""
    return np.where(np.isnan(values), blank, values)


def within(values: Floats, bound: float) -> Floats:
    """The values, clipped to ±bound."""
    return np.minimum(np.maximum(values, -bound), bound)
