import numpy as np
import pandas as pd
import pytest

from mixture import Mixture, Schedule
from mixture.experts import AR, build
from mixture.testing import sample


@pytest.mark.parametrize(("block", "delay"), [(1, 0), (1, 3), (4, 0), (5, 7)])
def test_rows_follow_the_formula(block, delay):
    expected = [max(t // block * block - delay, 0) for t in range(40)]
    assert Schedule(block, delay).known(pd.RangeIndex(40)).tolist() == expected


@pytest.mark.parametrize(
    "zone", ["Europe/Paris", "America/Sao_Paulo", "America/Havana", "Australia/Lord_Howe", None]
)
@pytest.mark.parametrize(("issued_at", "hours"), [(None, 0), ("12:00", 12), ("09:30", 14.5)])
def test_day_ahead_knows_what_the_wall_clock_says(zone, issued_at, hours):
    index = pd.date_range("2017-01-01", "2018-01-01", freq="30min", tz=zone)
    index = index[np.random.default_rng(0).random(len(index)) < 0.3]
    wall = index.tz_localize(None)
    cutoffs = wall.normalize() - pd.Timedelta(hours=hours)
    expected = {cutoff: (wall < cutoff).sum() for cutoff in cutoffs.unique()}
    assert Schedule.day_ahead(issued_at).known(index).tolist() == [expected[cutoff] for cutoff in cutoffs]


@pytest.mark.parametrize(
    "schedule", [Schedule("30min"), Schedule("2h", "1h"), Schedule(delay="90min")], ids=str
)
def test_a_repeated_hour_shows_nothing_early_and_feeds_alike(schedule):
    y, experts = sample(40)
    index = pd.date_range("2021-10-30 20:00", periods=40, freq="15min", tz="Europe/Paris")
    y, experts = y.set_axis(index), experts.set_axis(index)
    known = schedule.known(index)
    assert (known <= np.arange(40)).all() and (np.diff(known) >= 0).all()
    fed = Mixture(schedule=schedule)
    for row in range(40):
        fed.update(y.iloc[[row]], experts.iloc[[row]])
    pd.testing.assert_series_equal(fed.predictions, Mixture(y, experts, schedule=schedule).predictions)


@pytest.mark.parametrize(
    ("schedule", "frequency", "row", "expected"),
    [
        (Schedule.day_ahead("12:00"), "D", 2, 1),
        (Schedule.day_ahead("12:30"), "h", 24, 12),
        (Schedule.day_ahead("12:00"), "h", 24, 12),
        (Schedule.day_ahead(), "D", 2, 2),
        (Schedule(delay="90min"), "h", 5, 3),
        (Schedule.day_ahead("12:00"), "W", 3, 2),
        (Schedule(delay="1D"), "M", 3, 2),
        (Schedule(delay="29D"), "M", 2, 1),  # February 2024 has 29 days
        (Schedule(delay="30D"), "M", 2, 0),
    ],
    ids=str,
)
def test_a_row_is_known_only_once_it_has_ended(schedule, frequency, row, expected):
    periods = pd.period_range("2024-01-01", periods=48, freq=frequency)
    assert schedule.known(periods)[row] == schedule.known(periods.to_timestamp())[row] == expected


@pytest.mark.parametrize(
    ("schedule", "frequency"),
    [(Schedule.day_ahead("12:00"), "D"), (Schedule("6h", "90min"), "h"), (Schedule(delay="30D"), "M")],
    ids=str,
)
def test_rows_before_a_gap_last_one_step_however_they_are_fed(schedule, frequency):
    periods = pd.period_range("2024-01-01", periods=260, freq=frequency)
    periods = periods[(np.random.default_rng(0).random(260) < 0.6) | (np.arange(260) < 3)]
    times = periods.to_timestamp()
    known, exact = schedule.known(times), schedule.known(periods)
    assert (known <= exact).all()
    if frequency != "M":  # a month before a gap is taken to be a long one
        assert known.tolist() == exact.tolist()
    y, experts = (each.set_axis(times) for each in sample(len(times)))
    y.iloc[::3] = np.nan
    whole, fed = Mixture(y, experts, schedule=schedule), Mixture(schedule=schedule)
    for row in range(len(y)):
        fed.update(y.iloc[[row]], experts.iloc[[row]]).band()
    pd.testing.assert_frame_equal(fed.band().to_frame(), whole.band().to_frame())


def test_friday_has_ended_by_sunday_noon():
    days = pd.bdate_range("2024-01-01", periods=8)
    assert Schedule.day_ahead("12:00").known(days).tolist() == [0, 0, 1, 2, 3, 5, 5, 6]


@pytest.mark.parametrize(("frequency", "issued_at", "unread"), [("D", "12:00", -2), ("h", "12:30", -36)])
def test_builders_do_not_read_a_row_that_is_still_running(frequency, issued_at, unread):
    times = pd.date_range("2024-01-01", periods=24 * 30, freq=frequency)
    y = pd.Series(np.random.default_rng(0).normal(size=len(times)).cumsum(), times, name="y")

    def last_forecast(changed=None):
        data = y.copy()
        if changed is not None:
            data.iloc[changed] += 3
        options = {"schedule": Schedule.day_ahead(issued_at), "builders": AR(), "progress": False}
        return build(data, "y", times[-72], refit=None, **options).iloc[-1, 0]

    assert last_forecast(unread) == last_forecast() != last_forecast(unread - 1)


def test_the_two_commonest_schedules_have_words():
    assert Mixture(schedule="day ahead").schedule == Mixture(schedule="Day-ahead").schedule == Schedule("1D")
    assert Mixture(schedule="one step").schedule == Schedule()
    with pytest.raises(ValueError, match='"day ahead" or "one step"'):
        Mixture(schedule="weekly")


def test_weeks_start_on_monday():
    index = pd.date_range("2024-01-03", periods=8)
    assert Schedule("1W").known(index).tolist() == [0, 0, 0, 0, 0, 5, 5, 5]


def test_a_schedule_only_picks_which_state_is_read():
    y, experts = sample()
    schedule = Schedule(6, 4)
    weights = Mixture(y, experts, "BOA").weights.to_numpy()
    np.testing.assert_allclose(
        Mixture(y, experts, "BOA", schedule=schedule).weights, weights[schedule.known(y.index)]
    )


def test_the_frames_schedule_is_used_unless_another_is_given():
    y, experts = sample()
    experts.attrs["schedule"] = Schedule.day_ahead("12:00").to_dict()
    assert Mixture(y, experts).schedule == Mixture().update(y, experts).schedule == Schedule("1D", "12h")
    assert Mixture("load", experts.assign(load=y)).schedule == Schedule("1D", "12h")
    assert Mixture(y, experts, schedule=Schedule()).schedule == Schedule()


def test_schedules_are_put_in_words():
    assert str(Schedule()) == "one step ahead"
    assert str(Schedule(48, 1)) == "blocks of 48 rows, with a delay of 1 row"
    assert str(Schedule("6h", "30min")) == "blocks of 6 hours, with a delay of 30 minutes"
    assert str(Schedule.day_ahead()) == "day ahead, issued at midnight"


@pytest.mark.parametrize(
    "arguments",
    [
        (0,),
        (1, -1),
        (2.5,),
        ("soon",),
        ("48",),
        (48, "12h"),
        ("1D", 3),
        ("1D", "-1h"),
        ("MS",),
        ("1M",),
        (True,),
    ],
)
def test_bad_schedules_are_refused(arguments):
    with pytest.raises((ValueError, TypeError), match=r"block|delay"):
        Schedule(*arguments)


def test_a_schedule_in_time_needs_times():
    with pytest.raises(ValueError, match="needs a time index"):
        Mixture([1.0], [[1.0, 2.0]], schedule=Schedule.day_ahead())
    with pytest.raises(ValueError, match="time of day"):
        Schedule.day_ahead("25:00")
