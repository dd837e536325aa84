"""Rows as CSV in which a name stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain

import msgspec
from msgspec import Struct

from runglass.reports.words import plain

# A spreadsheet computes a cell that starts so, also after blanks and in the wide forms of East Asian text.
# Where the list separator is a semicolon, a cell starts after each of those too.
_FORMULA = re.compile(r'(^|;)(?=[ "]*[=+\-@＝＋－＠])')


def cell(value: object) -> str:
    if isinstance(value, str):
        text = plain(value)
        # Searching a whole text takes most of a large table's time, and few texts have a semicolon.
        return _FORMULA.sub(r"\1'", text) if ";" in text or _FORMULA.match(text) else text
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f")  # 0.00001, not 1e-05.
    if isinstance(value, list | tuple) and all(isinstance(each, str) for each in value):
        return cell(" ".join(value))
    nested = isinstance(value, list | tuple | dict | Struct)
    return cell(msgspec.json.encode(value).decode() if nested else str(value))


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """Each row as a line. A cell is one line, so that the line's end is the row's."""
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\n")
    for row in rows:
        writer.writerow(map(cell, row))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def to_csv(rows: Sequence[Struct], kind: type[Struct] | None = None) -> str:
    """A header and a line for each row. `kind` gives the header where there are no rows."""
    columns = rows[0].__struct_fields__ if rows else kind.__struct_fields__ if kind else ()
    return "".join(csv_lines(chain([columns], map(msgspec.structs.astuple, rows)))) if columns else ""
