"""The builders under a horizon, and with covariates that are observed only up to each issue."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from mixture import Mixture, QuantileMixture, Schedule, experts
from mixture.experts import AR, GAM, Bounds, Constant, LightGBM, SeasonalNaive
from mixture.testing import check_builder

THREE_DAYS = Schedule.every("1D", at="08:00", horizon="3D")
START = "2021-03-22"  # the clocks change on the 28th
QUICK = [GAM(by_time_of_day=False), AR(6, GAM(lags=False, by_time_of_day=False)), SeasonalNaive()]


def town(freq="2h", first="2021-02-10", last="2021-04-03", zone="Europe/Paris"):
    times = pd.date_range(first, last, freq=freq, tz=zone and "UTC", name="time")
    times = times.tz_convert(zone) if zone else times
    random, days = np.random.default_rng(0), ((times - times[0]) / pd.Timedelta("1D")).to_numpy()
    spells = np.interp(days, np.arange(days[-1] + 2), random.normal(0, 4, int(np.ceil(days[-1] + 2))))
    temperature = 10 + spells + 3 * np.sin(2 * np.pi * days)
    load = 500 - 8 * temperature - 40 * (times.day_of_week > 4) + random.normal(0, 3, len(times))
    return pd.DataFrame({"load": load, "temperature": temperature}, times)


def hourly(**options):
    return town("1h", **options)


def vintages_of(data, first="2021-03-10", reach="2D", step=3, noise=0.3):
    pairs = Schedule.every("1D", at="06:00", horizon=reach).pairs(data[first:].index[::step])
    truth = data["temperature"][pairs.get_level_values("time")].to_numpy()
    return pd.DataFrame({"temperature": np.random.default_rng(1).normal(truth, noise)}, pairs)


def backtest(data, schedule=THREE_DAYS, builders=QUICK, start=START, refit="7D", **options):
    return experts.backtest(
        data, "load", start, schedule=schedule, builders=builders, refit=refit, progress=False, **options
    )


def features(data, **options):
    return backtest(data, builders=Constant(), **options).features


def level(table, name):
    return table.index.get_level_values(name)


def rmse(forecasts, data):
    return np.sqrt(np.square(forecasts.sub(data["load"][level(forecasts, "time")].to_numpy(), axis=0)).mean())


@pytest.mark.parametrize(
    ("data", "schedule", "start"),
    [
        (hourly(), THREE_DAYS, START),
        (hourly(), Schedule.every("1h", horizon="5h"), "2021-03-27"),
        (hourly(), Schedule.every("1D", at="02:30", horizon="30h"), START),
        (hourly(), Schedule.every("1D", at="08:00", horizon="6h"), START),
        (hourly(first="2021-09-20", last="2021-11-03"), Schedule.every("30min", horizon="2h"), "2021-10-30"),
        (town("B", "2020-10-01", zone=None), Schedule.every("1D", at="08:00", horizon="7D"), "2021-03-05"),
        (town("1D", "2020-06-01", zone=None), Schedule.every("W-WED", horizon="10D"), "2021"),
        (town("1D", "2020-06-01", zone=None), Schedule.every("MS", horizon="2MS"), "2021"),
        (town("MS", "2012", zone=None), Schedule.every("MS", horizon="12MS"), "2020"),
    ],
)
def test_every_pair_is_forecast_from_what_its_issue_knew(data, schedule, start):
    data = data.assign(load=np.arange(len(data), dtype=float))  # so that a lag names its row
    result = backtest(data, schedule, [SeasonalNaive(1), AR(1, None)], start, None, screen=False)
    pairs = schedule.pairs(data.index)
    pairs = pairs[pairs.get_level_values("issued") >= pd.Timestamp(start, tz=data.index.tz)]
    assert result.forecasts.index.equals(pairs) and result.features.index.equals(pairs)
    assert result.forecasts.notna().all(axis=None)
    assert result.forecasts.attrs["schedule"] == schedule.to_dict()
    last, issued = result.forecasts["seasonal_naive"].to_numpy(int), pairs.get_level_values("issued")
    assert (data.index[last] < issued).all()
    assert (data.index.searchsorted(issued) - last <= 3).all()  # a row is running, or an hour comes twice


def test_each_lead_has_the_lags_of_a_build_with_that_delay():
    data = hourly()
    table = features(data, schedule=Schedule.every("1D", horizon="3D"))
    days = (level(table, "time").tz_localize(None) - level(table, "issued").tz_localize(None)).days
    for day in range(3):
        own = table[days == day].droplevel("issued")
        separate = features(data, schedule=Schedule("1D", f"{day}D")).loc[own.index]
        assert_frame_equal(own[separate.columns], separate, check_freq=False)


def test_issues_without_a_horizon_keep_the_plain_index():
    data, schedule = hourly(), Schedule.every("1D", at="08:00")
    forecasts = backtest(data, schedule, SeasonalNaive(1)).forecasts["seasonal_naive"]
    assert forecasts.index.equals(data[START:].index)
    assert (forecasts["2021-03-28 08:00":"2021-03-29 07:00"] == data["load"]["2021-03-28 07:00"]).all()


def test_quantiles_and_limits_reach_a_mixture():
    data = hourly()
    builders = [LightGBM([0.1, 0.9], trees=10), Bounds()]
    forecasts = backtest(data, builders=builders, refit=None, limits=(380, None)).forecasts
    assert forecasts.min(axis=None) == 380
    assert (forecasts["lightgbm", 0.1] <= forecasts["lightgbm", 0.9]).all()
    assert QuantileMixture(data["load"], forecasts).predictions.index.equals(forecasts.index)


def test_the_correction_follows_a_break_at_every_lead():
    data = hourly(last="2021-04-20")
    data.loc["2021-03-25":, "load"] += 30
    builders = {"raw": GAM(lags=False, correct=False), "corrected": GAM(lags=False)}
    result = backtest(data, builders=builders, refit=None)
    late = result.forecasts["2021-04-10":]
    for _, part in late.groupby((level(late, "time") - level(late, "issued")).days):
        errors = rmse(part, data)
        assert errors["corrected"] < errors["raw"] / 2
    assert result["raw"] is result.fits["raw"].iloc[0] and result.fits.index.names == ["issued", "lead"]
    assert Mixture(data["load"], result.forecasts).predictions.notna().all()


@pytest.mark.parametrize("schedule", [THREE_DAYS, Schedule.day_ahead("12:00"), Schedule(5, 2)])
def test_nothing_from_a_moment_on_changes_what_was_issued_before(schedule):
    random, data = np.random.default_rng(2), hourly()
    data = data.assign(price=random.normal(50, 5, len(data)), state=random.choice(["on", "off"], len(data)))
    data = data.mask(random.random(data.shape) < 0.03)
    vintages = vintages_of(hourly()).assign(wind=lambda frame: random.normal(5, 2, len(frame)))
    options = {"schedule": schedule, "past_only": ["price", "state"]}
    whole = backtest(data, vintages=vintages, **options).forecasts
    if schedule.horizon:
        issued = level(whole, "issued")
    else:
        issued = data.index[data.index.searchsorted(whole.index[0]) + schedule.known(whole.index)]
        whole, issued = whole[48:], issued[48:]  # the first know fewer rows than that
    for moment in issued[random.integers(len(issued) // 3, len(issued), 2)]:
        other, other_vintages = data.copy(), vintages.copy()
        other.loc[moment:, ["load", "temperature", "price"]] *= 1.2
        other.loc[moment:, "state"] = "on"
        other_vintages[level(vintages, "issued") > moment] += 5
        changed = backtest(other, vintages=other_vintages, **options).forecasts.loc[whole.index]
        assert_frame_equal(changed[issued <= moment], whole[issued <= moment], check_exact=True)
        assert not changed.equals(whole)


def test_a_prefix_of_the_data_gives_the_same_forecasts():
    data, builders = hourly(), [*QUICK, LightGBM(trees=10)]
    vintages = vintages_of(data)
    whole = backtest(data, builders=builders, vintages=vintages).forecasts
    moment = pd.Timestamp("2021-03-30 08:00", tz="Europe/Paris")
    prefix = data[: moment + pd.Timedelta("40h")].copy()
    prefix.loc[moment:] = np.nan
    part = backtest(prefix, builders=builders, vintages=vintages[:moment]).forecasts[:moment]
    assert_frame_equal(part, whole.loc[part.index], rtol=1e-12)


def test_an_issue_reads_the_latest_vintage_and_then_the_normal():
    data = hourly(zone=None).assign(temperature=lambda frame: 10.0 + frame.index.hour)
    rows = [
        ("2021-03-23 06:00", "2021-03-23 06:00", 0),
        ("2021-03-23 06:00", "2021-03-23 12:00", 6),
        ("2021-03-23 06:00", "2021-03-23 18:00", 12),
        ("2021-03-23 08:00", "2021-03-23 02:00", -999),  # before its issue
        ("2021-03-23 08:00", "2021-03-23 10:00", 40),
        ("2021-03-23 08:01", "2021-03-23 11:00", 99),  # too late
    ]
    vintages = pd.DataFrame(rows, columns=["issued", "time", "temperature"])
    vintages = vintages.astype({"issued": "M8[s]", "time": "M8[s]"}).set_index(["issued", "time"])
    table = features(data, vintages=vintages).loc[pd.Timestamp("2021-03-23 08:00")]
    read = table["temperature"]
    assert_allclose(read[:11], [2, 3, 40, 5, 6, 7, 8, 9, 10, 11, 12])
    assert_allclose(read["2021-03-25 18:00"], 28 + (12 - 28) / 4)  # two half-lives later
    path = pd.concat([data["temperature"][:"2021-03-23 07:00"], read])
    assert_allclose(table["temperature smoothed 12h"], path.ewm(halflife=12).mean()[read.index])
    assert_allclose(table["temperature max 24h"], path.rolling(24).max()[read.index])
    assert_allclose(table["temperature min 24h"], path.rolling(24).min()[read.index])


def test_finer_vintages_are_averaged_over_each_row():
    fine = hourly(zone=None)
    days = fine.resample("1D").mean()[:-1]
    table = features(days, vintages=vintages_of(fine, reach="5D", step=1, noise=0))
    assert_allclose(table["temperature"], days["temperature"][level(table, "time")])


@pytest.mark.parametrize("observed", [True, False])
def test_vintages_beat_no_weather_and_are_not_taken_as_known(observed):
    data = hourly()
    vintages, given = vintages_of(data, "2021-02-20", "4D"), data if observed else data[["load"]]
    forecasts = backtest(given, builders=QUICK[:2], vintages=vintages).forecasts
    blind = backtest(data[["load"]], builders=QUICK[:2]).forecasts
    assert (rmse(forecasts, data) < rmse(blind, data) / 2).all()
    assert "temperature" not in str(Mixture(data["load"], forecasts).summary())


def test_faulty_vintages_count_as_missing():
    data = hourly()
    good = vintages_of(data)
    faulty, holed = good.copy(), good.copy()
    faulty.iloc[[3, 200, 210], 0], holed.iloc[[3, 200, 210], 0] = [-999, 9999, 300], np.nan
    with pytest.warns(UserWarning, match=r"temperature \(vintages\)"):
        result = backtest(data, builders=Constant(), vintages=faulty)
    assert_frame_equal(result.features, features(data, vintages=holed))
    assert sorted(result.flags["reason"]) == ["sentinel", "sentinel", "wild value"]
    pressure = good.round() + 990  # 999 is then a real value
    assert backtest(data[["load"]], builders=Constant(), vintages=pressure[16:]).flags.empty


def test_a_covariate_that_begins_late_brings_the_refits_forward():
    data = hourly(first="2020-03-01")
    result = backtest(
        data[["load"]], builders=Constant(), start="2021-03", refit="auto", vintages=vintages_of(data)
    )
    assert result.fits.index.unique("issued").day.tolist() == [1, 17, 24, 31]


def test_parts_of_the_target_may_be_past_only():
    data = hourly()
    data = data.assign(north=0.4 * data["load"])
    table = features(data, past_only="north")
    assert_allclose(table["north at last"], 0.4 * table["last"])
    assert_array_equal(table["temperature"], data["temperature"][level(table, "time")])


def test_bad_vintages_are_refused():
    data = hourly()
    good = vintages_of(data)
    naive = good.tz_localize(None, level=0).tz_localize(None, level=1)
    for options, words in [
        ({"vintages": pd.concat([good, good[:1]])}, "duplicate pair"),
        ({"vintages": naive}, "vintages are naive"),
        ({"vintages": good.tz_localize(None, level=0)}, "naive"),
        ({"vintages": good.droplevel("issued")}, "named 'issued' and 'time'"),
        ({"vintages": good.rename(columns={"temperature": "load"})}, "is the target"),
        ({"vintages": good.assign(temperature="warm")}, "'temperature' of vintages"),
        ({"past_only": ["temprature"]}, r"past_only names \['temprature'\]"),
        ({"start": "2021-04-02 09:00"}, "after the last issue"),
    ]:
        with pytest.raises((ValueError, TypeError), match=words):
            features(data, **options)


class Reading(experts.Builder):
    def __init__(self, read):
        super().__init__()
        object.__setattr__(self, "read", read)

    def fit(self, features, y):
        return self

    def predict(self, features):
        return self.read(features)


@pytest.mark.parametrize("schedule", [Schedule.day_ahead(), THREE_DAYS, Schedule()])
@pytest.mark.parametrize(
    "read",
    [
        lambda features: features.table["last_day"].shift(-24),
        lambda features: features.table["last"].rolling(5, center=True, min_periods=1).mean(),
        lambda features: np.full(len(features), features.table["last"].mean()),
        lambda features: features.between(features.span.start + 24, features.span.stop + 24).table["last"],
    ],
)
def test_a_builder_that_looks_ahead_is_refused(schedule, read):
    with pytest.raises(ValueError, match=r"looks ahead|would show the future"):
        backtest(hourly(), schedule, Reading(read))


def test_a_builder_that_draws_at_random_sees_one_issue_at_a_time():
    random = np.random.default_rng(0)
    peeking = Reading(lambda features: features.table["last_day"].shift(-24).fillna(0) + random.random())
    assert backtest(hourly(zone=None), Schedule.day_ahead(), peeking).forecasts.max(axis=None) < 1


def test_a_builder_may_look_back():
    looking_back = Reading(lambda features: features.table["last_day"].rolling(30, min_periods=1).mean())
    assert backtest(hourly(), builders=looking_back).forecasts.notna().all(axis=None)


class Drifting(experts.Builder):
    """The last known value plus its latest slope, read as a sequence model would."""

    def fit(self, features, y):
        return self

    def predict(self, features):
        forecasts = np.empty(len(features))
        for values, rows, lines, steps in features.recent(12):
            forecasts[rows] = values[lines, -1] + steps * np.nanmean(np.diff(values), axis=1)[lines]
        return forecasts


@pytest.mark.parametrize(
    "builder",
    [
        GAM(),
        AR(),
        LightGBM(trees=10),
        LightGBM([0.1, 0.9], trees=5),
        SeasonalNaive(),
        Bounds(),
        experts.Regression(),
        experts.NeuralNet(steps=20),
        experts.Climatology(),
        Constant(),
        experts.LeastSquares(),
        Drifting(),
    ],
    ids=lambda builder: builder.name,
)
def test_builders_keep_the_contract(builder):
    check_builder(builder)


def test_a_regressor_keeps_the_contract():
    check_builder(experts.Regressor(pytest.importorskip("sklearn.linear_model").Ridge()))


def test_the_contract_names_what_a_builder_breaks():
    with pytest.raises(AssertionError, match="nothing_looks_ahead"):
        check_builder(Reading(lambda features: features.table["last_day"].shift(-12)))
    with pytest.raises(AssertionError, match="one_issue_is_forecast_as_in_a_backtest"):
        check_builder(Reading(lambda features: features.table["last_day"].expanding().mean()))
