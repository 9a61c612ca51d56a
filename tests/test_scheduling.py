"""A schedule that is left out, carried or misstated never flatters a backtest."""

import numpy as np
import pandas as pd
import pytest

from mixture import Mixture, QuantileMixture, Schedule, compare, experts, panel, panel_summary, regressors
from support.data import panels
from support.faults import DAY, build, town, vendors

Y, FORECASTS = vendors(60)
BOTH_MENDS = 'schedule="day ahead".*schedule="one step"'
TOO_LITTLE = "schedule .* claims less knowledge"


def marked(table, schedule):
    table = table.copy()
    table.attrs["schedule"] = schedule.to_dict()
    return table


def as_quantiles(forecasts):
    return pd.concat(
        {(name, p): forecasts[name] + 200 * (p - 0.5) for name in forecasts for p in (0.1, 0.9)}, axis=1
    )


def as_long(forecasts):
    long = pd.concat([forecasts.assign(y=Y, unique_id=name) for name in "ab"]).reset_index(names="ds")
    return long.sample(frac=1, random_state=0)


ENTRIES = {
    "Mixture": lambda forecasts, **options: Mixture(Y, forecasts, **options),
    "dict": lambda forecasts, **options: Mixture(Y, dict(forecasts), **options),
    "update": lambda forecasts, **options: Mixture(**options).update(Y, forecasts),
    "quantiles": lambda forecasts, **options: QuantileMixture(Y, as_quantiles(forecasts), **options),
    "compare": lambda forecasts, **options: compare(Y, forecasts, "MLpol", **options),
    "panel": lambda forecasts, **options: panel(as_long(forecasts), progress=False, **options),
    "shared": lambda forecasts, **options: panel(as_long(forecasts), shared=True, **options),
}


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_day_ahead_forecasts_are_not_taken_for_one_step(entry):
    with pytest.raises(ValueError, match=BOTH_MENDS):
        entry(FORECASTS)
    for words in ("day ahead", "one step"):
        entry(FORECASTS, schedule=words)
    entry(marked(FORECASTS, Schedule()))


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_one_step_experts_are_not_called_day_ahead(entry):
    with pytest.raises(ValueError, match=TOO_LITTLE):
        entry(marked(FORECASTS, Schedule()), schedule="day ahead")
    with pytest.raises(ValueError, match=TOO_LITTLE):
        entry(marked(FORECASTS, DAY), schedule=Schedule.day_ahead("12:00"))
    entry(marked(FORECASTS, DAY), schedule=Schedule(block=24))
    entry(marked(FORECASTS, Schedule.day_ahead("12:00")), schedule="day ahead")


def test_later_rows_are_held_to_the_schedule():
    mix, hasty = Mixture(Y[:48], FORECASTS[:48], schedule=Schedule(24)), marked(FORECASTS, Schedule())
    mix.update(Y.iloc[48], hasty.iloc[48])  # at the start of a block both know the same
    for call in (
        lambda: mix.update(Y.iloc[49], hasty.iloc[49]),
        lambda: mix.update(experts=hasty[49:72]),
        lambda: mix.update(experts=hasty[:24] + 1, revise=True),
        lambda: mix.predict(hasty[49:72]),
        lambda: Mixture(Y, hasty).rerun(schedule="day ahead"),
        lambda: regressors.chaining_tree(Y, hasty[["a"]], schedule="day ahead"),
    ):
        with pytest.raises(ValueError, match=TOO_LITTLE):
            call()
    pd.testing.assert_frame_equal(mix.experts, FORECASTS[:49])


def test_a_join_does_not_fall_back_to_one_step():
    with pytest.raises(ValueError, match=BOTH_MENDS):
        Mixture(Y, pd.concat([marked(FORECASTS, DAY), Y.shift(168).rename("last week")], axis=1))


def test_built_experts_are_recognised_after_a_join():
    """With the true temperature their errors are white noise, so only their values give them away."""
    data = town()
    load, built = data["load"], build(data, builders=experts.AR())
    joined = built.join(load.shift(168).rename("last week") + 50)
    for forecasts in (joined, joined.add_prefix("my ")[100:300]):
        with pytest.raises(ValueError, match="has lost the one that it was built with"):
            Mixture(load, forecasts)
    assert Mixture(load, joined, schedule="one step").schedule == Schedule()


def test_one_step_experts_are_recognised_after_a_join():
    data = town()
    load, built = data["load"], build(data, schedule="one step", builders=experts.AR())
    joined = built.join(load.shift(168).rename("last week"))
    long = joined.assign(y=load, unique_id="town").reset_index(names="ds")
    honest = Mixture(load, joined.shift(24)[:48], schedule=DAY)  # a day later, the same values are fair
    for call in (
        lambda: Mixture(load, joined, schedule=DAY),
        lambda: compare(load, joined, "MLpol", schedule=DAY),
        lambda: panel(long, schedule=DAY, progress=False),
        lambda: honest.predict(joined[48:72]),
        lambda: honest.update(experts=joined[48:72]),
    ):
        with pytest.raises(ValueError, match=TOO_LITTLE):
            call()


