"""The mixture: experts' forecasts in, one forecast out, row after row."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, Self

import pandas as pd

from mixture._bands.design import ADAPTIVE, POINTS, adaptive_quantiles, band_track, issued_band
from mixture._bands.levels import LEVELS
from mixture._bands.reliability import RELIABLE
from mixture._bands.result import Band
from mixture._base.arguments import Limits, read_level, read_levels, read_limits
from mixture._base.arrays import Floats, require_memory
from mixture._base.leads import has_leads, times_of
from mixture._base.losses import Function, Loss
from mixture._base.schedule import Schedule
from mixture._base.timing import carrying
from mixture._inputs.selection import expert_columns
from mixture._inputs.vetting import VOUCHED
from mixture._online import OnlineModel, learner_of
from mixture._oracles.result import Oracle, oracle_of, screened_oracle
from mixture._paths.issued import IssuedRows
from mixture._paths.laws import Laws
from mixture._scores.ablation import ExpertSet, SetBacktest, Trials, ablation_table, best_sets_table
from mixture._scores.errors import mean_loss, regret
from mixture._scores.periods import worst_table
from mixture._scores.summary import score_table
from mixture._screen.flags import holding_back
from mixture._state.learner import Learner
from mixture._state.settings import Settings
from mixture._state.snapshot import Snapshot, TrackKey
from mixture.rules import Rule


class Mixture(OnlineModel):
    """An online combination of experts. Each row's forecast uses only what the schedule makes known by then.

    Args:
        y: the observations: a Series, an array, or the name of a column of `experts`. NaN is not learned.
        experts: a column of forecasts for each expert. NaN puts the expert to sleep on that row.
        model: a rule's name, in any letter case, or an object of `mixture.rules`.
        loss: "square", "absolute", "percentage", "pinball", a function (prediction, y), or a `Loss`.
        tau: the level of the pinball loss; the median if left out.
        gradient: learn from the linearised loss, so as to compete with the best mix and not the best expert.
        prior: the starting weights, by position or by name.
        awake: each expert's activation on each row, from 0 to 1.
        schedule: "day ahead", "one step" or a `Schedule`. By default the one that `experts` carries, or else
            one step ahead, which is refused where the forecasts were plainly made further ahead.
        context: covariates for the rules that use them, as a frame or as names of columns of `experts`.
        screen: set faulty values aside, and list them in `flags`. False takes every value as it is.
        limits: the (lowest, highest) values that can occur, such as (0, None). Nothing issued passes them.
        holidays: a country such as "FR", a region such as "AU-VIC", or dates. Bands widen on and around them.
            By default, those that `experts` carries.

    >>> experts = pd.DataFrame({"low": [9.0, 10, 11], "high": [13.0, 14, 15]})
    >>> mix = Mixture([10, 11, None], experts, "BOA")
    >>> mix.predictions.round(2).tolist()
    [11.0, 10.82, 11.97]
    """

    _QUANTILE_TRACKS = (ADAPTIVE,)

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
        schedule: Schedule | str | None = None,
        context: Any = None,
        screen: bool = True,
        limits: Any = None,
        holidays: Any = None,
    ) -> None:
        settings = Settings.read(
            model,
            loss,
            tau=tau,
            gradient=gradient,
            prior=prior,
            schedule=schedule,
            screen=screen,
            limits=limits,
            holidays=holidays,
        )
        super().__init__(Learner(POINTS, settings), ("loss",))
        self._learner.start(y, experts, awake, context)

    @property
    def loss_function(self) -> Loss:
        """The loss that the rule learns from."""
        return self._learner.settings.loss

    @property
    def predictions(self) -> pd.Series:
        """The forecast issued for each row."""
        return _forecasts(self.snapshot())

    @property
    def weights(self) -> pd.DataFrame:
        """The weights issued for each row. Sleeping experts have zero."""
        snapshot = self.snapshot()
        return pd.DataFrame(snapshot.weights, snapshot.data.index, snapshot.data.names, copy=True)

    @property
    def correction(self) -> pd.Series:
        """What the rule added to the weighted experts on each row. It is zero for the classic rules."""
        snapshot = self.snapshot()
        values = 0.0 if snapshot.correction is None else snapshot.correction
        return pd.Series(values, snapshot.data.index, name="correction", copy=True)

    @property
    def parameters(self) -> pd.DataFrame:
        """What the rule chose on each row, such as a tuned `eta`. It has no columns if nothing is tuned."""
        snapshot = self.snapshot()
        return pd.DataFrame(snapshot.parameters, snapshot.data.index, copy=True)

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """The weights after everything observed so far, with every expert awake.

        With lead times it is a frame, with a row for each group of leads, labelled by its first.
        """
        names, weights, leads = self._learner.coefficients()
        if leads is None:
            return pd.Series(weights, names, name="weight")
        return pd.DataFrame(weights, leads, names)

    @property
    def loss(self) -> float:
        """The mean loss over the rows that have both a forecast and an observation."""
        return mean_loss(self.snapshot())

    def predict(self, experts: Any, *, awake: Any = None, context: Any = None) -> pd.Series:
        """The forecasts that `update` would issue for some rows. The mixture stays as it is.

        Args:
            experts: the forecasts for those rows, as a frame or as one row.
            awake: the experts' activations on them.
            context: their covariates.
        """
        return _forecasts(self._learner.preview(experts, awake, context))

    def band(
        self,
        level: float = 0.9,
        method: str = "adaptive",
        *,
        of: str | None = None,
        over: Any = None,
        limits: Any = None,
    ) -> Band:
        """The band issued for each row or each period, from what was known then.

        Args:
            level: the share of the observations that it should hold, such as 0.9.
            method: "adaptive", or "bounds" for the recipe of the BOA talk, which covers less than it says.
            of: "sum", "mean", "max" or "min", for a band on that statistic of each period's rows.
            over: the periods: "1D" (the default), "W" or "MS". Each must lie within one issue.
            limits: narrower limits on a row than the mixture's own, for this band.
        """
        level, limits = read_level(level), read_limits(limits)
        key = band_track(method, level)
        if _is_for_periods(key, of, over):
            return self._period_band(level, limits, of, over)
        return issued_band(self._learner.snapshot(key), key, level, limits)

    def predict_band(
        self,
        experts: Any,
        level: float = 0.9,
        method: str = "adaptive",
        *,
        of: str | None = None,
        over: Any = None,
        limits: Any = None,
        awake: Any = None,
        context: Any = None,
    ) -> Band:
        """The band that `update` would issue for some rows. The mixture stays as it is.

        Args:
            experts, awake, context: as for `predict`.
            level, method, of, over, limits: as for `band`.
        """
        level, limits = read_level(level), read_limits(limits)
        key = band_track(method, level)
        if _is_for_periods(key, of, over):
            return self._predict_period_band((experts, awake, context), level, limits, of, over)
        return issued_band(self._learner.preview(experts, awake, context, key), key, level, limits)

    def quantiles(self, taus: Any, *, limits: Any = None) -> pd.DataFrame:
        """The adaptive method's quantiles, a column for each level. They never cross, and match `band`.

        Args:
            taus: one level or several, each between 0 and 1.
            limits: as for `band`.
        """
        levels, limits = read_levels(taus, "taus"), read_limits(limits)
        return _quantiles(self._learner.snapshot(ADAPTIVE), levels, limits)

    def predict_quantiles(
        self, experts: Any, taus: Any, *, limits: Any = None, awake: Any = None, context: Any = None
    ) -> pd.DataFrame:
        """The quantiles that `update` would issue for some rows. The mixture stays as it is.

        The median is not the point forecast: it also allows for the bias and the skew of recent errors.

        Args:
            experts, awake, context: as for `predict`.
            taus, limits: as for `quantiles`.
        """
        levels, limits = read_levels(taus, "taus"), read_limits(limits)
        return _quantiles(self._learner.preview(experts, awake, context, ADAPTIVE), levels, limits)

    def oracle(self, model: str = "convex", **options: Any) -> Oracle:
        """The best in hindsight, on this mixture's rows and loss.

        Args:
            model: "expert", "convex", "linear" or "shifting".
            options: `switches`, `intercept` and `penalty`, as for `mixture.oracle`.
        """
        return screened_oracle(self._learner.screened(), model, self.loss_function, **options)

    def regret(self, against: str | Oracle = "convex") -> pd.Series:
        """The mixture's cumulative loss less an oracle's.

        Args:
            against: an oracle's name, or an `Oracle`.
        """
        snapshot = self.snapshot()
        best = oracle_of(snapshot.data, against, snapshot.loss) if isinstance(against, str) else against
        index, rival = snapshot.data.index, best.predictions
        if not rival.index.equals(index):
            rival = rival.reindex(index if has_leads(rival.index) else times_of(index))
        totals = pd.Series(regret(snapshot, rival.to_numpy()), index)
        return totals.ffill().fillna(0).rename(f"regret against the {best.model} oracle")

    def summary(self, by: Any = None, period: Any = None, *, against: Any = None) -> pd.DataFrame:
        """A table of scores: the mixture beside the plain average, its experts and the oracles.

        Each is scored on its own `rows`. `MAPE` and `gain` are in per cent, and `bias` is forecast less
        observation. `gain` is the share of the benchmark's loss that is saved, on the rows that both have.
        `p_value` tests it (Diebold–Mariano), and `verdict` reads "better", "worse" or "unclear". Faulty
        values are left out: `left_out` and `faulty` then count them, and `raw_RMSE` is the error with them.

        Args:
            by: a grouping such as "month", "weekday", "hour", "lead" or "day of lead", or a list of them.
            period: a label such as "2014-03", or a pair (first, last). With leads, of the times forecast.
            against: the benchmark: an expert's name, "plain average", "mixture", or another mixture or a
                Series of forecasts, which gets a row of its own. By default, the best expert.
        """
        snapshot = self.snapshot()
        forecasts = {"mixture": snapshot.predictions}
        return score_table(
            snapshot.findings(),
            snapshot.loss,
            forecasts,
            schedule=snapshot.schedule,
            covariates=snapshot.provenance.covariates,
            by=by,
            period=period,
            against=against.predictions.rename(None) if isinstance(against, Mixture) else against,
        )

    def worst(
        self, n: int = 10, over: Any = None, *, period: Any = None, level: float = 0.9, lead: Any = None
    ) -> pd.DataFrame:
        """The periods of highest mean loss, indexed by their start, the worst first.

        The columns are the `error` (the RMSE, under the square loss), the `bias`, the `rows` that are scored,
        the band's `misses`, any `flags`, and each expert's error as `expert_<name>`.

        Args:
            n: how many periods.
            over: "1D", "W", "MS", a duration such as "6h", or a number of rows. By default "1D", or single
                rows where there are no times.
            period: the rows to look in, as for `summary`.
            level: the level of the band.
            lead: with leads, score only the forecasts from this lead on, as figures do. By default, all.
        """
        with self._learner.lock:
            return worst_table(self.snapshot(), self.band(level), self.flags, n, over, period, lead)

    def ablation(self, period: Any = None, *, experts: Any = None) -> pd.DataFrame:
        """A row for each expert, with the mixture's `error` without it. The one it misses most comes first.

        Each row is a `rerun`. `cost` is the per cent that the loss rises, `p_value` tests it, and `verdict`
        says whether the mixture is then "better", "worse" or "unclear". `weight` is the expert's mean weight.
        One with a `near_duplicate` costs little alone, though the two may cost much: see `best_sets`.

        Args:
            period: the rows that are scored, as for `summary`. Every row is still learned.
            experts: the name of the expert to leave out, or of several to leave out in turn. By default, all.
        """
        with self._learner.lock:
            columns = expert_columns(self.snapshot().data.names, experts)
            return ablation_table(self._trials(period), columns)

    def best_sets(self, period: Any = None) -> pd.DataFrame:
        """For each number of experts, the `experts` whose mixture is best, with the scores of `ablation`.

        Up to eight experts, every set is rerun. With more, the search is stepwise, and may miss the best.
        The sets are chosen in hindsight: check one on a later period before you rely on it.

        Args:
            period: the rows that are scored, as for `summary`. Every row is still learned.
        """
        with self._learner.lock:
            return best_sets_table(self._trials(period))

    def to_frame(self) -> pd.DataFrame:
        """A row for each forecast: `y`, `forecast`, `error`, `correction`, then `weight_<name>` and so on."""
        snapshot = self.snapshot()
        data, forecast = snapshot.given, snapshot.predictions
        correction = 0.0 if snapshot.correction is None else snapshot.correction
        own = {
            "y": data.y,
            "forecast": forecast,
            "error": forecast - snapshot.data.y,
            "correction": correction,
        }
        parts = [
            pd.DataFrame(own, data.index),
            pd.DataFrame(snapshot.weights, data.index, [f"weight_{name}" for name in data.names], copy=True),
            pd.DataFrame(data.experts, data.index, [f"expert_{name}" for name in data.names], copy=True),
            pd.DataFrame(snapshot.parameters, data.index).add_prefix("parameter_"),
        ]
        return carrying(pd.concat(parts, axis=1), snapshot.schedule)

    def rerun(self, *, experts: Any = None, **changes: Any) -> Self:
        """A new mixture on the same rows, with any revised values in place of the first ones.

        Args:
            experts: the name of an expert to keep, or several. By default all are kept.
            changes: options of `Mixture` to set otherwise, such as `model="BOA"`.
        """
        with self._learner.lock:
            data, prior = self._learner.data(), self._learner.prior
            options = {**self._options, "schedule": self.schedule, "limits": self.limits}
        columns = expert_columns(data.names, experts)
        if options["prior"] is not None:
            options["prior"] = prior[columns]
        if data.awake is not None:
            options["awake"] = data.awake[:, columns]
        if data.context is not None:
            options["context"] = pd.DataFrame(data.context, data.index, data.context_names)
        y = pd.Series(data.y, data.index, name=data.target)
        forecasts = pd.DataFrame(data.experts[:, columns], data.index, data.names[columns])
        forecasts.attrs = self._learner.provenance.attrs()
        forecasts.attrs[VOUCHED] = forecasts.columns.tolist()
        built_with = self._learner.built_with
        if len(built_with) == 1:
            carrying(forecasts, built_with[0])
        if "tau" in changes and self.loss_function.function is None:
            options["loss"] = self.loss_function.name  # without the level that it holds
        return type(self)(y, forecasts, **options | changes)

    # The views are imported on first use, since they load matplotlib.

    def plot(self, kind: str = "overview", **options: Any) -> Any:
        """A matplotlib figure, or the `ax` that was passed.

        Args:
            kind: "overview", "forecast", "experts", "fan", "coverage", "weights", "distribution",
                "contribution", "correction", "parameters", "loss", "residuals", "average", "ranking",
                "ablation", "best_sets", "regret", "switches", "daily_errors", "errors", "calendar",
                "learned", "scenarios", "peaks" or "peak_times"; and on (issued, time), "leads" or "issue".
            options: `ax`, `period`, `title`, `unit`, `lead` or `issued`, and those of the kind.
        """
        from mixture import _views

        with self._learner.lock:
            return _views.view_of("mixture", kind)(self, **options)

    def explore(self, name: str | None = None) -> Any:
        """Widgets to try other rules, losses, experts and views in Jupyter. The mixture stays as it is.

        Args:
            name: what the line of code calls this mixture. By default, what you called it.
        """
        from mixture._views.explorer.naming import name_in
        from mixture._views.explorer.panel import Explorer

        with self._learner.lock:
            return Explorer(self, name or name_in(sys._getframe(1), self))  # noqa: SLF001

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        period: Any = None,
        title: str | None = None,
        level: float = 0.9,
        unit: str | None = None,
    ) -> Path:
        """Write one self-contained, printable HTML file, and return its path: in a notebook, a link.

        The first page has the coming forecast and the record so far, in plain words. The method follows.

        Args:
            path: the file's name.
            period: a label such as "2014-03", or a pair (first, last), to report on what was issued then,
                beside the period before. With leads it goes by the time of issue, and else by the rows' own.
            title: its heading.
            level: the level of its band.
            unit: the unit of the observations, such as "MW".
        """
        from mixture._views.report.writing import write_report

        with self._learner.lock:
            return write_report(self, path, period, title, level, unit)

    def __repr__(self) -> str:
        from mixture import _views

        with self._learner.lock:
            return _views.card("mixture", self).text()

    def _repr_html_(self) -> str:
        from mixture import _views

        with self._learner.lock:
            return _views.card("mixture", self).html()

    def _trials(self, period: Any) -> Trials:
        return Trials(self.snapshot(), backtest_of(self), period)

    def _issued_in(self, snapshot: Snapshot) -> IssuedRows:
        track = snapshot.tracks[ADAPTIVE]
        laws = Laws(track.predictions, LEVELS, snapshot.limits)
        return IssuedRows(snapshot, laws, snapshot.predictions, track.parameters[RELIABLE] > 0)


def backtest_of(mix: Mixture) -> SetBacktest:
    """A function that reruns a mixture on some of its experts."""
    names, prior = mix.snapshot().data.names, learner_of(mix).prior

    def backtest(experts: ExpertSet) -> Floats:
        columns = sorted(experts)
        changes = {} if prior[columns].any() else {"prior": None}
        with holding_back():  # this mixture has already warned of its flags
            return mix.rerun(experts=names[columns], **changes).snapshot().predictions

    return backtest


def _is_for_periods(key: TrackKey, of: Any, over: Any) -> bool:
    if of is None and over is None:
        return False
    if key != ADAPTIVE:
        raise ValueError(f"of= and over= need quantiles, and method={key.kind!r} has none. Leave method out.")
    return True


def _quantiles(snapshot: Snapshot, levels: Floats, limits: Limits) -> pd.DataFrame:
    index = snapshot.data.index
    require_memory(8 * len(index) * len(levels), "These quantiles", "Ask for fewer levels.")
    values = adaptive_quantiles(snapshot, levels, limits)
    table = pd.DataFrame(values.T, index, pd.Index(levels, name="level"), copy=False)
    return carrying(table, snapshot.schedule)


def _forecasts(snapshot: Snapshot) -> pd.Series:
    series = pd.Series(snapshot.predictions, snapshot.data.index, name="forecast", copy=True)
    return carrying(series, snapshot.schedule)
