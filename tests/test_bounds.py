"""The regret bounds of the papers, on random and adversarial sequences within ±1."""

import numpy as np
import pytest

from mixture import Mixture, oracle, rules

KINDS = ["gaussian", "binary", "switching", "heavy", "growing", "adversary"]


def problems(kind, make_rule, **options):
    for seed in range(6):
        random = np.random.default_rng(seed)
        rows, size = int(random.integers(20, 400)), int(random.integers(2, 20))
        y, experts = random.uniform(-0.5, 0.5, rows), random.uniform(-1, 1, (rows, size))
        rule = make_rule(rows, size)
        if kind == "gaussian":
            experts = y[:, None] + random.normal(0, random.uniform(0.05, 0.5, size), experts.shape)
        elif kind == "binary":
            y, experts = np.sign(y), np.sign(experts)
        elif kind == "switching":
            y = experts[np.arange(rows), np.arange(rows) * 4 // rows % size]
        elif kind == "heavy":
            experts = y[:, None] + 0.02 * random.standard_cauchy(experts.shape)
        elif kind == "growing":
            growth = np.geomspace(1e-4, 1, rows)
            y, experts = y * growth, experts * growth[:, None]
        else:  # it sees each forecast, and answers with the farthest outcome
            mix = Mixture(model=rule, **options)
            for row in range(rows):
                y[row] = 1.0 if mix.predict(experts[[row]]).iloc[0] < 0 else -1.0
                mix.update(y[row], experts[row])
        experts = experts.clip(-1, 1)
        yield Mixture(y, experts, rule, **options), y, experts


@pytest.mark.parametrize("kind", KINDS)
def test_ewa_with_a_known_bound(kind):
    for mix, _, experts in problems(kind, lambda rows, size: rules.BoundedEWA(1)):
        assert mix.regret("expert").iloc[-1] <= 8 * np.log(experts.shape[1])


@pytest.mark.parametrize("bound", [1, None])
def test_clipping_keeps_the_bound_for_wild_experts(bound):
    random = np.random.default_rng(0)
    y = np.r_[1, random.uniform(-1, 1, 999)]
    experts = y[:, None] + random.standard_cauchy((1000, 5)) * [0.001, 1, 1, 10, 100]
    experts[0] = 0
    mix = Mixture(y, experts, rules.BoundedEWA(bound))
    assert mix.predictions.abs().max() <= 1 + 1e-12
    assert 1000 * (mix.loss - oracle(y, experts.clip(-1, 1), "expert").loss) <= 8 * np.log(5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("loss", "largest"), [("square", 4), ("absolute", 1)])
def test_exponentiated_gradient(kind, loss, largest):
    for mix, y, experts in problems(
        kind, lambda rows, size: rules.EG(bound=largest, horizon=rows), loss=loss
    ):
        assert mix.regret("convex").iloc[-1] <= largest * np.sqrt(2 * len(y) * np.log(experts.shape[1]))


def linearised(mix, y, experts):
    played = mix.predictions.to_numpy()
    slope = 2 * (played - y) if mix.loss_function.name == "square" else (y < played) - mix.loss_function.tau
    return slope[:, None] * (played[:, None] - experts)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("options", [{}, {"loss": "pinball", "tau": 0.9}], ids=["square", "pinball"])
@pytest.mark.parametrize("rule", [rules.BOA(), rules.AdaptiveBOA()], ids=repr)
def test_second_order_bound_of_boa(kind, options, rule):
    for mix, y, experts in problems(kind, lambda rows, size: rule, **options):
        regrets, log_size = linearised(mix, y, experts), np.log(experts.shape[1])
        variance, largest = (regrets**2).sum(axis=0), abs(regrets).max()
        cost = log_size + np.log(1 + np.log(max(1, len(y) / (4 * log_size))) / 2)
        bound = (
            2 * np.sqrt(variance * log_size)
            + largest / 2
            + cost * (np.sqrt(variance / log_size) + 2 * largest)
        )
        assert (regrets.sum(axis=0) <= bound).all()


@pytest.mark.parametrize("kind", KINDS)
def test_boa_with_one_rate(kind):
    eta = 1 / 16  # regrets lie within ±8
    for mix, y, experts in problems(kind, lambda rows, size: rules.FixedBOA(eta)):
        regrets = linearised(mix, y, experts)
        assert (regrets.sum(axis=0) <= np.log(experts.shape[1]) / eta + eta * (regrets**2).sum(axis=0)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_online_newton_step(kind):
    """Hazan's lemma: the square loss within ±1 has the curvature γ = 1/8, and ‖∇‖² ≤ 64 K."""
    gamma = 1 / 8
    for mix, y, experts in problems(kind, lambda rows, size: rules.ONS(gamma)):
        size = experts.shape[1]
        assert mix.regret("convex").iloc[-1] <= (1 + size * np.log(1 + 128 * gamma**2 * len(y))) / (2 * gamma)


@pytest.mark.parametrize("model", ["ONS", "MetaGrad"])
def test_second_order_rules_have_logarithmic_regret_on_stationary_data(model):
    random = np.random.default_rng(0)
    experts = random.uniform(-1, 1, (1_000_000, 3))
    y = experts @ [0.7, 0.3, 0] + random.normal(0, 0.2, 1_000_000)
    first, second = np.diff(
        [Mixture(y[:n], experts[:n], model).regret().iloc[-1] for n in (10**4, 10**5, 10**6)]
    )
    assert second < 1.5 * first  # each tenfold adds the same under ln T, and 3.2 times more under √T
