"""The pieces of the page as HTML, and its file. Every function here takes text, and escapes it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path, PosixPath, WindowsPath
from string import Template
from typing import TYPE_CHECKING, Literal, NamedTuple
from urllib.parse import quote

from mixture._base.files import write_atomically
from mixture._views.text.cards import TextTable, inert

if TYPE_CHECKING:
    LocalPath = Path
else:
    LocalPath = WindowsPath if os.name == "nt" else PosixPath  # Python 3.11 cannot subclass `Path` itself

Tone = Literal["plain", "good", "doubtful", "bad"]

# In pixels: the room for a table, and what a broad font's character and a cell's padding take of it.
_PAGE_ROOM, _PHONE_ROOM, _CHARACTER, _PADDING = 670, 330, 7.7, 10
_UNBROKEN = 16  # characters: a longer name or date may wrap
_NARROWEST_NAME = 14  # characters that such a name keeps on a line
_SIGNS = {"plain": "", "good": "✓ ", "doubtful": "? ", "bad": "✗ "}  # colour alone would not print


class ReportPath(LocalPath):
    """The path of a report. A notebook shows it as a link."""

    def _repr_html_(self) -> str:
        whole, here = self.absolute(), Path.cwd()
        link = quote(whole.relative_to(here).as_posix()) if whole.is_relative_to(here) else whole.as_uri()
        return f'<a href="{escape(link)}" target="_blank">{inert(str(self))}</a>'


class Tile(NamedTuple):
    """One number in large type, with what it is above it and what it means below."""

    label: str
    value: str
    words: str
    tone: Tone = "plain"


def tiles(row: Iterable[Tile]) -> str:
    """Some tiles side by side."""
    boxes = "".join(
        f'<div class="{tile.tone}">{escape(tile.label)} <b>{_SIGNS[tile.tone]}{escape(tile.value)}</b> '
        f"{escape(tile.words)}</div>"
        for tile in row
    )
    return f'<div class="tiles">{boxes}</div>'


def paragraph(words: str, tone: Tone = "plain") -> str:
    """Some sentences."""
    return f'<p class="{tone}">{_SIGNS[tone]}{escape(words)}</p>'


def note(words: str) -> str:
    """Small print."""
    return f'<p class="note">{escape(words)}</p>'


def section(heading: str, parts: Sequence[str]) -> str:
    """Some HTML under a heading. Without any, it is empty."""
    return f"<section><h2>{escape(heading)}</h2>{''.join(parts)}</section>" if parts else ""


def facts(named: dict[str, str]) -> str:
    """A list of names and values."""
    pairs = "".join(f"<dt>{escape(name)}</dt><dd>{escape(fact)}</dd>" for name, fact in named.items())
    return f"<dl>{pairs}</dl>"


def table(text: TextTable, words: Sequence[str] = ()) -> str:
    """A table. Where its columns would not fit side by side, each row becomes a block of labelled cells.

    Args:
        text: its cells.
        words: the columns, beside its labels, that hold no numbers.
    """
    names = [*text.header[: text.labels], *words]

    def cells(tag: str, row: Sequence[str]) -> Iterable[str]:
        for name, cell in zip(text.header, row, strict=True):
            kind = "name" if name in names else "number"
            if tag == "td" and len(cell) <= _UNBROKEN:
                kind += " whole"
            yield f'<{tag} class="{kind}" data-label="{escape(name)}">{escape(cell)}</{tag}>'

    rows = "".join(
        f'<tr class="{"strong" if place in text.strong else ""}">{"".join(cells("td", row))}</tr>'
        for place, row in enumerate(text.rows)
    )
    head, width = "".join(cells("th", text.header)), _least_width(text, names)
    layout = "broad" if width > _PHONE_ROOM else "slim"
    if width > _PAGE_ROOM:
        layout = "blocks"
    return f'<table class="{layout}"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'


def _least_width(text: TextTable, names: Sequence[str]) -> float:
    """The pixels that a table needs, with its headings and long cells wrapped."""
    width = 0.0
    for name, *cells in zip(text.header, *text.rows, strict=True):
        unbroken = name.split()
        for cell in cells:
            if len(cell) <= _UNBROKEN:
                unbroken.append(cell)
            else:  # a name breaks anywhere, and numbers only at a space
                unbroken += [cell[:_NARROWEST_NAME]] if name in names else cell.split()
        width += _CHARACTER * max(map(len, unbroken), default=0) + _PADDING
    return width


def read_target(path: str | os.PathLike[str]) -> ReportPath:
    """The argument `path`, checked."""
    target = ReportPath(path).expanduser()
    if target.is_dir() or not target.parent.is_dir():
        raise ValueError(f"path must name a file in a folder that exists, not {str(path)!r}.")
    return target


def write_page(target: Path, title: str, front: Sequence[str], details: Sequence[str]) -> None:
    """Write the file, from the HTML of the first page and of the rest."""
    template = Template(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    page = template.substitute(title=escape(title), front="".join(front), details="".join(details))
    write_atomically(target, lambda file: file.write(page.encode()))
