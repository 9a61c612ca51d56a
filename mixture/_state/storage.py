"""The saved file: a zip of plain arrays and one JSON header, as docs/daily.md describes."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd

from mixture._base.cutoffs import is_causal
from mixture._base.files import FilePath, full_path, write_atomically
from mixture._base.leads import ISSUED, TIME, lead_index, times_of
from mixture._base.provenance import Provenance
from mixture._engine.column_store import ColumnStore
from mixture._state.encoding import NeedsOwnCode, decode, encode
from mixture._state.history import History
from mixture._state.leads.history import CUTOFF, LeadHistory
from mixture._state.row_index import times_like
from mixture._state.snapshot import MAIN, FirstReadings, TrackKey
from mixture._state.superseded import Superseded
from mixture._state.tracks import Results

_REVISED: dict[str, Any] = {"superseded": Superseded, "first_readings": FirstReadings}  # fields of a history
FORMAT, VERSION = "mixture", 3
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

Digests = dict[Path, bytes]  # of each file, as one object last loaded or saved it
Arrays = dict[str, np.ndarray]
_ATTACHED = "attached/"


class Contents(NamedTuple):
    """All that a file holds of a mixture."""

    settings: dict[str, Any]
    history: History | None
    results: Results


def write(path: FilePath, seen: Digests, kind: str, contents: Contents, attached: Arrays) -> None:
    """Write a file and note it in `seen`, unless it has changed since it was last noted there.

    `attached` has the arrays of an object that holds the mixture.
    """
    header, arrays = _parts(contents)
    header = {"format": FORMAT, "version": VERSION, "kind": kind, **header}
    arrays.update({_ATTACHED + name: array for name, array in attached.items()})
    header["arrays"] = sorted(arrays)
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)

    def fill(file: BinaryIO) -> bytes:
        np.savez(file, **arrays)  # type: ignore[arg-type]
        return _digest(file)

    target = full_path(path)
    seen[target] = write_atomically(target, fill, lambda: _require_unchanged(target, seen, kind))


def as_arrays(contents: Contents) -> Arrays:
    """A further mixture, as arrays to attach to a file."""
    header, arrays = _parts(contents)
    return {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}


def from_arrays(arrays: Arrays, own: dict[str, Any]) -> Contents:
    """The mixture that `as_arrays` took apart. `own` is as for `read`."""
    arrays = dict(arrays)
    settings, history, results = _put_together(json.loads(arrays.pop("header").tobytes()), arrays)
    return Contents(_with_own_code(settings, own), history, results)


def _parts(contents: Contents) -> tuple[dict[str, Any], Arrays]:
    settings, history, results = contents
    header = {"settings": encode(settings)}
    arrays = {
        f"results/{_track_name(key)}/{name}": column
        for key, table in results.items()
        for name, column in table.items()
    }
    if history is not None:
        index, stamps = history.index, history.labels.stamps
        times = {} if stamps is None else stamps.view(history.size)
        fields = {key: getattr(history, field) for key, field in _FIELDS.items()}
        fields["provenance"] = history.provenance.attrs()
        fields["built_with"] = history.built_with
        header["history"] = encode({**fields, "index": index if stamps is None else index[:0]})
        arrays.update({f"rows/{name}": column for name, column in {**history.table, **times}.items()})
        for group in _REVISED:
            entries = getattr(history, group)
            if len(entries.rows):
                arrays.update({f"{group}/{name}": part for name, part in entries._asdict().items()})
    return header, arrays


def _put_together(header: dict[str, Any], arrays: Arrays) -> Contents:
    history, results = _history(decode(header["history"]), arrays) if "history" in header else (None, {})
    return Contents(decode(header["settings"]), history, results)


def _require_unchanged(target: Path, seen: Digests, kind: str) -> None:
    if target not in seen or not target.exists():
        return
    with target.open("rb") as file:
        if _digest(file) != seen[target]:
            raise FileExistsError(
                f"{target} has changed since this object loaded or saved it, and saving would lose that "
                f"change. Open it again with {kind}.load, repeat your update on that, and save. Or save "
                "under another name."
            )


def _digest(file: Any) -> bytes:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").digest()


def read(path: FilePath, seen: Digests, kind: str, own: dict[str, Any]) -> tuple[Contents, Arrays]:
    """The mixture and the attached arrays in a file, which is noted in `seen`.

    `own` has the user's code that the settings need.
    """
    unreadable = _unreadable(path, kind)
    source = full_path(path)
    with source.open("rb") as file:
        seen[source] = _digest(file)
        file.seek(0)
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            header = json.loads(arrays.pop("header").tobytes())
            saved_format, version, saved_kind = header["format"], int(header["version"]), header["kind"]
        except Exception as error:  # damage can surface as nearly any error of zipfile, numpy or json
            raise ValueError(f"{unreadable}.") from error
    if saved_format != FORMAT:
        raise ValueError(f"{unreadable}.")
    if version > VERSION:
        raise ValueError(
            f"{os.fspath(path)} has format version {version}, newer than {VERSION}. Upgrade mixture."
        )
    if saved_kind != kind:
        raise ValueError(f"{os.fspath(path)} holds a {saved_kind}. Open it with {saved_kind}.load.")
    with refusing_damage(path, kind):
        if header["arrays"] != sorted(arrays):  # the zip's own list of its members has no checksum
            raise ValueError("some arrays are missing")
        names = [name for name in arrays if name.startswith(_ATTACHED)]
        attached = {name.removeprefix(_ATTACHED): arrays.pop(name) for name in names}
        settings, history, results = _put_together(header, arrays)
    return Contents(_with_own_code(settings, own), history, results), attached


@contextmanager
def refusing_damage(path: FilePath, kind: str) -> Iterator[None]:
    """Say that the file is corrupt, if what it holds cannot be put together."""
    try:
        yield
    except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
        raise ValueError(f"{_unreadable(path, kind)} ({error}).") from error


def _unreadable(path: FilePath, kind: str) -> str:
    return f"{os.fspath(path)} is not a saved {kind}, or it is cut short or corrupt"


def _with_own_code(settings: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    needed = {name: value for name, value in settings.items() if isinstance(value, NeedsOwnCode)}
    missing, unwanted = sorted(needed.keys() - own.keys()), sorted(own.keys() - needed.keys())
    if missing:
        name = missing[0]
        raise ValueError(
            f"The file was saved with a {name} of your own ({needed[name].name}), and files hold no code. "
            f"Pass it again: load(path, {name}=...)."
        )
    if unwanted:
        raise ValueError(
            f"The file needs no {unwanted[0]}: only a model or a loss of your own is passed again."
        )
    return {**settings, **own}


def _track_name(key: TrackKey) -> str:
    return key.kind if key.level is None else f"{key.kind} {key.level!r}"


def _track_key(name: str) -> TrackKey:
    kind, _, level = name.partition(" ")
    return TrackKey(kind, float(level) if level else None)


def _history(fields: dict[str, Any], arrays: dict[str, np.ndarray]) -> tuple[History, Results]:
    size, table = fields["size"], ColumnStore()
    results: Results = {}
    revised = {group: _revised(arrays, group) for group in _REVISED}
    for path, column in arrays.items():
        group, *track, name = path.split("/")
        dtype = np.dtype(np.int64 if name in ("known", TIME, ISSUED, CUTOFF) else np.float64)
        if len(column) != size or column.dtype.kind != dtype.kind:
            raise ValueError(f"{path} has the wrong length or type")
        owner = table if group == "rows" else results.setdefault(_track_key(track[0]), ColumnStore())
        owner.write(name, 0, column.astype(dtype, copy=False))
    index = fields["index"]
    if CUTOFF in table:
        index = lead_index(*(times_like(times_of(index), table.pop(name)[:size]) for name in (ISSUED, TIME)))
    elif TIME in table:
        step, index = index.freq, times_like(index, table.pop(TIME)[:size])
        if isinstance(index, pd.DatetimeIndex):
            index.freq = step
    kind = LeadHistory if CUTOFF in table else History  # version 1 took any index as plain labels
    history = kind(
        labels=kind.labels_of(index),
        table=table,
        **revised,
        **{_FIELDS[key]: fields[key] for key in _FIELDS},
    )
    # Version 1 has neither of these.
    history.provenance = Provenance.from_attrs(fields.get("provenance", {}))
    history.built_with = fields.get("built_with", ())
    if len(index) != size or not _is_sound(history) or "predictions" not in results[MAIN]:
        raise ValueError("its parts do not fit together")
    return history, results


def _revised(arrays: dict[str, np.ndarray], group: str) -> Any:
    """Take one group of replaced values out of the arrays. A file has them only after a revision."""
    kind = _REVISED[group]
    parts = [
        arrays.pop(f"{group}/{name}", empty).astype(empty.dtype, casting="same_kind")
        for name, empty in kind()._asdict().items()
    ]
    return kind(*parts)


def _is_sound(history: History) -> bool:
    """Whether the shapes and counts agree. The compiled loop checks no bounds, and trusts them."""
    table, width = history.table, len(history.names)
    shapes = {"y": (), "known": (), CUTOFF: (), "experts": (width,), "awake": (width,)}
    if history.context_names is not None:
        shapes["context"] = (len(history.context_names),)
    known = table["known"][: history.size]
    revised = history.superseded, history.first_readings
    return (
        all(part.shape == (len(entries.rows),) for entries in revised for part in entries)
        and all(0 <= row < history.size for entries in revised for row in entries.rows.tolist())
        and all(0 <= column < width for column in history.superseded.columns.tolist())
        and all(table[name].shape[1:] == shapes[name] for name in {*table, "y", "experts"})
        and history.prior.shape == (width,)
        and is_causal(known)
        and (not isinstance(history, LeadHistory) or history.is_causal())
        and known[-1] <= history.observed_until <= history.size
    )
