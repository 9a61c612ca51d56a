"""The checks behind `testing.check_builder`."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose, assert_array_equal

from mixture._base.schedule import Schedule
from mixture.experts._backtest.foresight import forecasts_of
from mixture.experts._backtest.layout import lay_out
from mixture.experts._backtest.roster import named_builders
from mixture.experts._backtest.run import backtest
from mixture.experts._features.covariates import Covariates
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.making import FeatureMaker, Source
from mixture.experts._features.table import LookAheadError

_START, _MOMENT = "2021-03-24", "2021-03-29 08:00"
_SCHEDULE = Schedule.every("1D", at="08:00", horizon="2D")


def _town() -> pd.DataFrame:
    random = np.random.default_rng(0)
    times = pd.date_range("2021-02-20", "2021-04-03", freq="2h").tz_localize("Europe/London")
    swing = np.sin(2 * np.pi * (times.hour - 9) / 24)
    temperature = 8 + 3 * swing + random.normal(0, 0.5, len(times)).cumsum()
    holiday = times.day % 13 == 0
    idle = holiday | (times.day_of_week > 4)
    load = random.normal(500 + 60 * swing - 5 * temperature - 40 * idle, 5)
    load[random.random(len(times)) < 0.03] = np.nan
    return pd.DataFrame({"load": load, "temperature": temperature, "holiday": holiday}, times)


def _forecasts(builder: Any, data: pd.DataFrame) -> pd.DataFrame:
    try:
        result = backtest(
            data, "load", _START, schedule=_SCHEDULE, builders=[builder], refit=None, progress=False
        )
    except LookAheadError as refusal:
        raise AssertionError(refusal) from refusal
    return result.forecasts


def nothing_looks_ahead(builder: Any) -> None:
    """Other observations from some moment on leave all that was issued by then as it was."""
    data, other = _town(), _town()
    other.loc[_MOMENT:, "load"] *= 1.3
    issued, changed = _forecasts(builder, data), _forecasts(builder, other)
    assert not np.isinf(issued).any(axis=None) and issued.notna().any(axis=None), "forecasts are finite"
    assert_array_equal(changed[:_MOMENT], issued[:_MOMENT])


def one_issue_is_forecast_as_in_a_backtest(builder: Any) -> None:
    """A fit gives an issue the same forecasts alone as among others, and leaves its features as they were."""
    data, (builder,) = _town(), named_builders([builder]).values()
    y, grid = data.pop("load").to_numpy(), TimeGrid.from_index(data.index)
    issues, layout = lay_out(data.index, grid, _SCHEDULE, _START)
    history, first = int(layout.known[0]), int(layout.rows[0])
    covariates = Covariates.read(data, grid, history, False, pd.DataFrame(), [], [])
    features = FeatureMaker(Source(data.index, y, y, grid, issues, history), covariates).at(range(1))
    before = features.table.copy()
    fit = builder.fit(features.between(0, history), y[:history].copy())
    together = forecasts_of(fit, features.between(first, len(y)))
    for start in range(first, len(y) - grid.per_day, grid.per_day):
        alone = forecasts_of(fit, features.between(start, start + grid.per_day))
        assert_allclose(alone, together.loc[alone.index], 1e-5)
    assert features.table.equals(before), "the features are left as they were"


CHECKS = (nothing_looks_ahead, one_issue_is_forecast_as_in_a_backtest)
