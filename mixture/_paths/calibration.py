"""Quantiles of a period's statistic: what its paths say, corrected by how earlier periods turned out."""

import numpy as np

from mixture._bands.levels import LEVELS, LOGISTIC_GAINS, LOGISTIC_QUANTILES
from mixture._base.arrays import Floats, Ints
from mixture._paths.record import PeriodRecord
from mixture._paths.signs import Sign, signs_of

SHIFT_TRUST, GROWTH_TRUST = 100.0, 250.0  # how many periods the signs' first weights are worth
LARGEST_SHIFT, LARGEST_SIZE = 3.0, 4.0  # errors are learned up to so many scales
MEAN_SIZE = 0.95  # of an error that is cut there
STEP_TRUST, LEAST_STEP = 150.0, 0.007  # how many periods the logistic law is worth, and the step's floor
SIDEWAYS = 0.3  # misses tell less about where a band lies than about its width, so it moves so much slower


def calibrated(record: PeriodRecord) -> Floats:
    """Sorted quantiles, periods × `LEVELS`."""
    y, known = record.y, record.known
    with np.errstate(divide="ignore", invalid="ignore"):  # what is not known yet, or has no spread, is NaN
        centre, unit, shifts, growths, skew = signs_of(record)
        scale = unit * np.exp(_weighted(growths))
        centre = centre + unit * _weighted(shifts)
        errors = _ratio(y - centre, scale).clip(-LARGEST_SHIFT, LARGEST_SHIFT)
        shifts = [Sign(np.nan_to_num(_ratio(sign.values * unit, scale)), 0.0) for sign in shifts]
        centre = centre + scale * _regressed(shifts, errors, known, SHIFT_TRUST)
        sizes = np.minimum(_ratio(np.abs(y - centre), scale), LARGEST_SIZE)
        scale = scale * np.exp(_regressed(growths, sizes - MEAN_SIZE, known, GROWTH_TRUST))
        upwards, downwards = scale * np.exp(skew), scale * np.exp(-skew)
        quantiles = _tracked(_ratio(y - centre, np.where(y > centre, upwards, downwards)), known)
    return centre[:, None] + quantiles * np.where(quantiles > 0, upwards[:, None], downwards[:, None])


def _ratio(errors: Floats, scale: Floats) -> Floats:
    """A period whose paths all agree teaches nothing."""
    return np.where(scale > 0, errors / scale, np.nan)


def _weighted(signs: list[Sign]) -> Floats:
    return np.sum([sign.weight * sign.values for sign in signs], axis=0)


def _regressed(signs: list[Sign], target: Floats, known: Ints, penalty: float) -> Floats:
    """Each period's forecast of the target, by a ridge regression on the periods that it knew."""
    inputs = np.column_stack([sign.values for sign in signs])
    taught = np.where(np.isnan(target)[:, None], 0, np.column_stack([inputs, target]))
    products = np.insert(taught[:, :-1, None] * taught[:, None, :], 0, 0, axis=0).cumsum(axis=0)[known]
    weights = np.linalg.solve(products[..., :-1] + penalty * np.eye(len(signs)), products[..., -1:])
    return (inputs * weights[..., 0]).sum(axis=1)


def _tracked(errors: Floats, known: Ints) -> Floats:
    """Quantiles of the errors, each moved after every period until it is passed as often as it should be."""
    states, seen = np.tile(LOGISTIC_QUANTILES, (len(errors) + 1, 1)), 0
    for period, (error, then) in enumerate(zip(errors.tolist(), known.tolist(), strict=True)):
        states[period + 1] = states[period]
        if not np.isnan(error):
            seen += 1
            push = LOGISTIC_GAINS * (LEVELS - (error < states[then]))
            push -= (1 - SIDEWAYS) * (push + push[::-1]) / 2
            states[period + 1] += max(1 / (seen + STEP_TRUST), LEAST_STEP) * push
    return np.sort(states[known])
