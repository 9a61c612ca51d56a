"""Yardsticks for bands: a baseline, and how they answer to shocks."""

import dataclasses

import numpy as np
import pandas as pd

from mixture import Mixture

LEVELS = (0.5, 0.8, 0.9, 0.95)


ACI_BLOCKS, ACI_STEP = 200, 0.01


SETTLED = 200  # rows after a shock


def judged(band):
    """The band without its first tenth."""
    parts = {name: part for name, part in vars(band).items() if isinstance(part, pd.Series)}
    return dataclasses.replace(band, **{name: part.iloc[len(part) // 10 :] for name, part in parts.items()})


def worst_hour(band):
    return (band.summary("hour")["coverage"] - band.level).abs().max()


def blocks(mix):
    """The rows of each block. No panel has a delay, so a block knows all the rows before it."""
    starts = np.unique(mix.schedule.known(mix.y.index))
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(mix.y)], strict=True)]


def with_ends(mix, method, ends):
    lower, upper = (pd.Series(end, mix.y.index) for end in ends.T)
    return dataclasses.replace(mix.band(), method=method, lower=lower, upper=upper)


def aci(mix):
    """Adaptive conformal inference at 90% (Gibbs and Candès, 2021), around the mixture's forecasts."""
    sizes, spans = (mix.y - mix.predictions).abs().to_numpy(), blocks(mix)
    radius, alpha = np.full(len(sizes), np.nan), 0.1
    for number, span in enumerate(spans[1:], 1):
        past = sizes[spans[max(number - ACI_BLOCKS, 0)].start : span.start]
        radius[span] = np.quantile(past[~np.isnan(past)], np.clip(1 - alpha, 0, 1))
        alpha += ACI_STEP * (0.1 - np.mean(sizes[span] > radius[span]))
    return with_ends(mix, "ACI", mix.predictions.to_numpy()[:, None] + np.outer(radius, [-1, 1]))


def noisy(seed):
    """An hourly signal, noise to add to it, and experts that know the signal."""
    random, index = np.random.default_rng(seed), pd.date_range("2020-01-01", periods=1500, freq="h")
    signal = pd.Series(100 + 10 * np.sin(np.arange(1500) / 20), index)
    experts = pd.DataFrame(signal.to_numpy()[:, None] + random.normal(0, 0.02, (1500, 3)), index)
    return signal, random.normal(size=1500), experts


def jump_coverage(schedule, factor, trials=40):
    """Coverage at 90% over the 200 rows that begin 200 rows after the noise is multiplied."""
    shares = []
    for signal, noise, experts in map(noisy, range(trials)):
        noise[1000:] *= factor
        band = Mixture(signal + noise, experts, schedule=schedule).band()
        shares.append(band.rolling(SETTLED)["coverage"].iloc[999 + 2 * SETTLED])
    return np.mean(shares)


def outlier_trace(schedule, row, trials=40):
    """The width with one observation 1,000 times too large over that without, 200 to 300 rows later."""
    ratios = []
    for signal, noise, experts in map(noisy, range(trials)):
        factors = np.where(np.arange(len(noise)) == row, 1000, 1)
        bands = (Mixture((signal + noise) * f, experts, schedule=schedule).band() for f in (factors, 1))
        wild, calm = (band.rolling(100)["width"].iloc[row + SETTLED + 99] for band in bands)
        ratios.append(wild / calm)
    return np.mean(ratios)
