"""Run a rule's kernels over one stretch of rows, from the states that the last stretch left."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mixture._base.arrays import Floats, Ints, require_memory
from mixture._base.losses import PINBALL_LOSS
from mixture._engine.loop import ISSUED, SCRATCH_ROWS, Inputs, Options, Progress, compiled_loop, plain_loop
from mixture._kernel.contract import Kernel
from mixture._kernel.stretch import Forecast, Lanes, Stretch
from mixture.rules import Rule

WORK_PER_CALL = 50_000_000  # entries of state touched, between two chances for Ctrl-C
CALLS_BACK = 100_000  # to a loss of the user's, likewise
CACHE_LINE = 8  # numbers
SPARE_LINES = 4  # between two scratch rows


class Call(NamedTuple):
    """What must be the same for a call of `run` to carry on from an earlier one's state."""

    kernel: str
    experts: int
    lanes: int
    slots: int
    width: int

    def __str__(self) -> str:
        sizes = f"experts={self.experts}, lanes={self.lanes}, slots={self.slots}, width={self.width}"
        return f"the kernel ({self.kernel}) with {sizes}"


class KernelState(NamedTuple):
    """What one call of `run` leaves for the next stretch."""

    call: Call
    states: Floats  # lanes × slots × the kernel's own two axes
    pending: Lanes  # what it issued for the rows that it has yet to learn


class Runner:
    """A `Run` for one stretch. It never changes the states that it is given, and leaves new ones.

    Args:
        before: What each call left on the last stretch, in order. None on the first stretch.
    """

    def __init__(self, before: Sequence[KernelState] | None = None) -> None:
        self._before = before
        self.after: list[KernelState] = []
        self.row_size = 1  # the most numbers that a kernel issued for one row
        self.built_in = True  # whether only the package's own code ran

    def forecast(self, rule: Rule, rows: Stretch) -> Forecast:
        """The rule's forecast, provided that it took up every state of the last stretch."""
        self.built_in = _is_built_in(rule)
        forecast = rule.forecast(rows, self)
        if self._before is not None and len(self.after) < len(self._before):
            raise self._mismatch("is not made", self._before[len(self.after)].call)
        return forecast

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
        loss = rows.loss if taus is None else PINBALL_LOSS
        inputs = _inputs(rows, slots)
        options = Options(
            parameters=np.empty((1, 0)) if parameters is None else _plain(parameters),
            relative=relative,
            taus=np.array([loss.tau or 0.5]) if taus is None else _plain(taus),
            gradient=rows.gradient,
        )
        count, _, size = inputs.experts.shape
        lanes = max(
            inputs.experts.shape[1], len(options.parameters), options.taus.size, inputs.slots.shape[1]
        )
        call = Call(_name(kernel), size, lanes, slot_count, size if width is None else width)

        results = Lanes(
            predictions=np.empty((count + 1, lanes)),
            weights=np.empty((count + 1, lanes, call.width)),
            readings=np.empty((count + 1, lanes)),
        )
        cursor = np.zeros(3, np.int64)
        earlier = self._earlier(call)
        if earlier is None:
            states = _copies(start(rows.prior), lanes, slot_count)
        else:
            states = earlier.states.copy()
            cursor[ISSUED] = done = len(earlier.pending.predictions)
            results.predictions[:done], results.weights[:done], results.readings[:done] = earlier.pending
        progress = Progress(cursor, states, _scratch(size))

        compiled = compiled_loop(kernel)
        loop = compiled or plain_loop(*kernel)
        own_loss = loss.function is not None
        steps = CALLS_BACK // (lanes * size) if own_loss else WORK_PER_CALL * slot_count // states.size
        while cursor[ISSUED] < count:
            with loss.for_loop() as loop_loss:
                loop(inputs, options, loop_loss, progress, results, 1 + steps)

        learned = rows.known.item(-1) - rows.first
        pending = Lanes(*[part[learned:count].copy() for part in results])
        self.after.append(KernelState(call, states, pending))
        self.row_size = max(self.row_size, lanes * call.width, lanes * size)
        self.built_in = self.built_in and not own_loss and compiled is not None
        return Lanes(*[part[:count] for part in results])

    def _earlier(self, call: Call) -> KernelState | None:
        """What the same call left on the last stretch, if there was one."""
        if self._before is None:
            return None
        if len(self.after) == len(self._before):
            raise self._mismatch(f"runs {call}", None)
        earlier = self._before[len(self.after)]
        if earlier.call != call:
            raise self._mismatch(f"runs {call}", earlier.call)
        return earlier

    def _mismatch(self, now: str, earlier: Call | None) -> ValueError:
        then = "was not made" if earlier is None else f"ran {earlier}"
        return ValueError(
            f"The rule's call {len(self.after) + 1} of `run` {now}, but on the rows before it {then}. Each "
            "call finds its state by its place in the order, so make the same calls on every stretch of "
            "rows, and choose among their results afterwards."
        )


def _is_built_in(rule: Rule) -> bool:
    """Whether a rule, and every rule that it holds, is the package's own."""
    inner = [value for value in vars(rule).values() if isinstance(value, Rule)]
    return type(rule).__module__.startswith("mixture.") and all(map(_is_built_in, inner))


@functools.lru_cache(maxsize=1000)
def _name(kernel: Kernel) -> str:
    """Kernels are told apart by name, since a rule may make its functions anew on each stretch."""
    named = [part if hasattr(part, "__qualname__") else type(part) for part in kernel]
    return ", ".join(f"{part.__module__}.{part.__qualname__}" for part in named)


def _inputs(rows: Stretch, slots: Ints | None) -> Inputs:
    count, size = len(rows.y), rows.experts.shape[-1]
    if slots is None:
        slots = np.empty((count, 0), np.int64)
    else:
        slots = np.ascontiguousarray(slots, np.int64).reshape(count, -1)
    return Inputs(
        first=rows.first,
        y=_plain(rows.y),
        known=rows.known,
        experts=_plain(rows.experts).reshape(count, -1, size),
        activations=np.empty((0, 0)) if rows.awake is None else _plain(rows.awake),
        context=np.empty((count, 0)) if rows.context is None else _plain(rows.context),
        slots=slots,
        prior=_plain(rows.prior),
        importance=np.empty(0) if rows.importance is None else _plain(rows.importance),
    )


def _plain(values: Floats) -> Floats:
    """Writable floats in C order, since numba compiles anew for any other kind of array."""
    return values if values.flags.carray and values.dtype.char == "d" else np.array(values, float, order="C")


def _scratch(size: int) -> Floats:
    """The loop's scratch rows, on cache lines of their own and well apart.

    Compiled code uses vector instructions only on rows that lie apart. Packed ones cost a rule up to a third.
    """
    lines = math.ceil(size / CACHE_LINE) + SPARE_LINES
    memory = np.empty((SCRATCH_ROWS * lines + 1) * CACHE_LINE)
    skipped = -(memory.ctypes.data // memory.itemsize) % CACHE_LINE
    return memory[skipped : skipped - CACHE_LINE].reshape(SCRATCH_ROWS, -1)


def _copies(state: Floats, lanes: int, slots: int) -> Floats:
    """A starting state for each lane and slot."""
    if state.ndim != 2:
        raise ValueError(f"A rule's state must be a 2-D array, as rules.blank makes, not {state.ndim}-D.")
    require_memory(
        2 * state.nbytes * lanes * slots, "This rule's state", "Use fewer experts, or fix its parameters."
    )
    states = np.empty((lanes, slots, *state.shape))
    states[:] = state
    return states
