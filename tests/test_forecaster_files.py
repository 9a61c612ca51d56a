"""A forecaster's file holds all of it, runs no code, and survives failures."""

import copy
import multiprocessing
import pickle
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mixture import Forecaster, Mixture, experts
from mixture.experts import AR, GAM, LightGBM
from support.faults import town

DATA, SAVED = town(40), Path(__file__).parent / "data" / "forecaster_version_2.mix"


def until(day):
    """The readings before a day, and that day's weather."""
    return DATA[:day].assign(load=DATA["load"][DATA.index < day])


def make(builders, **options):
    options = {"schedule": "day ahead", "refit": "7D", "model": "BOA", "progress": False} | options
    return Forecaster(until("2024-02-02"), "load", "2024-01-29", builders=builders, **options)


@pytest.fixture(scope="module")
def desk():
    return make([GAM(by_time_of_day=False), AR(3, None), LightGBM(trees=5), experts.SeasonalNaive()])


@pytest.fixture
def file(desk, tmp_path):
    copy.copy(desk).save(tmp_path / "desk.mix")
    return tmp_path / "desk.mix"


def third_of_february(desk):
    return desk.update(until("2024-02-03")).forecast()


@dataclass(frozen=True)
class Scaled(experts.Builder):
    factor: float = 1.0

    def fit(self, features, y):
        return Scaled(np.nanmean(y / features.table["last_day"]))

    def predict(self, features):
        return self.factor * features.table["last_day"]


def test_a_loaded_file_forecasts_with_the_fits_that_were_saved(desk, file, monkeypatch):
    for builder in (GAM, AR, LightGBM):
        monkeypatch.delattr(builder, "fit")
    expected, loaded = third_of_february(copy.copy(desk)), Forecaster.load(file)
    assert repr(loaded) == repr(desk)
    assert_frame_equal(third_of_february(loaded), expected, rtol=1e-13, check_freq=False)
    assert_frame_equal(third_of_february(pickle.loads(pickle.dumps(desk))), expected)


def test_a_file_of_version_2_keeps_its_issues_and_refits_on_todays_features():
    loaded = Forecaster.load(SAVED)
    assert loaded.issues[-1] == pd.Timestamp("2024-02-02") and len(loaded.fits) == 1
    np.testing.assert_allclose(loaded.forecast().iloc[12], [1251.935102, 1223.864131, 1278.476573], rtol=1e-9)
    issued = loaded.mixture.experts
    following = third_of_february(loaded)["forecast"]
    np.testing.assert_allclose(following, DATA["load"][following.index], rtol=0.05)
    assert_frame_equal(loaded.mixture.experts[: len(issued)], issued, check_freq=False)
    assert len(loaded.fits) == 2


def test_a_builder_of_your_own_is_passed_again_and_refitted(tmp_path):
    builders, file = [Scaled(correct=True), experts.Constant()], tmp_path / "own.mix"
    desk = make(builders)
    desk.save(file)
    with pytest.raises(ValueError, match=r"builder of your own \('scaled'\)"):
        Forecaster.load(file)
    with pytest.raises(ValueError, match="no such builder"):
        Forecaster.load(file, builders=[builders[0], experts.Constant(3)])
    expected = third_of_february(desk)
    for given in (builders, builders[0]):
        loaded = Forecaster.load(file, builders=given)
        assert_frame_equal(third_of_february(loaded), expected, check_freq=False)
        assert len(loaded.fits) == 1 and loaded.fits["scaled"].iloc[0].factor == desk.fits.iloc[0, 0].factor


def test_a_damaged_foreign_or_changed_file_is_refused(file):
    with pytest.raises(ValueError, match=r"Forecaster\.load"):
        Mixture.load(file)
    first, second = Forecaster.load(file), Forecaster.load(file)
    first.update(until("2024-02-03")).save(file)
    with pytest.raises(FileExistsError, match=r"Forecaster\.load"):
        second.save(file)
    whole = file.read_bytes()
    for damaged in (whole[:-30], whole[: len(whole) // 2] + b"damage" * 99 + whole[len(whole) // 2 + 594 :]):
        file.write_bytes(damaged)
        with pytest.raises(ValueError, match="corrupt"):
            Forecaster.load(file)


@pytest.mark.parametrize("owner, name", [(AR, "fit"), (Mixture, "update"), (Mixture, "band")])
def test_an_interrupted_call_loses_nothing(owner, name, desk, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    rows = until("2024-02-06")
    rows.loc["2024-02-02 05:00", "load"] = (
        np.nan
    )  # so that the missed issues and the refit wait for `forecast`
    desk = copy.copy(desk).update(rows)
    expected, issues, fits = copy.copy(desk).forecast(), desk.issues, len(desk.fits)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, interrupt)
        desk.forecast()
    assert desk.issues.equals(issues) and len(desk.fits) == fits
    assert_frame_equal(desk.forecast(), expected)


def mornings_for_ever(file, started):
    while True:
        desk = Forecaster.load(file)
        third_of_february(desk)
        desk.save(file)
        started.set()
        for _ in range(20):  # so that most kills fall within a save
            desk.save(file)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_kill_loses_nothing(tmp_path):
    desk, file = make([AR(3, None), experts.Constant()]), tmp_path / "desk.mix"
    desk.save(file)
    expected, processes = third_of_february(desk), multiprocessing.get_context("fork")
    for wait in np.random.default_rng(0).uniform(0, 0.05, 10):
        started = processes.Event()
        job = processes.Process(target=mornings_for_ever, args=(file, started))
        job.start()
        assert started.wait(60)
        time.sleep(wait)
        job.kill()
        job.join()
        assert_frame_equal(Forecaster.load(file).forecast(), expected, check_freq=False)
