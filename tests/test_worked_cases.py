"""A case for every rule, which tells it from its neighbours.

The expectations are each rule's formula, written out here in plain numpy. Each recursion yields the weights
that it plays, or its forecast, before it learns from the row.
"""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import softmax

from mixture import Mixture, rules

ROWS, SIZE = 60, 4
UNIFORM = np.full(SIZE, 1 / SIZE)

# The experts are biased, so that weights have to move, and y is at times outside their range.
_random = np.random.default_rng(0)
_signal = np.linspace(1, 2, ROWS) * np.sin(np.arange(ROWS))
Y = _signal + 0.3 * _random.normal(size=ROWS)
EXPERTS = _signal[:, None] + [0.1, 0.9, 0.5, -0.7] + _random.normal(size=(ROWS, SIZE)) * [0.2, 0.4, 0.8, 0.5]
CONTEXT = _random.random(ROWS)


def rows():
    return zip(EXPERTS, Y, strict=True)


def normalised(scores):
    return scores / scores.sum()


def gradient_of(weights, forecasts, y):
    """The gradient of the square loss in the weights."""
    return 2 * (weights @ forecasts - y) * forecasts


def regret_of(weights, forecasts, y):
    """Each expert's regret on one row, with the gradient trick."""
    gradient = gradient_of(weights, forecasts, y)
    return gradient @ weights - gradient


def mlpol():
    weights, total, variance, largest = UNIFORM, 0, 0, 0
    for forecasts, y in rows():
        yield weights
        regret = regret_of(weights, forecasts, y)
        total, variance, largest = total + regret, variance + regret**2, max(largest, *regret**2)
        weights = normalised(np.maximum(total, 0) / (variance + largest))


def ewa(eta):
    """Without the gradient trick, which would make it EG."""
    losses = np.zeros(SIZE)
    for forecasts, y in rows():
        yield softmax(-eta * losses)
        losses += (forecasts - y) ** 2


def fixed_share(eta, alpha):
    weights = UNIFORM
    for forecasts, y in rows():
        yield weights
        updated = normalised(weights * np.exp(eta * regret_of(weights, forecasts, y)))
        weights = alpha / SIZE + (1 - alpha) * updated


def mlewa():
    weights, total, variance = UNIFORM, 0, 0
    for forecasts, y in rows():
        yield weights
        regret = regret_of(weights, forecasts, y)
        total, variance = total + regret, variance + regret**2
        weights = softmax(total * np.sqrt(np.log(SIZE) / variance))


def on_simplex(point):
    """The nearest convex weights: the point less a threshold, cut at zero."""
    threshold = brentq(lambda cut: np.maximum(point - cut, 0).sum() - 1, point.min() - 1, point.max())
    return np.maximum(point - threshold, 0)


def ogd(simplex):
    weights, largest = UNIFORM, 0
    for number, (forecasts, y) in enumerate(rows(), 1):
        yield weights
        gradient = gradient_of(weights, forecasts, y)
        largest = max(largest, np.linalg.norm(gradient))
        weights = weights - gradient / (np.sqrt(number) * largest)
        if simplex:
            weights = on_simplex(weights)


def ridge(penalty, discount):
    for row in range(ROWS):
        ages = np.arange(row)[::-1]
        discounted = EXPERTS[:row].T * discount**ages
        gram = discounted @ EXPERTS[:row] + penalty * np.eye(SIZE)
        yield np.linalg.solve(gram, discounted @ Y[:row] + penalty * UNIFORM)


def mlprod():
    weights, variance, largest, logarithm, previous = UNIFORM, 0, 0, 0, 1
    for forecasts, y in rows():
        yield weights
        regret = regret_of(weights, forecasts, y)
        variance, largest = variance + regret**2, np.maximum(largest, abs(regret))
        eta = np.minimum(1 / (2 * largest), np.sqrt(np.log(SIZE) / variance))
        logarithm, previous = eta / previous * logarithm + np.log1p(eta * regret), eta
        weights = normalised(eta * np.exp(logarithm))


def ftrl():
    weights, total, squares = UNIFORM, 0, 0
    for forecasts, y in rows():
        yield weights
        gradient = gradient_of(weights, forecasts, y)
        total, squares = total + gradient, squares + gradient @ gradient
        weights = softmax(-total / np.sqrt(squares))


