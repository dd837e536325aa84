"""A JSON settings file that is edited in place: what does not change keeps its spelling and comments."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from runglass import limits
from runglass.errors import UserError

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.S)
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r'^([ \t]+)"', re.M)
_BOM = "\ufeff"
_DECODER = json.JSONDecoder()
# Python reads these, and the agents do not.
_STRING_OR_CONSTANT = re.compile(rf"{_STRING}|(NaN|Infinity)")


def _decode(text: str) -> Any:
    value = _DECODER.decode(text)
    for found in _STRING_OR_CONSTANT.finditer(text):
        if found[1]:
            raise json.JSONDecodeError(f"JSON has no {found[1]}", text, found.start())
    return value


def _cause(error: json.JSONDecodeError) -> str:
    there = error.doc[error.pos : error.pos + 2]
    if there in ("//", "/*"):
        return "this agent allows no comments in the file"
    if there[:1] in ("}", "]") and error.doc[: error.pos].rstrip().endswith(","):
        return "JSON allows no trailing comma before this bracket"
    return error.msg


class _Item(NamedTuple):
    """A member of an object or an array, as places in the text."""

    lead: int  # Just after the bracket or comma before it.
    start: int
    value_start: int
    value_end: int
    end: int  # At the comma after it; for the last item, the end of its value.
    key: str | None
    value: Any


class Document:
    def __init__(self, path: Path, comments: bool = False) -> None:
        self.path = path
        self.original = _read(path)
        self.text = self.original if self.original.strip(_BOM + " \t\r\n") else "{}\n"
        # The same text with spaces for all that is not JSON, so that places in both agree.
        self._bare = " " + self.text[1:] if self.text[0] == _BOM else self.text
        if comments:
            self._bare = _STRING_OR_COMMENT.sub(
                lambda m: re.sub(r".", " ", m[0]) if m[1] else m[0], self._bare
            )
        self._newline = "\r\n" if "\r\n" in self.text else "\n"
        self._indent = found[1] if (found := _INDENT.search(self._bare)) else "  "
        try:
            self.value = _decode(self._bare)
        except json.JSONDecodeError as error:
            raise self.refusal(f"line {error.lineno}, column {error.colno}: {_cause(error)}") from error
        except (ValueError, RecursionError) as error:
            raise self.refusal(str(error)) from error
        if not isinstance(self.value, dict):
            raise self.refusal("line 1: the file must hold one JSON object")

    def refusal(self, problem: str) -> UserError:
        return UserError(f"{self.path}, {problem}. Mend the file and try again; it was not changed.")

    def with_value(self, value: dict[str, Any]) -> str:
        """The text that says `value`, with as little changed as that takes."""
        start, end = self._skip(0), len(self._bare.rstrip())
        return self.text[:start] + self._edit(start, end, self.value, value, 0) + self.text[end:]

    def _skip(self, at: int) -> int:
        return _SPACE.match(self._bare, at).end()  # type: ignore[union-attr]

    def _items(self, opening: int) -> list[_Item]:
        items: list[_Item] = []
        lead = opening + 1
        while self._bare[start := self._skip(lead)] not in "]}":
            key, value_start = None, start
            if self._bare[opening] == "{":
                key, after = _DECODER.raw_decode(self._bare, start)
                value_start = self._skip(self._skip(after) + 1)
            value, value_end = _DECODER.raw_decode(self._bare, value_start)
            comma = self._skip(value_end)
            last = self._bare[comma] != ","
            items.append(_Item(lead, start, value_start, value_end, value_end if last else comma, key, value))
            if last:
                break
            lead = comma + 1
        return items

    def _line(self, depth: int) -> str:
        return self._newline + self._indent * depth

    def _written(self, value: Any, depth: int) -> str:
        return json.dumps(value, indent=self._indent).replace("\n", self._line(depth))

    def _edit(self, start: int, end: int, old: Any, new: Any, depth: int) -> str:
        text = self.text
        if old == new:
            return text[start:end]
        if type(old) is not type(new) or not isinstance(old, dict | list):
            return self._written(new, depth)
        items = self._items(start)
        stay, added = self._pair(items, new)
        pieces, comments = [], ""
        for index, item in enumerate(items):
            if index in stay:
                value = self._edit(item.value_start, item.value_end, item.value, stay[index], depth + 1)
                lead = comments + text[item.lead : item.value_start]
                pieces.append(lead + value + text[item.value_end : item.end])
                comments = ""
            else:
                comments += self._comments(
                    item.lead, item.start, followed_by=item.end + (index + 1 < len(items))
                )
        closing = items[-1].end if items else start + 1
        tail = comments + text[closing : end - 1]
        for key, value in added:
            # A comment after the last item stays on that item's line.
            said, tail = tail.rstrip(), tail[len(tail.rstrip()) :]
            name = "" if key is None else f"{json.dumps(key)}: "
            pieces.append(said + self._line(depth + 1) + name + self._written(value, depth + 1))
        if added and not items and not tail:
            tail = self._line(depth)
        return text[start] + ",".join(pieces) + (tail if pieces or tail.strip() else "") + text[end - 1]

    def _comments(self, start: int, end: int, followed_by: int) -> str:
        """The comments before an item that goes, closed by a line break unless one follows anyway."""
        said = self.text[start:end].rstrip()
        is_open = "//" in said.rpartition("\n")[2] and self.text[followed_by] not in "\r\n"
        return said + self._newline if is_open else said

    def _pair(self, items: list[_Item], new: Any) -> tuple[dict[int, Any], list[tuple[str | None, Any]]]:
        """The new value of each item that stays, by its index, and the items to append."""
        if isinstance(new, dict):
            places: dict[str | None, int] = {}
            for index, item in enumerate(items):
                if places.setdefault(item.key, index) != index:
                    line = self.text.count("\n", 0, item.start) + 1
                    raise self.refusal(f"line {line}: {json.dumps(item.key)} stands there a second time")
            stay = {index: new[key] for key, index in places.items() if key in new}
            return stay, [(key, value) for key, value in new.items() if key not in places]
        stay = {}
        for index, item in enumerate(items):
            left = len(new) - len(stay)
            if left and (item.value == new[len(stay)] or len(items) - index <= left):
                stay[index] = new[len(stay)]
        return stay, [(None, value) for value in new[len(stay) :]]


def _read(path: Path) -> str:
    if not path.exists():
        return ""
    if not path.is_file() or path.stat().st_size > limits.MAX_SETTINGS_BYTES:
        raise UserError(f"{path} is not a settings file of up to {limits.MAX_SETTINGS_BYTES >> 20} MB.")
    content = path.read_bytes()
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from error
