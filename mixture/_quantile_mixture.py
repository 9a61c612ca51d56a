"""The mixture of experts that give quantiles."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mixture._bands.result import Band
from mixture._base.arguments import read_level, read_levels, read_limits
from mixture._base.schedule import Schedule
from mixture._base.timing import carrying
from mixture._online import OnlineModel
from mixture._paths.issued import IssuedRows
from mixture._paths.laws import Laws
from mixture._quantiles.band import central_band, interpolated, median, reliable, widest_level
from mixture._quantiles.columns import expert_names, layout_of, levels_of
from mixture._quantiles.design import QUANTILES, WEIGHTS, read_smoothing
from mixture._scores.quantiles import pinball, quantile_table, reliability
from mixture._scores.rows import band_on
from mixture._state.learner import Learner
from mixture._state.settings import Settings
from mixture._state.snapshot import Snapshot
from mixture.rules import Rule


class QuantileMixture(OnlineModel):
    """An online combination of experts' quantiles, with weights of their own at each level, then sorted.

    From Berrisch and Ziel (2023). `update`, `save` and `load` are those of `Mixture`.

    Args:
        y: the observations.
        experts: a frame whose columns are (expert, level) pairs. An expert may leave levels out.
        model: any rule that takes the pinball loss.
        smoothing: True smooths the weights across levels, and tunes how strongly. A number fixes the
            bandwidth, in units of probability, and a list of them is a grid to tune over.
        gradient, prior, awake, schedule, context: as for `Mixture`, with an entry for each expert.
        screen, limits: as for `Mixture`.
        holidays: likewise. On and around them, the quantiles spread further from their middle.

    >>> narrow, wide = pd.DataFrame({0.1: [9.0] * 3, 0.9: 11.0}), pd.DataFrame({0.1: [5.0] * 3, 0.9: 15.0})
    >>> mix = QuantileMixture([10, 10.5, None], pd.concat({"narrow": narrow, "wide": wide}, axis=1))
    >>> mix.predictions.round(2).to_numpy().tolist()
    [[7.0, 13.0], [8.18, 11.82], [8.68, 11.32]]
    """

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
        schedule: Schedule | str | None = None,
        context: Any = None,
        screen: bool = True,
        limits: Any = None,
        holidays: Any = None,
    ) -> None:
        settings = Settings.read(
            model,
            "pinball",
            gradient=gradient,
            prior=prior,
            schedule=schedule,
            screen=screen,
            limits=limits,
            holidays=holidays,
        )
        settings = replace(settings, smoothing=read_smoothing(smoothing, settings.model))
        super().__init__(Learner(QUANTILES, settings), ("smoothing",))
        self._learner.start(y, experts, awake, context)

    @property
    def levels(self) -> pd.Index:
        """The levels that any expert gives, in order."""
        return levels_of(self._learner.data().names)

    @property
    def predictions(self) -> pd.DataFrame:
        """The quantiles issued for each row, a column for each level. They never cross."""
        return _quantiles(self.snapshot())

    @property
    def weights(self) -> pd.DataFrame:
        """The weights issued for each row, on the experts' columns. Sorting comes after them."""
        snapshot = self._learner.snapshot(WEIGHTS)
        return pd.DataFrame(
            snapshot.tracks[WEIGHTS].weights, snapshot.data.index, snapshot.data.names, copy=True
        )

    @property
    def coefficients(self) -> pd.DataFrame:
        """The weights after everything observed so far: a row for each level, a column for each expert.

        With lead times, the rows are (lead, level) pairs.
        """
        pairs, weights, leads = self._learner.coefficients(WEIGHTS)
        rows = levels_of(pairs) if leads is None else pd.MultiIndex.from_product([leads, levels_of(pairs)])
        by_level = layout_of(pairs).gathered(weights, 0.0).reshape(len(rows), -1)
        return pd.DataFrame(by_level, rows, expert_names(pairs))

    @property
    def parameters(self) -> pd.DataFrame:
        """The leading bandwidth on each row. It has no columns unless the smoothing is tuned."""
        snapshot = self.snapshot()
        return pd.DataFrame(snapshot.parameters, snapshot.data.index, copy=True)

    @property
    def loss(self) -> float:
        """The mean pinball loss, over the levels and the observed rows."""
        snapshot = self.snapshot()
        return pinball(snapshot.data.y, snapshot.predictions, levels_of(snapshot.data.names).to_numpy())

    @property
    def crps(self) -> float:
        """Twice `loss`: the continuous ranked probability score, where many levels fill (0, 1) evenly."""
        return 2 * self.loss

    def predict(self, experts: Any, *, awake: Any = None, context: Any = None) -> pd.DataFrame:
        """The quantiles that `update` would issue for some rows. The mixture stays as it is.

        Args:
            experts: the forecasts for those rows, with (expert, level) columns.
            awake: the experts' activations on them.
            context: their covariates.
        """
        return _quantiles(self._learner.preview(experts, awake, context))

    def reliability(self) -> pd.Series:
        """For each level, the share of the observations at or below its quantile."""
        snapshot = self.snapshot()
        shares = reliability(snapshot.data.y, snapshot.predictions)
        return pd.Series(shares, levels_of(snapshot.data.names), name="observed")

    def summary(self, by: Any = None, period: Any = None) -> pd.DataFrame:
        """The mixture beside each expert and their plain average, best first.

        It gives the rows scored, the CRPS, and the mean gap between a level and its `reliability`. An expert
        is scored on its own rows, and ranked beside `mixture_crps`, the mixture's CRPS on those. Where it
        leaves out only a level, it is charged the average.

        Args:
            by, period: as for `Mixture.summary`.
        """
        return quantile_table(self.snapshot(), by, period)

    def band(
        self, level: float = 0.9, *, of: str | None = None, over: Any = None, limits: Any = None
    ) -> Band:
        """The central band between two of the issued quantiles, or between points interpolated from them.

        Args:
            level: the share of the observations that it should hold, such as 0.9.
            of, over, limits: as for `Mixture.band`. A band for periods is calibrated, and takes any level.
        """
        level, limits = read_level(level), read_limits(limits)
        if of is None and over is None:
            return central_band(self.snapshot(), level, limits)
        return self._period_band(level, limits, of, over)

    def predict_band(
        self,
        experts: Any,
        level: float = 0.9,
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
            level, of, over, limits: as for `band`.
        """
        level, limits = read_level(level), read_limits(limits)
        if of is not None or over is not None:
            return self._predict_period_band((experts, awake, context), level, limits, of, over)
        with self._learner.lock:  # whether a row is reliable depends on those before it
            snapshot, rows = self._learner.preview_all(experts, awake, context)
            return band_on(central_band(snapshot, level, limits), rows)

    def quantiles(self, taus: Any, *, limits: Any = None) -> pd.DataFrame:
        """The issued quantiles at some levels, interpolated where the experts give none.

        Args:
            taus: one level or several, from the lowest of `levels` to the highest.
            limits: as for `band`.
        """
        return _at_levels(self.snapshot(), taus, limits)

    def predict_quantiles(
        self, experts: Any, taus: Any, *, limits: Any = None, awake: Any = None, context: Any = None
    ) -> pd.DataFrame:
        """The `quantiles` that `update` would issue for some rows. The mixture stays as it is.

        Args:
            experts, awake, context: as for `predict`.
            taus, limits: as for `quantiles`.
        """
        return _at_levels(self._learner.preview(experts, awake, context), taus, limits)

    def to_frame(self) -> pd.DataFrame:
        """A row for each forecast: `y`, `quantile_<level>`, `weight_<name>_<level>` and so on."""
        snapshot, experts = self.snapshot(), self.experts
        pairs = [f"{name}_{float(level):g}" for name, level in experts.columns]
        parts = [
            pd.DataFrame({"y": snapshot.given.y}, snapshot.data.index),
            self.predictions.rename(columns="quantile_{:g}".format),
            self.weights.set_axis(pairs, axis=1).add_prefix("weight_"),
            experts.set_axis(pairs, axis=1).add_prefix("expert_"),
            self.parameters.add_prefix("parameter_"),
        ]
        return carrying(pd.concat(parts, axis=1), snapshot.schedule)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """A matplotlib figure, or the `ax` that was passed.

        Args:
            kind: "reliability" (the default), "fan", "weights", "scenarios", "peaks" or "peak_times"; and on
                (issued, time), "leads" or "issue".
            options: `ax`, `period`, `title`, `unit`, `lead` or `issued`, and those of the kind.
        """
        from mixture import _views

        with self._learner.lock:
            return _views.view_of("quantiles", kind)(self, **options)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        period: Any = None,
        title: str | None = None,
        level: float | None = None,
        unit: str | None = None,
    ) -> Path:
        """Write one self-contained, printable HTML file, and return its path.

        Args:
            path, period, title, unit: as for `Mixture.report`.
            level: the level of its band. By default 0.9, or the most that the outer levels allow.
        """
        from mixture._views.report.writing import write_quantile_report

        with self._learner.lock:
            if level is None:
                widest = widest_level(self.snapshot())
                level = widest if 0 < widest < 0.9 else 0.9
            return write_quantile_report(self, path, period, title, level, unit)

    def __repr__(self) -> str:
        from mixture import _views

        with self._learner.lock:
            return _views.card("quantiles", self).text()

    def _repr_html_(self) -> str:
        from mixture import _views

        with self._learner.lock:
            return _views.card("quantiles", self).html()

    def _issued_in(self, snapshot: Snapshot) -> IssuedRows:
        levels = layout_of(snapshot.data.names).levels
        if len(levels) < 2:
            raise ValueError(
                f"This needs a distribution, and the experts give only the level {levels[0]:g}. "
                "Give them two levels or more."
            )
        forecast = median(snapshot)
        laws = Laws(snapshot.predictions, levels, snapshot.limits)
        return IssuedRows(snapshot, laws, forecast, reliable(snapshot, forecast))


def _at_levels(snapshot: Snapshot, taus: Any, limits: Any) -> pd.DataFrame:
    levels = read_levels(taus, "taus")
    values = interpolated(snapshot, levels, read_limits(limits), "This", "levels within those")
    table = pd.DataFrame(values.T, snapshot.data.index, pd.Index(levels, name="level"), copy=False)
    return carrying(table, snapshot.schedule)


def _quantiles(snapshot: Snapshot) -> pd.DataFrame:
    table = pd.DataFrame(snapshot.predictions, snapshot.data.index, levels_of(snapshot.data.names), copy=True)
    return carrying(table, snapshot.schedule)
