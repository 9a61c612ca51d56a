"""Set aside values that are far beyond anything seen so far, such as a slip of units."""

import numpy as np

from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.running import run_statistic
from mixture._kernel.stretch import Run, Stretch

# Multiples of the largest distance so far. They are not round numbers, which whole values could tie with.
WILD_FORECAST, WILD_OBSERVATION = 3.9, 19.7
RELENT = 1.25  # each wild observation in a row widens the limit by this, so that a real break gets through
LARGEST, COUNT = 0, 1
LAST, LOW, HIGH, LARGEST_ERROR, OBSERVED, STREAK = range(6)


def screened(rows: Stretch, run: Run) -> Stretch:
    """The rows, with wild forecasts asleep and wild observations missing.

    Distances are from the median forecast, so that expert always stays awake.
    """
    experts = rows.experts if rows.awake is None else np.where(rows.awake > 0, rows.experts, np.nan)
    ordered, awake = np.sort(experts, axis=1), (experts == experts).sum(axis=1, keepdims=True)
    middle = np.take_along_axis(ordered, np.hstack([(awake - 1) // 2, awake // 2]), axis=1)
    size = len(rows.prior)
    found = run_statistic(Kernel(play, learn), blank(2, size), middle, rows, run, width=size + 1)
    median, limits = found.predictions, found.weights[:, 0]
    return rows._replace(
        y=np.where(abs(rows.y - median[:, 0]) > limits[:, -1], np.nan, rows.y),
        experts=np.where(abs(experts - median) > limits[:, :-1], np.nan, experts),
    )


def play(state: Floats, row: Row, limits: Floats) -> float:
    """Of two middle forecasts, the median is the one nearer to the last observation."""
    low, high, last = row.context[0], row.context[1], state[NUMBERS, LAST]
    median = low if abs(low - last) <= abs(high - last) else high
    for k in range(row.experts.size):
        limits[k] = expert_limit(state, k, median)
    limits[-1] = observation_limit(state, median)
    return median


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    numbers, median = state[NUMBERS], outcome.prediction
    error = abs(outcome.y - median)
    if error > observation_limit(state, median):
        numbers[STREAK] += 1
        return
    for k in range(row.experts.size):
        distance = abs(row.experts[k] - median)
        was_right = abs(row.experts[k] - outcome.y) < error
        if row.awake[k] > 0 and (was_right or distance <= expert_limit(state, k, median)):
            state[LARGEST, k] = max(state[LARGEST, k], distance)
            state[COUNT, k] += 1
    numbers[LARGEST_ERROR] = max(numbers[LARGEST_ERROR], error)
    first = numbers[OBSERVED] == 0
    numbers[LOW] = outcome.y if first else min(numbers[LOW], outcome.y)
    numbers[HIGH] = outcome.y if first else max(numbers[HIGH], outcome.y)
    numbers[LAST], numbers[STREAK] = outcome.y, 0.0
    numbers[OBSERVED] += 1


def expert_limit(state: Floats, k: int, median: float) -> float:
    """An expert may be alone in foreseeing a holiday or a spike, so moves that y itself makes are allowed."""
    largest = max(state[LARGEST, k], (state[NUMBERS, HIGH] - state[NUMBERS, LOW]) / 2)
    return WILD_FORECAST * reach(largest, state[COUNT, k], median)


def observation_limit(state: Floats, median: float) -> float:
    """It widens no further than the size of the forecasts, or days in the wrong unit would get through."""
    numbers = state[NUMBERS]
    distance = reach(numbers[LARGEST_ERROR], numbers[OBSERVED], median)
    if numbers[STREAK]:
        distance = max(distance, min(distance * RELENT ** numbers[STREAK], abs(median)))
    return WILD_OBSERVATION * distance


def reach(largest: float, count: float, median: float) -> float:
    """A few rows say little about the largest distance, so at first the size of the forecast stands in."""
    distance = max(largest, abs(median) / (1 + count))
    return distance if distance > 0 else np.inf
