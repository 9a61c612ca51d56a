"""One refusal lists all that is wrong with a file, and its mends work on that file: here they are run."""

import copy
import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mixture import Mixture, Schedule, experts, panel
from support.faults import build, town

HOUR = pd.Timedelta("1h")
BLOCKS = Schedule(block=24)


def forecasts(zone="Europe/Paris", freq="h"):
    """Both clock changes of a year."""
    times = pd.date_range("2023-03-01", "2023-11-10", freq=freq, tz=zone, inclusive="left")
    noise = np.random.default_rng(0).normal(0, 50, (len(times), 3))
    return pd.DataFrame(noise + 5000, times, ["load", "a", "b"]).round(2)


def refusal_of(call, *arguments):
    with pytest.raises((TypeError, ValueError)) as refusal:
        call(*arguments)
    return str(refusal.value)


def mix(frame, target="load"):
    return Mixture(target, frame, schedule=BLOCKS)


def is_option(code):
    return re.match(r"\w+=", code) is not None


def mended(frame, message, zone=None, hour_ending=False, **names):
    """The frame after the message's statements. That for hour-ending stamps goes just before its own."""
    statements = [code for code in re.findall("`(.+?)`", message) if not is_option(code)]
    for place, code in enumerate(statements):
        if code.startswith("frame.index -="):
            statements[place - 1 : place + 1] = [code if hour_ending else "", statements[place - 1]]
    scope = {"pd": pd, "frame": copy.deepcopy(frame), "zone": zone, **names}
    exec("\n".join(statements), scope)
    return scope["frame"]


def mended_file(text, target, zone, **options):
    message = refusal_of(mix, pd.read_csv(io.StringIO(text), **options), target)
    for code in filter(is_option, re.findall("`(.+?)`", message)):
        options |= eval(f"dict({code})")
    return mended(pd.read_csv(io.StringIO(text), **options), message, zone)


def assert_same(frame, right):
    got = mix(frame)
    assert (got.y.index == right.index).all() and got.y.index.tz == right.index.tz
    assert_allclose(got.to_frame(), mix(right).to_frame())


@pytest.mark.parametrize("freq", ["h", "30min"])
@pytest.mark.parametrize("step", [1, -1])
def test_naive_times_through_both_clock_changes(freq, step):
    right = forecasts(freq=freq)
    frame = right.tz_localize(None)[::step]
    assert_same(mended(frame, refusal_of(mix, frame), "Europe/Paris"), right)


def test_an_empty_spring_hour():
    right = forecasts()
    frame = right.tz_localize(None)
    frame.loc[pd.Timestamp("2023-03-26 02:00")] = np.nan
    frame = frame.sort_index(kind="stable")
    assert_same(mended(frame, refusal_of(mix, frame), "Europe/Paris"), right)
    spring = frame[:"2023-04"]
    message = refusal_of(Mixture, right["load"], spring[["a", "b"]])
    assert_same(mended(spring, message, "Europe/Paris"), right[:"2023-04"])


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/Athens"])
def test_hour_ending_stamps(zone):
    right = forecasts(zone)
    frame = right.set_axis(right.index.tz_localize(None) + HOUR)
    assert_same(mended(frame, refusal_of(mix, frame), zone, hour_ending=True), right)


@pytest.mark.parametrize("layout", ["one column", "two columns", "index"])
def test_midnight_as_24_00(layout):
    right = forecasts("America/Chicago")
    day, clock = (
        right.index.strftime("%m/%d/%Y"),
        pd.Index([f"{hour + 1:02}:00" for hour in right.index.hour]),
    )
    frame = {
        "one column": right.assign(time=day + " " + clock).reset_index(drop=True),
        "two columns": right.assign(day=day, clock=clock).reset_index(drop=True),
        "index": right.set_axis(day + " " + clock),
    }[layout]
    message = refusal_of(build if layout == "index" else mix, frame)
    assert_same(mended(frame, message, "America/Chicago", hour_ending=True), right)


