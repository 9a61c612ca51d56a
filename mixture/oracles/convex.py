"""The best fixed convex mix."""

import numpy as np

from mixture.arrays import Floats, require_memory
from mixture.losses import Loss
from mixture.oracles.expert import best_expert
from mixture.oracles.forecasts import Forecasts
from mixture.oracles.numerical import search
from mixture.oracles.quadratic import minimise_on_simplex
from mixture.oracles.quantile import as_programme, regress

_SETTLED = 1e-8  # the relative gain below which a local search stops


def best_convex(y: Floats, forecasts: Forecasts, loss: Loss) -> Floats:
    """The convex weights of lowest loss; a local optimum where experts sleep."""
    size = forecasts.values.shape[1]
    require_memory(40 * size**2, f"The convex oracle of {size:,} experts", "Keep fewer experts.")
    if size == 1:
        return np.ones(1)
    if forecasts.awake is None and loss.function is None:
        return _exact(forecasts.values, y, y, loss)

    def total(weights: Floats) -> float:
        return loss(forecasts.mixed(weights), y).sum()

    descend = _descend if loss.function is None else _search
    single = best_expert(y, forecasts, loss)
    weights = descend(np.full(size, 1 / size), y, forecasts, loss)
    if total(weights) <= total(single):
        return weights
    return min(single, descend(0.999 * single + 0.001 / size, y, forecasts, loss), key=total)


def _exact(table: Floats, target: Floats, y: Floats, loss: Loss, guess: Floats | None = None) -> Floats:
    """The best convex mix of a table's columns. Weights sum to one, so only their errors matter."""
    if loss.name != "square":
        return regress(as_programme(table - target[:, None], np.zeros(len(y)), y, loss, simplex=True), guess)
    gram = np.zeros((table.shape[1], table.shape[1]))
    for rows, part in Forecasts(table, None).blocks():
        errors = part.values - target[rows, None]
        gram += errors.T @ errors
    return minimise_on_simplex(gram)


def _linearised(weights: Floats, forecasts: Forecasts) -> tuple[Floats, Floats]:
    """The predictions, and their derivatives in the weights. Every row must have some weight awake."""
    predictions = forecasts.mixed(weights)
    jacobian = forecasts.values - predictions[:, None]
    if forecasts.awake is not None:
        jacobian *= forecasts.awake
        jacobian /= (forecasts.awake @ weights)[:, None]
    return predictions, jacobian


def _descend(weights: Floats, y: Floats, forecasts: Forecasts, loss: Loss) -> Floats:
    """Gauss and Newton's method: solve the linearised problem exactly, and move towards its answer."""
    assert forecasts.awake is not None
    guess, negligible = None, 1e-16 * loss(forecasts.mean(), y).sum()
    for _ in range(100):
        predictions, jacobian = _linearised(weights, forecasts)
        current = loss(predictions, y).sum()
        if current <= negligible:
            break
        # jacobian·weights is zero, so other weights w predict about predictions + jacobian·w.
        goal = _exact(jacobian, y - predictions, y, loss, guess)
        promised = current - loss(predictions + jacobian @ goal, y).sum()
        if promised <= _SETTLED * current:
            break
        start, lowest = weights, current
        for step in (1, 0.9, *0.5 ** np.arange(1, 20)):
            trial = start + step * (goal - start)
            if (forecasts.awake @ trial).min() < 1e-30:
                continue
            reached = loss(forecasts.mixed(trial), y).sum()
            if reached < lowest:
                weights, lowest = trial, reached
            if lowest < min(reached, current) or current - lowest > 0.75 * step * promised:
                break  # past the best step, or about as good as promised
        if current - lowest <= _SETTLED * current:
            break
        guess = weights
    return weights


def _search(weights: Floats, y: Floats, forecasts: Forecasts, loss: Loss) -> Floats:
    return search(lambda trial: _linearised(trial, forecasts), weights, y, loss, simplex=True)
