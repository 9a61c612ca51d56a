"""Running a mixture day after day."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

from mixture import Mixture, QuantileMixture, Schedule, rules
from mixture._engine import track
from mixture.testing import sample

Y, EXPERTS = sample(120)
WHOLE = Mixture(Y, EXPERTS, "BOA")


def begun(rows=60, model="BOA", **options):
    return Mixture(Y[:rows], EXPERTS[:rows], model, **options)


@pytest.mark.parametrize("model", ["BOA", "EWA", "auto"])
def test_a_daily_job_with_a_delay_gives_the_backtest(model, tmp_path):
    y, experts = sample(400, holes=True)
    schedule, file = Schedule.day_ahead("12:00"), tmp_path / "state"
    backtest = Mixture(y, experts, model, schedule=schedule)
    Mixture(model=model, schedule=schedule).save(file)
    for day, tomorrow in experts.groupby(experts.index.date):
        mix = Mixture.load(file)
        seen = y[y.index.tz_localize(None) < pd.Timestamp(day) - pd.Timedelta("12h")].tail(30)
        if len(seen):
            mix.update(seen)
        band = mix.predict_band(tomorrow)
        assert_allclose(band.upper, backtest.band().upper[tomorrow.index], 1e-12)
        mix.update(experts=tomorrow[list("dcba")] if len(seen) else tomorrow).save(file)
    mix.update(y)
    assert_frame_equal(mix.to_frame(), backtest.to_frame(), check_freq=False)
    assert_frame_equal(mix.band().to_frame(), backtest.band().to_frame(), check_freq=False)


ROWS = {
    "arrays": lambda t: (Y.iloc[t], EXPERTS.to_numpy()[t]),
    "lists": lambda t: (Y.iloc[t], EXPERTS.iloc[t].tolist()),
    "dicts": lambda t: (Y.iloc[t], EXPERTS.iloc[t, ::-1].to_dict()),
    "series": lambda t: (Y.iloc[t], EXPERTS.iloc[t, ::-1]),
    "frames": lambda t: (Y.iloc[[t]], EXPERTS.iloc[[t], ::-1]),
    "another unit": lambda t: (Y.iloc[t], EXPERTS.iloc[[t]].set_axis(Y.index[[t]].as_unit("s"))),
    "a dict for y": lambda t: (Y.iloc[t - 1 : t + 1].to_dict(), EXPERTS.iloc[[t]]),
    "a column": lambda t: ("load", EXPERTS.assign(load=Y).iloc[[t]]),
}


@pytest.mark.parametrize("form", ROWS)
def test_one_row_at_a_time(form):
    mix = begun()
    for t in range(60, 120):
        y, row = ROWS[form](t)
        if form != "a column":
            assert mix.predict(row).item() == pytest.approx(WHOLE.predictions.iloc[t], rel=1e-12)
        assert mix.update(y, row) is mix
    assert_frame_equal(mix.weights, WHOLE.weights)


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize("schedule", [Schedule(), Schedule(5, 2)], ids=str)
def test_plain_arrays_from_the_first_row(apart, schedule):
    y, experts = (part.to_numpy() for part in sample(holes=True))
    mix = Mixture(schedule=schedule)
    for observation, row in zip(y, experts, strict=True):
        mix.update(experts=row).update(observation) if apart else mix.update(observation, row)
    assert_frame_equal(mix.to_frame(), Mixture(y, experts, schedule=schedule).to_frame())


def test_an_array_of_observations_fills_the_oldest_rows_that_wait():
    unsure = Mixture(Y[:60].where(np.arange(60) < 50), EXPERTS[:60]).update(experts=EXPERTS[60:70])
    with pytest.raises(ValueError, match="or for later ones"):
        unsure.update(Y.to_numpy()[50:60])
    mix = (
        Mixture(Y[:50], EXPERTS[:60])
        .update(experts=EXPERTS[60:70])
        .update(Y.to_numpy()[50:60])
        .update(Y.to_numpy()[60:70])
    )
    assert_series_equal(mix.y, Y[:70])
    with pytest.raises(ValueError, match="0 rows await"):
        mix.update([1.0])


def test_repeating_an_update_changes_nothing():
    mix = begun()
    for _ in range(2):
        mix.update(Y[40:], EXPERTS[40:]).update(Y).update([], EXPERTS[:0]).update(
            experts=EXPERTS[:10] * (1 + 1e-15)
        )
    assert_frame_equal(mix.to_frame(), WHOLE.to_frame())


@pytest.mark.parametrize("model", ["BOA", "EWA", "chaining"])
def test_a_late_observation_is_learned_from_then_on(model):
    mix = Mixture(Y[:60].mask(np.arange(60) % 5 == 0), EXPERTS[:60], model)
    issued, band = mix.predictions, copy.copy(mix).band()
    mix.update(Y[:60]).update(Y[60:], EXPERTS[60:])
    assert_series_equal(mix.predictions[:60], issued)
    assert_series_equal(mix.band().upper[:60], band.upper)
    assert_allclose(mix.predictions[60:], Mixture(Y, EXPERTS, model).predictions[60:])


def test_rows_issued_before_their_time_use_what_had_come_in():
    mix = begun()
    frozen = mix.coefficients
    mix.update(experts=EXPERTS[60:90]).update(Y[60:90]).update(Y[90:], EXPERTS[90:])
    assert_allclose(mix.predictions[60:90], EXPERTS[60:90] @ frozen)
    assert_allclose(mix.predictions[90:], WHOLE.predictions[90:])


@pytest.mark.parametrize("wrong", ["y", "experts"])
def test_a_revision_relearns_and_leaves_what_was_issued(wrong):
    y, experts = Y[:60].copy(), EXPERTS[:60].copy()
    (y if wrong == "y" else experts).iloc[20] *= 3
    mix = Mixture(y, experts, "BOA")
    issued, band = mix.weights, mix.band(0.8, "bounds")
    with pytest.raises(ValueError, match=r"already .* at row 2021-03-25 20:00.*revise=True"):
        mix.update(Y, EXPERTS)
    mix.update(Y, EXPERTS, revise=True)
    assert_frame_equal(mix.weights[:60], issued)
    assert_series_equal(mix.band(0.8, "bounds").lower[:60], band.lower)
    assert_allclose(mix.weights[60:], WHOLE.weights[60:])


def test_a_revision_can_withdraw_an_observation():
    gone = Y.mask(np.arange(120) == 20)
    mix = Mixture(Y, EXPERTS).update(gone.iloc[[20]], revise=True)
    assert_series_equal(mix.coefficients, Mixture(gone, EXPERTS).coefficients)


@pytest.mark.parametrize("model", ["MLpol", "BOA", rules.EWA(0.1)], ids=str)
def test_experts_join_and_retire_by_name(model):
    mix = Mixture(Y[:40], EXPERTS[:40][["a", "b", "c"]], model)
    with pytest.raises(ValueError, match="'d' is none of the mixture's experts"):
        mix.predict(EXPERTS[40:41])
    mix.update(Y[40:80], EXPERTS[40:80]).update(Y[80:], EXPERTS[80:][["d", "b", "c"]])
    sleeping = EXPERTS.copy()
    sleeping.iloc[:40, 3] = sleeping.iloc[80:, 0] = np.nan
    assert_frame_equal(mix.weights, Mixture(Y, sleeping, model).weights)


def test_a_replacement_is_taken_once_the_old_name_comes_with_it():
    mix = begun().update(experts=EXPERTS[60:70].rename(columns={"a": "new"}).assign(a=np.nan))
    assert mix.weights["new"].iloc[-1] > 0 == mix.weights["a"].iloc[-1]


REFUSED = {
    "misspelling": {"experts": EXPERTS[60:].rename(columns={"a": "A"})},
    "infinite": {"y": Y[60:] * np.inf, "experts": EXPERTS[60:]},
    "revise=True": {"y": Y + np.where(np.arange(120) == 3, 1, 0), "experts": EXPERTS[60:].assign(new=1.0)},
    "before the last one issued": {"experts": EXPERTS.shift(-90, "min")[60:]},
    "no row in common": {"y": Y[60:]},
    "naive": {"experts": EXPERTS[60:].tz_localize(None)},
    "has a time index": {"experts": EXPERTS[60:].reset_index(drop=True)},
    "3 columns, and the mixture has 4": {"experts": EXPERTS.to_numpy()[60:, :3]},
    "is the target": {"experts": EXPERTS[60:].assign(load=Y)},
    "'actual' of experts is the target": {"y": Y, "experts": EXPERTS[60:].assign(actual=Y)},
    "without a context": {"experts": EXPERTS[60:], "context": Y[60:]},
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refused_update_leaves_the_mixture_as_it_was(message):
    mix = Mixture(Y[:55], EXPERTS[:60], "BOA")
    before = mix.to_frame()
    with pytest.raises(ValueError, match=message):
        mix.update(**REFUSED[message])
    assert_frame_equal(mix.to_frame(), before)
    assert_allclose(mix.update(Y, EXPERTS).weights[60:], WHOLE.weights[60:])


def test_an_interrupted_update_leaves_the_mixture_as_it_was(monkeypatch):
    monkeypatch.setattr(track, "STRETCH", 40)
    stop_at = []

    def loss(prediction, y):
        if y in stop_at:
            raise KeyboardInterrupt
        return (prediction - y) ** 2

    mix = Mixture(Y[:55], EXPERTS[:60], "BOA", loss)
    before = mix.to_frame()
    stop_at.append(Y.iloc[100])
    with pytest.raises(KeyboardInterrupt):
        mix.update(Y, EXPERTS)
    stop_at.clear()
    assert_frame_equal(mix.to_frame(), before)
    assert_allclose(mix.update(Y, EXPERTS).weights[60:], WHOLE.weights[60:])


def test_predicting_changes_nothing():
    mix = Mixture(Y[:55], EXPERTS[:60], "EWA")
    before = mix.to_frame()
    mix.predict(EXPERTS[60:] * 2), mix.predict_band(EXPERTS[70:]), mix.coefficients
    assert_series_equal(mix.predict(EXPERTS[50:60]), mix.predictions[50:])
    assert_frame_equal(mix.to_frame(), before)
    with pytest.raises(ValueError, match="already issued"):
        mix.predict(EXPERTS[50:60] * 2)


def test_predict_takes_row_numbers_that_start_again():
    mix = Mixture(Y.to_numpy()[:60], EXPERTS[:60].reset_index(drop=True))
    new = EXPERTS[60:70].reset_index(drop=True)
    assert_series_equal(mix.predict(new), new @ mix.coefficients, check_names=False)


def test_context_and_awake_follow_updates():
    context = pd.DataFrame({"heat": np.sin(np.arange(120)), "wind": np.arange(120) % 7}, Y.index)
    awake = (EXPERTS * 0 + 1).mask((EXPERTS > 12) & (np.arange(120) >= 60)[:, None], 0.5)
    whole = Mixture(Y, EXPERTS, "chaining", context=context, awake=awake)
    mix = Mixture(Y[:60], EXPERTS[:60].join(context), "chaining", context=["heat", "wind"])
    with pytest.raises(ValueError, match="uses the context"):
        mix.update(Y[60:], EXPERTS[60:])
    mix.update(Y, EXPERTS[60:90].join(context), awake=awake)
    mix.update(Y, EXPERTS[90:], context=context[["wind", "heat"]], awake=awake)
    assert_series_equal(mix.predictions, whole.predictions)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda mix: pickle.loads(pickle.dumps(mix))])
def test_copies_go_their_own_way(duplicate):
    mix = Mixture(Y[:55], EXPERTS[:60], "BOA")
    other = duplicate(mix)
    mix.update(Y[:60])
    other.update(Y[55:] * 2, EXPERTS[60:] * 2)
    mix.update(Y, EXPERTS)
    assert_allclose(mix.weights[60:], WHOLE.weights[60:])
    assert_series_equal(other.y, pd.concat([Y[:55], Y[55:] * 2]))


def test_the_target_is_found_among_forecasts_that_came_first():
    with pytest.raises(ValueError, match="'load' of experts is the target itself"):
        Mixture(experts=EXPERTS.assign(load=Y)).update(Y)


def test_dates_left_as_labels_are_issued_in_order():
    y, experts = (part.set_axis(pd.date_range("2024", periods=120).date) for part in (Y, EXPERTS))
    with pytest.raises(ValueError, match="out of order"):
        Mixture(y[20:30], experts[20:30]).update(y[:10], experts[:10])


LOOKS = ("snapshot", "screened", "data", "coefficients", "contents")


def interrupted(read, mix, update):
    """What `read` gives when another thread updates the mixture as soon as it can, after a first look."""
    with ThreadPoolExecutor(1) as pool:
        writers = []

        def after_a_look(frame, event, _):
            looked = event == "return" and frame.f_code.co_name in LOOKS
            if looked and frame.f_globals["__name__"] == "mixture._state.learner" and not writers:
                writers.append(pool.submit(mix.update, **update))
                wait(writers, 0.03)  # in vain, if the reader holds the mixture

        sys.setprofile(after_a_look)
        try:
            seen = read(mix)
        finally:
            sys.setprofile(None)
        writers[0].result()
    return seen


def lines_of(figure):
    return [line.get_ydata() for axes in figure.axes for line in axes.lines]


QUANTILES = pd.concat({name: pd.DataFrame({0.1: x - 1, 0.9: x + 1}) for name, x in EXPERTS.items()}, axis=1)
SHARED_READERS = {
    "predictions": lambda mix: mix.predictions,
    "weights": lambda mix: mix.weights,
    "experts": lambda mix: mix.experts,
    "coefficients": lambda mix: mix.coefficients,
    "loss": lambda mix: mix.loss,
    "band": lambda mix: mix.band(0.8).to_frame(),
    "summary": lambda mix: mix.summary(),
    "repr": repr,
    "html": lambda mix: mix._repr_html_(),
    "copy": lambda mix: copy.copy(mix).predictions,
}
POINT_READERS = {
    "to_frame": lambda mix: mix.to_frame(),
    "regret": lambda mix: mix.regret("expert"),
    "rerun": lambda mix: mix.rerun().weights,
    "plot": lambda mix: lines_of(mix.plot("forecast")),
}
READERS = [
    *(
        pytest.param(Mixture, EXPERTS, read, id=name)
        for name, read in (SHARED_READERS | POINT_READERS).items()
    ),
    *(
        pytest.param(QuantileMixture, QUANTILES, read, id=f"q {name}")
        for name, read in SHARED_READERS.items()
    ),
]


@pytest.mark.parametrize("kind, experts, read", READERS)
def test_a_reader_sees_one_state_while_another_thread_updates(kind, experts, read):
    def text(mix):
        value = read(mix)
        return (
            pd.DataFrame(value).round(8).to_csv()
            if isinstance(value, pd.Series | pd.DataFrame)
            else str(value)
        )

    mix = kind(Y[:60], experts[:60][["a", "b", "c"]], "BOA")
    before = text(mix)
    update = {"y": Y + 1, "experts": experts, "revise": True}  # new values, new rows and a new expert
    assert interrupted(text, mix, update) == before != text(mix)


def test_an_array_for_a_day_with_no_midnight_is_refused_with_the_mend():
    days = pd.date_range("2022-09-01", "2022-09-10", tz="America/Santiago")
    mix = Mixture(pd.Series(1.0, days), pd.DataFrame({"a": 0.5, "b": 2.0}, days))
    with pytest.raises(ValueError, match="Pass experts as a frame"):
        mix.predict(np.array([0.5, 2.0]))
