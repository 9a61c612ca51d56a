"""The practical chaining tree: a base forecast, plus one term for each cell that holds the row.

Each term is a coin-betting learner (Orabona and Tommasi, 2017). It stakes little until its gradients agree,
and then grows geometrically. So the tree needs no rate, horizon or scale, and takes any convex loss.
"""

from typing import Any

from mixture._base.arguments import whole
from mixture._base.arrays import Floats
from mixture._kernel.contract import NUMBERS, Kernel, Outcome, Row, blank
from mixture._kernel.stretch import Lanes, Run, Stretch
from mixture.rules._parts.cells import Cells

DEPTH, MOST_DEPTH = 10, 16

# The state has a row for each node, with these columns.
TERM = 0  # what the node adds to the forecast: its bet
TOTAL = TERM + 1  # the sum of its coins, which are a block's negative gradients
ABSOLUTE = TOTAL + 1  # the sum of their sizes; the share that it bets is the ratio of the two
WEALTH = ABSOLUTE + 1  # what its bets have won
LARGEST = WEALTH + 1  # its largest coin, which is the unit of the others
PENDING = LARGEST + 1  # the coin of the block so far
STAKE = PENDING + 1  # its starting wealth, in mean errors; zero unless it has a coin to settle
NEXT = STAKE + 1  # the number + 1 of the next node with a coin to settle, or zero
COLUMNS = NEXT + 1
# Its single numbers.
ERRORS = 0  # the sum of the absolute errors, whose mean gives the stakes their unit
COUNT = ERRORS + 1  # how many they are
HEAD = COUNT + 1  # the number + 1 of the first node with a coin to settle, or zero
# The context holds the row's node in each cut, or −1, and the parameters each cut's stake.


def grow(base: Floats, cells: Cells, rows: Stretch, run: Run) -> Lanes:
    """The corrected forecasts. In place of weights comes the term of each of the cuts."""
    return run(
        Kernel(play, learn, settle),
        lambda prior: blank(cells.size, COLUMNS),
        rows.over(base[:, None])._replace(context=cells.nodes().astype(float)),
        parameters=0.25 * 2 ** (-cells.levels[None] / 2),
        width=len(cells.levels),
    )


def check_depth(depth: Any) -> int:
    """The depth of a tree, as a plain number."""
    return whole(depth, "depth", 1, MOST_DEPTH)


def play(state: Floats, row: Row, terms: Floats) -> float:
    total = 0.0
    for cut in range(terms.size):
        terms[cut] = state[int(row.context[cut]), TERM] if row.context[cut] >= 0 else 0.0
        total += terms[cut]
    return row.experts[0] + total


def learn(state: Floats, row: Row, outcome: Outcome) -> None:
    state[NUMBERS, ERRORS] += abs(outcome.y - outcome.prediction)
    state[NUMBERS, COUNT] += 1
    for cut in range(row.context.size):
        node = int(row.context[cut])
        if node >= 0:
            state[node, PENDING] -= outcome.slope
            if state[node, STAKE] == 0:
                state[node, STAKE], state[node, NEXT] = row.parameters[cut], state[NUMBERS, HEAD]
                state[NUMBERS, HEAD] = node + 1


def settle(state: Floats) -> None:
    scale, node = state[NUMBERS, ERRORS] / state[NUMBERS, COUNT], int(state[NUMBERS, HEAD]) - 1
    while node >= 0:
        own = state[node]
        coin = own[PENDING]
        if coin != 0:
            own[LARGEST] = max(own[LARGEST], abs(coin))
            own[TOTAL] += coin
            own[ABSOLUTE] += abs(coin)
            own[WEALTH] = max(0.0, own[WEALTH] + coin * own[TERM])
            share = own[TOTAL] / (own[ABSOLUTE] + own[LARGEST])
            own[TERM] = share * (own[STAKE] * scale + own[WEALTH] / own[LARGEST])
        own[PENDING] = own[STAKE] = 0.0
        node = int(own[NEXT]) - 1
    state[NUMBERS, HEAD] = 0.0
