"""The one time loop."""

import functools
import math
from collections.abc import Callable
from types import FunctionType

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import slope, value
from mixture._engine.jit import compiled
from mixture._kernel.contract import NUMBERS, ROUNDING, Kernel, Outcome, Row

LEARNED, ISSUED, UNSETTLED = range(3)


@functools.lru_cache(maxsize=1000)
def compiled_loop(kernel: Kernel) -> Callable[..., None] | None:
    """None for a user's kernel. That one stays plain Python, so it can never be stale."""
    built_in = all(type(part) is FunctionType and part.__module__.startswith("mixture.") for part in kernel)
    return compiled(plain_loop(*kernel)) if built_in else None


def plain_loop(play: Callable, learn: Callable, settle: Callable) -> Callable[..., None]:
    def loop(
        cursor: Ints,
        budget: int,
        first: int,
        y: Floats,
        known: Ints,
        experts: Floats,
        activations: Floats,
        context: Floats,
        slots: Ints,
        prior: Floats,
        loss_code: int,
        slope_code: int,
        parameters: Floats,
        relative: bool,
        taus: Floats,
        gradient: bool,
        states: Floats,
        scratch: Floats,
        predictions: Floats,
        weights: Floats,
        readings: Floats,
    ) -> None:
        """Learn each row once it is known, and issue each row in turn, for up to `budget` steps.

        The results have one spare row, for what is played only in order to learn.
        """
        count, lanes = y.size, states.shape[0]
        forecasts, awake, regret = (
            scratch[0, : prior.size],
            scratch[1, : prior.size],
            scratch[2, : prior.size],
        )
        learned, issued, unsettled = cursor[LEARNED], cursor[ISSUED], cursor[UNSETTLED]
        fresh, anyone = -1, False  # `fresh` is the row that the state as it stands has just issued
        while issued < count and budget > 0:
            budget -= 1
            learning = first + learned < known[issued]
            if learning:
                t, out = learned, learned if learned == fresh else count
                learned += 1
                if y[t] != y[t]:
                    continue
            else:
                t = out = issued
                issued += 1
                if unsettled:
                    for lane in range(lanes):
                        for slot in range(states.shape[1]):
                            settle(states[lane, slot])
                    unsettled = 0
            replay = not learning or t != fresh
            for lane in range(lanes):
                if experts.shape[1] > 1 or (replay and lane == 0):
                    source = experts[t, min(lane, experts.shape[1] - 1)]
                    anyone = _wake(source, activations, t, forecasts, awake)
                state = states[lane, slots[t, min(lane, slots.shape[1] - 1)] if slots.size else 0]
                tau = taus[min(lane, taus.size - 1)]
                own = parameters[min(lane, parameters.shape[0] - 1)]
                row = Row(first + t, forecasts, awake, context[t], prior, own, relative, tau)
                if replay:
                    readings[out, lane] = state[NUMBERS, 0]
                    if anyone:
                        predictions[out, lane] = play(state, row, weights[out, lane])
                    else:
                        _leave_out(predictions[out], weights[out, lane], lane)
                if learning and anyone:
                    played = predictions[out, lane]
                    learn(state, row, _judge(row, played, y[t], loss_code, slope_code, gradient, regret))
                    unsettled = 1
            fresh = -1 if learning else t
        cursor[LEARNED], cursor[ISSUED], cursor[UNSETTLED] = learned, issued, unsettled

    return loop


def _wake(source: Floats, activations: Floats, t: int, forecasts: Floats, awake: Floats) -> bool:
    """Put missing forecasts to sleep, and say whether any expert is awake."""
    total = 0.0
    for k in range(source.size):
        present = source[k] == source[k]
        forecasts[k] = source[k] if present else 0.0
        awake[k] = present
        total += present
    if activations.size:
        total = 0.0
        for k in range(source.size):
            awake[k] *= activations[t, k]
            total += awake[k]
    return total > 0


def _leave_out(predictions: Floats, weights: Floats, lane: int) -> None:
    predictions[lane] = math.nan
    for k in range(weights.size):
        weights[k] = 0.0


def _judge(
    row: Row, prediction: float, y: float, loss_code: int, slope_code: int, gradient: bool, regret: Floats
) -> Outcome:
    played = y if abs(prediction - y) <= ROUNDING * abs(y) else prediction
    steepness = slope(slope_code, row.tau, played, y)
    if gradient:
        for k in range(regret.size):
            regret[k] = steepness * (row.awake[k] * _gap(prediction, row.experts[k], y))
    else:
        suffered = value(loss_code, row.tau, played, y)
        for k in range(regret.size):
            regret[k] = 0.0
            if row.awake[k] > 0 and _gap(prediction, row.experts[k], y) != 0:
                regret[k] = row.awake[k] * (suffered - value(loss_code, row.tau, row.experts[k], y))
    return Outcome(y, played, steepness, regret)


def _gap(prediction: float, forecast: float, y: float) -> float:
    gap = prediction - forecast
    return gap if abs(gap) > ROUNDING * (abs(forecast) + abs(y)) else 0.0
