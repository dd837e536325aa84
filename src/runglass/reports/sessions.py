"""Sessions: sorted, paged and searched. A filter chooses sessions; each is then shown whole."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from runglass import clock, limits
from runglass.errors import UserError
from runglass.pricing.money import dollars
from runglass.reports.filters import Filter
from runglass.reports.runs import presented
from runglass.runs.model import State
from runglass.store import lookups, summaries
from runglass.store.database import Database
from runglass.store.runs import last_runs

Sort = Literal["last", "started", "cost", "tokens", "runs", "tool_calls", "failures", "active", "project"]


class SessionRow(Struct):
    session_id: str  # The agent's own.
    agent: str
    title: str | None
    project: str | None
    branch: str | None  # These three are those of its last run.
    model: str | None
    state: State | None
    started_at: str
    last_at: str
    runs: int
    active_s: float
    waiting_s: float
    tool_calls: int
    tool_failures: int
    requests: int
    tokens: int | None  # None where its agent reported none.
    cost_usd: float | None  # None too where none of them has a price.
    unpriced: bool
    lower_bound: bool
    session: int  # Its `sessions.id`.
    member: int


class Sessions(Struct):
    sessions: list[SessionRow]
    total: int  # On all pages.


def sessions(
    db: Database,
    chosen: Filter,
    now: int,
    sort: Sort = "last",
    descending: bool = True,
    offset: int = 0,
    limit: int | None = None,
    search: str = "",
) -> Sessions:
    """`search` keeps the sessions whose prompts or title hold each of its words, in any letter case."""
    words = search.split()
    if len(words) > limits.MAX_SEARCH_WORDS or len(search) > limits.MAX_NAME_CHARS:
        raise UserError(
            f"Search for at most {limits.MAX_SEARCH_WORDS} words and {limits.MAX_NAME_CHARS} characters."
        )
    page, total = summaries.page(db, chosen, words, sort, descending, offset, limit)
    ids = [summary.session for summary in page]
    names = lookups.session_names(db, ids)
    latest = {each.session: each for each in last_runs(db, ids).values()}
    shown = {each.session: each.run for each in presented(db, list(latest.values()), now)}
    rows = []
    for summary in page:
        if summary.session not in names:  # Forgotten between the two queries.
            continue
        session_id, project, title = names[summary.session]
        run = shown.get(summary.session)
        active_ms, waiting_ms = summary.active_ms, summary.waiting_ms
        if run:  # An open run's times go on with the clock.
            active_ms += run.active_ms - latest[summary.session].run.active_ms
            waiting_ms += run.waiting_ms - latest[summary.session].run.waiting_ms
        rows.append(
            SessionRow(
                session_id=session_id,
                agent=summary.agent,
                title=title,
                project=project,
                branch=run.branch if run else None,
                model=run.model if run else None,
                state=run.state if run else None,
                started_at=clock.iso(summary.at),
                last_at=clock.iso(summary.last_at),
                runs=summary.runs,
                active_s=active_ms / 1000,
                waiting_s=waiting_ms / 1000,
                tool_calls=summary.tool_calls,
                tool_failures=summary.tool_failures,
                requests=summary.requests,
                tokens=summary.tokens if summary.requests else None,
                cost_usd=dollars(summary.cost) if summary.requests > summary.unpriced else None,
                unpriced=summary.unpriced > 0,
                lower_bound=summary.unpriced + summary.partial + summary.uncounted > 0,
                session=summary.session,
                member=summary.member,
            )
        )
    return Sessions(rows, total)


def short_ids(db: Database, session_ids: list[str], least: int) -> list[str]:
    return shortened(session_ids, (id for _, id in lookups.sessions_named(db, "", None)), least)


def shortened(session_ids: list[str], among: Iterable[str], least: int) -> list[str]:
    """For each id, a beginning that no other has. Codex's ids begin with their time."""
    known = sorted({session_id.lower() for session_id in among})
    found = []
    for session_id in session_ids:
        place = bisect_left(known, session_id.lower())
        neighbours = known[max(place - 1, 0) : place] + known[place + 1 : place + 2]
        length = least
        while length < len(session_id) and any(n.startswith(session_id[:length].lower()) for n in neighbours):
            length += 1
        found.append(session_id[:length])
    return found


def session_named(db: Database, name: str, members: tuple[int, ...] | None = None) -> int:
    """The `sessions.id` for an agent's session id, or for a beginning that only one id has."""
    name = name.strip()
    found = lookups.sessions_named(db, name, members) if name else []
    found = [each for each in found if each[1] == name] or found
    if not found:
        raise UserError(f"No session's id begins with {name[:60]!r}. `runglass sessions` lists them.")
    if len(found) > 1:
        some = ", ".join(repr(session_id) for _, session_id in found[:3])
        raise UserError(
            f"{len(found)} sessions' ids begin with {name!r}, such as {some}. Give more of the id."
        )
    return found[0][0]
