"""The mixture of experts that give quantiles."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mixture._bands.levels import quantile, tails
from mixture._bands.reliability import trusted
from mixture._bands.result import Band, assembled
from mixture._base.arguments import read_level, read_limits
from mixture._base.arrays import Floats, Ints
from mixture._base.losses import PINBALL, read_loss, value
from mixture._base.schedule import Schedule, schedule_for
from mixture._engine.column_store import ColumnStore
from mixture._engine.run import Runner
from mixture._engine.track import PARAMETER, Track
from mixture._inputs.frames import Data, read, read_prior
from mixture._quantiles import columns
from mixture._quantiles.levelwise import LevelColumns, Levelwise
from mixture._quantiles.smoothing import BANDWIDTHS
from mixture._state import matching
from mixture._state.history import History
from mixture._state.learner import MAIN, Online, Tracks
from mixture.rules import Rule, read_rule
from mixture.rules._parts import tuning

WEIGHTS = "weights"  # a track that repeats the main one, and keeps its weights


class QuantileMixture(Online):
    """Combine experts' quantiles online, with weights of their own at each level, and sort the result.

    From Berrisch and Ziel (2023). `update`, `save` and `load` are those of `Mixture`.

    Args:
        y: the observations.
        experts: a frame whose columns are (expert, level) pairs. An expert may leave levels out.
        model: any rule that takes the pinball loss.
        smoothing: True smooths the weights across levels, and tunes how strongly. A number fixes the
            bandwidth, in units of probability, and a list of them is a grid to tune over.
        gradient, prior, awake, schedule, context: as for `Mixture`, with an entry for each expert.

    >>> narrow, wide = pd.DataFrame({0.1: [9.0] * 3, 0.9: 11.0}), pd.DataFrame({0.1: [5.0] * 3, 0.9: 15.0})
    >>> mix = QuantileMixture([10, 10.5, None], pd.concat({"narrow": narrow, "wide": wide}, axis=1))
    >>> mix.predictions.round(2).to_numpy().tolist()
    [[7.0, 13.0], [8.18, 11.82], [8.68, 11.32]]
    """

    _always_tracked = (WEIGHTS,)

    def __init__(
        self,
        y: Any = None,
        experts: Any = None,
        model: str | Rule = "BOA",
        *,
        smoothing: Any = False,
        gradient: bool = True,
        prior: Any = None,
        awake: Any = None,
        schedule: Schedule | None = None,
        context: Any = None,
    ) -> None:
        rule, loss = read_rule(model), read_loss("pinball")
        rule.check(loss)
        self._bandwidths = _read_smoothing(smoothing, rule)
        schedule_for(None, schedule)
        settings = {"model": rule, "smoothing": self._bandwidths or False, "gradient": bool(gradient)}
        super().__init__(
            rule, loss, gradient, {**settings, "prior": copy.deepcopy(prior), "schedule": schedule}
        )
        self._laid_out: tuple[pd.Index, LevelColumns] | None = None
        self._commit(self._begun(y, experts, awake, context))

    @property
    def model(self) -> Rule:
        """The rule that runs at each level."""
        return self._settings["model"]

    @property
    def levels(self) -> pd.Index:
        """The levels that any expert gives, in order."""
        return self._levels(self._started())

    @property
    def predictions(self) -> pd.DataFrame:
        """The quantiles issued for each row, a column for each level. They never cross."""
        return pd.DataFrame(self._results()["predictions"], self._started().index, self.levels, copy=True)

    @property
    def weights(self) -> pd.DataFrame:
        """The weights issued for each row, on the experts' columns. Sorting comes after them."""
        history = self._started()
        return pd.DataFrame(self._results(WEIGHTS)["weights"], history.index, history.names.view(), copy=True)

    @property
    def coefficients(self) -> pd.DataFrame:
        """The weights after everything observed so far: a row for each level, a column for each expert."""
        with self._lock:
            history = self._started().with_blank_row()
            track, layout = self._caught_up(MAIN)[MAIN], self._layout(history)
            rows = history.rows(self._loss, self._gradient, None, track.learned, history.size)
            weights = self._levelwise(history, WEIGHTS).forecast(rows, Runner(track.memories)).weights
        assert weights is not None
        return pd.DataFrame(
            layout.gathered(weights[-1], 0.0), self.levels, columns.expert_names(history.names)
        )

    @property
    def parameters(self) -> pd.DataFrame:
        """The leading bandwidth on each row. It has no columns unless the smoothing is tuned."""
        leader = self._results().get(PARAMETER + "smoothing")
        return pd.DataFrame({} if leader is None else {"smoothing": leader}, self._started().index, copy=True)

    @property
    def loss(self) -> float:
        """The mean pinball loss, over the levels and the observed rows."""
        return float(self._pinball(self._results()["predictions"]).mean())

    @property
    def crps(self) -> float:
        """Twice `loss`: the continuous ranked probability score, where many levels fill (0, 1) evenly."""
        return 2 * self.loss

    def predict(self, experts: Any, *, awake: Any = None, context: Any = None) -> pd.DataFrame:
        """What `update` would issue for these rows. The mixture stays as it is."""
        with self._lock:
            index, history, rows, tracks = self._ahead(experts, awake, context, MAIN)
            return pd.DataFrame(tracks[MAIN].results["predictions"][rows], index, self._levels(history))

    def reliability(self) -> pd.Series:
        """For each level, the share of the observations at or below its quantile."""
        return self._shares(self._results()["predictions"]).rename("observed")

    def summary(self) -> pd.DataFrame:
        """The mixture beside each expert and their plain average, best first.

        It gives the rows scored, the CRPS, and the mean gap between a level and its `reliability`. Where an
        expert sleeps or leaves a level out it is charged the average, so that all are scored alike.
        """
        data, layout = self._data(), self._layout(self._started())
        issued = self._results()["predictions"]

        def given(columns: Ints) -> Floats:
            asleep = (columns < 0) | (data.awake is not None and data.awake[:, columns] == 0)
            return np.where(asleep | np.isnan(issued), np.nan, data.experts[:, columns])

        total, count = np.zeros(issued.shape), np.zeros(issued.shape)
        for own in map(given, layout.columns.T):
            total, count = total + np.nan_to_num(own), count + ~np.isnan(own)
        average = total / np.where(count, count, np.nan)
        lines = [self._line(issued)]
        for own in map(given, layout.columns.T):
            blank = np.isnan(own)
            lines.append(self._line(own if blank.all() else np.where(blank, average, own)))
        lines.append(self._line(average))
        names = pd.Index(["mixture", *columns.expert_names(data.names), "average"], tupleize_cols=False)
        table = pd.DataFrame(lines, names, ["rows", "crps", "calibration error"])
        return table.sort_values("crps", kind="stable")

    def band(self, level: float = 0.9, *, limits: Any = None) -> Band:
        """The central band between two of the issued quantiles, or between points interpolated from them."""
        level, limits, levels = read_level(level), read_limits(limits), self.levels.to_numpy()
        low, high = tails(level)
        if low < levels[0] - 1e-12 or high > levels[-1] + 1e-12:
            raise ValueError(
                f"A band at {level:g} needs the quantiles at {low:g} and {high:g}, and the levels "
                f"run from {levels[0]:g} to {levels[-1]:g}. Ask for a lower level."
            )
        with self._lock:
            history, issued = self._started(), self._results()["predictions"]
            median, lower, upper = (quantile(issued, tau, levels) for tau in (0.5, low, high))
            y, rows = history.observations(), history.rows(self._loss, True, None, 0, history.size)
            columns = y, median, *np.clip([lower, upper], *limits), trusted(rows, ~np.isnan(y + median))
            return assembled(level, "quantiles", history.schedule, history.index, history.target, *columns)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """A figure of the quantiles, their reliability and the weights."""
        from mixture._views import plot_quantiles

        return plot_quantiles(self, kind, **options)

    def __repr__(self) -> str:
        from mixture._views import quantiles_text

        return quantiles_text(self)

    def _repr_html_(self) -> str:
        from mixture._views import quantiles_html

        return quantiles_html(self)

    def _pinball(self, quantiles: Floats) -> pd.Series:
        y, levels = self._started().observations()[:, None], self.levels
        return pd.DataFrame(
            value(PINBALL, levels.to_numpy(), quantiles, y), columns=levels, copy=False
        ).mean()

    def _shares(self, quantiles: Floats) -> pd.Series:
        gaps = quantiles - self._started().observations()[:, None]
        return pd.Series((gaps >= 0).sum(axis=0), self.levels) / (gaps == gaps).sum(axis=0)

    def _line(self, quantiles: Floats) -> tuple[int, float, float]:
        scored = ~np.isnan(self._started().observations()) & ~np.isnan(quantiles).all(axis=1)
        gaps = self._shares(quantiles) - self.levels.to_numpy()
        return int(scored.sum()), 2 * self._pinball(quantiles).mean(), gaps.abs().mean()

    def _levels(self, history: History) -> pd.Index:
        return pd.Index(self._layout(history).levels, name="level", copy=True)

    def _layout(self, history: History) -> LevelColumns:
        if self._laid_out is None or self._laid_out[0] is not history.names:
            self._laid_out = history.names, columns.layout_of(history.names)
        return self._laid_out[1]

    def _levelwise(self, history: History, key: str) -> Rule:
        return Levelwise(self.model, self._bandwidths, self._layout(history), key == WEIGHTS)

    def _rule_for(self, key: str) -> Rule:
        return self.model

    def _advanced(self, history: History, tracks: Tracks, key: str) -> Tracks:
        """The rule depends on the columns, which come with the first rows and grow as experts join."""
        track = tracks.get(key) or Track(self.model, ColumnStore())
        return super()._advanced(
            history, {**tracks, key: track._replace(rule=self._levelwise(history, key))}, key
        )

    def _prior_for(self, names: pd.Index) -> Floats:
        prior = read_prior(self._settings["prior"], columns.expert_names(names))[
            columns.expert_numbers(names)
        ]
        return prior / prior.sum()

    def _begun(self, y: Any, experts: Any, awake: Any, context: Any) -> History | None:
        if experts is None:
            return super()._begun(y, experts, awake, context)
        if not isinstance(experts, pd.DataFrame):
            raise TypeError(
                f"experts must be a DataFrame whose columns are (expert, level) pairs. {columns.MEND}"
            )
        if awake is not None:
            awake = columns.awake_by_pair(awake, read(y, experts, None, context).names)
        data, schedule = read(y, experts, awake, context), schedule_for(experts, self._settings["schedule"])
        columns.layout_of(data.names)
        if np.may_share_memory(data.experts, experts[data.names[0]].to_numpy()):
            return self._history_of(data, schedule, y is not None)
        # Reading a frame that was joined from several has already copied it. A second copy would be waste.
        history = self._history_of(data._replace(experts=data.experts[:, :0]), schedule, y is not None)
        if history is not None:
            history.table["experts"] = data.experts
        return history

    def _read(self, history: History, y: Any, experts: Any, awake: Any, context: Any) -> Data:
        data = super()._read(history, y, experts, None, context)
        if not data.names.equals(history.names):
            columns.require_levels(data.names, self._layout(history))
            columns.layout_of(history.names.append(data.names).unique())
        if awake is None:
            return data
        awake = columns.awake_by_pair(
            matching.as_rows(awake, y, columns.expert_names(data.names)), data.names
        )
        return super()._read(history, y, experts, awake, context)


@dataclass
class _Smoothing:
    """Lets the bandwidths be checked as a rule's own parameters are."""

    smoothing: tuning.Tunable = tuning.tunable(BANDWIDTHS, within="[0, inf)")


def _read_smoothing(smoothing: Any, rule: Rule) -> tuple[float, ...]:
    if smoothing is False or smoothing is None:
        return ()
    if not rule.convex:
        raise ValueError(f"Smoothing needs weights that are shares, and those of {rule!r} are not. Use BOA.")
    given = tuning.checked(_Smoothing(None if smoothing is True else smoothing))
    return tuple(np.atleast_1d(given.get("smoothing", BANDWIDTHS)).tolist())
