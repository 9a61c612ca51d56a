"""numba's disk cache, made a mere convenience: whatever is wrong with it, the code is compiled instead.

numba has no public way to do this, so this module leans on its internals. The tests of the cache fail if
they change.
"""

import contextlib
import pickle
import zlib
from typing import Any

from numba.core import caching, serialize

from mixture._engine.collector import no_collections


def keep_on_disk(dispatcher: Any) -> None:
    """Cache what a numba function compiles, if there is somewhere to write."""
    with contextlib.suppress(RuntimeError, OSError):
        dispatcher._cache = _Cache(dispatcher.py_func)  # noqa: SLF001


class _Checksummed(caching.CompileResultCacheImpl):
    """An entry with a checksum, since damaged machine code would crash the process."""

    def reduce(self, result: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(result))
        return zlib.crc32(content), content

    def rebuild(self, context: Any, entry: tuple[int, bytes]) -> Any:
        checksum, content = entry
        if zlib.crc32(content) != checksum:
            raise ValueError("The cached code is damaged.")
        return super().rebuild(context, pickle.loads(content))


class _Cache(caching.FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, types: tuple[Any, ...], context: Any) -> Any:
        try:
            with no_collections():  # the first load imports most of numba
                result = super().load_overload(types, context)
        except Exception:  # a damaged pickle may raise anything
            with contextlib.suppress(OSError):
                self.flush()  # a new index, so that the next save mends the cache
            return None
        # Two processes that save at once can leave the index pointing at each other's entry.
        return result if result is not None and result.signature.args == types else None

    def save_overload(self, types: tuple[Any, ...], result: Any) -> None:
        with contextlib.suppress(Exception):  # a full disk, or a damaged index that could not be replaced
            super().save_overload(types, result)
