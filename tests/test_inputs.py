"""Data as people bring it gives the result of clean data, or an error that names the cause."""

import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from mixture import Mixture, compare, oracle
from mixture.testing import sample

Y, EXPERTS = sample(60)
SHUFFLE = np.random.default_rng(0).permutation(60)
NAIVE = pd.date_range("2021-10-30 20:00", periods=60, freq="h", tz="Europe/Paris").tz_localize(None)

SAME = {
    "target as a column": lambda: ("load", EXPERTS.assign(load=Y)),
    "longer y": lambda: (pd.concat([Y, Y.shift(-100, "h"), Y.shift(100, "h")]), EXPERTS),
    "rows out of order": lambda: (Y.iloc[::-1], EXPERTS.iloc[SHUFFLE]),
    "an array beside shuffled rows": lambda: (Y.to_numpy()[SHUFFLE], EXPERTS.iloc[SHUFFLE]),
    "another zone": lambda: (Y.tz_convert("UTC"), EXPERTS),
    "another unit": lambda: (Y.set_axis(Y.index.as_unit("s")), EXPERTS),
    "nullable floats": lambda: (Y.astype("Float64"), EXPERTS.astype("Float64")),
    "objects": lambda: (Y.astype(object), EXPERTS.astype(object)),
    "a one-column frame": lambda: (Y.to_frame(), EXPERTS),
    "a dict of columns": lambda: (Y, dict(EXPERTS.items())),
    "a dict for y": lambda: (Y[::-1].to_dict(), EXPERTS),
    "a list for y": lambda: (Y.tolist(), EXPERTS),
    "an array of experts": lambda: (Y, EXPERTS.to_numpy()),
}


@pytest.mark.parametrize("form", SAME)
def test_other_forms_give_the_same_forecasts(form):
    assert_series_equal(Mixture(*SAME[form]()).predictions, Mixture(Y, EXPERTS).predictions, check_freq=False)


def test_times_in_arrow_types_are_times():
    pytest.importorskip("pyarrow")
    frame = EXPERTS.assign(y=Y).reset_index()[::-1].convert_dtypes(dtype_backend="pyarrow").set_index("time")
    mix = Mixture(frame["y"], frame.drop(columns="y")[30:]).update(frame["y"], frame.drop(columns="y"))
    np.testing.assert_allclose(mix.predictions, Mixture(Y, EXPERTS).predictions)


def with_value(frame, value):
    frame = frame.astype(object) if isinstance(value, str) else frame.copy()
    frame.iloc[7] = value
    return frame


REFUSED = {
    "Column 'a' of experts has an infinite value at row 2021-03-25 07:00": (Y, with_value(EXPERTS, np.inf)),
    "y has an infinite value": (with_value(Y, -np.inf), EXPERTS),
    "beyond the limit of 1e\\+60": (Y, with_value(EXPERTS, 1e200)),
    "'a' of experts holds text.*'n/e' at row 2021-03-25 07:00.*na_values": (Y, with_value(EXPERTS, "n/e")),
    "'e' .* decimal commas": (Y, EXPERTS.assign(e="41.929,75")),
    "'day' .* dates .* index": (Y, EXPERTS.assign(day="24.10.2022")),
    "'when' .* dates .* index": (Y, EXPERTS.assign(when=Y.index)),
    "numbers as text": (Y, EXPERTS.astype(str)),
    "duplicate timestamp 2021-10-31 02:00.*clock change": (Y.set_axis(NAIVE), EXPERTS.set_axis(NAIVE)),
    "y has the duplicate timestamp.*one row for each time": (pd.concat([Y, Y]), EXPERTS),
    "no timestamp": (Y, EXPERTS.set_axis(Y.index.insert(3, pd.NaT)[:60])),
    "duplicate name 'a'": (Y, EXPERTS.set_axis(list("abca"), axis=1)),
    "y are naive.*experts are zone-aware": (Y.tz_localize(None), EXPERTS),
    "no row in common": (Y.shift(9000, "h"), EXPERTS),
    "different indexes": (Y.reset_index(drop=True)[5:], EXPERTS.reset_index(drop=True)),
    "59 rows and experts has 60": (Y.to_numpy()[1:], EXPERTS),
    "'load' of experts is the target itself": (Y, EXPERTS.assign(load=Y)),
    "'y' of experts is the target itself": (Y.to_numpy(), EXPERTS.assign(y=Y)),
    "y='laod' names no column": ("laod", EXPERTS),
    "the row 'Total' among its dates": ("a", EXPERTS.set_axis([*Y.index[1:].astype(str), "Total"])),
    "dates of experts are out of order": ("a", EXPERTS.set_axis(Y.index[::-1].astype(str))),
    "out of order, and are not": ("a", EXPERTS.set_axis(Y.index[::-1].strftime("%d/%m/%Y %H:%M"))),
    "Sort the rows": ("a", EXPERTS.set_axis((Y.index - Y.index[0])[::-1])),
    "no columns": (Y, EXPERTS[[]]),
    "y must be one column": (EXPERTS, EXPERTS),
}