def test_values_that_no_schedule_changes_are_not_held_against_one():
    data, builder = town(), experts.GAM(lags=False, correct=False)
    built = build(data, builders=builder, refit=None)
    build(data, schedule="one step", builders=builder, refit=None)
    built.attrs.clear()
    assert Mixture(data["load"], built, schedule=DAY).schedule == DAY


def test_a_file_keeps_what_its_experts_were_built_with(tmp_path):
    Mixture(Y, marked(FORECASTS, Schedule())).save(tmp_path / "built")
    with pytest.raises(ValueError, match=TOO_LITTLE):
        Mixture.load(tmp_path / "built").rerun(schedule=DAY)
    Mixture(Y[:24], FORECASTS[:24]).save(tmp_path / "assumed")
    assert Mixture(Y[:24], Mixture.load(tmp_path / "assumed").experts, schedule=DAY).schedule == DAY


@pytest.mark.parametrize("spell", [lambda times: times.astype(str), lambda times: times.astype(object)])
def test_dates_left_as_text_hide_nothing(spell):
    with pytest.raises(ValueError, match=BOTH_MENDS):
        Mixture(Y.set_axis(spell(Y.index)), FORECASTS.set_axis(spell(Y.index)))


def test_faults_and_holes_hide_nothing():
    random = np.random.default_rng(0)
    y = Y.mask(random.random(len(Y)) < 0.2).mask(random.random(len(Y)) < 0.02, 1e7)
    forecasts = FORECASTS.mask(random.random(FORECASTS.shape) < 0.2).assign(absent=np.nan)
    with pytest.raises(ValueError, match=BOTH_MENDS):
        Mixture(y, forecasts)


def test_true_one_step_experts_pass():
    data = town().assign(load=lambda data: data["load"] + vendors(110)[0])
    built = build(data, schedule="one step", builders=experts.AR())
    built.attrs.clear()
    load = data["load"]
    for forecasts in (built, load.shift().rename("last"), load.ewm(alpha=0.5).mean().shift().rename("mean")):
        assert Mixture(load, forecasts).schedule == Schedule()


def test_only_rows_shorter_than_a_day_are_judged():
    for index in (pd.date_range("2020", periods=len(Y)), pd.RangeIndex(len(Y))):
        assert Mixture(Y.set_axis(index), FORECASTS.set_axis(index)).schedule == Schedule()


@pytest.mark.parametrize("rows", [1, 24])
def test_a_mixture_that_is_fed_is_judged_and_left_as_it_was(rows, tmp_path):
    mix = Mixture()
    with pytest.raises(ValueError, match=BOTH_MENDS):
        for start in range(0, 300, rows):
            mix.update(Y[start : start + rows], FORECASTS[start : start + rows])
    assert len(mix.y) == start
    mix.save(tmp_path / "state")
    for unquestioned in (Mixture.load(tmp_path / "state"), mix.rerun(model="BOA")):
        assert len(unquestioned.update(Y, FORECASTS).y) == len(Y)
    assert Mixture(Y, mix.experts, schedule="day ahead").schedule == DAY


def test_the_real_day_ahead_panels_are_refused(shared):
    for _, y, forecasts, schedule in panels():
        if schedule == Schedule():
            Mixture(y, forecasts)
        else:
            with pytest.raises(ValueError, match=BOTH_MENDS):
                Mixture(y, forecasts)


def test_our_own_results_carry_the_schedule():
    mix = Mixture(Y, FORECASTS, schedule=DAY)
    pair = {"first": mix.predictions, "second": mix.rerun(model="BOA").predictions}
    results = [mix.experts, mix.predictions, mix.predict(FORECASTS), mix.to_frame()[["forecast"]]]
    for result in [*results, mix.band().predictions, pair, pd.concat(pair, axis=1)]:
        assert Mixture(Y, result).schedule == DAY
    quantiles = QuantileMixture(Y, pd.concat({"mix": mix.quantiles([0.1, 0.9])}, axis=1))
    assert QuantileMixture(Y, pd.concat({"mix": quantiles.predictions}, axis=1)).schedule == DAY


def test_a_panels_summary_names_the_schedule():
    result = panel(as_long(FORECASTS), schedule="day ahead", progress=False)
    assert panel_summary(result)["schedule"].tolist() == [str(DAY)] * 2
    result.attrs.clear()
    assert panel_summary(result)["schedule"].tolist() == ["not recorded"] * 2


def test_rerun_at_another_level():
    rerun = Mixture(Y, FORECASTS, "BOA", "pinball", tau=0.9, schedule=DAY).rerun(tau=0.1)
    assert rerun.loss == Mixture(Y, FORECASTS, "BOA", "pinball", tau=0.1, schedule=DAY).loss


@pytest.mark.parametrize("value", [5.0, -3e6, 0.0])
def test_a_constant_series_is_covered(value):
    y = pd.Series(value, vendors()[0].index)
    forecasts = pd.DataFrame({"a": y + 0.1 + abs(value) / 50, "b": y - 1 - abs(value) / 5})
    assert Mixture(y, forecasts, schedule=DAY).band().coverage > 0.85
