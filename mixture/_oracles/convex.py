"""The best fixed convex mix."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mixture._base.arrays import Floats
from mixture._base.losses import Loss
from mixture._inputs.sleepers import AwakeForecasts, Block
from mixture._oracles.expert import best_expert
from mixture._oracles.solvers.quantile_regression import as_programme, regress
from mixture._oracles.solvers.simplex_qp import minimise_on_few_rows, minimise_on_simplex
from mixture._oracles.solvers.slsqp import search

_SETTLED = 1e-8  # the relative gain below which a local search stops
_MANY = 200  # experts, up to which their Gram matrix costs nothing


def convex_bytes(rows: int, experts: int, loss: Loss) -> int:
    """The working memory of `best_convex`."""
    return 64 * experts * (min(rows, experts) if loss.name == "square" else experts)


def best_convex(y: Floats, forecasts: AwakeForecasts, loss: Loss) -> Floats:
    """The convex weights of lowest loss; a local optimum where experts sleep."""
    size = forecasts.values.shape[1]
    if size == 1:
        return np.ones(1)
    if forecasts.awake is None and loss.function is None:
        return _solve_exactly(lambda rows, block: block.values - y[rows, None], y, forecasts, loss)[0]
    if forecasts.awake is not None:
        peak = forecasts.awake.max(axis=1, keepdims=True)
        if peak.min() < 1e-6:
            # Only the ratios within a row count, and a faint row must not pass for one without weight.
            forecasts = AwakeForecasts(forecasts.values / peak, forecasts.awake / peak)

    def total(weights: Floats) -> float:
        return loss(forecasts.mixed(weights), y).sum()

    descend = _gauss_newton if loss.function is None else _numerical_search
    single = best_expert(y, forecasts, loss)
    weights = descend(np.full(size, 1 / size), y, forecasts, loss)
    if total(weights) <= total(single):
        return weights
    return min(single, descend(0.999 * single + 0.001 / size, y, forecasts, loss), key=total)


def _solve_exactly(
    errors: Callable[[slice, Block], Floats],
    y: Floats,
    forecasts: AwakeForecasts,
    loss: Loss,
    guess: Floats | None = None,
) -> tuple[Floats, float]:
    """The best convex mix and its total loss. Weights sum to one, so only the experts' errors matter."""
    if loss.name != "square":
        programme = as_programme(forecasts.gathered(errors), np.zeros(len(y)), y, loss, simplex=True)
        weights = regress(programme, guess)
        return weights, programme.pinball(programme.design @ weights)
    if forecasts.values.shape[1] > max(len(y), _MANY):
        table = forecasts.gathered(errors)
        weights = minimise_on_few_rows(table)
        return weights, float(np.square(table @ weights).sum())
    gram = np.zeros((forecasts.values.shape[1],) * 2)
    for rows, block in forecasts.blocks():
        part = errors(rows, block)
        gram += part.T @ part
    weights = minimise_on_simplex(gram)
    return weights, float(weights @ gram @ weights)


def _jacobian(weights: Floats, predictions: Floats, block: Block) -> Floats:
    """The derivatives of the predictions in the weights. Every row must have some weight awake."""
    if block.awake is None:
        return block.values - predictions[:, None]
    jacobian = block.awake * -predictions[:, None]
    jacobian += block.values
    jacobian /= (block.awake @ weights)[:, None]
    return jacobian


def _linearised(weights: Floats, y: Floats, rows: slice, block: Block) -> Floats:
    """Errors whose mix by other weights is about theirs, since jacobian·weights is zero."""
    predictions = block.mixed(weights)
    errors = _jacobian(weights, predictions, block)
    errors += (predictions - y[rows])[:, None]
    return errors


def _total_loss(weights: Floats, y: Floats, forecasts: AwakeForecasts, loss: Loss) -> float:
    """The total loss; infinite where a row has next to no weight awake, since no step could follow."""
    total = 0.0
    for rows, block in forecasts.blocks():
        assert block.awake is not None
        mass = block.awake @ weights
        if mass.min() < 1e-30:
            return np.inf
        total += loss(block.values @ weights / mass, y[rows]).sum()
    return total


def _gauss_newton(weights: Floats, y: Floats, forecasts: AwakeForecasts, loss: Loss) -> Floats:
    """Gauss and Newton's method: solve the linearised problem exactly, and move towards its answer."""
    guess, lowest = None, _total_loss(weights, y, forecasts, loss)
    negligible = 1e-16 * lowest
    for _ in range(100):
        current = lowest
        if current <= negligible:
            break
        goal, linearised_loss = _solve_exactly(partial(_linearised, weights, y), y, forecasts, loss, guess)
        promised = current - linearised_loss
        if promised <= _SETTLED * current:
            break
        start = weights
        for step in (1, 0.9, *0.5 ** np.arange(1, 20)):
            trial = start + step * (goal - start)
            reached = _total_loss(trial, y, forecasts, loss)
            if reached == np.inf:
                continue
            if reached < lowest:
                weights, lowest = trial, reached
            if lowest < min(reached, current) or current - lowest > 0.75 * step * promised:
                break  # past the best step, or about as good as promised
        if current - lowest <= _SETTLED * current:
            break
        guess = weights
    return weights


def _numerical_search(weights: Floats, y: Floats, forecasts: AwakeForecasts, loss: Loss) -> Floats:
    """A local optimum under a loss of the user's own."""

    def model(trial: Floats) -> tuple[Floats, Floats]:
        predictions = forecasts.mixed(trial)
        return predictions, forecasts.gathered(lambda rows, block: _jacobian(trial, predictions[rows], block))

    return search(model, weights, y, loss, simplex=True)
