"""Replace a file in one step, so that it is always whole."""

import glob
import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

FilePath = str | os.PathLike[str]
Result = TypeVar("Result")


def full_path(path: FilePath) -> Path:
    """The one name of a file, however it was spelt: without `~`, links or the working folder."""
    return Path(path).expanduser().resolve()


def write_atomically(
    path: FilePath, write: Callable[[BinaryIO], Result], check: Callable[[], None] = lambda: None
) -> Result:
    """Write a file beside `path`, and rename it into place. A failure leaves the old file as it was.

    No other writer's rename can fall between this one's `check` and its rename. That takes no lock, which a
    killed process would leave behind: each writer marks its file as ready, and only then removes the ready
    files of others. So a rival has either renamed before the check, or lost its file and starts again.

    Args:
        path: the file to replace or create.
        write: fills an open file. What it returns is returned.
        check: raises if the file at `path` must not be replaced.
    """
    target = full_path(path)
    hidden = f".{target.name[:100]}."
    while True:
        partial = target.with_name(f"{hidden}{secrets.token_hex(4)}.partial")
        ready = partial.with_suffix(".ready")
        try:
            with partial.open("x+b") as file:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, partial)
                result = write(file)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(ready)
            for rival in set(target.parent.glob(f"{glob.escape(hidden)}????????.ready")) - {ready}:
                rival.unlink(missing_ok=True)
            check()
            with suppress(FileNotFoundError):
                ready.replace(target)
                return result
        finally:
            partial.unlink(missing_ok=True)
            ready.unlink(missing_ok=True)
