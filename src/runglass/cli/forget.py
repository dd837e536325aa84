"""`runglass forget`."""

import os
import sys
from collections.abc import Iterator

import click

from runglass import clock, limits
from runglass.cli.context import Opened, opened
from runglass.cli.options import DATES, names_meant
from runglass.cli.output import note, say, tell
from runglass.collector import search
from runglass.config import policy_of
from runglass.errors import UserError
from runglass.facts.refusal import Refusal
from runglass.reports.filters import parse_period, zone_named
from runglass.reports.sessions import session_named
from runglass.reports.words import counted
from runglass.store import files, lookups, refusals, shared
from runglass.store.database import LOCAL
from runglass.store.sessions import Stored


@click.command()
@click.option("--session", "ids", metavar="ID", multiple=True, help="A session's id, or its beginning.")
@click.option("--project", "projects", metavar="NAME", multiple=True, help="Its name or folder, or a glob.")
@click.option("--since", metavar="DATE", help=f"The first day to forget: {DATES}.")
@click.option("--until", metavar="DATE", help="The last day to forget, which is included.")
@click.option("--timezone", metavar="ZONE", help="Of the dates. Default: the config's, else local.")
@click.option("--prompts", is_flag=True, help="Only prompt text and titles; the numbers stay.")
@click.option("--all", "everything", is_flag=True, help="Everything up to now.")
@click.option("--dry-run", is_flag=True, help="Say what would be forgotten, and stop.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def forget(
    ids: tuple[str, ...],
    projects: tuple[str, ...],
    since: str | None,
    until: str | None,
    timezone: str | None,
    prompts: bool,
    everything: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Delete sessions, projects, days or prompts for good.

    What is forgotten does not come back at the next import. Dates and --prompts narrow the sessions
    or projects that are named.

    \b
    Examples:
      runglass forget --session 3f2a91c0
      runglass forget --project . --until 2026-12
      runglass forget --prompts --yes
    """
    from runglass.collector.forgetting import forget_here, losers
    from runglass.collector.intake import Intake

    # An unset shell variable must not widen the choice to everything.
    if any(text is not None and not text.strip() for text in (*ids, *projects, since, until)):
        raise click.UsageError("An option's value is empty.")
    if ids and projects:
        raise click.UsageError("Name sessions or projects, not both.")
    narrowed = bool(ids or projects or since or until)
    if everything and narrowed:
        raise click.UsageError("--all takes no sessions, projects or dates.")
    if not (everything or narrowed or prompts):
        raise click.UsageError(
            "Say what to forget: --session, --project, --since, --until, --prompts or --all."
        )
    with opened() as store:
        first, last = parse_period(since, until, zone_named(timezone or store.config.timezone), clock.now())
        names = _projects(store, projects)
        wish = Refusal(_sessions(store, ids), names, first, last, prompts)
        if dry_run or not yes:
            what = _described(losers(store.db, wish), wish)
            if dry_run:
                tell(f"This would forget {what}.")
                return
            if not sys.stdin.isatty():
                raise UserError(f"This would forget {what}. It cannot be undone; add --yes to do it.")
            tell(f"This forgets {what}.")
            click.confirm("Forget it for good?", abort=True)
        done = forget_here(
            Intake(store.home, store.config, store.db, store.prices), store.db, wish, clock.now()
        )
        tell(f"Forgot {_described(done.sessions, wish)}.")
        ids = (*(stored.session.id for stored in done.sessions), *shared.of_projects(store.db, names))
        if ids:
            say()
            tell("Copies that runglass cannot reach:")
            for line in _out_of_reach(store, set(ids)):
                tell(f"  {line}")
        if prompts and store.config.prompts:
            note("New prompts are still kept. `runglass setup --no-prompts` ends that.")
        if projects and not prompts:
            note("New work there is still kept, unless `exclude` in config.toml lists the project.")
    if not done.scrubbed:
        raise UserError(
            f"Another program is reading the store, so {store.home.store}-wal still holds what was deleted."
            " Close that program and run this again."
        )


def _sessions(store: Opened, typed: tuple[str, ...]) -> tuple[str, ...]:
    """A session that is forgotten already is known by its whole id only."""
    return tuple(
        text
        if refusals.naming(store.db, LOCAL, "session", text)
        else lookups.session_names(store.db, [id := session_named(store.db, text)])[id][0]
        for text in map(str.strip, typed)
    )


def _projects(store: Opened, typed: tuple[str, ...]) -> tuple[str, ...]:
    """Each as it is stored and as `privacy = "minimal"` hashes it, since that setting can change."""
    policy, known = policy_of(store.home, store.config), lookups.projects(store.db)
    names: list[str] = []
    for text in typed:
        found, spellings = names_meant("project", text, known, policy)
        if not set("*?") & set(text) and len(plain := [name for name in found if name[0] != "#"]) > 1:
            raise UserError(f"{text!r} can mean {' or '.join(plain[:5])}. Give the whole name.")
        # Nothing of it may be left here, and yet in a backup or on a team's server.
        found = found or [name for name in spellings if _is_past(store, name)]
        if not found:
            raise UserError(f"No project matches {text[:60]!r}. `runglass usage --by project` lists them.")
        names += [*found, *(name for name in spellings if policy.hashed(name) in found)]
    return tuple(sorted({*names, *(policy.hashed(name) for name in names if name[0] != "#")}))


def _is_past(store: Opened, project: str) -> bool:
    names = (project, policy_of(store.home, store.config).hashed(project))
    return bool(refusals.naming(store.db, LOCAL, "project", project) or shared.of_projects(store.db, names))


def _described(lost: list[Stored], wish: Refusal) -> str:
    if not lost:
        return "nothing: the store has none of that"
    names = sorted({stored.session.project or "no project" for stored in lost})
    where = ", ".join(names) if len(names) <= limits.NAMED_COPIES else counted(len(names), "project")
    when = "" if wish.since is None and wish.until is None else ", within those dates"
    return f"{'the prompts of ' * wish.prompts_only}{counted(len(lost), 'session')} in {where}{when}"


def _out_of_reach(store: Opened, ids: set[str]) -> Iterator[str]:
    from runglass.collector.recovery import damaged_stores
    from runglass.reporters.status import statuses
    from runglass.team.membership import load_login

    known = ids | {id[:8] for id in ids}  # Gemini names a chat by the beginning of its id.
    paths = sorted(
        f.path for f in search.everything_in(search.usual_folders(store.config), []) if f.session in known
    )
    if len(paths) > limits.NAMED_COPIES:
        yield f"{len(paths):,} transcripts under {os.path.commonpath(paths)}"
    else:
        yield from (f"The agent's transcript {path}" for path in paths)
    yield "The agents' own prompt histories, and transcripts in other folders"
    for path in sorted({*files.copies(store.db), *damaged_stores(store.home)}):
        yield f"The copy {path}"
    yield "Backups and exports that were moved, copied or piped elsewhere"
    for status in statuses(store.db, store.config):
        if status.use and status.delivered:
            yield f"What the reporter {status.name} has delivered"
    login = load_login(store.home)
    for server in lookups.servers_with(store.db, ids):
        if login and login.url == server:
            yield f"What {server} has, until it is told: `runglass flush` does so now"
        else:
            yield f"What was sent to {server}, where you are not logged in: ask its admin"
