"""The object that users call."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Hashable
from typing import Any, Self

import pandas as pd

from mixture._base.arguments import read_level
from mixture._base.holidays import plain_holidays
from mixture._base.losses import Function, Loss
from mixture._base.schedule import Schedule
from mixture._base.timing import read_schedule
from mixture._fleet.raw import is_fleet
from mixture._forecaster import saving, steps
from mixture._forecaster.audit import Account, account_of, fits_of, flags_of, issues_of, rows_of
from mixture._forecaster.fleet import saving as fleet_saving
from mixture._forecaster.rows import first_rows
from mixture._forecaster.state import Recipe, State
from mixture._forecaster.timetable import Timetable, read_issued, read_start
from mixture._mixture import Mixture
from mixture._online import contents_of, restored
from mixture._screen.flags import runs_of
from mixture._state import storage
from mixture.experts._backtest.inputs import named_covariates, read_past_only, read_vintages
from mixture.experts._backtest.ledger import Ledger
from mixture.experts._backtest.roster import named_builders
from mixture.rules import Rule

_KIND = "Forecaster"
Choice = dict[str, Any]  # the arguments by which a mixture's methods choose the rows of one issue
Reading = Callable[[Mixture, Choice], Any]


class Forecaster:
    """The builders, the mixture and its bands as one object, which is saved and run every day.

    It backtests from `start` to the latest issue that the observations have reached. Each later issue resumes
    that backtest, so it gives the numbers that a longer backtest would.

    Args:
        data, target, start, schedule, vintages, past_only, builders, refit, window: as for `experts.build`.
        holidays, screen, limits, threads, progress: likewise. The mixture takes the first three as well.
        id, time, hierarchy, covariates: as for `experts.build`. They make it the forecaster of a fleet.
        model, loss, tau, gradient, prior: as for `Mixture`.
        context: the names of numeric columns of `data`, for the rules that use covariates.

    >>> from mixture import datasets, experts
    >>> load = datasets.victoria().loc["2014-10":]
    >>> history, gam = load[:"2014-12-30"], experts.GAM()
    >>> desk = Forecaster(history, "load", "2014-12-20", schedule="day ahead", builders=gam, progress=False)
    >>> tomorrow = desk.update(load.loc["2014-12-31", ["temperature", "holiday"]]).forecast(0.9)
    >>> list(tomorrow), len(tomorrow)
    (['forecast', 'lower', 'upper'], 48)
    """

    _CARD = "forecaster"  # the view that is its repr
    _state: State
    _seen: storage.Digests
    _lock: threading.RLock

    def __new__(cls, data: Any = None, *_: Any, **options: Any) -> Self:
        many = is_fleet(data, *(options.get(name) for name in ("id", "time", "hierarchy", "covariates")))
        return object.__new__(_fleet_class() if many else cls)

    def __init__(
        self,
        data: Any,
        target: Hashable,
        start: Any,
        *,
        schedule: Schedule | str,
        model: str | Rule = "auto",
        vintages: Any = None,
        past_only: Any = None,
        holidays: Any = None,
        builders: Any = None,
        refit: Any = "auto",
        window: Any = None,
        loss: str | Function | Loss = "square",
        tau: float | None = None,
        gradient: bool = True,
        prior: Any = None,
        context: Any = None,
        screen: bool = True,
        limits: Any = None,
        id: Hashable = None,
        time: Hashable = None,
        hierarchy: Any = None,
        covariates: Any = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> None:
        timing = read_schedule(schedule)
        if not isinstance(timing, Schedule):
            raise TypeError(f"schedule must say when future issues come, as a Schedule does, not {timing!r}.")
        options = {"tau": tau, "gradient": gradient, "prior": prior, "screen": screen, "limits": limits}
        mixture = Mixture(None, None, model, loss, schedule=timing, **options)  # type: ignore[arg-type]
        rows = first_rows(data, target)
        held, covariates = read_vintages(vintages, rows.index, target), rows.columns.drop([target])
        recipe = Recipe(
            target,
            read_start(start, rows.index),
            timing,
            read_past_only(past_only, covariates, held.columns),
            named_builders(builders, timing),
            refit,
            window,
            bool(screen),
            limits,
            threads,
            plain_holidays(holidays),
        )
        known_ahead = covariates.drop([*recipe.past_only, *held], errors="ignore")
        context, flags = named_covariates(context, list(known_ahead), "context"), runs_of(rows.index, [])
        state = State(recipe, context, rows, None if vintages is None else held, Ledger(), flags, mixture)
        self._state, self._seen, self._lock = self._begun(state, progress), {}, threading.RLock()

    @property
    def mixture(self) -> Mixture:
        """The mixture of all that is issued so far. It is there to be read: feed the forecaster, not it."""
        return self._state.mixture

    @property
    def fits(self) -> pd.DataFrame:
        """The fitted builders: a row for each refit (and lead, under a horizon), and a column for each."""
        return fits_of(self._state)

    @property
    def flags(self) -> pd.DataFrame:
        """What was set aside or filled: a row for each run, with its start, end, column, reason and rows."""
        return flags_of(self._state)

    @property
    def data(self) -> pd.DataFrame:
        """The raw rows, each value as it was last given."""
        return self._state.rows.copy()

    @property
    def issues(self) -> pd.DatetimeIndex:
        """The times of the issues that are made."""
        return issues_of(self._state)

    def update(self, data: Any = None, *, vintages: Any = None, revise: bool = False) -> Self:
        """Add raw rows by label, in place. A refused or interrupted call changes nothing.

        Issues that were missed are made, as far as the readings are all in. The latest is left to `forecast`.

        Args:
            data: rows with any of the columns. NaN says nothing. A covariate may change until the
                observations have reached its time.
            vintages: further forecasts of covariates, on an (issued, time) index.
            revise: allow new values in place of settled ones. What was issued stays as it is. Rows that hold
                nothing but NaN then withdraw those values.
        """
        with self._lock:
            state = self._state if data is None else steps.with_new_rows(self._state, data, revise)
            if vintages is not None:
                state = steps.with_new_vintages(state, vintages, revise)
            self._state = steps.caught_up(state)
        return self

    def forecast(
        self,
        level: float = 0.9,
        *,
        of: str | None = None,
        over: Any = None,
        issued: Any = None,
        without: Any = None,
    ) -> pd.DataFrame:
        """Make and record an issue, and give its `forecast`, `lower` and `upper`.

        Asking again changes nothing.

        Args:
            level: the share of the observations that the band should hold.
            of, over: as for `Mixture.band`, for a row on each period that the issue forecasts whole.
            issued: the time of the issue, or its date. The default is the latest that the observations have
                reached. A later one is made from what there is, as are any before it.
            without: the names of covariates that are not to be had. They then count as dead feeds.
        """
        level = read_level(level)

        def ends(mixture: Mixture, _: Choice) -> pd.DataFrame:
            band = mixture.band(level, of=of, over=over)
            return pd.DataFrame({"forecast": band.predictions, "lower": band.lower, "upper": band.upper})

        return self._of_issue(ends, issued, without)

    def quantiles(self, taus: Any, *, issued: Any = None, without: Any = None) -> pd.DataFrame:
        """Make and record an issue, and give its quantiles.

        Args:
            taus: as for `Mixture.quantiles`.
            issued, without: as for `forecast`.
        """
        return self._of_issue(lambda mixture, _: mixture.quantiles(taus), issued, without)

    def scenarios(self, n: int, *, seed: int = 0, issued: Any = None, without: Any = None) -> pd.DataFrame:
        """Make and record an issue, and give paths on its rows.

        Args:
            n, seed: as for `Mixture.scenarios`.
            issued, without: as for `forecast`.
        """
        return self._of_issue(lambda mixture, rows: mixture.scenarios(n, seed=seed, **rows), issued, without)

    def peak_times(self, over: Any = "1D", *, issued: Any = None, without: Any = None) -> pd.Series:
        """Make and record an issue, and give the probability that each row is the highest of its period.

        Args:
            over: as for `Mixture.peak_times`.
            issued, without: as for `forecast`.
        """
        return self._of_issue(lambda mixture, rows: mixture.peak_times(over, **rows), issued, without)

    def probability_above(
        self,
        value: float,
        *,
        of: str | None = None,
        over: Any = None,
        issued: Any = None,
        without: Any = None,
    ) -> pd.Series:
        """Make and record an issue, and give the probability that each row or period is above a value.

        Args:
            value, of, over: as for `Mixture.probability_above`.
            issued, without: as for `forecast`.
        """
        return self._of_issue(
            lambda mixture, _: mixture.probability_above(value, of=of, over=over), issued, without
        )

    def account(self, issued: Any = None) -> Account:
        """How an issue came about: its `fits`, its `flags`, and in `rows` what each expert said.

        Args:
            issued: the time of the issue, or its date. The default is the latest that is made.
        """
        return account_in(self._state, issued)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to one file, atomically and without pickle.

        It raises `FileExistsError` if the file has changed since this forecaster loaded or saved it.

        Args:
            path: the file's exact name.
        """
        with self._lock:
            storage.write(path, self._seen, _KIND, contents_of(self._state.mixture), self._as_arrays())

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, builders: Any = None, **own: Any) -> Self:
        """Open a saved file.

        Args:
            path: a file that `save` wrote.
            builders: those of your own, which must be passed again, and are refitted for the next issue.
            own: a `model` or `loss` of your own, which must be passed again too.
        """
        seen: storage.Digests = {}
        contents, arrays = storage.read(path, seen, _KIND, own)
        mixture = restored(Mixture, contents, {})
        with storage.refusing_damage(path, _KIND):
            state = saving.from_arrays(arrays, mixture)
        state = saving.with_own_builders(state, builders)
        loaded: Any
        if fleet_saving.HEADER in arrays:
            loaded = object.__new__(_fleet_class())
            with storage.refusing_damage(path, _KIND):
                loaded.__setstate__(((state, seen), fleet_saving.from_arrays(arrays, state, own)))
        else:
            loaded = object.__new__(cls)
            loaded.__setstate__((state, seen))
        return loaded

    def __getstate__(self) -> tuple[State, storage.Digests]:
        return self._state, dict(self._seen)

    def __setstate__(self, parts: tuple[State, storage.Digests]) -> None:
        self._state, self._seen = parts
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        from mixture import _views

        with self._lock:
            return _views.card(self._CARD, self).text()

    def _repr_html_(self) -> str:
        from mixture import _views

        with self._lock:
            return _views.card(self._CARD, self).html()

    def _of_issue(self, read: Reading, issued: Any, without: Any) -> Any:
        """Make an issue if need be, and give its part of what is read from the mixture."""
        with self._lock:
            state = self._state
            table, issue = _find(state, issued)
            without = named_covariates(without, state.covariates, "without")
            if issue > table.made(state.ledger.until):
                state = steps.issued(state, table, issue, without)
            result = part_of_issue(read, state, table, issue)
            self._state = state
        return result

    @staticmethod
    def _begun(state: State, progress: bool) -> State:
        return steps.caught_up(state, progress)

    def _as_arrays(self) -> storage.Arrays:
        return saving.as_arrays(self._state)


