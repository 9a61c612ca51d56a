import doctest
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import mixture
from mixture import Mixture, Schedule, rules
from mixture._base.losses import SQUARE_LOSS
from mixture._engine import run, track
from mixture._engine.jit import compiled
from mixture._kernel.calendar import DAILY, MONTHLY, WEEKLY, Seasons, calendar
from mixture._kernel.maths import decay
from mixture._kernel.running import TOTAL, Mean, RunningMeans
from mixture._kernel.stretch import Forecast, Stretch
from mixture.testing import sample
from support.process import python


def test_importing_loads_no_heavy_library():
    loaded = python("import sys, mixture; print(*sys.modules)").split()
    assert not {"numba", "scipy", "matplotlib", "statsmodels", "lightgbm", "ipywidgets", "dask"} & set(loaded)


def allocate(size):
    return np.zeros(size).sum()


def test_reference_counting_is_off():
    """The flag is private to numba. While it works, compiled code cannot allocate."""
    with pytest.raises(Exception, match=r"NRT|Only accept returning of array"):
        compiled(allocate)(3)


def test_the_private_flag_is_named_in_one_file():
    files = Path(mixture.__file__).parent.rglob("*.py")
    assert [file.name for file in files if "_nrt" in file.read_text("utf-8")] == ["jit.py"]


def decays(values):
    for k in range(values.size):
        values[k] = decay(values[k])


def test_the_vectorised_exponential_is_accurate():
    values = np.r_[0, -np.geomspace(1e-20, 699, 10_000), -800, -np.inf]
    expected = np.exp(values)
    compiled(decays)(values)
    assert_allclose(values, expected, 1e-13)


@pytest.mark.parametrize("model", ["MLpol", "FS", "chaining", "auto"])
@pytest.mark.parametrize("schedule", [Schedule(), Schedule(7, 30)], ids=str)
def test_how_the_work_is_cut_up_changes_no_number(model, schedule, monkeypatch):
    y, experts = sample(holes=True)
    whole = Mixture(y, experts, model, schedule=schedule).to_frame()
    monkeypatch.setattr(track, "STRETCH", 30)
    monkeypatch.setattr(run, "WORK_PER_CALL", 1)
    assert_frame_equal(Mixture(y, experts, model, schedule=schedule).to_frame(), whole, rtol=1e-12)


def test_a_state_that_cannot_fit_is_refused_with_the_limit():
    with pytest.raises(ValueError, match="the limit is 8 GB"):
        Mixture([1.0], np.ones((1, 100_000)), rules.Ridge())


class Conditional(rules.Rule):
    """Runs some rules up to row 10, and others from then on."""

    def __init__(self, early, late):
        self.early, self.late = early, late

    def forecast(self, rows, run):
        members = self.early if rows.first + len(rows.y) <= 10 else self.late
        return [member.forecast(rows, run) for member in members][-1]


@pytest.mark.parametrize(
    ("early", "late", "message"),
    [
        # The two kernels have states of the same shape.
        ([rules.MLewa(), rules.BOA()], [rules.BOA()], r"call 1 .*boa\.learn.* before it ran .*mlewa\.learn"),
        ([rules.BOA()], [rules.BOA(), rules.BOA()], "call 2 of `run` runs"),
        ([rules.BOA(), rules.BOA()], [rules.BOA()], "call 2 of `run` (is not made|runs .*averaged)"),
        ([rules.BOA()], [rules.BOA(forget=[0, 0.1])], "lanes=2.* before it .*lanes=1"),
    ],
    ids=["another kernel", "one more", "one fewer", "another shape"],
)
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_rule_whose_calls_change_is_refused(early, late, message, wrapped):
    y, experts = sample(20)
    rule = Conditional(early, late)
    mix = Mixture(y[:8], experts[:8], rules.Averaged(rule) if wrapped else rule)
    before = mix.predictions
    with pytest.raises(ValueError, match=message):
        mix.update(y[8:], experts[8:])
    assert mix.predictions.equals(before)


class MadeAnew(rules.Rule):
    def forecast(self, rows, run):
        def learn(state, row, outcome):
            state[0, :4] += np.maximum(outcome.regret, 0)

        lanes = run(rules.Kernel(rules.play_convex, learn), lambda prior: rules.at_prior(1, prior), rows)
        return Forecast(lanes.predictions[:, 0], lanes.weights[:, 0])


def test_a_kernel_made_anew_on_each_stretch_keeps_its_state():
    y, experts = sample(20)
    fed = Mixture(y[:8], experts[:8], MadeAnew()).update(y[8:], experts[8:])
    assert_allclose(fed.predictions, Mixture(y, experts, MadeAnew()).predictions)


def stretch_of(y):
    known, ones = np.arange(len(y)), np.ones((len(y), 1))
    return Stretch(0, y.values, known, ones, None, None, ones[0], SQUARE_LOSS, True, Schedule(), y.keys)


def test_seasons_follow_the_wall_clock():
    y, _ = sample(400)
    seasons, times = Seasons.of(calendar(stretch_of(y))), y.index
    assert_allclose(seasons.hours, times.hour)
    assert_allclose(seasons.slots[:, WEEKLY], 96 * times.day_of_week + 4 * times.hour)
    assert len(set(seasons.slots[:, MONTHLY])) == 2


def test_a_young_mean_weighs_its_values_equally_until_its_rate_takes_over():
    y, _ = sample(100)
    rows = stretch_of(y)
    means = RunningMeans(rows, run.Runner(), Seasons.of(calendar(rows)))
    past = means(level=Mean(rows.y, 0.1), total=Mean(rows.y, among=DAILY, kind=TOTAL))
    assert_allclose(past["level"][:11], y.expanding().mean().shift()[:11])
    assert_allclose(past["level"][11:], 0.9 * past["level"][10:-1] + 0.1 * rows.y[10:-1])
    assert_allclose(past["total"], y.groupby(y.index.hour).transform(lambda part: part.cumsum().shift()))


def test_no_two_rules_have_examples_that_print_the_same():
    parser = doctest.DocTestParser()
    printed = [parser.get_examples(rule.__doc__)[-1].want for rule in rules.RULES.values()]
    assert len(set(printed)) == len(printed)
