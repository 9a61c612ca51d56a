"""How a mixture shows itself. The views are imported on first use, since they load matplotlib."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pandas as pd

from mixture._scores import table


class Viewed:
    """The tables, figures, explorer and report of `Mixture`."""

    def summary(self: Any, by: Any = None, period: Any = None) -> pd.DataFrame:
        """The mixture beside the plain average, its experts and the oracles, all on the same rows.

        `by` is a grouping such as "month", "weekday" or "hour". `period` is a label such as "2014-03", or a
        pair (first, last). `MAPE` and `gain` are in per cent, and `bias` is forecast less observation.
        `gain` is the share of the best expert's loss that is saved, and `p_value` tests it (Diebold–Mariano).
        """
        forecasts = {"mixture": self.predictions.to_numpy()}
        return table.summary(
            self._data(), self.loss_function, forecasts, schedule=self.schedule, by=by, period=period
        )

    def plot(self, kind: str = "overview", **options: Any) -> Any:
        """A matplotlib figure, or the `ax` that was passed. Every kind takes `ax`, `period`, `title`, `unit`.

        The kinds are "overview", "forecast", "fan", "coverage", "weights", "distribution", "contribution",
        "correction", "parameters", "loss", "residuals", "average", "ranking", "regret", "switches", "errors",
        "calendar" and "learned".
        """
        from mixture import _views

        return _views.plot_mixture(self, kind, **options)

    def rerun(self: Any, *, experts: Any = None, **changes: Any) -> Any:
        """A new mixture on the same rows, with only the `experts` named and the `changes` to its options."""
        data, options = self._data(), {**self._settings, "schedule": self.schedule}
        alone = not pd.api.types.is_list_like(experts) or (
            isinstance(experts, tuple) and experts in list(data.names)
        )
        chosen = list(data.names if experts is None else [experts] if alone else experts)
        columns = data.names.get_indexer(chosen)
        if (columns < 0).any():
            raise ValueError(f"No expert is named {chosen[columns.argmin()]!r}. They are {list(data.names)}.")
        if options["prior"] is not None:
            options["prior"] = self._started().prior[columns]
        if data.awake is not None:
            options["awake"] = data.awake[:, columns]
        if data.context is not None:
            options["context"] = pd.DataFrame(data.context, data.index, data.context_names)
        return type(self)(self.y, self.experts.iloc[:, columns], **options | changes)

    def explore(self: Any) -> Any:
        """Widgets to try other rules, losses, experts and views in Jupyter. The mixture stays as it is."""
        from mixture._views.explorer import Explorer

        return Explorer(self)

    def report(
        self: Any,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        level: float = 0.9,
        unit: str | None = None,
    ) -> Path:
        """Write one self-contained, printable HTML file, with a band at `level`, and return its path."""
        from mixture._views.report import write_report

        return write_report(self, path, title, level, unit)

    def to_frame(self: Any) -> pd.DataFrame:
        """A row for each forecast: `y`, `forecast`, `error`, `correction`, then `weight_<name>` and so on."""
        y, forecast = self.y.to_numpy(), self.predictions.to_numpy()
        own = pd.DataFrame({"y": y, "forecast": forecast, "error": forecast - y}, self.y.index)
        parts = {"weight": self.weights, "expert": self.experts, "parameter": self.parameters}
        named = [
            part.set_axis([f"{role}_{name}" for name in part.columns], axis=1) for role, part in parts.items()
        ]
        return pd.concat([own, self.correction, *named], axis=1)

    def __repr__(self) -> str:
        from mixture import _views

        return _views.mixture_text(self)

    def _repr_html_(self) -> str:
        from mixture import _views

        return _views.mixture_html(self)
