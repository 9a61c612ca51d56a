"""A pretrained model as an expert. All but the first tests need the extra, and download a tiny model."""

import importlib.util
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mixture import Forecaster, QuantileMixture, Schedule, testing
from mixture.experts import Pretrained, SeasonalNaive
from support.builders import build, rmse, synthetic

TINY, DATA, START = "amazon/chronos-bolt-tiny", synthetic(), "2023-10-26"
needs_extra = pytest.mark.skipif(
    not importlib.util.find_spec("chronos"), reason="needs the extra `pretrained`"
)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "chronos", None)
    with pytest.raises(ImportError, match=r"mixture-forecast\[pretrained\]"):
        build(DATA, builders=Pretrained("never/loaded"))


@pytest.mark.parametrize("options", [{"model": 2}, {"quantiles": [1.5]}, {"context": 0}])
def test_bad_arguments_are_refused(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        Pretrained(**options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A very small Chronos-2 with random weights. Unlike the tiny model, it reads covariates."""
    import torch
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    torch.manual_seed(0)
    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 8)
    options = {"context_length": 128, "quantiles": [n / 10 for n in range(1, 10)], "max_output_patches": 8}
    options["use_reg_token"] = True
    config = Chronos2CoreConfig(16, 8, 16, 1, 2, initializer_factor=1.0, chronos_config=patches | options)
    config.chronos_pipeline_class = "Chronos2Pipeline"
    path = tmp_path_factory.mktemp("small")
    Chronos2Model(config).save_pretrained(path)
    return path


@needs_extra
def test_it_gives_the_librarys_own_forecasts():
    import torch
    from chronos import BaseChronosPipeline

    data, levels = synthetic(zone=None), [0.1, 0.5, 0.9]
    data.loc["2023-10-27 18:00":"2023-10-27 23:00", "load"] = np.nan
    schedule, builder = Schedule.day_ahead(issued_at="12:00"), Pretrained(TINY, levels, context=200)
    ours = build(data, START, schedule=schedule, builders=builder)["chronos-bolt-tiny"]
    for day in pd.date_range("2023-10-27", periods=3):
        past = torch.tensor(data["load"][data.index < day - pd.Timedelta("12h")][-200:].tolist())
        theirs = BaseChronosPipeline.from_pretrained(TINY).predict_quantiles(past, 12, levels)[0]
        np.testing.assert_allclose(ours.loc[str(day.date())], theirs[0, 4:], rtol=1e-4)


@needs_extra
def test_it_beats_last_week_in_any_unit_and_needs_little_history():
    forecasts = build(DATA, START, builders=[Pretrained(TINY), SeasonalNaive()])
    assert rmse(forecasts, DATA["load"]).idxmin() == "chronos-bolt-tiny"
    tiny = build(DATA.assign(load=DATA["load"] * 1e-30), START, builders=Pretrained(TINY))
    np.testing.assert_allclose(tiny * 1e30, forecasts[list(tiny)], rtol=1e-5)
    assert build(DATA["2023-10-23":], START, builders=Pretrained(TINY)).notna().all(axis=None)


@needs_extra
def test_its_quantiles_reach_past_the_models_own_and_can_be_mixed():
    forecasts = build(DATA, START, builders=Pretrained(TINY, [0.99, 0.01, 0.1, 0.9], correct=True))
    assert forecasts.columns.get_level_values("level").tolist() == [0.01, 0.1, 0.9, 0.99]
    assert (np.diff(forecasts) > 0).all()
    assert QuantileMixture(DATA["load"], forecasts).band(0.98).coverage > 0.85


@needs_extra
def test_nothing_looks_ahead(folder):
    testing.check_builder(Pretrained(TINY))
    testing.check_builder(Pretrained(folder))


@needs_extra
def test_an_issue_reads_the_covariates_that_it_may_and_no_others(folder):
    data = synthetic(zone=None).assign(sky=lambda rows: np.where(rows["temperature"] > 12, "sun", "rain"))
    schedule = Schedule.every("1D", horizon="2D")
    pairs = schedule.pairs(data.index)
    vintages = data[["temperature"]].reindex(pairs.get_level_values("time")).set_axis(pairs)

    def issued(data=data, vintages=vintages, **options):
        builder = Pretrained(folder, **options)
        return build(data, "2023-11-05", schedule=schedule, vintages=vintages, builders=builder)[
            :"2023-11-06"
        ]

    warmer, later = data.copy(), vintages.copy()
    warmer.loc["2023-11-06":, ["load", "temperature"]] += 3
    later.loc["2023-11-07":] += 3
    assert_frame_equal(issued(warmer, later), issued(), check_exact=True)
    later.loc["2023-11-06":] += 3
    changed = (issued(data, later) != issued()).groupby("issued").all()
    assert changed.iloc[:, 0].tolist() == [False, True]
    assert_frame_equal(issued(data, later, covariates=False), issued(covariates=False))


@needs_extra
def test_a_forecaster_saves_the_name_and_not_the_weights(tmp_path):
    def until(day):
        return DATA[:day].assign(load=DATA["load"].mask(DATA.index >= day))

    options = {"schedule": "day ahead", "builders": Pretrained(TINY), "model": "BOA", "progress": False}
    Forecaster(until("2023-10-28"), "load", START, **options).save(tmp_path / "desk.mix")
    assert (tmp_path / "desk.mix").stat().st_size < 100_000
    loaded = Forecaster.load(tmp_path / "desk.mix").update(until("2023-10-30"))
    whole = Forecaster(until("2023-10-30"), "load", START, **options)
    assert_frame_equal(loaded.forecast(), whole.forecast(), rtol=1e-5, check_freq=False)


@needs_extra
def test_a_folder_with_no_model_is_refused(tmp_path):
    with pytest.raises(OSError, match="could not be loaded"):
        build(DATA, builders=Pretrained(tmp_path))
