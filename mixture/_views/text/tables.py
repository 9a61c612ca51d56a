"""Frames of scores as text, and the captions that they print with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mixture._base.words import count, listing
from mixture._scores.ablation import MOST_EXHAUSTED
from mixture._scores.contest import SIGNIFICANCE
from mixture._views.text.cards import Card, TextTable
from mixture._views.text.formats import (
    MISSING,
    labels_of,
    level_of,
    name_of,
    number,
    percent,
    signed_percent,
    typical,
)

_MOST_ROWS = 200
_MOST_EXPERTS = 8  # columns, in the table of the worst periods
_TEST = f"The verdict is unclear unless p < {SIGNIFICANCE} (Diebold–Mariano)."


def _p_value(value: float) -> str:
    if np.isnan(value):
        return MISSING
    return "<0.001" if value < 0.001 else f"{value:.3f}"


_FORMATS: dict[Any, Callable[[Any], str]] = {
    "MAPE": lambda value: percent(value / 100, 2),
    **dict.fromkeys(["gain", "mixture_gain", "cost"], signed_percent),
    "weight": lambda value: number(value, 1.0),
    "p_value": _p_value,
    "awake": lambda value: percent(value, 0),
    **dict.fromkeys(["rows", "left_out", "faulty", "lost", "misses"], "{:,}".format),
    **dict.fromkeys(["coverage", "below", "above"], percent),
}


def table_of(frame: pd.DataFrame, most: int | None = None) -> TextTable:
    """A frame as text, with as many decimals as each column needs. Past `most` rows, some are cut out."""
    cut = most - 2 if most and len(frame) > most else 0
    if cut:
        frame = pd.concat([frame.iloc[:cut], frame.iloc[-2:]])  # a summary ends in its two oracles
    labels = [labels_of(frame.index.get_level_values(level)) for level in range(frame.index.nlevels)]
    for outer in labels[:-1]:
        outer[1:] = ["" if new == old else new for old, new in pairwise(outer)]
    columns = [_cells(frame, place) for place in range(frame.shape[1])]
    rows = [list(row) for row in zip(*labels, *columns, strict=True)]
    strong = [row for row, kind in enumerate(frame.get("kind", ())) if kind == "mixture"]
    header = ["" if name is None else name_of(name) for name in [*frame.index.names, *frame.columns]]
    if cut:
        rows.insert(cut, ["…", *[""] * (len(header) - 1)])
        strong = [row + 1 if row >= cut else row for row in strong]
    starts_with_kind = list(frame.columns[:1]) == ["kind"]
    return TextTable(header, rows, len(labels) + 1 if starts_with_kind else len(labels), strong)


def _cells(frame: pd.DataFrame, place: int) -> list[str]:
    name, column = frame.columns[place], frame.iloc[:, place]
    if name in _FORMATS and column.dtype.kind in "fib":
        return [_FORMATS[name](value) for value in column.tolist()]
    if column.dtype.kind != "f":
        return [
            MISSING if missing else name_of(value)
            for value, missing in zip(column, column.isna(), strict=True)
        ]
    like = typical(column)
    if name in ("MAE", "bias", "raw_RMSE", "mixture_RMSE") and "RMSE" in frame:
        like = typical(frame["RMSE"])
    elif str(name).startswith("expert_") and "error" in frame:
        like = typical(frame["error"])
    elif name == "bias" and "error" in frame:
        like = typical([column.abs().max()])
    if name == "loss" and (like or 0) >= 1e8:  # a square of large numbers would push the table off the page
        return [MISSING if np.isnan(value) else f"{value:.3e}" for value in column]
    return [number(value, like) for value in column]


def summary_card(summary: pd.DataFrame, most: int | None = _MOST_ROWS) -> Card:
    """The repr of a summary, with at most `most` rows. It leaves out the columns that would add nothing."""
    frame = pd.DataFrame(summary).drop(columns=["significant", "awake"], errors="ignore")
    if "MAPE" in frame and frame["MAPE"].isna().all():
        frame = frame.drop(columns="MAPE")
    title, frame = _with_rows("Scores", frame)
    facts, against = _facts(summary.attrs), summary.attrs.get("against")
    if "left_out" in frame and frame.index.nlevels == 1 and frame["left_out"].nunique() == 1:
        title += f", without {count(frame['left_out'].iloc[0], 'faulty observation')}"
        frame = frame.drop(columns="left_out")
    benchmark = "the best expert" if against is None else name_of(against)
    note = (
        f"Bias is forecast less observation. Gain and verdict are against {benchmark}: gain is the share "
        f"of its loss that is saved. {_TEST} Oracles are fitted in hindsight."
    )
    if "mixture_gain" in frame:
        note += (
            " Each forecast is scored on its own rows, and compared on those that both have. On its rows, "
            "the mixture has mixture_RMSE, and saves mixture_gain of its loss."
        )
    if "left_out" in frame:
        note += " left_out counts the faulty observations, which are not scored."
    if "faulty" in frame:
        note += " faulty counts the forecasts that were set aside, through which an expert sleeps."
    if "raw_RMSE" in frame:
        note += " raw_RMSE takes every value as it was given."
    facts |= covariates_fact(summary.attrs.get("covariates", ()))
    return Card(title, facts, table_of(frame, most), note)


def _with_rows(title: str, frame: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """Move the count of rows to the title, if it is the same on every line."""
    if "rows" not in frame or frame["rows"].nunique() != 1:
        return title, frame
    title += f" on {count(frame['rows'].iloc[0], 'row')}"
    if frame.index.nlevels > 1:
        title += " a group"
    return title, frame.drop(columns="rows")


def _facts(attrs: dict[Any, Any]) -> dict[str, str]:
    return {name: attrs.get(name, "") for name in ("schedule", "loss")}


def covariates_fact(names: Sequence[str]) -> dict[str, str]:
    """Which covariates built experts took as known, since observed ones flatter a backtest."""
    return {"covariates": f"{', '.join(names)} (taken as known in advance)"} if names else {}


def ablation_card(table: pd.DataFrame) -> Card:
    """The repr of `Mixture.ablation`."""
    frame, note = pd.DataFrame(table), ""
    if "near_duplicate" in frame and frame["near_duplicate"].isna().all():
        frame = frame.drop(columns="near_duplicate")
    else:
        note = " An expert with a near-duplicate costs little alone, but the two together may cost much."
    return _trials_card("Scores without each expert", frame, table.attrs, note)


def best_sets_card(table: pd.DataFrame) -> Card:
    """The repr of `Mixture.best_sets`."""
    frame, note = pd.DataFrame(table), " The sets are chosen in hindsight, which flatters them."
    if len(frame) > MOST_EXHAUSTED:
        note += " The search is stepwise, and may miss the best."
    if "experts" in frame:
        frame = frame.assign(experts=set_words(frame["experts"].tolist()))
    return _trials_card("Best sets of experts", frame, table.attrs, note)


def set_words(sets: Sequence[Sequence[Any]], text: Callable[[Any], str] = name_of) -> list[str]:
    """Sets of experts by their members, or by what they lack of the largest where that is shorter."""
    everyone, words = max(sets, key=len, default=()), []
    for members in sets:
        present = set(members)
        lacking = [text(name) for name in everyone if name not in present]
        if not lacking:
            words.append("all")
        elif len(lacking) < len(members) and len(members) > 3:
            words.append(f"all but {listing(lacking)}")
        else:
            names = [text(name) for name in members]
            words.append(", ".join(names) if len(names) <= 4 else listing(names))
    return words


def _trials_card(title: str, frame: pd.DataFrame, attrs: dict[Any, Any], more: str) -> Card:
    title, frame = _with_rows(title, frame)
    suffix = "%" if attrs["measure"] == "MAPE" else ""
    facts = _facts(attrs) | {"all experts": f"{attrs['measure']} {number(attrs['error'])}{suffix}"}
    note = f"Cost is the rise in the loss, against the mixture of all the experts. {_TEST}{more}"
    if "lost" in frame:
        note += " lost counts the rows that would have no forecast, which are not scored."
    return Card(title, facts, table_of(frame.rename(columns={"error": attrs["measure"]}), _MOST_ROWS), note)


def worst_card(table: pd.DataFrame) -> Card:
    """The repr of `Mixture.worst`. Of many experts, it shows those that did best in these periods."""
    frame, measure = pd.DataFrame(table), table.attrs["measure"]
    experts = [name for name in frame if str(name).startswith("expert_")]
    hidden = frame[experts].mean().sort_values(kind="stable").index[_MOST_EXPERTS:]
    note = (
        f"Bias is forecast less observation. Misses are the rows outside the "
        f"{level_of(table.attrs['level'])} band. Each expert's column is its {measure}."
    )
    if measure == "MAPE":
        note += " Errors are in per cent."
    if len(hidden):
        note += f" The frame also has {count(len(hidden), 'expert')} that did worse in these periods."
    frame = frame.drop(columns=hidden)
    if "flags" in frame and not frame["flags"].any():
        frame = frame.drop(columns="flags")
    text = table_of(frame, _MOST_ROWS)
    header = [measure if name == "error" else name.removeprefix("expert_") for name in text.header]
    return Card("The worst periods", _facts(table.attrs), text._replace(header=header), note)
