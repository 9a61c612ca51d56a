"""Rules, experts and oracles in one ranked table."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.design import POINTS
from mixture._base.losses import SQUARE_LOSS, Function, Loss, read_loss
from mixture._base.provenance import Provenance
from mixture._base.timing import Timing
from mixture._base.waiting import announced
from mixture._inputs.containers import as_table
from mixture._inputs.frames import check_observations, read
from mixture._inputs.scheduling import Scheduling
from mixture._inputs.vetting import Vetting
from mixture._mixture import Mixture
from mixture._scores.comparison import distinct
from mixture._scores.pooling import pooled
from mixture._scores.summary import score_table
from mixture._scores.tables import Summary
from mixture._screen.flags import warn_of
from mixture._state.learner import Learner
from mixture._state.settings import Settings
from mixture.rules import Rule, read_rule
from mixture.rules._parts.base import rule_words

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
    experts: Any = None,
    models: Model | Iterable[Model] | Mapping[str, Model] | None = None,
    loss: str | Function | Loss | None = None,
    *,
    tau: float | None = None,
    gradient: bool = True,
    prior: Any = None,
    awake: Any = None,
    schedule: Timing | str | None = None,
    context: Any = None,
    screen: bool = True,
    limits: Any = None,
    oracles: Iterable[str] | None = ("expert", "convex", "linear"),
    period: Any = None,
    against: Any = None,
) -> pd.DataFrame:
    """Rank rules, the experts, their plain average and the oracles, the best first.

    The columns are those of `Mixture.summary`. In place of `y` and `experts`, it takes mixtures that you
    already have: two, a list, or a mapping from your own labels to them. Their issued forecasts are
    scored on the rows that they share, by default under the first one's loss and against the first.

    Args:
        y, experts, loss, tau, gradient, prior, awake, schedule, context, screen, limits: as for `Mixture`.
        models: names or rule objects, or a mapping from your own labels to them. By default, the main rules
            that can use the loss.
        oracles: the names of the oracles to add, if any.
        period: the rows that are scored, as for `Mixture.summary`. Every row is still learned.
        against: the benchmark, as for `Mixture.summary`, or the label of a model or a mixture.

    >>> experts = pd.DataFrame({"low": [9.0, 10, 11, 12], "high": [13.0, 14, 15, 16]})
    >>> compare([10, 11, 12, 13], experts, ["BOA"], oracles=["convex"])["RMSE"].round(2).to_dict()
    {'convex oracle': 0.0, 'BOA': 0.51, 'plain average': 1.0, 'low': 1.0, 'high': 3.0}
    """
    if oracles is None:
        oracles = ()
    oracles = [oracles] if isinstance(oracles, str) else list(oracles)
    scoring = {"oracles": oracles, "period": period, "against": against}
    if (mixtures := _mixtures_in(y, experts)) is not None:
        learning = (models, prior, awake, schedule, context, limits)
        if any(option is not None for option in learning) or not (gradient and screen):
            raise ValueError(
                "Mixtures are compared as they were issued, so only loss, tau, oracles, period and against "
                "apply. Pass them all in one list, and change an option with mix.rerun(...)."
            )
        return _ranked(_score_mixtures(mixtures, loss, tau, **scoring))
    if experts is None:
        raise ValueError("There are no forecasts to compare. Pass y and experts, or a list of mixtures.")
    experts = as_table(experts, "experts")
    loss, scheduling = read_loss(loss or "square", tau), Scheduling.of(experts, schedule)
    if models is not None and not isinstance(models, Mapping):
        models = _labelled(models)
    if models is not None and any(isinstance(model, Mixture) for model in models.values()):
        raise TypeError("models takes rules. To compare mixtures, pass them alone: compare([first, second]).")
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
    with announced("running each rule"):
        forecasts = {label: learner.under(rule).snapshot().predictions for label, rule in rules.items()}
    screened = learner.screened()
    warn_of(screened.flags(), "Mixture(...).flags")
    covariates = learner.provenance.covariates
    return _ranked(
        score_table(screened, loss, forecasts, schedule=schedule, covariates=covariates, **scoring)
    )


def _ranked(table: Summary) -> Summary:
    """A table from the lowest loss up. A sleeper goes by how it did beside the mixture, on its own rows."""
    losses = table["loss"]
    if "mixture_gain" in table:
        beside = losses.iloc[0] / (1 - table["mixture_gain"] / 100)
        losses = losses.where(table["rows"] == table["rows"].iloc[0], beside)
    ranked = Summary(table.iloc[np.argsort(losses.to_numpy(), kind="stable")])
    ranked.attrs = table.attrs
    return ranked


def _mixtures_in(y: Any, experts: Any) -> dict[str, Mixture] | None:
    """The mixtures that were passed in place of y and experts, by label. None if there is none."""
    if isinstance(y, Mixture):
        y, experts = ([y] if experts is None else [y, experts]), None
    given = list(y.values()) if isinstance(y, Mapping) else y
    if not isinstance(given, list | tuple) or not any(isinstance(each, Mixture) for each in given):
        return None
    if experts is not None or not all(isinstance(each, Mixture) for each in given):
        raise TypeError(
            "Mixtures are compared with each other alone. Pass them in one list, and any other forecast as "
            "against=series."
        )
    if isinstance(y, Mapping):
        return dict(y)
    rules = [rule_words(mix.model) for mix in given]
    labels = [rule if rules.count(rule) == 1 else f"{rule} {place}" for place, rule in enumerate(rules, 1)]
    return dict(zip(labels, given, strict=True))


def _score_mixtures(
    mixtures: dict[str, Mixture], loss: Any, tau: float | None, against: Any, **scoring: Any
) -> Summary:
    snapshots = {label: mix.snapshot() for label, mix in mixtures.items()}
    label, first = next(iter(snapshots.items()))
    screened, forecasts = pooled(snapshots)
    loss = first.loss if loss is None and tau is None else read_loss(loss or first.loss.name, tau)
    check_observations(screened.sound().y, screened.given.index, loss)
    against = distinct(label, screened.given.names.to_flat_index()) if against is None else against
    covariates = dict.fromkeys(name for each in snapshots.values() for name in each.provenance.covariates)
    table = score_table(
        screened,
        loss,
        forecasts,
        schedule=first.schedule,
        covariates=tuple(covariates),
        against=against,
        **scoring,
    )
    schedules = {label: str(each.schedule) for label, each in snapshots.items()}
    if len(set(schedules.values())) > 1:  # one knew more than another, which the reader must see
        table.attrs["schedule"] = "; ".join(f"{label}: {words}" for label, words in schedules.items())
    return table


def _labelled(models: Model | Iterable[Model]) -> dict[str, Model]:
    listed = [models] if isinstance(models, str | Rule | Mixture) else models
    return {model if isinstance(model, str) else repr(model): model for model in listed}
