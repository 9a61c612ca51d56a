"""A titled list of facts with a table, as plain text or as HTML. All of it is text, and is escaped here."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Mapping, Sequence
from html import escape
from typing import NamedTuple

# Inline, and without a colour of their own, so that they suit light and dark notebooks alike.
_FAINT = "opacity:.7"
_RULE = "border-bottom:1px solid rgba(128,128,128,{})"
_CELL = "padding:.25em .8em;background:none"
# Tells MathJax that a dollar sign in a name starts no formula.
_NO_MATHS = "tex2jax_ignore mathjax_ignore"


class TextTable(NamedTuple):
    """Rows of text. The first `labels` columns are names, and the others numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    strong: Collection[int] = ()
    bars: Sequence[float] = ()  # a length from 0 to 1 to draw after each row

    def text(self) -> str:
        """As plain text."""
        lines = [self.header, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.ljust] * self.labels + [str.rjust] * (len(widths) - self.labels)
        return "\n".join(
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True)).rstrip()
            for line in lines
        )

    def html(self) -> str:
        """As HTML."""
        head = self._row("th", self.header, _RULE.format(0.7), None)
        body = ""
        for number, row in enumerate(self.rows):
            look = _RULE.format(0.2)
            if number in self.strong:
                look += ";font-weight:600"
            body += self._row("td", row, look, self.bars[number] if self.bars else None)
        style = "border-collapse:collapse;table-layout:auto;margin:.6em 0;font-variant-numeric:tabular-nums"
        return f'<table style="{style}"><thead>{head}</thead><tbody>{body}</tbody></table>'

    def _row(self, tag: str, cells: Sequence[str], style: str, bar: float | None) -> str:
        sides = ["left"] * self.labels + ["right"] * (len(cells) - self.labels)
        parts = []
        for cell, side in zip(cells, sides, strict=True):
            wrapping = ";white-space:nowrap" if len(cell) < 25 else ""
            parts.append(f'<{tag} style="{_CELL};text-align:{side}{wrapping}">{inert(cell)}</{tag}>')
        if self.bars:
            box = f'<div style="width:{7 * bar:.2f}em;height:.7em;background:#3d93c6"></div>' if bar else ""
            parts.append(f'<{tag} style="{_CELL};width:7em">{box}</{tag}>')
        return f'<tr style="background:none;{style}">{"".join(parts)}</tr>'


class Card(NamedTuple):
    """What a repr shows: a title, named facts, and perhaps a table and a note."""

    title: str
    facts: Mapping[str, str]
    table: TextTable | None = None
    note: str = ""

    def text(self) -> str:
        """As plain text."""
        width = max(map(len, self.facts), default=0)
        lines = [self.title, *(f"  {name:{width}}  {fact}" for name, fact in self.facts.items())]
        parts = ["\n".join(lines), self.table.text() if self.table else "", textwrap.fill(self.note, 100)]
        return "\n\n".join(filter(None, parts))

    def html(self) -> str:
        """As HTML."""
        title = f'<div style="margin-bottom:.3em"><b>{inert(self.title)}</b></div>' if self.title else ""
        facts = "".join(
            f'<div style="display:flex"><span style="{_FAINT};flex:0 0 8em">{inert(name)}</span> '
            f"<span>{inert(fact)}</span></div>"
            for name, fact in self.facts.items()
        )
        table = f'<div style="overflow-x:auto">{self.table.html()}</div>' if self.table else ""
        note = f'<div style="{_FAINT};font-size:.85em;max-width:62em">{inert(self.note)}</div>'
        return f'<div class="{_NO_MATHS}">{title}{facts}{table}{note if self.note else ""}</div>'


def inert(text: str) -> str:
    """Text as HTML that shows that text. JupyterLab pairs dollar signs unless each stands alone."""
    return escape(text).replace("$", "<span>$</span>")
