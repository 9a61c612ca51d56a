"""Run a rule's kernels over one stretch of rows, from the states that the last stretch left."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints, require_memory
from mixture._base.losses import NAMES, PINBALL
from mixture._engine.loop import ISSUED, compiled_loop, plain_loop
from mixture._kernel.contract import Kernel, vector_room
from mixture._kernel.stretch import Lanes, Stretch

WORK_PER_CALL = 50_000_000  # entries of state touched, between two chances for Ctrl-C
CALLS_BACK = 100_000  # to a loss of the user's, likewise
_NONE, _NO_PARAMETERS, _NO_SLOTS = np.empty((0, 0)), np.empty((1, 0)), np.empty((0, 0), np.int64)


class KernelState(NamedTuple):
    """One kernel's states, and what it issued for the rows that it has yet to learn."""

    states: Floats  # lanes × slots × the kernel's own two axes
    pending: Lanes


class Runner:
    """A `Run` for one stretch. It never changes the memories that it is given, and leaves new ones."""

    def __init__(self, memories: Sequence[KernelState] = ()) -> None:
        self._before = iter(memories)
        self.memories: list[KernelState] = []
        self.row_size = 1  # the most numbers that a kernel issued for one row
        self.built_in = True  # whether only the package's own code ran

    def __call__(
        self,
        kernel: Kernel,
        start: Callable[[Floats], Floats],
        rows: Stretch,
        *,
        parameters: Floats | None = None,
        relative: bool = False,
        taus: Floats | None = None,
        slots: Ints | None = None,
        slot_count: int = 1,
        width: int | None = None,
    ) -> Lanes:
        count, size, loss = len(rows.y), rows.experts.shape[-1], rows.loss
        experts = _plain(rows.experts).reshape(count, -1, size)
        parameters = _NO_PARAMETERS if parameters is None else _plain(parameters)
        slots = _NO_SLOTS if slots is None else np.ascontiguousarray(slots, np.int64).reshape(count, -1)
        own_loss = taus is None and loss.function is not None
        code = PINBALL if taus is not None or own_loss else NAMES.index(loss.name)
        taus = _level(loss.tau) if taus is None else _plain(taus)
        lanes = max(experts.shape[1], len(parameters), len(taus), slots.shape[1])

        width = size if width is None else width
        predictions, readings = np.empty((count + 1, lanes)), np.empty((count + 1, lanes))
        weights = np.empty((count + 1, lanes, width))
        cursor = np.zeros(3, np.int64)
        memory, allocate = next(self._before, None), _aligned if count * size > 5000 else np.empty
        if memory is None:
            states = _copies(start(rows.prior), lanes, slot_count, allocate)
        else:
            states = allocate(memory.states.shape)
            states[:] = memory.states
            cursor[ISSUED] = done = len(memory.pending.predictions)
            predictions[:done], weights[:done], readings[:done] = memory.pending

        awake = _NONE if rows.awake is None else _plain(rows.awake)
        context = np.empty((count, 0)) if rows.context is None else _plain(rows.context)
        given = rows.first, _plain(rows.y), rows.known, experts, awake, context, slots, _plain(rows.prior)
        settings = parameters, relative, taus, rows.gradient
        work = states, allocate((3, vector_room(size))), predictions, weights, readings
        fast = compiled_loop(kernel)
        loop = fast or plain_loop(*kernel)
        while cursor[ISSUED] < count:
            if own_loss:
                with loss.callbacks() as codes:
                    loop(cursor, 1 + CALLS_BACK // (lanes * size), *given, *codes, *settings, *work)
            else:
                budget = 1 + WORK_PER_CALL * slot_count // states.size
                loop(cursor, budget, *given, code, code, *settings, *work)

        waiting = slice(rows.known.item(-1) - rows.first, count)
        pending = Lanes(predictions[waiting].copy(), weights[waiting].copy(), readings[waiting].copy())
        self.memories.append(KernelState(states, pending))
        self.row_size = max(self.row_size, lanes * width, lanes * size)
        self.built_in = self.built_in and not own_loss and fast is not None
        return Lanes(predictions[:count], weights[:count], readings[:count])


@functools.lru_cache
def _level(tau: float | None) -> Floats:
    return np.array([tau or 0.5])


def _plain(values: Floats) -> Floats:
    """numba compiles anew for each layout, and for read-only arrays."""
    return values if values.flags.carray and values.dtype.char == "d" else np.array(values, float, order="C")


def _aligned(shape: tuple[int, ...]) -> Floats:
    """An array that starts on a cache line, since vectors that straddle two are slower."""
    room = np.empty(math.prod(shape) + 8)
    start = -room.ctypes.data % 64 // 8
    return room[start : start - 8].reshape(shape)


def _copies(state: Floats, lanes: int, slots: int, allocate: Callable[..., Floats]) -> Floats:
    if state.ndim != 2:
        raise ValueError(f"A rule's state must be a 2-D array, as rules.blank makes, not {state.ndim}-D.")
    require_memory(
        2 * state.nbytes * lanes * slots, "This rule's state", "Use fewer experts, or fix its parameters."
    )
    states = allocate((lanes, slots, *state.shape))
    states[:] = state
    return states
