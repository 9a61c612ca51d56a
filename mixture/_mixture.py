"""The mixture: experts' forecasts in, one forecast out, row after row."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd

from mixture._banded import Banded
from mixture._base.losses import Function, Loss, read_loss
from mixture._base.schedule import Schedule, schedule_for
from mixture._engine.track import PARAMETER
from mixture._oracles.result import Oracle, oracle_of
from mixture._state.learner import MAIN
from mixture._viewed import Viewed
from mixture.rules import Rule, read_rule


class Mixture(Banded, Viewed):
    """Combine experts online. Each row's forecast uses only what the schedule makes known by then.

    Args:
        y: the observations: a Series, an array, or the name of a column of `experts`. NaN is not learned.
        experts: a column of forecasts for each expert. NaN puts the expert to sleep on that row.
        model: a rule's name, in any letter case, or an object of `mixture.rules`.
        loss: "square", "absolute", "percentage", "pinball", a function (prediction, y), or a `Loss`.
        tau: the level of the pinball loss; the median if left out.
        gradient: learn from the linearised loss, so as to compete with the best mix and not the best expert.
        prior: the starting weights, by position or by name.
        awake: each expert's activation on each row, from 0 to 1.
        schedule: by default the one that the frame from `experts.build` carries, or else one step ahead.
        context: covariates for the rules that use them, as a frame or as names of columns of `experts`.

    >>> experts = pd.DataFrame({"low": [9.0, 10, 11], "high": [13.0, 14, 15]})
    >>> mix = Mixture([10, 11, None], experts, "BOA")
    >>> mix.predictions.round(2).tolist()
    [11.0, 10.82, 11.97]
    """

    def __init__(
        self,
        y: Any = None,
        experts: Any = None,
        model: str | Rule = "MLpol",
        loss: str | Function | Loss = "square",
        *,
        tau: float | None = None,
        gradient: bool = True,
        prior: Any = None,
        awake: Any = None,
        schedule: Schedule | None = None,
        context: Any = None,
    ) -> None:
        rule, loss = read_rule(model), read_loss(loss, tau)
        rule.check(loss)
        schedule_for(None, schedule)
        prior = None if prior is None else copy.deepcopy(prior)
        settings = {
            "model": rule,
            "loss": loss,
            "gradient": bool(gradient),
            "prior": prior,
            "schedule": schedule,
        }
        super().__init__(rule, loss, gradient, settings)
        self._commit(self._begun(y, experts, awake, context))

    @property
    def model(self) -> Rule:
        """The rule."""
        return self._settings["model"]

    @property
    def loss_function(self) -> Loss:
        """The loss that the rule learns from."""
        return self._loss

    @property
    def predictions(self) -> pd.Series:
        """The forecast issued for each row."""
        return pd.Series(
            self._results()["predictions"].copy(), self._started().index, name="forecast", copy=False
        )

    @property
    def weights(self) -> pd.DataFrame:
        """The weights issued for each row. Sleeping experts have zero."""
        history = self._started()
        return pd.DataFrame(
            self._results()["weights"].copy(), history.index, history.names.view(), copy=False
        )

    @property
    def correction(self) -> pd.Series:
        """What the rule added to the weighted experts on each row. It is zero for the classic rules."""
        return pd.Series(
            self._results().get("correction", 0.0), self._started().index, name="correction", copy=True
        )

    @property
    def parameters(self) -> pd.DataFrame:
        """What the rule chose on each row, such as a tuned `eta`. It has no columns if nothing is tuned."""
        results = self._results().items()
        chosen = {
            name.removeprefix(PARAMETER): column for name, column in results if name.startswith(PARAMETER)
        }
        return pd.DataFrame(chosen, self._started().index, copy=True)

    @property
    def coefficients(self) -> pd.Series:
        """The weights after everything observed so far, with every expert awake."""
        with self._lock:
            history = self._started().with_blank_row()
            track = self._advanced(history, self._caught_up(MAIN), MAIN)[MAIN]
            return pd.Series(
                track.results["weights"][history.size - 1], history.names.view(), name="weight", copy=True
            )

    @property
    def loss(self) -> float:
        """The mean loss over the rows that have both a forecast and an observation."""
        losses = self._loss(self._results()["predictions"], self._started().observations())
        losses = losses[~np.isnan(losses)]
        return float(losses.mean()) if len(losses) else np.nan

    def predict(self, experts: Any, *, awake: Any = None, context: Any = None) -> pd.Series:
        """What `update` would issue for these rows. The mixture stays as it is."""
        with self._lock:
            index, _, rows, tracks = self._ahead(experts, awake, context, MAIN)
            return pd.Series(tracks[MAIN].results["predictions"][rows], index, name="forecast", copy=False)

    def oracle(self, model: str = "convex", **options: Any) -> Oracle:
        """The best in hindsight, on this mixture's rows and loss. The options are those of `oracle`."""
        return oracle_of(self._data(), model, self._loss, **options)

    def regret(self, against: str | Oracle = "convex") -> pd.Series:
        """The mixture's cumulative loss less an oracle's, given by name or as an `Oracle`."""
        best = self.oracle(against) if isinstance(against, str) else against
        y = self.y
        theirs = (
            best.predictions if best.predictions.index.equals(y.index) else best.predictions.reindex(y.index)
        )
        gaps = self._loss(self._results()["predictions"], y.to_numpy()) - self._loss(
            theirs.to_numpy(), y.to_numpy()
        )
        return pd.Series(np.nancumsum(gaps), y.index, name=f"regret against the {best.model} oracle")
