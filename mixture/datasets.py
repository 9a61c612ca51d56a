"""Real electricity load, ready for `experts.build`."""

from pathlib import Path

import pandas as pd

_PACKAGE = Path(__file__).parent
_FRANCE_URL = (
    "https://raw.githubusercontent.com/Dralliag/opera/"
    "c961dbad89eea34d2b76283ce83c9934247cf8ff/data/electric_load.RData"
)
_FRANCE_HASH = "sha256:a6705a3a98dad5e8ddb14b60bae668178a85993b578e1c7b72ec448629ccef85"
_FRANCE_COLUMNS = {"Load": "load", "Temp": "temperature", "IPI": "industry", "IPI_CVS": "industry_adjusted"}


def victoria() -> pd.DataFrame:
    """Half-hourly demand (MW) of Victoria, Australia, in 2012–14, with temperature (°C) and holidays.

    Demand is from the Australian Energy Market Operator and temperature from the Bureau of Meteorology,
    as compiled in the R package tsibbledata. Their terms are in the README beside the file.

    >>> victoria().head(2)
                                 load  temperature  holiday
    time
    2012-01-01 00:00:00+11:00  4382.8        21.40        1
    2012-01-01 00:30:00+11:00  4263.4        21.05        1
    """
    frame = _bundled("victoria")
    times = pd.to_datetime(frame.index, utc=True, format="ISO8601")
    return frame.set_axis(times.tz_convert("Australia/Melbourne"))


def tetouan() -> pd.DataFrame:
    """Half-hourly power consumption of the three zones of Tetouan, Morocco, in 2017, as a long frame.

    Each row has the city's temperature (°C) and humidity (%). The times have no zone, as published. The data
    is from Salam and El Hibaoui, in the UCI Machine Learning Repository (doi:10.24432/C5B034, CC BY 4.0).

    >>> tetouan().head(2)
         zone                time     load  temperature  humidity
    0  zone_1 2017-01-01 00:00:00  30999.5          6.4      74.3
    1  zone_1 2017-01-01 00:30:00  27396.5          6.0      75.9
    """
    wide = _bundled("tetouan")
    wide = wide.set_axis(pd.to_datetime(wide.index)).reset_index()
    weather = ["temperature", "humidity"]
    long = wide.melt(["time", *weather], var_name="zone", value_name="load")
    return long[["zone", "time", "load", *weather]]


def france_weekly(folder: str | Path | None = None) -> pd.DataFrame:
    """Weekly mean load (MW) of France in 1996–2009, from EDF R&D, as published with R's opera.

    The other columns are the temperature (°C) and the index of industrial production, raw and seasonally
    adjusted. opera's example forecasts the last 112 weeks. The file is downloaded once, and checked against
    its hash. It needs the extra `data`.

    Args:
        folder: where the file is kept. The default is the user's cache.
    """
    try:
        import pooch
        import rdata
    except ImportError as error:
        raise ImportError("france_weekly needs the extra 'data'. Run: pip install pooch rdata") from error

    cache = Path(folder or pooch.os_cache("mixture")).expanduser()
    try:
        path = pooch.retrieve(_FRANCE_URL, _FRANCE_HASH, fname="electric_load.RData", path=cache)
    except OSError as error:
        raise OSError(
            f"Could not download {_FRANCE_URL} ({type(error).__name__}). Go online and try again, or fetch "
            f"it on another machine and save it as {cache / 'electric_load.RData'}. "
            "datasets.victoria() works offline."
        ) from error
    table = rdata.read_rda(path)["electric_load"]
    weeks = pd.DatetimeIndex(pd.to_datetime(table[["Year", "Month", "Day"]].astype(int)), name="time")
    return pd.DataFrame({ours: table[theirs].to_numpy() for theirs, ours in _FRANCE_COLUMNS.items()}, weeks)


def _bundled(name: str) -> pd.DataFrame:
    in_wheel, in_checkout = _PACKAGE / "_data", _PACKAGE.parent / "datasets"
    return pd.read_csv((in_wheel if in_wheel.is_dir() else in_checkout) / f"{name}.csv.gz", index_col="time")
