"""The terms that a GAM takes unless it is given others. They follow the frequency and the history."""

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats
from mixture.experts._features.dates import YEAR_END_DAYS
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features
from mixture.experts.gam.terms import Categorical, Cyclic, Linear, Smooth, Term

_MOST_MODELS = 96


def models_per_day(grid: TimeGrid) -> int:
    """A model for each time of day. Rows less than a quarter of an hour apart share one for each hour."""
    return grid.per_day if grid.per_day <= _MOST_MODELS else 24


def default_terms(features: Features, y: Floats, lags: bool, by_time_of_day: bool) -> list[Term]:
    """The covariates, the lags if asked for, and the calendar effects that the history can support."""
    roles, names = features.roles, features.names
    terms = short_term_terms(features) if lags else _covariate_terms(features)
    terms += [_secondary(name, features) for name in roles.measurements if name not in roles.weather]
    seen = ~np.isnan(features.trainable(y, roles.weather))
    years = np.ptp(features.numbers("trend")[seen])
    yearly = years > 0.98  # the yearly terms must have met every season
    if years > 1.5:  # with less, it cannot be told from the season
        terms.append(Linear("trend"))
    if yearly:
        terms.append(Cyclic("time_of_year", 1, min(20, max(features.grid.count(365), 4))))
        if "year_end" in names:
            terms.append(Cyclic("year_end", YEAR_END_DAYS, 8))
    if yearly and features.grid.has_week:
        terms += [
            Cyclic("time_of_year", 1, 8, by="weekend"),
            Cyclic("year_end", YEAR_END_DAYS, 6, by="weekend"),
        ]
        terms += [Smooth(name, 4, by=by) for name in roles.weather[:3] for by in ("sin_year", "cos_year")]
        terms += [Categorical(name, by="cos_year") for name in ("weekday", *roles.holidays[:1])]
    if features.grid.has_week:
        terms += [Smooth(name, 4, by="weekend") for name in roles.weather[:3]]
    if "time_of_day" in names and not by_time_of_day:
        pieces = min(max(features.grid.per_day, 3), 24)
        terms += [Cyclic("time_of_day", 24, pieces, by=by) for by in (None, "weekend", "cos_year")]
    elif features.grid.per_day > models_per_day(features.grid):
        terms.append(Linear("time_of_day"))
    return terms


def _covariate_terms(features: Features, pieces: int = 8) -> list[Term]:
    """The weekday, the flags and the leading measurement."""
    roles = features.roles
    terms: list[Term] = [Smooth(name, pieces) for name in roles.weather]
    terms += [_flag(name, features) for name in roles.flags]
    if "summer_time" in features.names:
        terms.append(Categorical("summer_time"))
    if features.grid.has_week:
        # A holiday changes little on a weekend, and still shows on the day after.
        terms += [Categorical("weekday"), *(_flag(name, features, "weekend") for name in roles.flags)]
        terms += [_flag(name, features) for name in (*roles.day_before, *roles.holidays[1:])]
    return terms


def short_term_terms(features: Features, pieces: int = 8) -> list[Term]:
    """Terms for the covariates, the lags, and the covariates at the times of the lags."""
    roles, terms = features.roles, _covariate_terms(features, pieces)
    lagged = [_lagged(name, features, 3) for name in roles.lagged]
    return terms + [Linear(name) for name in roles.lags] + [term for term in lagged if term not in terms]


def few_terms(features: Features) -> list[Term]:
    """A short list for a model that knows the weekly profile, and must be cheap to solve."""
    roles = features.roles
    terms: list[Term] = [Linear(name) for name in roles.lags]
    terms += [Smooth(name, 2) for name in roles.weather[:3]]
    terms += [Linear(name, reach=2) for name in roles.measurements if name not in roles.weather]
    terms += [_flag(name, features) for name in (*roles.flags, *roles.holidays[1:])]
    if "summer_time" in features.names:
        terms.append(Categorical("summer_time"))
    if features.grid.has_week:
        terms += [Linear("weekend"), *(_flag(name, features, "weekend") for name in roles.flags)]
    return terms + [_lagged(name, features, 1) for name in roles.few_lagged]


def _lagged(name: str, features: Features, pieces: int) -> Term:
    """The term for a covariate at the time of a lag."""
    roles, source = features.roles, features.roles.lagged[name]
    if source in roles.weather:
        return Smooth(name, pieces)
    return Linear(name, reach=2) if source in roles.measurements else _flag(name, features)


def _secondary(name: str, features: Features) -> Term:
    """The term for a measurement other than the leading one.

    It is a line where the measurement seldom retraces its steps, since a curve would learn the date.
    """
    values = features.numbers(name)
    values = values[~np.isnan(values)]
    crossings = np.count_nonzero(np.diff(values > values.mean())) if len(values) else 0
    return Smooth(name, 4) if crossings >= 100 else Linear(name, reach=2)  # a -9999 must not be followed


def _flag(name: str, features: Features, by: str | None = None) -> Term:
    """The term for a flag. It is smooth where a column that began with two values has come to hold many."""
    varied = features.levels(name) is None and pd.Series(features.numbers(name)).nunique() > 2
    return Smooth(name, 4, by=by) if varied else Categorical(name, by=by)
