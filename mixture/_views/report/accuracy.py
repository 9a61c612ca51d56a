"""How the forecasts have done, in plain words. Only a clear gain looks like a good result."""

from __future__ import annotations

import numpy as np
import pandas as pd

from mixture._base.leads import count_times, has_leads
from mixture._base.losses import Loss, read_loss
from mixture._base.words import count
from mixture._inputs.lead_rows import clock_leads
from mixture._scores.errors import error_name
from mixture._scores.naive import naive_forecast
from mixture._scores.rows import Observed, band_on
from mixture._scores.standing import Standing
from mixture._views.drawing.selection import why_unscored
from mixture._views.report import page
from mixture._views.report.page import Tile
from mixture._views.report.scope import Extent, Scope
from mixture._views.text.cards import TextTable
from mixture._views.text.formats import MISSING, capital, lead_span, level_of, name_of, number, percent

ABSOLUTE = read_loss("absolute", None)
_FEWEST = 20  # rows by which a range can be judged
_FEW_MISSES, _MANY_MISSES = 0.5, 1.3  # times as many as the level allows


def accuracy_section(scope: Scope, summary: pd.DataFrame | None) -> str:
    """The error, the gain on a naive forecast and how the range held, beside those of another period.

    Args:
        scope: the report's rows.
        summary: the scores of a `Mixture` on them, for a word on its best expert.
    """
    heading, naive = "How accurate the forecasts have been", naive_forecast(scope.mix.snapshot())
    # A forecast that is meant to be high or low is not judged by its distance.
    loss = ABSOLUTE if error_name(scope.loss) in ("RMSE", "MAE", "MAPE") else scope.loss

    def standing_on(extent: Extent) -> Standing | None:
        return Standing.of(band_on(scope.whole_band, extent.rows), naive.to_numpy()[extent.rows], loss)

    standing, level = standing_on(scope.main), scope.band.level
    if standing is None:
        reason = why_unscored(Observed.of_band(scope.band))
        return page.section(heading, [page.paragraph(f"It cannot be told yet: {reason}.", "doubtful")])
    row = [_error_tile(scope, standing, loss), _gain_tile(standing, naive.name), _range_tile(standing, level)]
    parts = [page.tiles(row)]
    other = standing_on(scope.beside) if scope.beside else None
    if scope.beside and other:
        columns = {"in all" if scope.period is None else scope.main.name: standing, scope.beside.name: other}
        parts.append(_side_by_side(scope, columns, naive.name, loss))
        if scope.period is None:
            parts += _lately(other, scope.beside.name, naive.name, level)
    elif scope.period is not None:
        parts.append(page.note("The period before has no scored forecast to set beside these."))
    if summary is not None:
        parts += _best_expert(summary)
    return page.section(heading, [*parts, *_caveats(scope, standing, loss)])


def _measure(loss: Loss) -> str:
    return "average error" if loss is ABSOLUTE else error_name(loss)


def _error(scope: Scope, value: float, loss: Loss) -> str:
    return scope.amount(value) if loss.function is None and not np.isnan(value) else number(value)


def _error_tile(scope: Scope, standing: Standing, loss: Loss) -> Tile:
    words = f"over {count(standing.rows, 'forecast')}"
    if loss is ABSOLUTE and not np.isnan(standing.share):
        words = f"or {percent(standing.share)}, too high or too low, {words}"
    return Tile(capital(_measure(loss)), _error(scope, standing.error, loss), words)


def _gain_tile(standing: Standing, naive: str) -> Tile:
    label = f"Beside {naive}"
    if standing.verdict is None:
        return Tile(label, "Too early to tell", "There are no earlier values.", "doubtful")
    if np.isnan(standing.gain):
        if standing.error > 0:
            return Tile(label, "Worse", "They would have made no error at all.", "bad")
        return Tile(label, "The same", "Neither made any error.")
    size = percent(abs(standing.gain) / 100, 0 if abs(standing.gain) >= 10 else 1)
    chance = ", on too little evidence to be sure." if standing.verdict == "unclear" else "."
    if standing.gain < 0:
        return Tile(label, "Worse", f"The error was {size} larger{chance}", "bad")
    words = f"The error was {size} smaller{chance}"
    if standing.verdict == "unclear":
        return Tile(label, "Not clearly better", words, "doubtful")
    return Tile(label, "Better", words, "good")


