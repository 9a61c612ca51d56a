"""Compile plain functions with numba, behind a disk cache that is never stale."""

import functools
import hashlib
import inspect
import marshal
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any, TypeVar

import numpy as np

from mixture._engine.collector import no_collections

# Sums may be reordered, which lets them vectorise. Full fastmath would break the checks for NaN.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
# Reference counting costs more than a rule does. The flag is private to numba; a test watches it.
_NO_ALLOCATION = {"_nrt": False}
_LOADED_CODE = inspect.currentframe().f_code  # type: ignore[union-attr]
_OUT_OF_LINE: set[Callable[..., Any]] = set()

Function = TypeVar("Function", bound=Callable[..., Any])


def out_of_line(function: Function) -> Function:
    """Mark a large helper that is seldom called. Copied into each caller, it would only slow the compiler."""
    _OUT_OF_LINE.add(function)
    return function


@functools.cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The compiled form of a plain function, and of the package's functions that it calls.

    None of them may allocate: callers pass in the arrays for results and scratch work.
    """
    with no_collections():
        import numba

        from mixture._engine import disk_cache, intrinsics, pipeline

    if numba.config.DISABLE_JIT:
        return functools.partial(_run_plain, function)
    assert isinstance(function, FunctionType)
    reached = list(_reach(function, seen={function, *intrinsics.REPLACED}))
    for helper in reached:
        if isinstance(helper, FunctionType):
            _register(helper)
    # numba checks only the entry's own file, so the name carries a hash of all that goes into the code. It
    # is of the code as loaded, since an upgrade changes the files under a live process.
    parts = [function, *reached, _LOADED_CODE, pipeline.LOADED_CODE, intrinsics.LOADED_CODE]
    digest = hashlib.sha256(b"".join(map(_fingerprint, parts))).hexdigest()[:16]
    entry = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    entry.__qualname__ = f"{function.__name__}_{digest}"
    dispatcher = numba.njit(
        entry,
        pipeline_class=pipeline.Compiler,
        nogil=True,
        no_cfunc_wrapper=True,
        **_OPTIONS,
        **_NO_ALLOCATION,
    )
    disk_cache.keep_on_disk(dispatcher)
    return dispatcher


def _run_plain(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a function uncompiled, for a debugger: with fields as attributes, and silent about NaN."""
    with np.errstate(all="ignore"):
        return function(*map(_with_attributes, arguments))


def _with_attributes(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return type(argument)(*map(_with_attributes, argument))
    is_records = isinstance(argument, np.ndarray) and argument.dtype.names
    return argument.view(np.recarray) if is_records else argument


def _reach(function: FunctionType, seen: set[Any]) -> Iterator[Any]:
    """The package's functions and the constants that a function uses, at any depth."""
    values = [function.__globals__.get(name) for name in function.__code__.co_names]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    for value in [*values, function.__defaults__]:
        if isinstance(value, int | float | str | tuple):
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
    from mixture._engine import pipeline

    pipeline.register(helper, _OPTIONS | _NO_ALLOCATION, inline=helper not in _OUT_OF_LINE)


def _fingerprint(part: Any) -> bytes:
    if isinstance(part, FunctionType):
        part = part.__code__
    if isinstance(part, CodeType):
        return marshal.dumps(part, 2)  # later versions depend on reference counts
    return repr(part).encode()
