"""Gradient-boosted trees, by LightGBM."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from difflib import get_close_matches
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.arguments import read_levels, whole
from mixture._base.arrays import Floats
from mixture.experts._features.encoding import relative_inputs, thinned
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder, widening_groups
from mixture.experts.gam.default_terms import short_term_terms
from mixture.experts.gam.model import GAM, FittedGAM
from mixture.experts.gam.terms import Linear

_SETTINGS = {
    "objective": "huber",  # from one standard deviation on, so that spikes and odd days pull less
    "alpha": 1.0,
    "learning_rate": 0.15,
    "num_leaves": 31,
    "extra_trees": True,  # splits drawn at random are quicker, and no less accurate
    "max_bin": 31,
    "force_row_wise": True,  # else LightGBM times two methods, and the result may vary
    "num_threads": 1,  # the backtest runs fits side by side
    "verbosity": -1,
}
_QUANTILE_SETTINGS = {"objective": "quantile", "num_leaves": 8}  # many or deep trees pull the tails in
_FEATURES_PER_TREE = 14
_ROWS_PER_DAY, _FEWEST_ROWS = 12, 8000  # to which a long history is thinned


@dataclass(frozen=True)
class LightGBM(Builder):
    """Trees on the calendar, the lags and the covariates.

    Trees cannot leave the range that they were trained on, so they learn the departure from a level that
    can: a small regression on the lags and the weather.

    Args:
        quantiles: levels between 0 and 1. There is then a column for each, ready for `QuantileMixture`.
        trees: how many. The default is 150, or 100 for each level.
        parameters: further settings for `lightgbm.train`, under any of their names.
        correct: whether the forecasts are corrected online, from their own errors.
    """

    quantiles: Sequence[float] | None = None
    _: KW_ONLY
    trees: int | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    correct: bool = True

    def __post_init__(self) -> None:
        if self.quantiles is not None:
            read_levels(self.quantiles, "quantiles")
        if self.trees is not None:
            whole(self.trees, "trees", 1)
        _under_main_names(self.parameters)

    def lead_groups(self, count: int) -> list[range]:
        """Lead 0, and then wide groups, within which the trees tell the leads apart.

        Args:
            count: how many leads there are.
        """
        return [range(1), *widening_groups(1, 4, count)]

    def fit(self, features: Features, y: Floats) -> FittedLightGBM:
        """Fit the level, and then the trees on the departures from it.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        lightgbm, chosen = library(), _under_main_names(self.parameters)
        terms = short_term_terms(features, pieces=3)
        if "year" in features.grid.seasons:  # with so few rows a year, the season is no small departure
            terms += [Linear("sin_year"), Linear("cos_year")]
        level = GAM(terms).fit(features, y)
        baseline = level.predict(features)
        departure = features.trainable(y, features.names) - baseline
        most = max(len(y) * _ROWS_PER_DAY // features.grid.per_day, _FEWEST_ROWS)
        rows = thinned(departure, most)
        inputs = relative_inputs(features, baseline, rows)
        scale = departure[rows].std() or 1.0
        # An array, since LightGBM refuses names with brackets or commas.
        table = np.column_stack(list(inputs.values()))
        categorical = [name for name in features.names if features.levels(name) is not None]
        categories = [place for place, name in enumerate(inputs) if name in categorical]
        trees = self.trees or (150 if self.quantiles is None else 100)

        def train(settings: Mapping[str, Any]) -> Any:
            data = lightgbm.Dataset(table, departure[rows] / scale, categorical_feature=categories)
            sizes = {
                "min_data_in_leaf": int(np.clip(len(rows) // 100, 5, 20)),
                "feature_fraction": min(_FEATURES_PER_TREE / len(inputs), 0.6),
            }
            return lightgbm.train({**_SETTINGS, **sizes, **settings, **chosen}, data, trees)

        boosters: dict[float | None, Any]
        if self.quantiles is None:
            boosters = {None: train({})}
        else:
            # The median is always fitted, since the correction learns from its errors.
            levels = sorted({*self._levels(), 0.5})
            boosters = {tau: train(_QUANTILE_SETTINGS | {"alpha": tau}) for tau in levels}
        return FittedLightGBM(level, boosters, scale, pd.Index(list(inputs)))

    def select(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """The levels that were asked for.

        Args:
            forecasts: all the levels that were fitted, which include the median.
        """
        return forecasts if self.quantiles is None else forecasts[self._levels()]

    def _levels(self) -> list[float]:
        return np.unique(np.array(self.quantiles, float)).tolist()


@dataclass(frozen=True, repr=False, eq=False)
class FittedLightGBM:
    """A fitted `LightGBM`.

    `boosters` holds one for each quantile, or one under None. They forecast (y − level) / scale.
    """

    level: FittedGAM
    boosters: dict[float | None, Any]
    scale: float
    columns: pd.Index

    @property
    def importance(self) -> pd.Series:
        """Each feature's share of the trees' gain, largest first."""
        gain = pd.Series(
            sum(each.feature_importance("gain") for each in self.boosters.values()), self.columns
        )
        return (gain / (gain.sum() or 1)).sort_values(ascending=False)

    def predict(self, features: Features) -> Floats | pd.DataFrame:
        """A forecast for each row, or a frame with a column for each level.

        Args:
            features: the rows to forecast.
        """
        baseline = self.level.predict(features)
        inputs = relative_inputs(features, baseline)
        table = np.column_stack([inputs[name] for name in self.columns])
        departures = [each.predict(table, num_threads=1) for each in self.boosters.values()]
        forecasts = baseline + self.scale * np.sort(departures, axis=0)  # sorted, so that levels never cross
        if None in self.boosters:
            return forecasts[0]
        return pd.DataFrame(forecasts.T, columns=list(self.boosters))

    def __repr__(self) -> str:
        return f"<LightGBM on {len(self.columns)} features>"


def library() -> ModuleType:
    """LightGBM itself, which is imported on first use."""
    try:
        import lightgbm
    except OSError as error:
        raise OSError(
            f"LightGBM could not load, most likely for want of the OpenMP runtime: {error}. Install it with "
            "`brew install libomp` on macOS, or `apt install libgomp1` on Debian and Ubuntu. Or leave the "
            "trees out, with builders=[experts.GAM(), experts.AR()]."
        ) from error
    return lightgbm


def _under_main_names(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters without aliases, which would lose to our defaults in silence, as misspelt names do."""
    if not parameters:
        return {}
    aliases = library().basic._ConfigAliases._get_all_param_aliases()  # noqa: SLF001 (no public list exists)
    main_names = {alias: name for name, each in aliases.items() for alias in each}
    renamed: dict[str, Any] = {}
    for given, value in parameters.items():
        if given not in main_names:
            near = get_close_matches(str(given), main_names, 1)
            mend = f"Did you mean {near[0]!r}?" if near else "Drop it."
            raise ValueError(f"LightGBM has no parameter {given!r}. {mend}")
        if main_names[given] in renamed:
            raise ValueError(f"parameters sets {main_names[given]!r} twice, once as {given!r}. Keep one.")
        renamed[main_names[given]] = value
    return renamed
