"""Compiled stand-ins for the few functions that numba cannot take, or runs slowly, as they are written."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

from mixture._base.losses import call_at
from mixture._kernel.maths import decay, larger

REPLACED = (call_at, decay, larger)
LOADED_CODE = inspect.currentframe().f_code  # type: ignore[union-attr]
_BINARY = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
_TAYLOR = tuple(1 / math.factorial(n) for n in range(13))
_LOG2_E, _LN_2 = 1 / math.log(2), math.log(2)


@overload(decay, strict=False, jit_options={"fastmath": {"contract"}, "forceinline": True})
def _decay(x: Any) -> Callable[[float], float]:
    def vectorisable(x: Any) -> Any:
        # exp(x) = 2ⁿ exp(r), with the series for r summed in pairs to keep the chain of operations short.
        bounded = x if x > -700.0 else -700.0
        n = np.rint(bounded * _LOG2_E)
        r = bounded - n * _LN_2
        c, r2 = _TAYLOR, r * r
        r4 = r2 * r2
        low = c[0] + c[1] * r + r2 * (c[2] + c[3] * r)
        middle = c[4] + c[5] * r + r2 * (c[6] + c[7] * r)
        high = c[8] + c[9] * r + r2 * (c[10] + c[11] * r) + r4 * c[12]
        # Adding 2⁵² leaves the biased exponent in the lowest bits.
        power = np.int64(np.float64(n + (2.0**52 + 1023)).view(np.int64) << 52).view(np.float64)
        return (low + r4 * (middle + r4 * high)) * power if x > -700.0 else 0.0

    return vectorisable


@intrinsic
def _maximum(context: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        maximum = builder.module.declare_intrinsic("llvm.maxnum", [ir.DoubleType()], _BINARY)
        return builder.call(maximum, arguments, fastmath=("nnan", "nsz"))

    return types.float64(types.float64, types.float64), generate


@overload(larger, strict=False, jit_options={"forceinline": True})
def _larger(first: Any, second: Any) -> Callable[..., Any]:
    return lambda first, second: _maximum(first, second)


@intrinsic
def _call(context: Any, address: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.call(builder.inttoptr(arguments[0], _BINARY.as_pointer()), arguments[1:])

    return types.float64(types.int64, types.float64, types.float64), generate


@overload(call_at, strict=False)
def _call_at(address: Any, prediction: Any, y: Any) -> Callable[..., Any]:
    return lambda address, prediction, y: _call(address, prediction, y)
