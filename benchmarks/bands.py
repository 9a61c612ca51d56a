"""How well bands hold their level, and how sharp they are beside ACI and MAPIE.

Run as `python -m benchmarks.bands`. The first tenth of the rows is left out of every figure on the panels.
"""

import importlib.util
import warnings

import numpy as np

from benchmarks.measure import duration, heading, line, seconds, verdict
from mixture import Mixture, Schedule
from support.bands import (
    ACI_STEP,
    LEVELS,
    aci,
    blocks,
    judged,
    jump_coverage,
    outlier_trace,
    with_ends,
    worst_hour,
)
from support.data import panels, synthetic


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
    if importlib.util.find_spec("mapie"):
        makers["MAPIE ACI"] = lambda mix: mapie(mix, "aci")
        makers["MAPIE EnbPI"] = lambda mix: mapie(mix, "enbpi")
    else:
        print("\nSkipped MAPIE: it is not installed.")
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
    taken = seconds(lambda: Mixture(y, experts, schedule="one step").band())
    heading("Speed", "job", "time", "target")
    line("mixture and band, 17,520 × 10", duration(taken), verdict("under 50 ms", taken < 0.05))


if __name__ == "__main__":
    if real := {name: Mixture(y, experts, schedule=schedule) for name, y, experts, schedule in panels()}:
        coverage(real)
        sharpness(real)
    shocks()
    speed()
