"""`Schedule.every`, against pandas' own calendar."""

import numpy as np
import pandas as pd
import pytest

from mixture import Mixture, Schedule
from mixture.testing import sample

TIMES = pd.date_range("2023-12-20", "2024-11-05", freq="h", tz="Europe/Paris")
WALL = TIMES.tz_localize(None)
CASES = [("6h", "02:00"), ("1D", "08:00"), ("1D", "08:30"), ("W-THU", "10:00"), ("MS", None), ("QS", "06:00")]


@pytest.mark.parametrize("period, at", CASES)
def test_a_row_knows_the_hours_that_ended_by_its_issue(period, at):
    issues = pd.date_range("2023-10-01", "2025", freq=period) + pd.Timedelta(f"{at or '00:00'}:00")
    latest = issues[issues.searchsorted(WALL, "right") - 1]
    ends = np.maximum.accumulate((WALL + pd.Timedelta("1h")).to_numpy())
    assert Schedule.every(period, at=at).known(TIMES).tolist() == ends.searchsorted(latest, "right").tolist()


@pytest.mark.parametrize(
    "at, horizon, hours", [("08:00", "7D", 168), ("08:00", "16h", 16), ("02:30", "1D", 24)]
)
def test_issues_keep_to_the_wall_clock(at, horizon, hours):
    pairs = Schedule.every("1D", at=at, horizon=horizon).pairs(TIMES).to_frame(index=False)
    issues = pairs.groupby("issued")["time"].agg(["min", "size"])[:-8]
    assert list(issues.index.date) == list(pd.date_range("2023-12-20", periods=len(issues)).date)
    assert (issues.index.strftime("%H:%M") != at).sum() == (at == "02:30")  # that hour is skipped in March
    assert issues["size"].median() == hours and issues["size"].between(hours - 1, hours + 1).all()
    assert (issues["min"] - issues.index).between(pd.Timedelta(0), pd.Timedelta("59min")).all()


def test_a_horizon_of_months():
    sizes = Schedule.every("MS", horizon="2MS").pairs(pd.date_range("2024", "2024-12-31")).get_level_values(0)
    assert sizes.value_counts(sort=False).tolist()[:3] == [60, 60, 61]


@pytest.mark.parametrize("period, at", [*CASES, ("2W-FRI", None), ("3D", "07:00")])
def test_schedules_compare_print_and_save_truly(period, at, tmp_path):
    schedule = Schedule.every(period, at=at)
    assert eval(repr(schedule)) == Schedule.from_dict(schedule.to_dict()) == schedule
    assert schedule not in (Schedule.every(period, at="23:15"), Schedule.every(period, at=at, horizon="1D"))
    Mixture(*sample(200), schedule=schedule).save(tmp_path / "every.mix")
    assert Mixture.load(tmp_path / "every.mix").schedule == schedule


def test_words():
    assert Schedule.every("1D") == Schedule.day_ahead()
    assert str(Schedule.every("W-TUE", at="09:00", horizon="14D")) == "every Tuesday at 09:00, for 14 days"
    assert str(Schedule.every("6h", at="08:00")) == "every 6 hours, from 02:00"
    assert str(Schedule.every("MS")) == "every month at 00:00"


@pytest.mark.parametrize(
    "name, value", [("period", 24), ("period", "ME"), ("period", "7h"), ("at", "25:00"), ("horizon", "-1D")]
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must"):
        Schedule.every(**{"period": "1D", name: value})
