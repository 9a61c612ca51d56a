"""Compile plain functions with numba, behind a disk cache that is never stale."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

# Sums may be reordered, which lets them vectorise. Full fastmath would break the checks for NaN.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
# Reference counting costs more than a rule does. The flag is private to numba; a test watches it.
_NO_ALLOCATION = {"_nrt": False}


@functools.cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The compiled form of a plain function, and of the package's functions that it calls.

    None of them may allocate: callers pass in the arrays for results and scratch work.
    """
    import numba

    from mixture._engine.intrinsics import REPLACED

    assert isinstance(function, FunctionType)
    reached = list(_reach(function, seen={function, *REPLACED}))
    for helper in reached:
        if isinstance(helper, FunctionType):
            _register(helper)
    # numba checks only the entry's own file, so the name carries a hash of all that goes into the code.
    parts = (_source(part) if isinstance(part, FunctionType) else repr(part) for part in [function, *reached])
    own = (Path(__file__).with_name(name).read_text("utf-8") for name in ("jit.py", "intrinsics.py"))
    digest = hashlib.sha256("".join([*parts, *own]).encode()).hexdigest()[:16]
    entry = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    entry.__qualname__ = f"{function.__name__}_{digest}"
    return numba.njit(cache=True, nogil=True, **_OPTIONS, **_NO_ALLOCATION)(entry)


def _reach(function: FunctionType, seen: set[Any]) -> Iterator[Any]:
    """The package's functions and the constants that a function uses, at any depth."""
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    for value in values + [cell.cell_contents for cell in function.__closure__ or ()]:
        if isinstance(value, int | float | tuple):
            yield value
        elif isinstance(value, type):
            yield getattr(value, "_fields", None)
        elif (
            isinstance(value, FunctionType) and value.__module__.startswith("mixture.") and value not in seen
        ):
            seen.add(value)
            yield value
            yield from _reach(value, seen)


@functools.cache
def _register(helper: FunctionType) -> None:
    from numba.extending import register_jitable

    register_jitable(forceinline=True, no_cfunc_wrapper=True, **_OPTIONS, **_NO_ALLOCATION)(helper)


def _source(function: FunctionType) -> str:
    return function.__qualname__ + _read(function.__code__.co_filename)


@functools.cache
def _read(path: str) -> str:
    return Path(path).read_text("utf-8")
