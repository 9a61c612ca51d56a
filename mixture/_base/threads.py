"""One BLAS thread. On our small matrices more only fight our own, and change the last digits."""

import functools
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Calls may nest and overlap. The limit is the process's, so it lasts from the first to the last."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@functools.lru_cache(maxsize=1)
def _libraries(modules: int) -> Any:
    """The loaded libraries. Finding them takes as long as a small fit, and only an import brings new ones."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