@pytest.mark.parametrize("call", [Mixture, oracle, compare])
@pytest.mark.parametrize("message", REFUSED)
def test_errors_name_the_cause(message, call):
    with pytest.raises((ValueError, TypeError), match=message):
        call(*REFUSED[message])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "BOB"}, "known ones are MLpol, BOA"),
        ({"loss": "huber"}, "square, absolute"),
        ({"loss": "pinball", "tau": 90}, "write 0.9"),
        ({"tau": 0.9}, "loss='pinball'"),
        ({"model": "ridge", "loss": "absolute"}, "square loss only"),
        ({"prior": [1, 1]}, "2 weights for 4 experts"),
        ({"prior": [1, -1, 1, 1]}, "zero or more"),
        ({"prior": {"a": 1, "z": 1}}, "unknown: \\['z'\\]"),
        ({"awake": EXPERTS * 0 + 2}, "between 0 and 1"),
        ({"schedule": 48}, "must be a Schedule"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Mixture(Y, EXPERTS, **options)


def test_percentage_loss_refuses_zero_and_learns_from_negative_values():
    with pytest.raises(ValueError, match="y is 0 at row 2021-03-25 07:00"):
        Mixture(with_value(Y, 0.0), EXPERTS, loss="percentage")
    mirrored = Mixture(-Y, -EXPERTS, loss="percentage")
    assert_frame_equal(mirrored.weights, Mixture(Y, EXPERTS, loss="percentage").weights)


@pytest.mark.parametrize("wild", [-9999, 1e7])
def test_a_wild_observation_casts_no_doubt_on_the_experts(wild):
    y = pd.Series(50 + 10 * np.sin(np.arange(100) / 4))
    forecasts = pd.DataFrame({"day": y + 1, "week": y - 2})
    assert Mixture(y.mask(y.index == 50, wild), forecasts).flags["rows"].tolist() == [1]


def test_prior_and_awake_match_by_name():
    awake = pd.DataFrame(np.random.default_rng(0).random((60, 4)), Y.index, list("abcd"))
    named = Mixture(Y, EXPERTS, "BOA", prior={"d": 4, "c": 3, "b": 2, "a": 1}, awake=awake.iloc[::-1, ::-1])
    assert_frame_equal(
        named.weights, Mixture(Y, EXPERTS, "boa", prior=[1, 2, 3, 4], awake=awake.to_numpy()).weights
    )


@pytest.mark.parametrize(
    "index", [pd.period_range("2000-01", periods=60, freq="M"), pd.Index(SHUFFLE), Y.index]
)
def test_results_keep_their_labels(index):
    mix = Mixture(Y.set_axis(index), EXPERTS.set_axis(index))
    pd.testing.assert_index_equal(mix.predictions.index, index)
    assert list(mix.weights.columns) == list(mix.coefficients.index) == list("abcd")


def test_the_mixture_shares_nothing_with_its_inputs_or_results():
    y, values = Y.copy(), EXPERTS.to_numpy().copy()
    experts = pd.DataFrame(values, y.index.copy(), list("abcd"), copy=False)
    mix = Mixture(y, experts)
    assert_frame_equal(experts, EXPERTS)
    y.iloc[:], values[:], experts.index.name = 0, 0, "renamed"
    for result in (mix.predictions, mix.weights, mix.y, mix.experts):
        result.iloc[:], result.index.name = 0, "renamed"
    assert_frame_equal(mix.to_frame(), Mixture(Y, EXPERTS).to_frame())


def test_an_operators_export_says_how_to_read_it(shared):
    text = (shared / "data/exports/smard_DE_2022_autumn.csv").read_text("utf-8-sig")
    frame = pd.read_csv(io.StringIO(text), sep=";")
    times = pd.DatetimeIndex(pd.to_datetime(frame.pop("Datum") + frame.pop("Anfang"), format="%d.%m.%Y%H:%M"))
    target = frame.columns[1]
    with pytest.raises(TypeError, match="decimal commas"):
        Mixture(target, frame.drop(columns="Ende"))
    frame = pd.read_csv(io.StringIO(text), sep=";", decimal=",", thousands=".").iloc[:, 3:5]
    with pytest.raises(ValueError, match="clock change"):
        Mixture(target, frame.set_axis(times))
    frame = frame.set_axis(times.tz_localize("Europe/Berlin", ambiguous="infer"))
    mix = Mixture(target, frame, schedule="day ahead")
    assert mix.predictions.notna().all()