def part_of_issue(read: Reading, state: State, table: Timetable, issue: int) -> Any:
    """One issue's part of what is read from the mixture."""
    moment, times = table.issued[issue], table.rows(issue)
    choice = {"issued": moment} if state.recipe.schedule.horizon else {"period": (times[0], times[-1])}
    result = rows_of(read(state.mixture, choice), table, issue)
    result.attrs["issued"] = moment.isoformat()
    return result


def account_in(state: State, issued: Any) -> Account:
    """The account of the issue that is named, or else of the latest that is made."""
    table, issue = _find(state, issued)
    made = table.made(state.ledger.until)
    if issued is not None and issue > made:
        raise ValueError(
            f"The issue of {table.issued[issue]} is not made: the latest is at {table.issued[made]}. "
            "Make it with forecast(issued=...)."
        )
    return account_of(state, table, made if issued is None else issue)


def _find(state: State, issued: Any) -> tuple[Timetable, int]:
    """The issue that is named, or else the latest that the observations have reached."""
    if issued is None:
        table = state.timetable()
        return table, max(table.reached(state.observed), 0)
    moment = read_issued(issued, state.rows.index)
    table = state.timetable(moment)
    return table, table.number(moment)


def _fleet_class() -> Any:
    from mixture._forecaster.fleet.forecaster import Fleet  # which imports this module

    return Fleet
