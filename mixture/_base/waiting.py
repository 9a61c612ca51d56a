"""Tell a user who waits what is going on. The lines are warnings of the logger "mixture"."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from contextvars import ContextVar

PATIENCE = 2.0  # seconds

_COUNTDOWN: ContextVar[threading.Timer | None] = ContextVar("countdown", default=None)


def say(activity: str) -> None:
    """Name an activity now. It explains the wait, so the job that it is part of stays silent."""
    countdown = _COUNTDOWN.get()
    if countdown is not None:
        countdown.cancel()
    logging.getLogger("mixture").warning("mixture is %s...", activity)


@contextlib.contextmanager
def announced(activity: str) -> Iterator[None]:
    """Name an activity if it lasts. Of jobs within jobs, only the outermost speaks. Also a decorator."""
    if _COUNTDOWN.get() is not None:
        yield
        return
    countdown = threading.Timer(PATIENCE, say, [activity])
    countdown.start()
    token = _COUNTDOWN.set(countdown)
    try:
        yield
    finally:
        _COUNTDOWN.reset(token)
        countdown.cancel()
        countdown.join()
