"""A small neural net, by scikit-learn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from mixture._base.arguments import whole
from mixture._base.arrays import Floats, Ints
from mixture.experts._features.encoding import (
    Levels,
    encoded,
    levels_of,
    recent_profile,
    relative_inputs,
    thinned,
)
from mixture.experts._features.table import Features
from mixture.experts._features.warp import Warp
from mixture.experts.builder import Builder, widening_groups

_BATCH = 200
_SETTINGS = {"learning_rate_init": 0.01, "batch_size": _BATCH, "shuffle": False}
_ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS = 30, 100, 600
_DECAY, _AMPLE_DAYS = 0.1, 250  # the penalty on the weights, which grows on a shorter history
_MOST_ROWS = 18_000
_ROUNDS, _AVERAGED = 10, 6  # the weights after the last rounds are averaged, which cancels the noise of steps
_HALF_LIFE = 200  # days. Half of the batches' rows are drawn with this memory, and half evenly.
_REACH = 6  # of an input, in standard deviations
_FLAG_SPREAD = 0.4
_GRAIN = 1024  # training is chaotic, so its data is rounded, and a change of unit then changes nothing


@dataclass(frozen=True)
class NeuralNet(Builder):
    """One multilayer perceptron for all times of day, on the departure from the last days' profile.

    Alone it is weaker than the GAM. It errs in other ways, and so the mixture gains.

    Args:
        layers: how many units each hidden layer has.
        steps: how many batches it learns from. The default grows with the history, up to 600.
        seed: of its first weights and its batches.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    layers: Sequence[int] = (48, 24)
    _: KW_ONLY
    steps: int | None = None
    seed: int = 0
    correct: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.layers, Sequence):
            raise TypeError(f"layers must be a list of sizes, such as [48, 24], not {self.layers!r}.")
        for units in self.layers:
            whole(units, "each of layers", 1, 4096)
        if self.steps is not None:
            whole(self.steps, "steps", 1)
        whole(self.seed, "seed", 0)

    @property
    def name(self) -> str:
        """The builder's column, unless `builders` is a dict."""
        return "neural_net"

    def lead_groups(self, count: int) -> list[range]:
        """Lead 0, and then wide groups, within which the net tells the leads apart.

        Args:
            count: how many leads there are.
        """
        return [range(1), *widening_groups(1, 4, count)]

    def fit(self, features: Features, y: Floats) -> FittedNeuralNet:
        """Standardise the inputs, and train the net.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        warp, levels = Warp.of(y), levels_of(features, features.names)
        features, y = features.on_scale(warp.forward), warp.forward(y)
        departure = features.trainable(y, features.names) - recent_profile(features)
        rows = thinned(departure, _MOST_ROWS)
        if len(rows) < 2 or not (scale := departure[rows].std()) > 1e-12 * np.nanmax(np.abs(y)):
            return FittedNeuralNet(warp, levels, np.zeros(0), np.zeros(0), 0.0, [], [])
        table = _inputs(features, levels, rows)
        centres, spreads = _standards(table)
        inputs = _standardised(table, centres, spreads)
        whitening = _whitening(inputs)
        age = (features.slots[-1] - features.slots[rows]) / features.grid.per_day
        weights, biases = self._trained(inputs @ whitening, departure[rows] / scale, age)
        weights[0] = whitening @ weights[0]
        return FittedNeuralNet(warp, levels, centres, spreads, scale, weights, biases)

    def _trained(self, inputs: Floats, y: Floats, age: Floats) -> tuple[list[Floats], list[Floats]]:
        from sklearn.neural_network import MLPRegressor

        table, labels = ((np.round(each * _GRAIN) / _GRAIN).astype(np.float32) for each in (inputs, y))
        steps = self.steps or np.clip(len(y) // _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS)
        recency = 0.5 ** ((age - age.min()) / _HALF_LIFE)
        chances = (recency / recency.sum() + 1 / len(y)) / 2
        per_round = math.ceil(steps / _ROUNDS) * _BATCH
        draws = np.random.default_rng(self.seed).choice(len(y), (_ROUNDS, per_round), p=chances)
        decay = _DECAY * max(_AMPLE_DAYS / (np.ptp(age) + 1), 1)
        net = MLPRegressor(hidden_layer_sizes=self.layers, alpha=decay, random_state=self.seed, **_SETTINGS)
        kept: list[list[Floats]] = []
        for rows in draws:
            net.partial_fit(table[rows], labels[rows])
            if len(net.loss_curve_) == len(kept):  # scikit-learn swallows Ctrl-C, and ends the round early
                raise KeyboardInterrupt
            kept.append([each.astype(float) for each in (*net.coefs_, *net.intercepts_)])
        means = [np.mean(each, axis=0) for each in zip(*kept[-_AVERAGED:], strict=True)]
        return means[: len(net.coefs_)], means[len(net.coefs_) :]


@dataclass(frozen=True, repr=False, eq=False)
class FittedNeuralNet:
    """A fitted `NeuralNet`: the `weights` and `biases` of its layers. It has none if nothing was to learn."""

    _warp: Warp
    _levels: Levels
    _centres: Floats
    _spreads: Floats
    _scale: float
    weights: list[Floats]
    biases: list[Floats]

    def predict(self, features: Features) -> Floats:
        """A forecast for each row.

        Args:
            features: the rows to forecast.
        """
        features = features.on_scale(self._warp.forward)
        baseline = recent_profile(features)
        if not self.weights:
            return self._warp.back(baseline)
        units = _standardised(_inputs(features, self._levels, slice(None)), self._centres, self._spreads)
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            units = np.maximum(units @ weights + biases, 0)
        departure = (units @ self.weights[-1] + self.biases[-1])[:, 0]
        return self._warp.back(baseline + self._scale * departure)

    def __repr__(self) -> str:
        return f"<NeuralNet with layers of {[len(each) for each in self.biases[:-1]]} units>"


def _inputs(features: Features, levels: Levels, rows: Ints | slice) -> Floats:
    columns = encoded(relative_inputs(features, recent_profile(features), rows), levels)
    # The latest change tells most about the nearest rows, and a net is slow to learn such a product.
    nearness = np.exp(-4 * features.numbers("horizon", rows) / features.grid.per_day)
    changes = [columns[name] * nearness for name in features.roles.changes]
    return np.array([*columns.values(), *changes]).T


def _standards(table: Floats) -> tuple[Floats, Floats]:
    """Each column's centre and spread. A flag's is fixed, lest one rare day settle its effect."""
    centres, spreads = np.zeros(table.shape[1]), np.full(table.shape[1], np.inf)
    for place, column in enumerate(table.T):
        values = column[~np.isnan(column)]
        if len(values) and values.std() > 1e-9 * np.abs(values).max():
            is_flag = ((values == 0) | (values == 1)).all()
            centres[place], spreads[place] = values.mean(), _FLAG_SPREAD if is_flag else values.std()
    return centres, spreads


def _standardised(table: Floats, centres: Floats, spreads: Floats) -> Floats:
    return np.nan_to_num((table - centres) / spreads).clip(-_REACH, _REACH)


def _whitening(inputs: Floats) -> Floats:
    """A matrix that half decorrelates the inputs. Lags are near copies, which slows a net."""
    variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    return (axes * (variances.clip(0) + 0.05) ** -0.25) @ axes.T
