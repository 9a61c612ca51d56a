"""How well bands hold their level, and how sharp they are beside ACI and MAPIE.

Run as `python -m benchmarks.bands`. The first tenth of the rows is left out of every figure on the panels.
"""

import dataclasses
import warnings

import numpy as np
import pandas as pd

from benchmarks.data import panels, synthetic
from benchmarks.measure import duration, heading, line, seconds, verdict
from mixture import Mixture, Schedule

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


def mapie(mix, method):
    """MAPIE's intervals at 90% around the same forecasts, calibrated on the first tenth and then updated.

    An infinite end is replaced by the largest error so far, which spares MAPIE an infinite score.
    """
    from mapie.regression import TimeSeriesRegressor
    from sklearn.linear_model import LinearRegression

    y, forecasts = mix.y.to_numpy(), mix.predictions.to_numpy()[:, None]
    spans = [span for span in blocks(mix) if span.stop > len(y) // 10]
    first = max(spans[0].start, 20)  # it refuses this level with fewer rows
    identity = LinearRegression().fit([[0], [1]], [0, 1])
    model = TimeSeriesRegressor(identity, method=method, cv="prefit").fit(forecasts[:first], y[:first])
    ends = np.full((len(y), 2), np.nan)
    for span in (span for span in spans if span.start >= first):
        issued = model.predict(forecasts[span], confidence_level=0.9, allow_infinite_bounds=True)[1][:, :, 0]
        largest = np.abs(y - forecasts[:, 0])[: span.start].max()
        ends[span] = np.where(np.isfinite(issued), issued, forecasts[span] + [-largest, largest])
        if method == "aci":  # it steps on every row, so a block's steps add up to the baseline's
            step = ACI_STEP / len(issued)
            model.adapt_conformal_inference(forecasts[span], y[span], gamma=step, confidence_level=0.9)
        model.update(forecasts[span], y[span])
    return with_ends(mix, f"MAPIE {method}", ends)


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


def coverage(mixes):
    heading("Coverage of the adaptive band", "panel", *(f"{level:.0%}" for level in LEVELS), "target")
    for name, mix in mixes.items():
        bands, long = [judged(mix.band(level)) for level in LEVELS], len(mix.y) > 1000
        rooms = [0.015 if long else 2 * np.sqrt(b.level * (1 - b.level) / len(b.y)) for b in bands]
        met = all(abs(band.coverage - band.level) <= room for band, room in zip(bands, rooms, strict=True))
        target = verdict("within 1.5 points" if long else "within 2 standard errors", met)
        line(name, *(f"{band.coverage:.1%}" for band in bands), target)

    heading("Points by which the worst hour is off", "panel", *(f"{level:.0%}" for level in LEVELS), "target")
    for name, mix in mixes.items():
        if mix.y.index.hour.nunique() == 24:
            gaps = [100 * worst_hour(judged(mix.band(level))) for level in LEVELS]
            year = len(np.unique(mix.y.index.date)) >= 365
            target = verdict("at most 4", max(gaps) <= 4) if year else "none: under a year"
            line(name, *(f"{gap:.1f}" for gap in gaps), target)


def sharpness(mixes):
    makers = {"adaptive": Mixture.band, "bounds": lambda mix: mix.band(method="bounds"), "ACI": aci}
    makers |= {"MAPIE ACI": lambda mix: mapie(mix, "aci"), "MAPIE EnbPI": lambda mix: mapie(mix, "enbpi")}
    heading("Interval score at 90% over ACI's (coverage)", "panel", *makers, "target for adaptive")
    ratios = []
    for name, mix in mixes.items():
        with warnings.catch_warnings(action="ignore"):  # MAPIE warns on every update
            bands = [judged(make(mix)) for make in makers.values()]
        ratios.append([band.score / bands[2].score for band in bands])
        cells = (f"{ratio:.3f} ({band.coverage:.1%})" for ratio, band in zip(ratios[-1], bands, strict=True))
        line(name, *cells, verdict("at most 1", ratios[-1][0] <= 1))
    medians = np.median(ratios, axis=0)
    line("median", *(f"{median:.3f}" for median in medians), verdict("at most 0.85", medians[0] <= 0.85))


def shocks():
    schedules = Schedule(), Schedule.day_ahead()
    heading("Shocks, as the mean of 40 hourly series", "figure", *schedules, "target")
    for factor in (10, 0.1):
        shares = (f"{jump_coverage(schedule, factor):.1%}" for schedule in schedules)
        line(f"coverage 200 to 400 rows after noise × {factor}", *shares, "90%")
    traces = (f"{outlier_trace(schedule, 1000):.3f}" for schedule in schedules)
    line("width 200 to 300 rows after one y × 1,000, over that without", *traces, "1")


def speed():
    y, experts = synthetic(17_520, 10)
    taken = seconds(lambda: Mixture(y, experts).band())
    heading("Speed", "job", "time", "target")
    line("mixture and band, 17,520 × 10", duration(taken), verdict("under 50 ms", taken < 0.05))


if __name__ == "__main__":
    if real := {name: Mixture(y, experts, schedule=schedule) for name, y, experts, schedule in panels()}:
        coverage(real)
        sharpness(real)
    shocks()
    speed()
