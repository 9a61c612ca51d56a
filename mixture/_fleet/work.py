"""One job on each series, in one pool of threads. A series that fails leaves the others alone."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, NoReturn, TypeVar

from mixture._base.arguments import whole
from mixture._base.threads import one_blas_thread
from mixture._base.warning import warn_user
from mixture._base.words import count, listing

FAILURES = "failures"  # the key in a result's `attrs` that has the cause of each, by id
TELLING = 8  # if so many series fail and none works, the rest would fail too

Result = TypeVar("Result")
Failures = dict[Hashable, str]


class Outcomes(NamedTuple, Generic[Result]):
    """What a job gave for each series, or else the error that it raised."""

    results: dict[Hashable, Result]
    errors: dict[Hashable, Exception]

    @property
    def failures(self) -> Failures:
        """Each error in words."""
        return causes_of(self.errors)

    def require_all(self) -> None:
        """Raise the first error, if there is any, under its series' id."""
        if self.errors:
            raise_first(self.errors)

    def require_any(self, among: int = 1) -> None:
        """Likewise, but only if all of at least so many series failed: the fault is then in the call."""
        if len(self.errors) >= among and not self.results:
            self.require_all()


def on_each(
    work: Callable[[Hashable], Result],
    ids: Sequence[Hashable],
    threads: int | None,
    title: str | None = None,
    batch: int = 1,
) -> Outcomes[Result]:
    """Call `work` on each id, and keep the outcomes in their order.

    Args:
        threads: how many series run at once; by default, one for each core.
        title: that of a progress bar, if one is wanted.
        batch: how many series a thread takes at a time, where each is very little work.
    """
    from tqdm.auto import tqdm

    def attempt(labels: Sequence[Hashable]) -> Outcomes[Result]:
        outcomes: Outcomes[Result] = Outcomes({}, {})
        for label in labels:
            try:
                outcomes.results[label] = work(label)
            except (MemoryError, ImportError, Warning):  # these are no fault of the series
                raise
            except Exception as error:
                outcomes.errors[label] = error.with_traceback(None)  # whose frames hold the series' arrays
        return outcomes

    pool = ThreadPoolExecutor(os.cpu_count() if threads is None else whole(threads, "threads", 1))
    try:
        with tqdm(total=len(ids), desc=title, unit=" series", delay=1, disable=title is None) as bar:
            # The first runs alone: it imports libraries, which threads cannot safely do at once.
            every = attempt(ids[:1])
            bar.update(len(ids[:1]))
            with one_blas_thread():  # once for all, since it takes as long as a small series
                for some in pool.map(attempt, [ids[at : at + batch] for at in range(1, len(ids), batch)]):
                    every.results.update(some.results)
                    every.errors.update(some.errors)
                    bar.update(len(some.results) + len(some.errors))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # so that Ctrl-C ends the wait at once
    return every


def raise_first(errors: Mapping[Hashable, Exception]) -> NoReturn:
    """Raise the first of some series' errors, under its id."""
    label, error = next(iter(errors.items()))
    others = f" In all, {len(errors):,} series failed." if len(errors) > 1 else ""
    raise ValueError(f"Series {label!r}: {_cause_of(error)}{others}") from error


def causes_of(errors: Mapping[Hashable, Exception]) -> Failures:
    """Each series' error in words."""
    return {label: _cause_of(error) for label, error in errors.items()}


def _cause_of(error: Exception) -> str:
    """A refusal's own words, or any other error with its type."""
    return str(error) if isinstance(error, ValueError | TypeError) else f"{type(error).__name__}: {error}"


def report_failures(
    failures: Mapping[Hashable, str], distributed: bool = False, where: str = f'.attrs["{FAILURES}"]'
) -> None:
    """One warning for the series that failed, if any did. A Dask result keeps no list, so it has them all."""
    if not failures:
        return
    title = f"{count(len(failures), 'series')} failed, and the work on any others went on."
    lines = [f"Series {label!r}: {cause}" for label, cause in failures.items()]
    if distributed:
        warn_from_worker("\n".join([title, *lines]))
    else:
        warn_user("\n".join([title, listing(lines, "\n"), f"See {where}."]))


def warn_from_worker(message: str) -> None:
    """A warning that reaches the user from a Dask worker."""
    from dask.distributed import warn

    warn(message)
