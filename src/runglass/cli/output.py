"""Prints JSON, and tables that fit the terminal. No name from a transcript can act on the terminal."""

import os
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import click
import msgspec

from runglass import limits
from runglass.reports.words import plain

GAP = "  "
DEFAULT_WIDTH = 80


class Column(NamedTuple):
    title: str
    right: bool = False
    least: int = 0  # Above 0, its text may be cut to this width to make the table fit.
    tail: bool = False  # It is cut at its start, as suits a path.
    spare: int = 0  # Above 0, it is left out where cutting is not enough, the highest first.


def print_json(value: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(value), indent=2))


def print_json_list(name: str, rows: Sequence[object]) -> None:
    """As `print_json({name: rows})`, without holding all of the text."""
    if not rows:
        print_json({name: rows})
        return
    head, tail = b'{\n  "%s": [\n' % name.encode(), b"\n  ]\n}"
    for start in range(0, len(rows), limits.RUNS_AT_ONCE):
        some = msgspec.json.encode({name: rows[start : start + limits.RUNS_AT_ONCE]})
        text = msgspec.json.format(some, indent=2)[len(head) : -len(tail)]
        click.echo((b",\n" if start else head) + text, nl=False)
    click.echo(tail)


def print_csv(text: str) -> None:
    click.echo(text.encode(), nl=False)


def screen_width() -> int:
    if (columns := os.environ.get("COLUMNS", "")).isdecimal() and int(columns):
        return int(columns)
    return (sys.stdout.isatty() and os.get_terminal_size(sys.stdout.fileno()).columns) or DEFAULT_WIDTH


def say(text: str = "", **style: bool) -> None:
    """A line, in signs that the terminal's encoding has."""
    encoding = sys.stdout.encoding or "utf-8"
    if not encoding.lower().startswith("utf"):
        text = text.translate(_ASCII).encode(encoding, "replace").decode(encoding)
    click.echo(click.style(text, **style) if style and not os.environ.get("NO_COLOR") else text)


_ASCII = str.maketrans("─—…≥·", "--~>-")


def tell(text: str) -> None:
    """A line that can hold a name or a path. It is not wrapped, so that a path can be copied."""
    say(plain(text))


def note(text: str) -> None:
    """A sentence under a table."""
    width, line = screen_width(), ""
    for word in plain(text).split():  # `textwrap` takes a wide character for one column.
        if line and cells(f"{line} {word}") > width:
            say(line, dim=True)
            line = ""
        line = f"{line} {word}" if line else cut(word, width)
    say(line, dim=True)


def nothing(what: str, narrowed: bool) -> None:
    if narrowed:
        note(f"Those filters leave no {what}.")
    else:
        note(f"No {what} yet. Use an agent, or run `runglass import FOLDER`; `runglass demo` shows examples.")


def cells(text: str) -> int:
    """How many of a terminal's columns the text takes."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.category(c) in ("Mn", "Me") else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )


def cut(text: str, width: int, tail: bool = False) -> str:
    if cells(text) <= width:
        return text
    kept, room = [], width - 1
    for character in reversed(text) if tail else text:
        if (room := room - cells(character)) < 0:
            break
        kept.append(character)
    return "…" + "".join(reversed(kept)) if tail else "".join(kept) + "…"


def _widths(columns: Sequence[Column], rows: list[list[str]], room: int) -> dict[int, int]:
    """The width of each column that is shown, by its index. Numbers are never cut."""
    full = {n: max(cells(row[n]) for row in rows) for n in range(len(columns))}
    least = {n: min(width, columns[n].least or width) for n, width in full.items()}
    for n in sorted((n for n in full if columns[n].spare), key=lambda n: -columns[n].spare):
        if sum(least.values()) + len(GAP) * (len(least) - 1) > room:
            del full[n], least[n]
    for _ in range(sum(full.values()) + len(GAP) * (len(full) - 1) - room):
        if not (wide := [n for n in full if full[n] > least[n]]):
            break
        full[max(wide, key=lambda n: full[n] - least[n])] -= 1
    return full


def table_lines(
    columns: Sequence[Column],
    rows: Iterable[Sequence[str]],
    total: Sequence[str] | None = None,
    width: int = 0,
) -> list[str]:
    titles = [column.title for column in columns]
    texts = [[plain(text) for text in row] for row in (titles, *rows, *([total] if total else []))]
    widths = _widths(columns, texts, width or screen_width())

    def line(row: list[str]) -> str:
        parts = []
        for n, room in widths.items():
            text = cut(row[n], room, columns[n].tail)
            padding = " " * (room - cells(text))
            parts.append(padding + text if columns[n].right else text + padding)
        return GAP.join(parts).rstrip()

    lines = [line(row) for row in texts]
    if total:
        lines.insert(-1, "─" * (sum(widths.values()) + len(GAP) * (len(widths) - 1)))
    return lines


def table(
    columns: Sequence[Column], rows: Iterable[Sequence[str]], total: Sequence[str] | None = None
) -> None:
    header, *lines = table_lines(columns, rows, total)
    say(header, bold=True)
    if body := lines[:-2] if total else lines:
        say("\n".join(body))
    if total:
        say(lines[-2], dim=True)
        say(lines[-1], bold=True)