def eg(bound, horizon):
    eta, weights = np.sqrt(2 * np.log(SIZE) / horizon) / bound, UNIFORM
    for forecasts, y in rows():
        yield weights
        weights = normalised(weights * np.exp(-eta * gradient_of(weights, forecasts, y)))


def fixed_boa(eta):
    weights = UNIFORM
    for forecasts, y in rows():
        yield weights
        regret = regret_of(weights, forecasts, y)
        weights = normalised(weights * np.exp(eta * regret - (eta * regret) ** 2))


def adaptive_boa(unit):
    weights, total, variance, largest = UNIFORM, 0, 0, 0
    for forecasts, y in rows():
        yield weights
        regret = regret_of(weights, forecasts, y)
        variance, largest = variance + regret**2, np.maximum(largest, abs(regret))
        span = unit * 2 ** (np.ceil(np.log2(largest / unit)) + 1)
        eta = np.minimum(1 / span, np.sqrt(np.log(SIZE) / variance))
        total = total + regret - eta * regret**2
        weights = normalised(eta * np.exp(eta * total))


class ScaleFreeBOA:
    """BOA's state, for the rules that run it over candidates of their own."""

    def __init__(self, prior):
        self.prior = normalised(np.asarray(prior, float))
        self.total, self.variance = np.zeros(len(prior)), np.zeros(len(prior))

    def weights(self):
        """A candidate with no regret yet keeps its prior weight, and the others share the rest."""
        weights, tried = self.prior.copy(), self.variance > 0
        if tried.any():
            eta = 1 / np.sqrt(2.2 * self.variance[tried])
            scores = self.prior[tried] * eta * np.exp(eta * self.total[tried])
            weights[tried] = self.prior[tried].sum() * normalised(scores)
        return weights

    def learn(self, forecasts, y):
        regret = regret_of(self.weights(), forecasts, y)
        regret[abs(regret) < 1e-12] = 0  # rounding is no evidence
        self.variance += regret**2
        tried = self.variance > 0
        self.total[tried] += regret[tried] - regret[tried] ** 2 / np.sqrt(2.2 * self.variance[tried])


def boa():
    learner = ScaleFreeBOA(UNIFORM)
    for forecasts, y in rows():
        yield learner.weights()
        learner.learn(forecasts, y)


def averaged(inner):
    return np.cumsum(list(inner), axis=0) / np.arange(1, ROWS + 1)[:, None]


def kalman(drift, noise):
    weights, covariance = UNIFORM, np.eye(SIZE) / SIZE
    for forecasts, y in rows():
        yield weights
        gain = covariance @ forecasts / (forecasts @ covariance @ forecasts + noise)
        weights = weights + gain * (y - weights @ forecasts)
        covariance = covariance - np.outer(gain, forecasts @ covariance) + drift * np.eye(SIZE)


def projected(weights, precision, forecasts):
    """The nearest weights, in the norm of `precision`, that forecast within the experts' range."""
    excess = weights @ forecasts - np.clip(weights @ forecasts, forecasts.min(), forecasts.max())
    distances = forecasts - forecasts.mean()
    direction = np.linalg.solve(precision, distances)
    return weights - excess / (direction @ distances) * direction


def centred_gradient(weights, forecasts, y):
    """The gradient within the plane of the weights that sum to one."""
    gradient = gradient_of(weights, forecasts, y)
    return gradient - gradient.mean()


def ons(gamma):
    weights, precision = UNIFORM, np.eye(SIZE) / (2 * gamma**2)
    for forecasts, y in rows():
        weights = projected(weights, precision, forecasts)
        yield weights
        gradient = centred_gradient(weights, forecasts, y)
        precision = precision + np.outer(gradient, gradient)
        weights = weights - np.linalg.solve(precision, gradient) / gamma


