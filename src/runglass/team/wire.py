"""What a member's machine and a team server say to each other.

An upload is lines of JSON, one `Record` each, compressed with zstd. Unknown fields are ignored, so the two
sides need not be of one version.
"""

from typing import Annotated

from msgspec import Meta, Struct

from runglass.facts.base import Time
from runglass.facts.model import Facts
from runglass.facts.refusal import Refusal

INGEST = "/api/ingest"
WELCOME = "/api/ingest/welcome"
DEVICE_CODE = "/oauth/device"
TOKEN = "/oauth/token"
REVOKE = "/oauth/revoke"

CLIENT_ID = "runglass"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"


class Forget(Struct, omit_defaults=True):
    """Only sessions that were sent are named: a project's pattern could give a personal project away."""

    sessions: Annotated[list[str], Meta(min_length=1)]
    since: Time | None = None
    until: Time | None = None
    prompts_only: bool = False

    @property
    def refusal(self) -> Refusal:
        return Refusal(tuple(self.sessions), (), self.since, self.until, self.prompts_only)


class Record(Struct, omit_defaults=True):
    """One of the three is set."""

    facts: Facts | None = None
    forget: Forget | None = None
    alive: list[tuple[str, str]] | None = None  # The agent and id of each session with an open run.

    @property
    def size(self) -> int:
        """What it counts for against the limit on a batch's facts."""
        named = len(self.alive or ()) + (len(self.forget.sessions) if self.forget else 0)
        return named + (size_of(self.facts) if self.facts else 0)


class Rejection(Struct):
    line: int
    reason: str


class Receipt(Struct):
    """Sent once the batch is committed."""

    accepted: int
    rejected: list[Rejection]


class Welcome(Struct):
    member: str
    name_key: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class DeviceCode(Struct):
    device_code: str
    user_code: str
    verification_uri: str
    verification_uri_complete: str
    expires_in: Annotated[int, Meta(ge=1, le=86400)]
    interval: Annotated[int, Meta(ge=1, le=600)] = 5


def size_of(facts: Facts) -> int:
    return len(facts.events) + len(facts.tools) + len(facts.requests) + len(facts.totals)
