"""A pretrained Chronos model, by the optional `chronos-forecasting` package."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mixture._bands.levels import quantile
from mixture._base.arguments import read_levels, whole
from mixture._base.arrays import Floats, Ints
from mixture.experts._features.grid import TimeGrid
from mixture.experts._features.table import Features
from mixture.experts.builder import Builder

_BATCH = 16  # issues in one call of the model
_FEWEST_ROWS = 4
_LOCK = threading.Lock()  # PyTorch takes all the cores itself, and threads cannot safely import it at once


@dataclass(frozen=True)
class Pretrained(Builder):
    """A Chronos model, which forecasts from the latest rows with no training (Ansari and others, 2025).

    Pick it when history or covariates are lacking. It needs the extra `pretrained`. Such a model may have
    seen a public series in training, which flatters a backtest on it.

    Args:
        model: a name on the Hugging Face hub, or a folder. Chronos-2 reads covariates; Chronos-Bolt does not.
        quantiles: levels between 0 and 1. There is then a column for each. By default it gives the median.
        context: how many steps of the past it reads, at most.
        covariates: False leaves them out. Each takes about as much time as the target.
        correct: whether the forecasts are corrected online, from their own errors.

    >>> Pretrained("amazon/chronos-2").name
    'chronos-2'
    """

    model: str | os.PathLike[str] = "amazon/chronos-2"
    quantiles: Sequence[float] | None = None
    _: KW_ONLY
    context: int = 2048
    covariates: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.model, str | os.PathLike) or not self.model:
            raise TypeError(
                f"model must be a name such as 'amazon/chronos-2', or a path, not {self.model!r}."
            )
        if isinstance(self.model, os.PathLike) or os.path.isdir(self.model):  # a job may start elsewhere
            object.__setattr__(self, "model", os.path.abspath(self.model))
        if self.quantiles is not None:
            levels = np.unique(read_levels(self.quantiles, "quantiles"))
            object.__setattr__(self, "quantiles", tuple(levels.tolist()))
        whole(self.context, "context", _FEWEST_ROWS)

    @property
    def name(self) -> str:
        """The last part of the model's name, unless `builders` is a dict."""
        return Path(self.model).name

    def needs(self, grid: TimeGrid) -> int:
        """A day of observations, or four.

        Args:
            grid: the data's frequency and seasons.
        """
        return max(grid.per_day, _FEWEST_ROWS)

    def lead_groups(self, count: int) -> list[range]:
        """One for all leads, since nothing is fitted.

        Args:
            count: how many leads there are.
        """
        return [range(1)]

    def fit(self, features: Features, y: Floats) -> Pretrained:
        """The builder itself, once its model has loaded.

        Args:
            features: the training rows.
            y: their target, NaN where it is missing.
        """
        with _LOCK:
            _pipeline(str(self.model))
        return self

    def predict(self, features: Features) -> Floats | pd.DataFrame:
        """The median of each row, or a frame with a column for each level, and for the median.

        Args:
            features: the rows to forecast.
        """
        with _LOCK:
            pipeline = _pipeline(str(self.model))
            names = [*features.roles.measurements, *features.roles.flags]
            names = names if self.covariates and _reads_covariates(pipeline) else []
            own = np.array(pipeline.quantiles)
            issued = np.full((len(features), len(own)), np.nan)
            for batch in _batches(features, min(self.context, pipeline.model_context_length)):
                for issue, paths in zip(batch, _paths(pipeline, batch, features, names), strict=True):
                    issued[issue.rows] = paths[issue.steps - 1]
        if self.quantiles is None:
            return quantile(issued, 0.5, own)
        return pd.DataFrame({tau: quantile(issued, tau, own) for tau in sorted({*self.quantiles, 0.5})})

    def select(self, forecasts: pd.DataFrame) -> pd.DataFrame:
        """The levels that were asked for.

        Args:
            forecasts: those and the median, from which a correction learns.
        """
        return forecasts if self.quantiles is None else forecasts[list(self.quantiles)]