def metagrad():
    """Algorithms 1 and 2 of van Erven and Koolen (2016), with D = √2 and the largest gradient so far."""
    ranks = np.arange(12)
    tilted = 0.5**ranks / ((ranks + 1) * (ranks + 2))  # each learner's prior, times its rate
    learners = [UNIFORM for _ in ranks]
    precisions = [np.eye(SIZE) / 2 for _ in ranks]
    largest = 0
    for forecasts, y in rows():
        learners = [projected(learners[i], precisions[i], forecasts) for i in ranks]
        weights = normalised(tilted) @ learners
        yield weights
        gradient = centred_gradient(weights, forecasts, y)
        largest = max(largest, np.linalg.norm(gradient))
        for i in ranks:
            eta = 0.5**i / (5 * np.sqrt(2) * largest)
            # The surrogate loss of a learner is η lag + (η lag)².
            lag = (learners[i] - weights) @ gradient
            tilted[i] *= np.exp(-eta * lag - (eta * lag) ** 2)
            precisions[i] = precisions[i] + 2 * eta**2 * np.outer(gradient, gradient)
            learners[i] = learners[i] - np.linalg.solve(precisions[i], (eta + 2 * eta**2 * lag) * gradient)


def sparse_versions(mean, radius):
    """The mean, cut down to its k largest entries, and its dilated soft thresholds."""
    magnitudes = np.sort(abs(mean))[::-1]
    for kept in (1, 2, 3):
        cut = magnitudes[kept]
        yield np.where(abs(mean) > cut, mean, 0)
        soft = np.sign(mean) * np.maximum(abs(mean) - cut, 0)
        norm = abs(soft).sum()
        if norm > 0:
            yield soft * min(1 + 2 * kept * cut / norm, radius / norm)


def saboa(radius, restart):
    corners = radius * np.vstack([np.eye(SIZE), -np.eye(SIZE)])
    played, learner = [np.zeros(SIZE)], ScaleFreeBOA(np.ones(2 * SIZE))
    for number, (forecasts, y) in enumerate(rows(), 1):
        if number.bit_count() == 1:  # epochs start on rows 1, 2, 4, …
            mean, played = np.mean(played, axis=0), []
            candidates = np.vstack([corners, mean, *sparse_versions(mean, radius)])
            before, learner = learner, ScaleFreeBOA(np.ones(len(candidates)))
            if not restart:
                learner.total[: 2 * SIZE] = before.total[: 2 * SIZE]
                learner.variance[: 2 * SIZE] = before.variance[: 2 * SIZE]
        played.append(learner.weights() @ candidates)
        yield played[-1]
        learner.learn(candidates @ forecasts, y)


def bounded_ewa(bound):
    losses = np.zeros(SIZE)
    for forecasts, y in rows():
        clipped = forecasts.clip(-bound, bound)
        yield softmax(-losses / (8 * bound**2)) @ clipped
        losses += (clipped - y) ** 2


def cell_of(values, row, level):
    """Which of the 2^level parts of its earlier range a covariate lies in. With no range, it is midway."""
    past = values[:row]
    position = 0.5 if row < 2 else (values[row] - past.min()) / np.ptp(past)
    return int(np.clip(position * 2**level, 0, 2**level - 1))


class Bettor:
    """A node of the chaining tree, whose term is a bet on the sign of the error."""

    def __init__(self, level):
        self.stake = 2 ** (-level / 2) / 4
        self.term = self.total = self.sizes = self.largest = self.wealth = 0

    def learn(self, coin, usual_error):
        self.total += coin
        self.sizes += abs(coin)
        self.largest = max(self.largest, abs(coin))
        self.wealth = max(self.wealth + coin * self.term, 0)
        fraction = self.total / (self.sizes + self.largest)
        self.term = fraction * (self.stake * usual_error + self.wealth / self.largest)


def chaining_of_depth_two():
    base = (np.array(list(mlpol())) * EXPERTS).sum(axis=1)
    root, joint = Bettor(0), [[Bettor(2), Bettor(2)], [Bettor(2), Bettor(2)]]
    by_base, by_context = ({n: [Bettor(n) for _ in range(2**n)] for n in (1, 2)} for _ in range(2))
    guard, errors = ScaleFreeBOA([2, 1]), []
    for row, y in enumerate(Y):
        active = [root, joint[cell_of(base, row, 1)][cell_of(CONTEXT, row, 1)]]
        for level in (1, 2):
            active.append(by_base[level][cell_of(base, row, level)])
            active.append(by_context[level][cell_of(CONTEXT, row, level)])
        corrected = base[row] + sum(node.term for node in active)
        members = np.array([base[row], corrected])
        yield guard.weights() @ members
        guard.learn(members, y)
        errors.append(abs(y - corrected))
        for node in active:
            node.learn(2 * (y - corrected), np.mean(errors))


