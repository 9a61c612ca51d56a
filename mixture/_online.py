"""The methods that `Mixture` and `QuantileMixture` share."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from typing import Any, Self, TypeVar

import pandas as pd

from mixture._bands.result import Band
from mixture._base.arguments import Limits, finite
from mixture._base.timing import Timing, carrying
from mixture._inputs.vetting import VOUCHED, Vetting
from mixture._paths.issued import IssuedRows
from mixture._paths.scenarios import peak_chances, scenario_table
from mixture._paths.statistic import Statistic
from mixture._state import storage
from mixture._state.learner import Learner
from mixture._state.snapshot import Snapshot, TrackKey
from mixture.rules import Rule

_OPTIONS = ("model", "gradient", "prior", "schedule", "screen", "limits", "holidays")


class OnlineModel(ABC):
    """A model that learns row after row, and can be saved. It hands all of the work to its learner.

    Args:
        learner: holds the rows and runs the rules.
        options: the settings that are arguments of this subclass alone.
    """

    _QUANTILE_TRACKS: tuple[TrackKey, ...] = ()  # those that `_issued_in` reads, beside the main one

    def __init__(self, learner: Learner, options: tuple[str, ...]) -> None:
        self._learner = learner
        self._seen: storage.Digests = {}
        self._options = {name: getattr(learner.settings, name) for name in (*_OPTIONS, *options)}

    @property
    def model(self) -> Rule:
        """The rule."""
        return self._learner.settings.model

    @property
    def schedule(self) -> Timing:
        """What is known when each forecast is issued."""
        return self._learner.schedule

    @property
    def y(self) -> pd.Series:
        """The observations, on the experts' rows, as they were given."""
        data = self._learner.data()
        return pd.Series(data.y, data.index, name=data.target, copy=True)

    @property
    def experts(self) -> pd.DataFrame:
        """The experts' forecasts that each row was issued from. A revision does not change them."""
        data = self._learner.screened().given
        frame = pd.DataFrame(data.experts, data.index, data.names, copy=True)
        frame.attrs = self._learner.provenance.attrs()
        if kept := Vetting().questioned(data.names.tolist(), data.experts, data.y):
            frame.attrs[VOUCHED] = kept
        return frame if self._learner.schedule_is_assumed else carrying(frame, self.schedule)

    @property
    def flags(self) -> pd.DataFrame:
        """What the screen set aside: a row for each run, with its start, end, column, reason and rows."""
        return self._learner.flags()

    @property
    def limits(self) -> Limits:
        """The lowest and highest values that were stated to be possible."""
        return self._learner.limits

    @property
    def covariates(self) -> list[str]:
        """The covariates that `experts.build` took as known in advance, for experts that it built."""
        return list(self._learner.provenance.covariates)

    @property
    def empty(self) -> bool:
        """Whether it has no rows yet."""
        return self._learner.empty

    def snapshot(self) -> Snapshot:
        """The rows and what was issued for them, as the read-only arrays that scores and views take."""
        return self._learner.snapshot()

    def update(
        self,
        y: Any = None,
        experts: Any = None,
        *,
        awake: Any = None,
        context: Any = None,
        revise: bool = False,
    ) -> Self:
        """Add forecasts, observations or both, in place. A refused or interrupted call changes nothing.

        Args:
            y: observations. A Series goes by its labels. Anything else goes with `experts`, or else fills
                the oldest rows that wait.
            experts: forecasts, as a frame or as one row. They are issued at once, and never change.
            awake: the experts' activations on those rows.
            context: the covariates of those rows.
            revise: allow new values for rows that are already known, and new rows before the last one. The
                rule then relearns from the corrected history. NaN says nothing, unless the call holds nothing
                else: then it withdraws those values, and NaN for every expert takes the rows back.
        """
        self._learner.update(y, experts, awake, context, revise)
        return self

    def scenarios(self, n: int, period: Any = None, seed: int = 0, *, issued: Any = None) -> pd.DataFrame:
        """Possible courses of the observations: a column for each path.

        Each row follows its issued quantiles, and the rows hang together as the errors known at their issue
        did. By default the rows are those that wait for observations; with leads, those of the latest issue.

        Args:
            n: how many paths.
            period: a label such as "2014-03-01", or a pair (first, last). With leads, of the times forecast.
            seed: the same one gives the same paths, whichever rows are asked for.
            issued: with leads, the time or date of one issue, or "latest".
        """
        return scenario_table(self._issued(), n, period, issued, seed)

    def peak_times(self, over: Any = "1D", period: Any = None, *, issued: Any = None) -> pd.Series:
        """For each row, the probability that it is the highest of its period.

        It is NaN in a period that its issue does not forecast whole.

        Args:
            over: "1D", "W" or "MS", as for `band`.
            period, issued: the rows to give, as for `scenarios`. By default, all.
        """
        return peak_chances(self._issued(), over, period, issued)

    def probability_above(self, value: float, *, of: str | None = None, over: Any = None) -> pd.Series:
        """The probability, as issued, that each row is higher than a value. It agrees with `band`.

        Args:
            value: such as a capacity.
            of, over: as for `band`. With `of="max"`, it is the probability that each day's peak is higher.
        """
        value, issued = finite(value, "value"), self._issued()
        if of is None and over is None:
            index, chances = issued.index, 1 - issued.laws.at_most(value)
        else:
            statistic = Statistic.calibrated(issued, of, over)
            index, chances = statistic.periods.labels, statistic.above(value)
        return pd.Series(chances, index, name=f"probability above {value:g}")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one file, atomically and without pickle.

        It raises `FileExistsError` if the file has changed since this mixture loaded or saved it.

        Args:
            path: the file's exact name.
        """
        with self._learner.lock:
            storage.write(path, self._seen, type(self).__name__, contents_of(self), {})

    @classmethod
    def load(cls, path: str | os.PathLike[str], **own: Any) -> Self:
        """Open a saved file.

        Args:
            path: a file that `save` wrote.
            own: a `model` or `loss` of your own, which must be passed again: files hold no code.
        """
        seen: storage.Digests = {}
        return restored(cls, storage.read(path, seen, cls.__name__, own)[0], seen)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._learner.lock:
            return restored, (type(self), contents_of(self), dict(self._seen))

    @abstractmethod
    def _issued_in(self, snapshot: Snapshot) -> IssuedRows:
        """The law of each row of a snapshot that has the `_QUANTILE_TRACKS`."""

    def _issued(self) -> IssuedRows:
        return self._issued_in(self._learner.snapshot(*self._QUANTILE_TRACKS))

    def _period_band(self, level: float, limits: Limits, of: Any, over: Any) -> Band:
        return Statistic.calibrated(self._issued(), of, over).band(level, limits)

    def _predict_period_band(
        self, coming: tuple[Any, Any, Any], level: float, limits: Limits, of: Any, over: Any
    ) -> Band:
        """The same for the periods of some `coming` experts, activations and context."""
        with self._learner.lock:
            snapshot, rows = self._learner.preview_all(*coming, *self._QUANTILE_TRACKS)
            return Statistic.calibrated(self._issued_in(snapshot), of, over).holding(rows).band(level, limits)


Model = TypeVar("Model", bound=OnlineModel)


def learner_of(model: OnlineModel) -> Learner:
    """What holds a model's rows and runs its rules."""
    return model._learner  # noqa: SLF001


def issued_rows(model: OnlineModel) -> IssuedRows:
    """The law that a model issued for each row."""
    return model._issued()  # noqa: SLF001


def contents_of(model: OnlineModel) -> storage.Contents:
    """All that a file or a copy holds of a model."""
    return storage.Contents(model._options, *model._learner.contents())  # noqa: SLF001


def restored(kind: type[Model], contents: storage.Contents, seen: storage.Digests) -> Model:
    """The model that has these contents, and has seen these files."""
    model = kind(**contents.settings)
    model._learner.restore(contents.history, contents.results)  # noqa: SLF001
    model._seen = seen  # noqa: SLF001
    return model
