"""The losses: four built in, and the user's own."""

from __future__ import annotations

import ctypes
import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mixture._base.arguments import read_level
from mixture._base.arrays import Floats

NAMES = ("square", "absolute", "percentage", "pinball")
SQUARE, ABSOLUTE, PERCENTAGE, PINBALL, CUSTOM = range(5)  # the codes of those losses, and of a user's own
OBSERVATION_NAMES = frozenset({"y", "y_true", "obs", "observed", "observation", "actual", "target", "truth"})
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double, ctypes.c_double)

Function = Callable[[float, float], float]


def value(code: int, tau: float, prediction: Any, y: Any) -> Any:
    """The built-in loss with this code, on numbers or arrays."""
    error = prediction - y
    if code == SQUARE:
        return error * error
    if code == ABSOLUTE:
        return abs(error)
    if code == PERCENTAGE:
        return abs(error / y)
    return ((error > 0) - tau) * error


def slope(code: int, tau: float, prediction: float, y: float) -> float:
    """The derivative of a built-in loss in the prediction."""
    error = prediction - y
    if code == SQUARE:
        return 2 * error
    if code == ABSOLUTE:
        return np.sign(error)
    if code == PERCENTAGE:
        return np.sign(error) / abs(y)
    return (error > 0) - tau


class LoopLoss(NamedTuple):
    """A loss as plain integers, so that one compiled loop serves every loss."""

    code: int
    function_address: int = 0  # for CUSTOM: where to call the user's function
    derivative_address: int = 0


def loop_value(loss: LoopLoss, tau: float, prediction: float, y: float) -> float:
    """As `value`, for any loss."""
    if loss.code == CUSTOM:
        return call_at(loss.function_address, prediction, y)
    return value(loss.code, tau, prediction, y)


def loop_slope(loss: LoopLoss, tau: float, prediction: float, y: float) -> float:
    """As `slope`, for any loss."""
    if loss.code == CUSTOM:
        return call_at(loss.derivative_address, prediction, y)
    return slope(loss.code, tau, prediction, y)


def call_at(address: int, prediction: float, y: float) -> float:
    """Call the C function at an address. The engine compiles this to a direct call."""
    return _CALLBACK(address)(prediction, y)


@dataclass(frozen=True)
class Loss:
    """A loss of your own: `function(prediction, y)` on two numbers, convex in the prediction.

    Without its `derivative` in the prediction, a finite difference stands in. Both run as plain Python.
    A function whose first argument is named `y`, `y_true`, `actual` or the like gets the observation first.

    Args:
        function: The loss of one prediction. It is None in the built-in losses, which go by their name.
        derivative: Its derivative in the prediction, with the same arguments.
        name: What tables and figures call the loss.
        tau: The level of the built-in pinball loss.

    >>> cubic = Loss(lambda prediction, y: abs(prediction - y) ** 3)
    >>> cubic(np.array([1.0, 4.0]), np.array([2.0, 2.0]))
    array([1., 8.])
    """

    function: Function | None
    derivative: Function | None = None
    name: str = "custom"
    tau: float | None = None

    def __call__(self, prediction: Floats, y: Floats) -> Floats:
        """The loss of each prediction; NaN where either is missing.

        Args:
            prediction: The forecasts.
            y: The observations, in a shape that broadcasts against them.
        """
        if self.function is None:
            return value(NAMES.index(self.name), self.tau or 0.0, prediction, y)
        prediction, y = np.broadcast_arrays(prediction, y)
        losses, both = np.full(y.shape, np.nan), ~np.isnan(prediction + y)
        losses[both] = np.frompyfunc(_prediction_first(self.function), 2, 1)(prediction[both], y[both])
        return losses

    def __str__(self) -> str:
        return self.name if self.tau is None else f"{self.name} at {self.tau:g}"

    @contextmanager
    def for_loop(self) -> Iterator[LoopLoss]:
        """The loss as the time loop takes it. On leaving, it raises what the user's function raised."""
        if self.function is None:
            yield LoopLoss(NAMES.index(self.name))
            return
        function = _prediction_first(self.function)
        derivative = (
            _prediction_first(self.derivative, self.function) if self.derivative else _difference(function)
        )
        failures: list[BaseException] = []
        pointers = [_CALLBACK(_guarded(each, failures)) for each in (function, derivative)]
        first, second = (ctypes.cast(pointer, ctypes.c_void_p).value or 0 for pointer in pointers)
        yield LoopLoss(CUSTOM, first, second)
        if failures:
            raise failures[0]


_PLAIN = {name: Loss(None, name=name) for name in NAMES[:PINBALL]}
SQUARE_LOSS = _PLAIN["square"]
PINBALL_LOSS = Loss(None, name="pinball", tau=0.5)


def read_loss(loss: str | Loss | Function, tau: float | None = None) -> Loss:
    """A loss from its name, a function or a `Loss`."""
    if isinstance(loss, str):
        name = loss.lower()
        if name not in NAMES:
            raise ValueError(f"Unknown loss {loss!r}. Use one of {', '.join(NAMES)}, or your own function.")
        if name == "pinball":
            return Loss(None, name=name, tau=read_level(0.5 if tau is None else tau, "tau"))
        loss = _PLAIN[name]
    if not callable(loss):
        raise TypeError(f"loss must be one of {', '.join(NAMES)}, or a function, not {loss!r}.")
    if tau is not None:
        raise ValueError("tau belongs to the pinball loss. Add loss='pinball', or leave tau out.")
    return loss if isinstance(loss, Loss) else Loss(loss)


def _prediction_first(*functions: Function) -> Function:
    """The first function, taking (prediction, y). The first whose argument names show an order decides."""
    function = functions[0]
    for each in functions:
        with suppress(ValueError):  # some built-in functions have no signature
            observed = [name in OBSERVATION_NAMES for name in inspect.signature(each).parameters][:2]
            if any(observed):
                return (lambda prediction, y: function(y, prediction)) if observed[0] else function
    return function


def _difference(function: Function) -> Function:
    def derivative(prediction: float, y: float) -> float:
        # A step in proportion to the error has no unit, and stays clear of a kink at y.
        step = max(1e-4 * abs(prediction - y), 1e-12 * abs(prediction))
        low, high = prediction - step, prediction + step
        return (function(high, y) - function(low, y)) / (high - low) if step else 0.0

    return derivative


def _guarded(function: Function, failures: list[BaseException]) -> Function:
    """Exceptions cannot cross compiled code, so they wait in `failures`."""

    def call(prediction: float, y: float) -> float:
        try:
            result = 0.0 if failures else float(function(prediction, y))
            if not math.isfinite(result):
                raise ValueError(f"The loss gave {result} for the prediction {prediction:g} and y = {y:g}.")
        except BaseException as failure:
            failures.append(failure)
            return 0.0
        return result

    return call
