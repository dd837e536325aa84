"""For `setup` and `doctor`: choosing which projects a team gets, and checking that they get there."""

import glob
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from runglass import clock
from runglass.capture.policy import checkout_of
from runglass.config import Config, edit_config, load_config
from runglass.errors import UserError
from runglass.home import Home
from runglass.install.check import Check
from runglass.reporters.lane import turn
from runglass.reporters.protocol import RetryLater
from runglass.reports.words import plain
from runglass.store import outbox
from runglass.store.database import Database
from runglass.store.sqlite import open_sqlite
from runglass.team import membership, upload
from runglass.team.membership import Login, load_login

Ask = Callable[[str, str], str]  # Given a question and its default, returns what was typed.

_LOGGED_OUT = "This machine is not logged in to a team. Run `runglass login URL` first."


def choose_sharing(
    home: Home,
    scope: str,
    project_dir: Path | None,
    share: Sequence[str],
    backfill: bool,
    ask: Ask | None,
    dry_run: bool = False,
) -> list[str]:
    """Returns what to tell the user. With nobody to ask, the global scope shares only what `share` names."""
    if (login := load_login(home)) is None:
        if share or backfill:
            raise UserError(_LOGGED_OUT)
        return []
    config, patterns = load_config(home), [_pattern(text) for text in share]
    if scope != "global" and project_dir:
        own = _pattern_for(project_dir)
        asked = ask and own not in config.team.share
        if not asked or _agrees(ask, f"Share {plain(own)} with the team at {login.url}?", "y"):
            patterns.append(own)
    elif not patterns:
        question = (
            f"Which projects should {login.url} get? Such as github.com/acme/*, or * for all; Enter adds none"
        )
        patterns = [_pattern(text) for text in ask(question, "").replace(",", " ").split()] if ask else []
        if backfill and not patterns:
            patterns = config.team.share
    prompts = None
    if patterns and config.prompts and config.privacy != "minimal" and not config.team.prompts and ask:
        prompts = _agrees(ask, "Should the team's admins also read your prompts in shared projects?", "n")
    if patterns and not dry_run:
        add_shares(home, patterns, backfill, prompts)
    listed = list(dict.fromkeys([*config.team.share, *patterns]))
    if not listed:
        return [f"Nothing is shared with {login.url}. To choose: runglass setup --share 'github.com/acme/*'"]
    with_prompts = config.prompts and config.privacy != "minimal" and (prompts or config.team.prompts)
    return [
        f"{'Would share' if dry_run else 'Shared'} with {login.url}: {plain(', '.join(listed))}",
        f"{'The past is sent too' if backfill and patterns else 'Only what happens from now on is added'},"
        f" {'with' if with_prompts else 'without'} prompts. `runglass shared` prints exactly what is sent.",
    ]


def _agrees(ask: Ask | None, question: str, default: str) -> bool:
    return ask is not None and ask(f"{question} (y/n)", default).strip().lower() in ("y", "yes")


def _pattern(text: str) -> str:
    """A pattern as it is kept. A remote's address, as people copy it, stands for its repository."""
    from runglass.collector.repositories import remote_name

    text = text.strip()
    if not text or not text.isprintable():
        raise UserError(
            "--share takes a pattern such as 'github.com/acme/*', a folder, or '*' for everything."
        )
    if text in (".", "..") or text.startswith(("./", "../")):
        return glob.escape(str(Path(text).resolve()))
    return remote_name(text) if "://" in text or "@" in text.partition("/")[0] else text


def _pattern_for(folder: Path) -> str:
    """The repository's remote; else the folder itself, since a personal folder may bear the same name."""
    from runglass.collector.repositories import remote_of

    if remote := remote_of(str(folder)):
        return glob.escape(remote)
    top = Path(checkout_of(str(folder)) or folder)
    if Path.home().resolve().is_relative_to(top):
        raise UserError(f"{top} holds all of your work, not one project. Name a project with --project.")
    return glob.escape(str(top))


def add_shares(home: Home, patterns: Sequence[str], backfill: bool, prompts: bool | None = None) -> Login:
    """Adds to the allow-list. With `backfill`, the past of those projects is sent too."""
    # No delivery is under way meanwhile, so none passes an entry under the old choice.
    with turn(home, upload.NAME), membership.changing(home):
        if (login := load_login(home)) is None:
            raise UserError(_LOGGED_OUT)
        listed = load_config(home).team.share
        with edit_config(home) as document:
            team = document.setdefault("team", {})
            for pattern in dict.fromkeys(patterns):
                if pattern not in listed:
                    team.setdefault("share", []).append(pattern)
            if prompts is not None:
                team["prompts"] = prompts
        config = load_config(home)
        login.shares = membership.consents(login.shares, config, clock.now())
        if backfill:
            login.shares |= membership.backfilled(patterns, config)
        with closing(open_sqlite(home.store)) as db:
            outbox.begin(db, upload.NAME, upload.KINDS, 0 if backfill else None)
        membership.save_login(home, login)
    return login


def send_again(home: Home) -> None:
    """Unlike a backfill, this adds nothing from before a project was shared."""
    if load_login(home) is None:
        raise UserError(_LOGGED_OUT)
    with turn(home, upload.NAME), closing(open_sqlite(home.store)) as db:
        outbox.begin(db, upload.NAME, upload.KINDS, 0)


def checks(home: Home, config: Config, db: Database) -> list[Check]:
    """Asks the server whether it takes the token. How the upload is doing is among the reporters' checks."""
    try:
        if (login := membership.current_login(home, config)) is None:
            return []
        from runglass.team.client import Client

        with closing(Client(login.url, login.authority)) as client:
            client.welcome(login.token)
    except RetryLater as error:
        return [Check("Team", False, str(error), "Nothing is lost: what waits is sent once it answers.")]
    except UserError as error:
        return [Check("Team", False, str(error), "What waits is kept, and is sent once this is mended.")]
    sharing = (
        f"sharing {', '.join(login.shares)}" if login.shares else "sharing nothing: `runglass setup` asks"
    )
    return [Check("Team", True, plain(f"{login.member} at {login.url}, {sharing}"))]
