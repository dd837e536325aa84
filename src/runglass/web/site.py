"""What the pages need from whoever serves them: a person's collector, or a team's server."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from litestar import Request

from runglass.config import Config
from runglass.store.database import LOCAL, Database
from runglass.web.pulse import Pulse

if TYPE_CHECKING:
    from runglass.pricing.table import Prices

AnyRequest = Request[Any, Any, Any]
# Member ids; None stands for everyone.
Members = tuple[int, ...] | None


class Link(NamedTuple):
    label: str
    path: str
    icon: str  # A name in `templates/icons.html`.


@dataclass
class Visit:
    """One request: who is viewing, what they may see, and a connection that is theirs until it ends."""

    db: Database
    config: Config
    prices: "Prices"
    sessions: Members = (LOCAL,)  # Whose runs, sessions, tools and files they may see.
    totals: Members = (LOCAL,)  # Whose tokens and cost they may see, added up.
    names: Mapping[int, str] = field(default_factory=dict)  # Members' names; empty outside a team.
    links: Sequence[Link] = ()  # Navigation after the shared pages.
    account: Link | None = None  # Who is signed in, at the foot of the navigation.
    notice: str | None = None  # Shown above every page, such as that the data is made up.


@dataclass(frozen=True)
class Site:
    # Runs in a worker thread. Raises `NotAuthorizedException` for a stranger.
    visit: Callable[[AnyRequest], AbstractContextManager[Visit]]
    pulse: Pulse
    # Where a stranger's browser is sent, with `?next=`. Without it, a page says how to sign in.
    sign_in_path: str | None = None


def site_of(request: AnyRequest) -> Site:
    site: Site = request.app.state.site
    return site


def visiting(request: AnyRequest) -> AbstractContextManager[Visit]:
    return site_of(request).visit(request)
