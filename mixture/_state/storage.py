"""The saved file: a zip of plain arrays and one JSON header, as docs/daily.md describes."""

import json
import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mixture._engine.column_store import ColumnStore
from mixture._state.encoding import NeedsOwnCode, decode, encode
from mixture._state.history import History
from mixture._state.row_index import RowIndex, times_like

FORMAT, VERSION = "mixture", 1
# The header's name for each field of the history. Saved files hold these, so they outlive any renaming.
_FIELDS = {
    "schedule": "schedule",
    "names": "names",
    "prior": "prior",
    "roster": "latest_names",
    "context_names": "context_names",
    "target": "target",
    "size": "size",
    "frontier": "observed_until",
    "answered": "y_given_until",
}

Restored = TypeVar("Restored")


def write(
    path: str | os.PathLike[str],
    kind: str,
    settings: dict[str, Any],
    history: History | None,
    results: dict[str, ColumnStore],
) -> None:
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "settings": encode(settings)}
    arrays = {
        f"results/{key}/{name}": column for key, table in results.items() for name, column in table.items()
    }
    if history is not None:
        index, stamps = history.index, history.labels.stamps
        times = {} if stamps is None else stamps.view(history.size)
        fields = {key: getattr(history, field) for key, field in _FIELDS.items()}
        header["history"] = encode({**fields, "index": index if stamps is None else index[:0]})
        arrays.update({f"rows/{name}": column for name, column in {**history.table, **times}.items()})
    header["arrays"] = sorted(arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)

    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            np.savez(file, **arrays)  # type: ignore[arg-type]
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def read(
    path: str | os.PathLike[str], kind: str, own: dict[str, Any], restore: Callable[..., Restored]
) -> Restored:
    unreadable = f"{os.fspath(path)} is not a saved {kind}, or it is cut short or corrupt"
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            version, saved_kind = {FORMAT: int(header["version"])}[header["format"]], header["kind"]
        except Exception as error:  # damage can surface as nearly any error of zipfile, numpy or json
            raise ValueError(f"{unreadable}.") from error
    if version > VERSION:
        raise ValueError(
            f"{os.fspath(path)} has format version {version}, newer than {VERSION}. Upgrade mixture."
        )
    if saved_kind != kind:
        raise ValueError(f"{os.fspath(path)} holds a {saved_kind}. Open it with {saved_kind}.load.")
    try:
        if header["arrays"] != sorted(arrays):  # the zip's own list of its members has no checksum
            raise ValueError("some arrays are missing")
        settings = decode(header["settings"])
        history, results = _history(decode(header["history"]), arrays) if "history" in header else (None, {})
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise ValueError(f"{unreadable} ({error}).") from error
    return restore(_with_own_code(settings, own), history, results)


def _with_own_code(settings: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    needed = {name: value for name, value in settings.items() if isinstance(value, NeedsOwnCode)}
    for name in needed.keys() - own.keys():
        raise ValueError(
            f"The file was saved with a {name} of your own ({needed[name].name}), and files hold no code. "
            f"Pass it again: load(path, {name}=...)."
        )
    for name in own.keys() - needed.keys():
        raise ValueError(f"The file needs no {name}: only a model or a loss of your own is passed again.")
    return {**settings, **own}


def _history(fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> tuple[History, dict[str, ColumnStore]]:
    size, width = fields["size"], len(fields["names"])
    table, results = ColumnStore(), dict[str, ColumnStore]()
    for name, column in arrays.items():
        group, *_, last = parts = name.split("/")
        if len(column) != size or column.dtype.kind != ("i" if last in ("known", "time") else "f"):
            raise ValueError(f"{name} has the wrong length or type")
        owner = table if group == "rows" else results.setdefault(parts[1], ColumnStore())
        owner.write(last, 0, column.astype(column.dtype.kind + "8", copy=False))
    index = fields.pop("index")
    if "time" in table:
        step, index = index.freq, times_like(index, table.pop("time")[:size])
        if isinstance(index, pd.DatetimeIndex):
            index.freq = step

    # The compiled loop trusts these, and would read outside its arrays.
    known = table["known"][:size]
    shapes = {"y": (), "known": (), "experts": (width,), "awake": (width,)}
    shapes["context"] = (len(fields["context_names"]),) if "context" in table else ()
    if (
        any(table[name].shape[1:] != shapes[name] for name in {*table, "y", "experts"})
        or (len(index), fields["prior"].shape) != (size, (width,))
        or not 0 <= known[0] <= known[-1] <= fields["frontier"] <= size
        or (np.diff(known) < 0).any()
        or (known > np.arange(size)).any()
        or "predictions" not in results["main"]
    ):
        raise ValueError("its parts do not fit together")
    return History(
        labels=RowIndex.of(index), table=table, **{_FIELDS[key]: fields[key] for key in _FIELDS}
    ), results
