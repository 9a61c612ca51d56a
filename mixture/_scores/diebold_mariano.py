"""Whether a gain is real: Diebold and Mariano's test."""

import math

import numpy as np

from mixture._base.arrays import Floats


def diebold_mariano(differences: Floats, horizon: int = 1) -> float:
    """The two-sided p-value for a mean of zero, in a series of loss differences that may be autocorrelated.

    The long-run variance is Newey and West's. Its window is the longest of 1.3√T (Lazarus, Lewis, Stock and
    Watson, 2018), Andrews's (1991) choice and twice the horizon. So long a window makes the variance noisy,
    which Student's t allows for. The result is NaN where the rows do not fill two windows.
    """
    from scipy.special import stdtr

    size = len(differences)
    if size < 8:
        return np.nan
    mean = differences.mean()
    if np.isnan(mean):
        return np.nan
    low, high = differences.min(), differences.max()
    if low == high:
        return float(mean == 0)
    scale, centred = max(-low, high), differences - mean
    centred /= scale
    rho = np.clip(centred[1:] @ centred[:-1] / (centred @ centred), 0, 0.999)
    andrews = min(1.1447 * (size * (2 * rho / (1 - rho**2)) ** 2) ** (1 / 3), size // 2)
    window = math.ceil(max(1.3 * math.sqrt(size), andrews, 2 * horizon))
    if size < 2 * window:
        return np.nan
    # Bartlett's weights on the autocovariances come to the mean square of the moving sums.
    totals, share = np.cumsum(centred, out=centred), window / size
    sums = totals[:window], totals[window:] - totals[:-window], totals[-1] - totals[-window:]
    variance = sum(part @ part for part in sums) / (window * size) / (1 - share + share**2 / 3)
    return float(2 * stdtr(1.5 / share, -abs(mean / scale) / math.sqrt(variance / size)))
