"""Long frames of many series."""

import numpy as np
import pandas as pd

from support.data import read

TREE = {"total": ["north", "south"], "north": ["a", "b"], "south": ["c", "d"]}
REGIONS = {
    "total": ["west", "east"],
    "west": [f"zone_{number}" for number in range(1, 11)],
    "east": [f"zone_{number}" for number in range(11, 21)],
}


def feeders(ids="abcd", days=40, step="3h", zone=None, first="2024-01-01", seed=0):
    """Raw load of feeders of different sizes, under one weather."""
    random = np.random.default_rng(seed)
    times = pd.date_range(first, pd.Timestamp(first) + pd.Timedelta(days=days), freq=step, tz=zone)[:-1]
    cycle = np.sin(2 * np.pi * times.hour.to_numpy() / 24)
    temperature = 10 + 4 * cycle + random.normal(0, 0.6, len(times)).cumsum()
    frames = []
    for size, name in enumerate(ids, 1):
        load = size * (100 + 20 * cycle - temperature + random.normal(0, 3, len(times)))
        frames.append(pd.DataFrame({"unique_id": name, "ds": times, "y": load, "temperature": temperature}))
    return pd.concat(frames, ignore_index=True)


def forecast_tree(leaves=4, fan=2, days=20, bias=0.0, seed=0):
    """Two hourly experts for each node of a tree, and the tree. All the leaves' experts share any bias."""
    random, hours = np.random.default_rng(seed), 24 * days
    times = pd.date_range("2024-01-01", periods=hours, freq="h")
    level = {f"leaf {n}": 100 + random.normal(0, 5, hours) for n in range(leaves)}
    loads, tree = dict(level), {}
    while len(level) > 1:
        names = list(level)
        groups = {f"node {len(tree) + at // fan}": names[at : at + fan] for at in range(0, len(names), fan)}
        level = {parent: sum(level[child] for child in below) for parent, below in groups.items()}
        loads, tree = loads | level, tree | groups
    shared, frames = bias * random.normal(0, 1, hours), []
    for name, y in loads.items():
        centre = y if name in tree else y + shared
        low, high = centre + random.normal(0, 3 * np.sqrt(y.mean() / 100), (2, hours))
        frames.append(pd.DataFrame({"unique_id": name, "ds": times, "y": y, "p": low, "q": high}))
    return pd.concat(frames, ignore_index=True), tree


def gefcom2012(first="2006"):
    """The 20 zones of GEFCom2012 as a long frame, with their mean temperature."""
    wide = read("hierarchies/gefcom2012.csv.gz").loc[first:].rename_axis("ds").reset_index()
    return wide.melt(["ds", "temperature"], var_name="unique_id", value_name="y")


def meters(count, seed=0):
    """A year of hours for any number of series, with their temperature.

    Each is a random blend of three GEFCom2012 zones, in one of six years that end at different seasons, at a
    size of its own and with 1% to 6% of lasting noise.
    """
    from scipy.signal import lfilter

    wide, random, hours = read("hierarchies/gefcom2012.csv.gz"), np.random.default_rng(seed), 8760
    zones, times, frames = wide.filter(like="zone"), wide.index[-hours:], []
    zones = (zones / zones.mean()).to_numpy()
    for number in range(count):
        stop = len(wide) - 168 * 22 * random.integers(6)
        blend = zones[stop - hours : stop, random.choice(20, 3, replace=False)] @ random.dirichlet([1, 1, 1])
        noise = lfilter([0.6], [1, -0.8], random.normal(0, random.uniform(0.01, 0.06), hours))
        rows = {"unique_id": number, "ds": times, "y": random.lognormal(5, 1) * blend * (1 + noise)}
        frames.append(
            pd.DataFrame(rows | {"temperature": wide["temperature"].to_numpy()[stop - hours : stop]})
        )
    return pd.concat(frames, ignore_index=True)


def largest_gap(result, tree, column="forecast"):
    """The furthest that any parent lies from the sum of its children, as a share of its size."""
    keys = [name for name in ("cutoff", "ds") if name in result]
    wide = result.pivot(index=keys, columns="unique_id", values=column)
    gaps = [
        (wide[parent] - wide[below].sum(axis=1, skipna=False)).abs().max() for parent, below in tree.items()
    ]
    return np.max(gaps / wide[list(tree)].abs().mean())