def test_settlement_periods_49_and_50():
    right = forecasts("Europe/London", "30min")
    dates = right.index.tz_localize(None).normalize()
    periods = right.groupby(dates).cumcount().to_numpy() + 1
    frame = right.set_axis(dates + (periods - 1) * HOUR / 2)
    assert_same(mended(frame, refusal_of(mix, frame), "Europe/London", dates=dates, periods=periods), right)
    text = right.assign(Date=dates.strftime("%d/%m/%Y"), SettlementPeriod=periods).to_csv(index=False)
    assert_same(mended_file(text, "load", "Europe/London"), right)


def test_offsets_that_vary():
    right = forecasts()
    assert_same(mended_file(right.to_csv(), "load", "Europe/Paris"), right)
    frame = right.set_axis(right.index.astype(str))
    assert_same(mended(frame, refusal_of(build, frame), "Europe/Paris"), right)
    long = right.assign(unique_id=1, ds=frame.index).rename(columns={"load": "y"})
    result = panel(mended(long, refusal_of(panel, long), "Europe/Paris"), schedule=BLOCKS)
    assert result["ds"].dtype == right.index.dtype
    assert_allclose(result["forecast"], mix(right).predictions)


def test_dates_as_text_in_polars():
    right = forecasts()
    frame = pytest.importorskip("polars").read_csv(io.StringIO(right.rename_axis("time").to_csv()))
    assert_same(mended(frame, refusal_of(mix, frame), "Europe/Paris"), right)


def test_a_messy_spreadsheet_takes_one_round():
    right = forecasts()[::-1].copy()
    right.iloc[5, 1] = right.iloc[9, 2] = np.nan
    cells = right.map(lambda value: f"{value:_.2f}".replace(".", ",").replace("_", "."))
    cells.iloc[5, 1], cells.iloc[9, 2] = "n/e", "-"
    cells = cells.assign(
        day=right.index.strftime("%d.%m.%Y"),
        start=right.index.strftime("%H:%M"),
        area="north",
        temperature=[f"{hour},5" for hour in right.index.hour],
    )
    text = cells.to_csv(sep=";", index=False) + "1,5;2,5;3,5;Total;;;\n"
    message = refusal_of(mix, pd.read_csv(io.StringIO(text), sep=";"))
    assert message.startswith("There are 5 things to mend")
    assert_same(mended_file(text, "load", "Europe/Paris", sep=";"), right[::-1])


@pytest.mark.parametrize(("title", "separator"), [("", ";"), ("", "\t"), ("Report,,,\n\nin MW,,,\n", ",")])
def test_a_file_that_was_split_at_the_wrong_places(title, separator):
    right = forecasts()[:48].reset_index(drop=True).rename_axis("row")
    frame = mended_file(title + right.to_csv(sep=separator), "load", None, index_col=0)
    assert_allclose(frame, right)


def test_the_builders_list_all_faults_too():
    data = town(70)
    frame = data.assign(wind=[f"{row},5" for row in range(len(data))], kind="town").reset_index(names="time")
    message = refusal_of(build, frame.astype({"time": str}), "laod")
    assert message.startswith("There are 3 things to mend")
    assert all(part in message for part in ("target must name", "Column 'time'", "Column 'wind'"))
    frame = data.assign(kind="town").reset_index(names="time")
    options = {"builders": experts.AR()}
    assert_allclose(build(mended(frame, refusal_of(build, frame)), **options), build(data, **options))


@pytest.mark.parametrize(
    ("name", "target", "zone", "step", "options"),
    [
        ("entsoe_CH_2019_autumn.csv", 2, "Europe/Zurich", "1h", {}),
        ("entsoe_CH_2019_spring.csv", 2, None, None, {}),
        ("smard_DE_2022_autumn.csv", 3, "Europe/Berlin", "1h", {"sep": ";"}),
        (
            "rte_eco2mix_2025_spring.xls",
            4,
            None,
            None,
            {"sep": "\t", "usecols": range(7), "index_col": False},
        ),
    ],
)
def test_operators_exports(shared, name, target, zone, step, options):
    text = (shared / "data/exports" / name).read_text("latin-1" if "rte" in name else "utf-8-sig")
    raw = pd.read_csv(io.StringIO(text), **options)
    y = mix(mended_file(text, raw.columns[target], zone, **options), raw.columns[target]).y
    assert isinstance(y.index, pd.DatetimeIndex) and len(y) >= len(raw) - 1 and y.median() > 5000
    assert step is None or (y.index.diff()[1:] == step).all()