def auto_base():
    robust = Mixture(Y, EXPERTS, "BOA", "absolute").weights.to_numpy()
    return 0.2 * np.array(list(mlpol())) + 0.2 * np.array(list(boa())) + 0.6 * robust


WEIGHTS = [
    (rules.MLpol(), mlpol),
    (rules.BOA(), boa),
    (rules.FixedShare(0.3, 0.05), lambda: fixed_share(0.3, 0.05)),
    (rules.MLewa(), mlewa),
    (rules.MLprod(), mlprod),
    (rules.OGD(), lambda: ogd(simplex=True)),
    (rules.OGD(simplex=False), lambda: ogd(simplex=False)),
    (rules.Ridge(2), lambda: ridge(2, discount=1)),
    (rules.Ridge(2, discount=0.9), lambda: ridge(2, discount=0.9)),
    (rules.FTRL(), ftrl),
    (rules.EG(bound=4, horizon=ROWS), lambda: eg(4, ROWS)),
    (rules.FixedBOA(0.3), lambda: fixed_boa(0.3)),
    (rules.AdaptiveBOA(unit=1), lambda: adaptive_boa(1)),
    (rules.AdaptiveBOA(unit=0.7), lambda: adaptive_boa(0.7)),
    (rules.Averaged(), lambda: averaged(mlpol())),
    (rules.Kalman(1e-3, noise=0.1), lambda: kalman(1e-3, 0.1)),
    (rules.ONS(0.5), lambda: ons(0.5)),
    (rules.MetaGrad(), metagrad),
    (rules.SABOA(2), lambda: saboa(2, restart=False)),
    (rules.SABOA(2, restart=True), lambda: saboa(2, restart=True)),
    (rules.Auto(screen=False), auto_base),  # its correction has a case of its own, below
]
FORECASTS = [
    (rules.EWA(0.3), {"gradient": False}, lambda: (np.array(list(ewa(0.3))) * EXPERTS).sum(axis=1)),
    (rules.BoundedEWA(1.5), {}, lambda: bounded_ewa(1.5)),
    (rules.Chaining(depth=2), {"context": CONTEXT}, chaining_of_depth_two),
]


@pytest.mark.parametrize(("rule", "recursion"), WEIGHTS, ids=[repr(rule) for rule, _ in WEIGHTS])
def test_weights_follow_the_formula(rule, recursion):
    assert_allclose(Mixture(Y, EXPERTS, rule).weights, list(recursion()), rtol=0, atol=1e-9)


@pytest.mark.parametrize(("rule", "options", "recursion"), FORECASTS, ids=[repr(c[0]) for c in FORECASTS])
def test_forecasts_follow_the_formula(rule, options, recursion):
    assert_allclose(Mixture(Y, EXPERTS, rule, **options).predictions, list(recursion()), rtol=0, atol=1e-9)


def test_eg_keeps_the_gradient_trick_where_ewa_drops_it():
    mix = Mixture(Y, EXPERTS, rules.EG(bound=4, horizon=ROWS), gradient=False)
    assert_allclose(mix.weights, list(eg(4, ROWS)), rtol=0, atol=1e-9)


def test_auto_forecasts_a_shared_error_from_its_past():
    """Under e ← 0.9 e + noise, the best correction is 0.9 times the last error. No mix of experts has it."""
    random, errors = np.random.default_rng(0), np.zeros(3000)
    for row in range(1, len(errors)):
        errors[row] = 0.9 * errors[row - 1] + random.normal()
    level = np.full(len(errors), 100.0)
    correction = Mixture(level + errors, level[:, None], "auto").correction.to_numpy()
    best = 0.9 * errors[-1001:-1]
    assert np.std(correction[-1000:] - best) < 0.1 * np.std(best)


def test_no_rule_lacks_a_case():
    worked = {type(case[0]).__name__ for case in WEIGHTS + FORECASTS}
    assert worked == set(rules.RULES)


def test_no_two_rules_give_the_same_forecasts():
    # EG is EWA with the gradient trick, so only its own rate sets it apart.
    models = {name: rule() for name, rule in rules.RULES.items()} | {"EG": rules.EG(bound=4, horizon=ROWS)}
    forecasts = {name: Mixture(Y, EXPERTS, model).predictions for name, model in models.items()}
    for one, other in combinations(forecasts, 2):
        assert (forecasts[one] - forecasts[other]).abs().max() > 1e-3, (one, other)
