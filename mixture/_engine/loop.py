"""The one time loop."""

import functools
import math
from collections.abc import Callable
from types import FunctionType
from typing import NamedTuple

from mixture._base.arrays import Floats, Ints
from mixture._base.losses import LoopLoss, loop_slope, loop_value
from mixture._engine.jit import compiled
from mixture._kernel.contract import NUMBERS, READING, ROUNDING, Kernel, Outcome, Row
from mixture._kernel.stretch import Lanes

# The cursor: how many rows are learned and issued, and whether `settle` is due.
LEARNED, ISSUED, UNSETTLED = range(3)
# The scratch rows, with an entry for each expert: what `Row` and `Outcome` hand to the kernel.
FORECASTS, AWAKE, REGRET, SCRATCH_ROWS = range(4)


class Inputs(NamedTuple):
    """A stretch as plain arrays. An axis of lanes has length 1 where the lanes share its values."""

    first: int
    y: Floats
    known: Ints
    experts: Floats  # rows × lanes × experts
    activations: Floats  # rows × experts, or empty
    context: Floats  # rows × columns
    slots: Ints  # rows × lanes, or empty
    prior: Floats
    importance: Floats  # for each row, or empty


class Options(NamedTuple):
    """How the kernel learns."""

    parameters: Floats  # lanes × parameters
    relative: bool
    taus: Floats  # for each lane
    gradient: bool


class Progress(NamedTuple):
    """What the loop changes as it goes, and picks up when it is called again."""

    cursor: Ints
    states: Floats  # lanes × slots × the kernel's own two axes
    scratch: Floats


@functools.lru_cache(maxsize=1000)
def compiled_loop(kernel: Kernel) -> Callable[..., None] | None:
    """The compiled loop over a kernel. None for a user's, which stays plain Python and is never stale."""
    built_in = all(type(part) is FunctionType and part.__module__.startswith("mixture.") for part in kernel)
    return compiled(plain_loop(*kernel)) if built_in else None


def plain_loop(play: Callable, learn: Callable, settle: Callable) -> Callable[..., None]:
    """The loop over a kernel's three functions, as plain Python."""

    def loop(
        inputs: Inputs, options: Options, loss: LoopLoss, progress: Progress, results: Lanes, budget: int
    ) -> None:
        """Learn each row once it is known, and issue each row in turn, for up to `budget` steps.

        The results have one spare row, for what is played only in order to learn.
        """
        first, y, known, prior = inputs.first, inputs.y, inputs.known, inputs.prior
        experts, slots = inputs.experts, inputs.slots
        parameters, taus = options.parameters, options.taus
        cursor, states, scratch = progress
        predictions, weights, readings = results
        size = prior.size
        forecasts, awake, regret = scratch[FORECASTS, :size], scratch[AWAKE, :size], scratch[REGRET, :size]
        count = spare = y.size
        lanes = states.shape[0]
        learned, issued, unsettled = cursor[LEARNED], cursor[ISSUED], cursor[UNSETTLED]
        fresh, anyone = -1, False  # `fresh` is the row that the state as it stands has just issued
        while issued < count and budget > 0:
            budget -= 1
            learning = first + learned < known[issued]
            if learning:
                t, out = learned, learned if learned == fresh else spare
                learned += 1
                if math.isnan(y[t]):
                    continue
            else:
                t = out = issued
                issued += 1
                if unsettled:
                    for lane in range(lanes):
                        for slot in range(states.shape[1]):
                            settle(states[lane, slot])
                    unsettled = 0
            importance = inputs.importance[t] if inputs.importance.size else 1.0
            replay = not learning or t != fresh
            for lane in range(lanes):
                if experts.shape[1] > 1 or (replay and lane == 0):
                    source = experts[t, min(lane, experts.shape[1] - 1)]
                    anyone = _wake(source, inputs.activations, t, forecasts, awake)
                slot = slots[t, min(lane, slots.shape[1] - 1)] if slots.size else 0
                state = states[lane, slot]
                tau = taus[min(lane, taus.size - 1)]
                own = parameters[min(lane, parameters.shape[0] - 1)]
                row = Row(first + t, forecasts, awake, inputs.context[t], prior, own, options.relative, tau)
                if replay:
                    readings[out, lane] = state[NUMBERS, READING]
                    if anyone:
                        predictions[out, lane] = play(state, row, weights[out, lane])
                    else:
                        _leave_out(predictions[out], weights[out, lane], lane)
                if learning and anyone and importance > 0:
                    played = predictions[out, lane]
                    learn(state, row, _judge(row, played, y[t], importance, loss, options.gradient, regret))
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
    row: Row, prediction: float, y: float, importance: float, loss: LoopLoss, gradient: bool, regret: Floats
) -> Outcome:
    """The outcome of a row, as if all its distances from the prediction were shrunk by `importance`.

    With `gradient`, regrets are those of the loss's tangent at the prediction.
    """
    if importance < 1:
        y = prediction + importance * (y - prediction)
    played = y if abs(prediction - y) <= ROUNDING * abs(y) else prediction
    steepness = loop_slope(loss, row.tau, played, y)
    if gradient:
        for k in range(regret.size):
            regret[k] = steepness * importance * (row.awake[k] * _gap(prediction, row.experts[k], y))
    else:
        suffered = loop_value(loss, row.tau, played, y)
        for k in range(regret.size):
            regret[k], gap = 0.0, _gap(prediction, row.experts[k], y)
            if row.awake[k] > 0 and gap != 0:
                forecast = prediction - importance * gap if importance < 1 else row.experts[k]
                regret[k] = row.awake[k] * (suffered - loop_value(loss, row.tau, forecast, y))
    return Outcome(y, played, steepness, regret)


def _gap(prediction: float, forecast: float, y: float) -> float:
    """The prediction less a forecast, or zero where that is mere rounding."""
    gap = prediction - forecast
    return gap if abs(gap) > ROUNDING * (abs(forecast) + abs(y)) else 0.0
