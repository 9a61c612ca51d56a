"""Where observations fell, against a band. One that lies on an end is covered."""

import numpy as np

from mixture._base.arrays import Floats


def band_scores(y: Floats, lower: Floats, upper: Floats, level: float) -> dict[str, Floats]:
    """Each row's part in a band's scores; NaN where it has no band or no observation."""
    inside, width = covered(y, lower, upper), upper - lower
    score = width + 2 / (1 - level) * np.abs(y - np.clip(y, lower, upper))
    scores = {"coverage": inside, "below": y < lower, "above": y > upper, "width": width, "score": score}
    return {name: np.where(np.isnan(inside), np.nan, values) for name, values in scores.items()}


def covered(y: Floats, lower: Floats, upper: Floats) -> Floats:
    """1 where the observation fell inside and 0 where it did not; NaN without a band or an observation."""
    unscored = np.isnan(y) | np.isnan(lower) | np.isnan(upper)
    return np.where(unscored, np.nan, (lower <= y) & (y <= upper))
