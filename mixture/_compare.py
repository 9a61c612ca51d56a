"""Rules, experts and oracles in one ranked table."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from mixture._bands.design import POINTS
from mixture._base.losses import SQUARE_LOSS, Function, Loss, read_loss
from mixture._base.provenance import Provenance
from mixture._base.timing import Timing
from mixture._inputs.containers import as_table
from mixture._inputs.frames import check_observations, read
from mixture._inputs.scheduling import Scheduling
from mixture._inputs.vetting import Vetting
from mixture._scores.summary import Summary, score_table
from mixture._screen.flags import warn_of
from mixture._state.learner import Learner
from mixture._state.settings import Settings
from mixture.rules import Rule, read_rule

MODELS = (
    "MLpol",
    "BOA",
    "EWA",
    "FixedShare",
    "MLewa",
    "MLprod",
    "OGD",
    "Ridge",
    "Kalman",
    "chaining",
    "auto",
)
MOST_FOR_MATRICES = 100  # experts; with more, the rules whose rows cost K² run only when asked for

Model = str | Rule


def compare(
    y: Any,
    experts: Any,
    models: Model | Iterable[Model] | Mapping[str, Model] | None = None,
    loss: str | Function | Loss = "square",
    *,
    tau: float | None = None,
    gradient: bool = True,
    prior: Any = None,
    awake: Any = None,
    schedule: Timing | str | None = None,
    context: Any = None,
    screen: bool = True,
    limits: Any = None,
    oracles: Iterable[str] = ("expert", "convex", "linear"),
    period: Any = None,
) -> pd.DataFrame:
    """Rank rules, the experts, their plain average and the oracles on the same rows, the best first.

    The columns are those of `Mixture.summary`.

    Args:
        y, experts, loss, tau, gradient, prior, awake, schedule, context, screen, limits: as for `Mixture`.
        models: names or rule objects, or a mapping from your own labels to them. By default, the main rules
            that can use the loss.
        oracles: the names of the oracles to add.
        period: the rows that are scored, as for `Mixture.summary`. Every row is still learned.

    >>> experts = pd.DataFrame({"low": [9.0, 10, 11, 12], "high": [13.0, 14, 15, 16]})
    >>> compare([10, 11, 12, 13], experts, ["BOA"], oracles=["convex"])["RMSE"].round(2).to_dict()
    {'convex oracle': 0.0, 'BOA': 0.51, 'plain average': 1.0, 'low': 1.0, 'high': 3.0}
    """
    experts = as_table(experts, "experts")
    loss, scheduling = read_loss(loss, tau), Scheduling.of(experts, schedule)
    if models is not None and not isinstance(models, Mapping):
        models = _labelled(models)
    convex = models is None or any(read_rule(model).convex for model in models.values())
    data = read(y, experts, awake, context, Vetting.of(loss, screen and convex))
    check_observations(data.y, data.index, loss)
    if not len(data.y):
        raise ValueError("experts has no rows to compare.")
    scheduling.check([data])
    schedule = scheduling.schedule
    if models is None:
        square = loss == SQUARE_LOSS and len(data.names) <= MOST_FOR_MATRICES
        models = _labelled(name for name in MODELS if square or not read_rule(name).square_only)

    # All are read first, so that a bad model fails before any work.
    rules = {label: Settings.read(model, loss).model for label, model in models.items()}
    settings = Settings.read(
        loss=loss, gradient=gradient, prior=prior, schedule=schedule, screen=screen, limits=limits
    )
    learner = Learner.from_data(POINTS, settings, data, Provenance.of(experts))
    forecasts = {label: learner.under(rule).snapshot().predictions for label, rule in rules.items()}
    screened = learner.screened()
    warn_of(screened.flags(), "Mixture(...).flags")
    oracles = [oracles] if isinstance(oracles, str) else oracles
    table = score_table(
        screened,
        loss,
        forecasts,
        schedule=schedule,
        covariates=learner.provenance.covariates,
        oracles=oracles,
        period=period,
    )
    ranked = Summary(table.sort_values("loss", kind="stable"))
    ranked.attrs = table.attrs
    return ranked


def _labelled(models: Model | Iterable[Model]) -> dict[str, Model]:
    listed = [models] if isinstance(models, str | Rule) else models
    return {model if isinstance(model, str) else repr(model): model for model in listed}
