"""Which builders a backtest runs, and under which names."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from mixture._base.timing import schedule_for
from mixture.experts.ar import AR
from mixture.experts.baselines import Bounds, Constant, SeasonalNaive
from mixture.experts.builder import Builder
from mixture.experts.climatology import Climatology
from mixture.experts.gam.model import GAM
from mixture.experts.given import Given
from mixture.experts.least_squares import LeastSquares
from mixture.experts.lightgbm import LightGBM
from mixture.experts.net import NeuralNet
from mixture.experts.pretrained import Pretrained
from mixture.experts.regression import Regression
from mixture.experts.wrapped import Regressor

_DEFAULT = GAM, AR, LightGBM, Regression, NeuralNet
# Those that hold no code of a user's: they can be saved, and need no check for looking ahead.
OWN_BUILDERS = *_DEFAULT, Climatology, LeastSquares, SeasonalNaive, Constant, Bounds, Given, Pretrained


def named_builders(builders: Any, schedule: Any = None) -> dict[Hashable, Builder]:
    """The builders by name. The default set depends on how far the schedule reaches."""
    if builders is None:
        builders = list(_DEFAULT)
        if schedule_for(None, schedule).reaches_beyond(days=8):
            builders.append(Climatology)
    if isinstance(builders, str):
        if builders != "quick":
            raise ValueError(
                f'builders must be "quick", or builders such as experts.GAM(), not {builders!r}.'
            )
        builders = {"linear": LeastSquares(), "day_before": SeasonalNaive(period="day")}
    if isinstance(builders, Mapping):
        named = {name: _as_builder(each) for name, each in builders.items()}
    else:
        several = isinstance(builders, Iterable)
        listed = [_as_builder(each) for each in (builders if several else [builders])]
        require_distinct([each.name for each in listed])
        named = {each.name: each for each in listed}
    if not named:
        raise ValueError("builders is empty. Give at least one, such as experts.GAM().")
    return named


def given_columns(named: dict[Hashable, Builder]) -> list[Hashable]:
    """The columns that hold forecasts of the target."""
    return [column for builder in named.values() for column in builder.given_columns]


def _as_builder(given: Any) -> Builder:
    if isinstance(given, type) and issubclass(given, Builder):
        return given()
    return given if isinstance(given, Builder) else Regressor(given)


def require_distinct(names: list[Any]) -> None:
    for name in names:
        if names.count(name) > 1:
            raise ValueError(
                f"Two experts would be named {name!r}. Name the builders in a dict, as in "
                "builders={'short': AR(2), 'long': AR(48)}."
            )
