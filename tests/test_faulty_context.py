"""A fault in the context counts as a missing value, and sound context is left alone."""

import numpy as np
import pandas as pd
import pytest

from mixture import Mixture
from support.faults import DAY, town

DATA = town()[: 24 * 40]
LOAD, WEATHER = DATA["load"], DATA[["temperature"]]
FORECASTS = pd.DataFrame({"yesterday": LOAD.shift(24), "last week": LOAD.shift(168)})


def mixed(context, rows=None, **options):
    return Mixture(LOAD[:rows], FORECASTS[:rows], "chaining", schedule=DAY, context=context[:rows], **options)


def spoiled(value):
    context = WEATHER.copy()
    context.iloc[310:315] = value
    return context


@pytest.mark.parametrize("value", [-9999, 1e6])
def test_a_huge_value_counts_as_missing(value):
    with pytest.warns(UserWarning, match="5 in 'temperature'"):
        mix = mixed(spoiled(value))
    assert mix.flags[["start", "column", "rows"]].to_numpy().tolist() == [[DATA.index[310], "temperature", 5]]
    assert mix.predictions.equals(mixed(spoiled(np.nan)).predictions)
    assert not mix.predictions.equals(mixed(spoiled(value), screen=False).predictions)


def test_feeding_does_not_matter(tmp_path):
    context = spoiled(1e6)
    fed = mixed(context, 24)
    for start in range(24, len(LOAD), 24):
        day = slice(start, start + 24)
        fed.predict(FORECASTS[day], context=context[day] * 1000)
        fed.update(LOAD[day], FORECASTS[day], context=context[day])
        if start == 480:
            fed.save(tmp_path / "state")
            fed = Mixture.load(tmp_path / "state")
    whole = mixed(context)
    pd.testing.assert_series_equal(fed.predictions, whole.predictions, check_freq=False)
    pd.testing.assert_frame_equal(fed.flags, whole.flags)


def test_flags_and_counters_pass():
    times = DATA.index
    context = WEATHER.assign(day=times.day, hour=times.hour, open=(times.day != 20).astype(float))
    assert mixed(context).flags.empty
