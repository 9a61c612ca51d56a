"""A yardstick for daily bands: the forecast plus each of the last 60 days' curves of errors."""

import numpy as np
import pandas as pd

from mixture._bands.coverage import band_scores

DAYS, LEVEL = 60, 0.9


def baseline_paths(mix):
    """Rows × 60. A missing error is taken from the time of day before it."""
    errors, clock = mix.y - mix.predictions, mix.y.index.tz_localize(None)
    days, times = pd.factorize(clock.date)[0], pd.factorize(clock.time, sort=True)[0]
    curves = errors.groupby([days, times]).mean().unstack().ffill(axis=1).fillna(0).to_numpy()
    earlier = np.maximum(days[:, None] - np.arange(1, DAYS + 1), 0)
    return pd.DataFrame(curves[earlier, times[:, None]], mix.y.index).add(mix.predictions, axis=0)


def band_figures(mix, baseline, of):
    """The band's coverage, and its interval score over the baseline's."""
    band = mix.band(LEVEL, of=of, over="1D").to_frame().iloc[DAYS:]
    rival = baseline.resample("1D").agg(of).loc[band.index].quantile([0.05, 0.95], axis=1).to_numpy()
    ours = band_scores(*band[["y", "lower", "upper"]].to_numpy().T, LEVEL)
    theirs = band_scores(band["y"].to_numpy(), *rival, LEVEL)
    return np.nanmean(ours["coverage"]), np.nanmean(ours["score"]) / np.nanmean(theirs["score"])