def _range_tile(standing: Standing, level: float) -> Tile:
    label, share = f"The {level_of(level)} range held", f"{percent(standing.coverage)} of the time"
    misses = (1 - standing.coverage) / (1 - level)
    if np.isnan(standing.coverage):
        return Tile(label, "Too early to tell", "No forecast with a range has been observed.", "doubtful")
    if standing.rows < _FEWEST:
        return Tile(label, share, "There are too few forecasts to judge by.", "doubtful")
    if misses > _MANY_MISSES and standing.coverage_is_off:
        return Tile(label, share, "It was too narrow: allow for larger errors.", "bad")
    if misses > _MANY_MISSES:
        return Tile(label, share, "That is less often than it should, which could be chance.", "doubtful")
    if misses < _FEW_MISSES:
        return Tile(label, share, "That is more often than it needs to.")
    return Tile(label, share, "That is about as often as it should.", "good")


def _side_by_side(scope: Scope, columns: dict[str, Standing], naive: str, loss: Loss) -> str:
    names = [_measure(loss), f"that of {naive}", "beside those", "the range held", "forecasts scored"]
    cells = [
        [
            _error(scope, each.error, loss),
            _error(scope, each.naive_error, loss),
            MISSING if each.verdict is None else _gain_tile(each, naive).value.lower(),
            percent(each.coverage),
            f"{each.rows:,}",
        ]
        for each in columns.values()
    ]
    return page.table(TextTable(["", *columns], list(zip(names, *cells, strict=True))))


def _lately(standing: Standing, when: str, naive: str, level: float) -> list[str]:
    """A warning of a bad spell, which a long good record would hide."""
    faults = []
    if standing.verdict == "worse":
        faults.append(f"the forecasts were worse than {naive}")
    if _range_tile(standing, level).tone == "bad":
        faults.append("the range was too narrow")
    return [page.paragraph(f"In {when}, {' and '.join(faults)}.", "bad")] if faults else []


def _best_expert(summary: pd.DataFrame) -> list[str]:
    experts = summary.index[summary["kind"] == "expert"]
    if len(experts) < 2:
        return []
    start, best = f"The forecast combines {len(experts):,} others.", name_of(experts[0])
    verdict = summary["verdict"].iloc[0]
    if verdict == "worse":
        return [page.paragraph(f"{start} The best of them, {best}, would have done better alone.", "bad")]
    how = "better than" if verdict == "better" else "neither clearly better nor clearly worse than"
    return [page.paragraph(f"{start} It did {how} the best of them, {best}.")]


def _caveats(scope: Scope, standing: Standing, loss: Loss) -> list[str]:
    """What these figures leave out, or take for granted."""
    index, left_out, notes = scope.band.y.index, scope.snapshot.findings().left_out(), []
    if left_out:
        notes.append(
            f"They leave out {count(left_out, 'reading')} that looked faulty. With those, the "
            f"{_measure(loss)} is {_error(scope, standing.raw_error, loss)}."
        )
    unforecast = count_times(index, (scope.band.y.notna() & scope.band.predictions.isna()).to_numpy())
    if unforecast:
        notes.append(f"No forecast was made for {count(unforecast, 'reading')}.")
    if has_leads(index):
        notes.append(f"They cover all forecasts from {lead_span(clock_leads(index))} ahead.")
    if scope.mix.covariates:
        notes.append(
            f"They take {', '.join(scope.mix.covariates)} as known in advance, which flatters them wherever "
            "it would itself have been a forecast."
        )
    return [page.note(f"About these figures: {' '.join(notes)}")] if notes else []