class _Issue(NamedTuple):
    past: Floats  # the target up to the issue, with NaN in gaps
    rows: Ints
    steps: Ints  # how far each row lies beyond it, from 1

    @property
    def reach(self) -> int:
        return int(self.steps.max())


def _batches(features: Features, context: int) -> Iterator[list[_Issue]]:
    """The issues that have a past to go by. A batch reaches equally far, as that sways the model."""
    horizon = features.numbers("horizon").astype(int)
    for recent in features.recent(context):
        by_reach: dict[int, list[_Issue]] = {}
        for places in pd.Series(recent.rows).groupby(features.origins[recent.rows]).indices.values():
            rows, first = recent.rows[places], places[0]
            unreported = np.full(recent.steps[first] - horizon[rows[0]], np.nan)
            past = np.append(recent.values[recent.lines[first]], unreported)[-context:]
            if len(seen := np.flatnonzero(~np.isnan(past))):
                issue = _Issue(past[seen[0] :], rows, horizon[rows])
                by_reach.setdefault(issue.reach, []).append(issue)
        for issues in by_reach.values():
            yield from (issues[start : start + _BATCH] for start in range(0, len(issues), _BATCH))


def _paths(pipeline: Any, batch: list[_Issue], features: Features, names: list[str]) -> list[Floats]:
    """For each issue, the model's quantiles as steps × levels."""
    import torch

    # The model works in single precision, so it gets numbers near 0 and 1.
    scales = [(np.nanmean(issue.past), np.nanstd(issue.past)) for issue in batch]
    pasts = [(issue.past - mean) / (size or 1) for issue, (mean, size) in zip(batch, scales, strict=True)]
    inputs: list[Any] = [torch.tensor(past, dtype=torch.float32) for past in pasts]
    if names:
        inputs = [{"target": past, "past_covariates": {}, "future_covariates": {}} for past in inputs]
    furthest = np.array([issue.rows[issue.steps.argmax()] for issue in batch])
    for name in names:
        lines = features.leading_up_to(name, furthest, max(map(len, pasts)) + batch[0].reach)
        for own, past, line in zip(inputs, pasts, lines, strict=True):
            values = _encoded(line[-len(past) - batch[0].reach :], past, features.levels(name) is not None)
            own["past_covariates"][name], own["future_covariates"][name] = np.split(values, [len(past)])
    issued = pipeline.predict(inputs, prediction_length=batch[0].reach)
    standard = [np.sort(each.double().numpy().reshape(-1, batch[0].reach).T) for each in issued]
    return [mean + size * each for each, (mean, size) in zip(standard, scales, strict=True)]


def _encoded(line: Floats, past: Floats, categorical: bool) -> Floats:
    """A covariate in the scale of its past. A category stands for its mean target there."""
    values = pd.Series(line)
    if categorical:
        values = values.fillna(-1)
        values = values.map(pd.Series(past).groupby(values[: len(past)]).mean()).fillna(0)
    known = values[: len(past)]
    if not known.max() > known.min():  # nothing tells what a change would do
        return np.zeros(len(line))
    return ((values - known.mean()) / known.std()).to_numpy(copy=True)


def _reads_covariates(pipeline: Any) -> bool:
    from chronos import Chronos2Pipeline

    return isinstance(pipeline, Chronos2Pipeline)


@functools.lru_cache(4)
def _pipeline(model: str) -> Any:
    try:
        from chronos import BaseChronosPipeline, ForecastType
    except ImportError as error:
        raise ImportError(
            f"Pretrained needs the package chronos-forecasting, with PyTorch: {error}. Install the extra "
            "'mixture-forecast[pretrained]', or run `pip install chronos-forecasting`."
        ) from error
    try:
        pipeline = BaseChronosPipeline.from_pretrained(model)
    except (OSError, ValueError) as error:
        raise OSError(
            f"The model {model!r} could not be loaded. Give the name of a Chronos model on the Hugging Face "
            f"hub, such as 'amazon/chronos-2', or a folder that holds one. {error}"
        ) from error
    if pipeline.forecast_type is not ForecastType.QUANTILES:
        raise ValueError(f"{model!r} draws its forecasts at random. Use a Chronos-2 or Chronos-Bolt model.")
    return pipeline
