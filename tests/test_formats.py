"""Files that earlier releases wrote. Never write them again: a later format adds files of its own."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mixture import Forecaster, Mixture, QuantileMixture, Schedule, rules
from mixture._state.encoding import decode
from support.builders import synthetic
from support.reference import DATA


def expected(name):
    """The results, as the release that wrote the file gave them."""
    return pd.read_csv(DATA / f"{name}.csv", index_col=0)


def next_day(frame):
    return frame.tail(24).shift(24, "h")


def names_in(file):
    with np.load(file) as archive:
        header = json.loads(archive["header"].tobytes())
        members = sorted(archive)
    keys = [f"{part}: {key}" for part in ("settings", "history") for key, _ in header[part]["dict"]]
    return {header["kind"], *members, *keys}


def test_a_version_1_mixture_opens_whole():
    mix, held = Mixture.load(DATA / "version_1.mix"), expected("version_1")
    assert (mix.model, mix.schedule) == (rules.EWA(forget=0.01), Schedule.day_ahead("12:00"))
    assert mix.y.index.astype(str).tolist() == held.index.tolist()
    frame = mix.to_frame().assign(lower=mix.band().lower, bound=mix.band(0.8, "bounds").upper)
    assert_allclose(frame[held.columns], held, 1e-9)
    assert np.isfinite(mix.predict_band(next_day(mix.experts)).upper).all()


def test_a_version_1_auto_with_a_context_and_bands_opens_whole():
    mix, held = Mixture.load(DATA / "version_1_auto.mix"), expected("version_1_auto")
    assert (mix.model, str(mix.loss_function)) == (rules.Auto(clip=3), "pinball at 0.6")
    band = mix.band()
    frame = mix.to_frame().assign(
        lower=band.lower, reliable=band.reliable, bound=mix.band(0.8, "bounds").upper
    )
    assert_allclose(frame[held.columns].astype(float), held, 1e-9)
    assert np.isfinite(mix.predict_band(next_day(mix.experts).fillna(10).assign(temperature=5.0)).upper).all()


def test_a_version_1_quantile_mixture_opens_whole():
    mix = QuantileMixture.load(DATA / "version_1_quantiles.mix")
    assert (mix.model, mix.schedule) == (rules.BOA(), Schedule(6, 2))
    parts = mix.y, mix.predictions, mix.weights, mix.parameters, mix.band(0.8).upper
    assert_allclose(np.column_stack(parts), expected("version_1_quantiles"), 1e-9)
    assert np.isfinite(mix.predict(next_day(mix.experts).fillna(10))).all(axis=None)


def test_every_rule_of_version_1_is_read():
    lines = (DATA / "version_1_rules.jsonl").read_text("utf-8").splitlines()
    assert len(lines) == 20
    for saved in map(json.loads, lines):
        assert decode(saved) == rules.RULES[saved["rule"][0]]()


@pytest.mark.parametrize(
    "kind, name",
    [
        (Mixture, "version_1"),
        (Mixture, "version_1_auto"),
        (QuantileMixture, "version_1_quantiles"),
        (Mixture, "version_2"),
        (Mixture, "version_2_leads"),
        (Mixture, "version_3"),
    ],
)
def test_saving_again_keeps_the_names_in_the_file(kind, name, tmp_path):
    kind.load(DATA / f"{name}.mix").save(tmp_path / "again.mix")
    assert names_in(tmp_path / "again.mix") >= names_in(DATA / f"{name}.mix")


def test_a_version_2_mixture_keeps_its_flags_limits_revision_and_covariates():
    mix, held = Mixture.load(DATA / "version_2.mix"), expected("version_2")
    assert (mix.model, mix.schedule) == (rules.BOA(), Schedule.day_ahead())
    assert_allclose(mix.to_frame().assign(lower=mix.band().lower)[held.columns], held, 1e-9)
    assert mix.flags["reason"].tolist() == ["sentinel", "zero"]
    assert_allclose(mix.rerun().experts.iloc[30] - mix.experts.iloc[30], 7)
    assert "temperature" in repr(mix.summary())
    assert mix.predict_band(next_day(mix.experts) + 50).upper.max() == 540


def test_a_version_2_mixture_with_lead_times_opens_whole():
    mix = Mixture.load(DATA / "version_2_leads.mix")
    held = pd.read_csv(DATA / "version_2_leads.csv", index_col=["issued", "time"])
    assert [tuple(map(str, pair)) for pair in mix.y.index] == held.index.tolist()
    assert_allclose(mix.to_frame().assign(lower=mix.band().lower)[held.columns], held, 1e-9)
    waiting = mix.y.index[mix.y.isna()].unique("time")
    mix.update(pd.Series(500.0, waiting.sort_values()))
    assert mix.y.notna().all()


def test_a_version_3_mixture_keeps_its_holidays_and_first_readings():
    mix, held = Mixture.load(DATA / "version_3.mix"), expected("version_3")
    assert_allclose(mix.to_frame().assign(lower=mix.band().lower)[held.columns], held, 1e-9)
    assert mix.band(of="max", over="1D").upper.iloc[-1] == pytest.approx(1214.139647)
    assert mix.rerun().band().upper.ne(mix.rerun(holidays=[]).band().upper)["2023-11-01"].all()


def test_a_version_3_forecaster_goes_on_with_the_fits_of_every_builder():
    desk, data = Forecaster.load(DATA / "forecaster_version_3.mix"), synthetic(first="2023-09-25")
    assert_allclose(desk.forecast().iloc[4], [1337.10694, 1303.092879, 1370.261088], 1e-8)
    desk.update(data[:"2023-11-03"].assign(load=data["load"][:"2023-11-02"])).forecast()
    said = [1298.6924, 1251.4004, 1308.8702, 1356.5545, 1291.8866, 1315.5282, 1365.9034, 1362.2328]
    assert_allclose(desk.mixture.experts.iloc[-4], said, 1e-7)
    assert len(desk.fits) == 1


def test_a_version_3_fleet_opens_whole():
    forecast = Forecaster.load(DATA / "fleet_version_3.mix").forecast()
    assert_allclose(forecast.iloc[0], [89.352929, 79.380429, 99.030585], 1e-7)
    assert len(forecast) == 40 and forecast["forecast"].sum() == pytest.approx(10574.842544)
    assert_allclose(forecast.loc["north", "forecast"], sum(forecast.loc[id, "forecast"] for id in "ab"))
