"""Words for a reporter's error that hold neither a secret nor anything of a session."""

import os
import re
import traceback
from collections.abc import Iterator, Mapping

from runglass import limits
from runglass.capture.policy import clean
from runglass.capture.secrets import mask
from runglass.errors import UserError
from runglass.reporters.entries import Common
from runglass.reporters.protocol import Event, Options, Refused, RetryLater

HIDDEN = "***"

_OURS = os.path.dirname(os.path.dirname(__file__))
_ADDRESS = re.compile(r"\b([a-z][a-z0-9+.-]{0,30}://)\S+", re.IGNORECASE)
_SECRET_NAME = re.compile("key|token|secret|pass|auth|credential|url", re.IGNORECASE)
# Anything shorter is a word such as "on", which an error needs more than it gives away.
_SHORTEST_SECRET = 4
# Of a longer text only the start is shown. A secret that begins there is still seen whole.
_SCRUBBED_CHARS = 4 * limits.MAX_SECRET_BYTES


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
        yield repr(value)[1:-1]
        # An error may quote the token of "Bearer TOKEN", or the path of an address.
        yield from (part for part in re.split(r"[\s/:@?&=]+", value) if len(part) >= 2 * _SHORTEST_SECRET)


def scrub(text: str, options: Options) -> str:
    own = [value for key, value in options.items() if key not in Common.__struct_fields__]
    inherited = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    for secret in sorted(set(_texts([own, inherited])), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    return mask(_ADDRESS.sub(rf"\1{HIDDEN}", text))


def holds_content(event: Event, raw: bool) -> bool:
    """Whether an error could quote from the event what must not be kept."""
    return raw or bool(event.get("prompt"))


def describe(error: BaseException, options: Options, private: bool = False) -> str:
    """One line. With `private`, the text of a foreign error is left out."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if not f.filename.startswith((_OURS, "<"))]
    if isinstance(error, UserError | RetryLater | Refused) and not theirs:
        line = str(error)
    else:
        # The deepest line in the reporter's own file, not in a library that it called.
        own = [frame for frame in theirs if frame.filename == theirs[0].filename]
        place = f" at {os.path.basename(own[-1].filename)}:{own[-1].lineno}" if own else ""
        text = "" if private else scrub(str(error)[:_SCRUBBED_CHARS], options)
        line = f"{type(error).__name__}{place}{': ' if text else ''}{text}"
    return clean(" ".join(line.split())[: limits.MAX_ERROR_CHARS])
