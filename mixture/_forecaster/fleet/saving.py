"""A fleet's state as the arrays of one file. Each series is laid out as a forecaster of one is."""

from __future__ import annotations

from typing import Any

from mixture._fleet.hierarchy import Hierarchy
from mixture._fleet.raw import Keys
from mixture._forecaster import saving
from mixture._forecaster.fleet.state import FleetState
from mixture._forecaster.plain import pack, unpack
from mixture._forecaster.state import State
from mixture._mixture import Mixture
from mixture._online import contents_of, restored
from mixture._state import storage
from mixture._state.storage import Arrays

HEADER = "fleet"  # only a fleet's file has this member
_PLAIN = ("summed", "retired", "refused", "unissued")
_FRAMES = ("shared", "shared_vintages")


def as_arrays(fleet: FleetState) -> Arrays:
    """All of a fleet but the blank state's mixture, which holds the options."""
    arrays = saving.as_arrays(fleet.blank)
    header = {name: getattr(fleet, name) for name in _PLAIN}
    header |= {"keys": list(fleet.keys), "hierarchy": fleet.hierarchy.children, "ids": list(fleet.series)}
    for name in _FRAMES:
        frame = getattr(fleet, name)
        header[name] = None if frame is None else saving.put_frame(frame, name, arrays)
    for number, (id, state) in enumerate(fleet.series.items()):
        arrays |= _within(f"series {number}", saving.as_arrays(state))
        arrays |= _within(f"mixture {number}", storage.as_arrays(contents_of(state.mixture)))
        if id in fleet.own:
            arrays[f"own/{number}"] = fleet.own[id]
    return {HEADER: pack(header), **arrays}


def from_arrays(arrays: Arrays, blank: State, own_code: dict[str, Any]) -> FleetState:
    """The fleet that `as_arrays` took apart, given its blank state with any builders of the user's."""
    header, series, own = unpack(arrays[HEADER]), {}, {}
    folders: dict[str, Arrays] = {}
    for path, array in arrays.items():
        folder, _, name = path.partition("/")
        folders.setdefault(folder, {})[name] = array
    for number, id in enumerate(header["ids"]):
        mixture = restored(Mixture, storage.from_arrays(folders[f"mixture {number}"], own_code), {})
        state = saving.from_arrays(folders[f"series {number}"], mixture)
        series[id] = state._replace(recipe=state.recipe._replace(builders=blank.recipe.builders))
        if f"own/{number}" in arrays:
            own[id] = arrays[f"own/{number}"]
    frames = {name: header[name] and saving.taken_frame(header[name], arrays) for name in _FRAMES}
    plain = {name: header[name] for name in _PLAIN}
    keys, hierarchy = Keys(*header["keys"]), Hierarchy(header["hierarchy"])
    return FleetState(blank, keys, series, hierarchy, own=own, **frames, **plain)


def _within(folder: str, arrays: Arrays) -> Arrays:
    return {f"{folder}/{name}": array for name, array in arrays.items()}
