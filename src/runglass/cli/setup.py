"""`setup`, `remove`, and the help of `emit`."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from runglass.agents import AGENTS
from runglass.cli.output import say
from runglass.config import Config, load_config
from runglass.errors import UserError
from runglass.home import Home
from runglass.reports.words import plain

if TYPE_CHECKING:
    from runglass.agents.protocol import Scope
    from runglass.install.changes import Change
    from runglass.install.plan import Wish

F = TypeVar("F", bound=Callable[..., Any])

_BY_WORD = {word: agent for agent, (word, _) in AGENTS.items()}


def _where(command: F) -> F:
    """The options that `setup` and `remove` share."""
    for option in (
        click.option("--yes", "-y", is_flag=True, help="Ask nothing."),
        click.option("--dry-run", is_flag=True, help="Show every line that would change, and stop."),
        click.option(
            "--project",
            type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
            help="The project's folder. [default: the current one]",
        ),
        click.option(
            "--scope",
            type=click.Choice(["global", "local", "project"], case_sensitive=False),
            help="global: all your projects. local: one project, for you alone. project: the file that the"
            " team shares. [default: global; local with --project]",
        ),
        click.argument("agent", required=False, type=click.Choice(list(_BY_WORD), case_sensitive=False)),
    ):
        command = option(command)
    return command


def _wish(agent: str | None, scope: "Scope | None", project: Path | None) -> "Wish":
    from runglass.install.plan import Wish

    if scope == "global" and project:
        raise UserError("--scope global covers every project. Leave out --project, or use --scope local.")
    return Wish(_BY_WORD.get(agent or ""), scope or ("local" if project else "global"), project or Path.cwd())


def _tell(lines: list[str]) -> None:
    for line in lines:
        say(plain(line))


def _show(change: "Change", every_line: bool) -> None:
    from runglass.install.showing import diff, summary

    heading = plain(f"{AGENTS[change.place.agent][1]}, {change.place.scope}: {change.document.path}")
    say(heading if change.changes_file else f"{heading} needs no change.", bold=change.changes_file)
    if not change.changes_file:
        return
    for line in diff(change) if every_line else summary(change) or diff(change):
        colour = None if os.environ.get("NO_COLOR") else "green" if line[0] == "+" else "red"
        say(click.style(plain(line.expandtabs(2)), fg=colour, reset=bool(colour)))


def _agree(changes: list["Change"], asking: bool, dry_run: bool) -> bool:
    for change in changes:
        _show(change, every_line=dry_run)
    if dry_run:
        say("This was a dry run: nothing was changed.")
    elif asking and any(change.changes_file for change in changes):
        click.confirm("Make this change?", default=True, abort=True)
    return not dry_run


def _ask_notifications(config: Config) -> bool:
    from runglass.install.plan import has_notifications
    from runglass.reporters.builtin.desktop import missing

    if has_notifications(config) or missing():
        return False
    return click.confirm("Show a desktop notification when an agent finishes or needs you?", default=False)


@click.command()
@_where
@click.option("--prompts/--no-prompts", default=None, help="Keep the text of prompts, with secrets masked.")
@click.option("--notify", is_flag=True, help="Show desktop notifications.")
@click.option("--statusline", is_flag=True, help="Add a line to Claude Code's status line, after your own.")
@click.option("--otel", is_flag=True, help="Also receive Claude Code's telemetry, which lists every request.")
@click.option(
    "--share", metavar="PATTERN", multiple=True, help="Send matching projects to your team's server."
)
@click.option("--backfill", is_flag=True, help="Send the past of the shared projects too.")
def setup(
    agent: str | None,
    scope: "Scope | None",
    project: Path | None,
    dry_run: bool,
    yes: bool,
    prompts: bool | None,
    notify: bool,
    statusline: bool,
    otel: bool,
    share: tuple[str, ...],
    backfill: bool,
) -> None:
    """Install hooks, so that runs are shown live.

    Without AGENT, for every agent on this machine. It shows the change first, keeps a backup, and asks
    only at a terminal. Run it again to change an answer.

    \b
    Examples:
      runglass setup
      runglass setup claude --project ~/work/api --no-prompts --yes
      runglass setup --share 'github.com/acme/*'
    """
    from runglass.install.launcher import require_shell

    require_shell()  # First: such a system lacks what the modules below import.

    from runglass.install import plan
    from runglass.team.joining import choose_sharing

    home, asking = Home.find(), sys.stdin.isatty() and not yes and not dry_run
    config = load_config(home)
    wish = _wish(agent, scope, project)._replace(status_line=statusline, otel=otel)
    planned = plan.setting_up(home, config, wish)
    folder = None if wish.scope == "global" else wish.project
    # Before anything is written, since it refuses options that it cannot honour.
    would_share = choose_sharing(home, wish.scope, folder, share, backfill, None, dry_run=True)
    if not _agree(planned.changes, asking, dry_run):
        _tell([*planned.notes, *would_share])
        return
    if prompts is None:
        question = "Keep the text of your prompts on this machine, with secrets masked?"
        ask = asking and config.privacy != "minimal"
        prompts = click.confirm(question, default=config.prompts) if ask else config.prompts
    notify = notify or (asking and _ask_notifications(config))
    _tell(plan.carry_out(home, config, planned, prompts, notify))

    def answer(question: str, default: str) -> str:
        return str(click.prompt(question, default=default, show_default=bool(default)))

    _tell(choose_sharing(home, wish.scope, folder, share, backfill, answer if asking else None))
    say("Start a new session of your agent, and run `runglass` to watch it.")


@click.command()
@_where
@click.option("--all", "everywhere", is_flag=True, help="Every agent and scope; also stops the collector.")
def remove(
    agent: str | None, scope: "Scope | None", project: Path | None, dry_run: bool, yes: bool, everywhere: bool
) -> None:
    """Take out exactly what `setup` put in.

    Your data stays; `runglass forget` deletes it.

    \b
    Examples:
      runglass remove claude --project ~/work/api
      runglass remove --all
    """
    from runglass.install import plan

    if everywhere and (agent or scope or project):
        raise UserError("--all covers every agent and scope. Leave out the other choices.")
    changes = plan.removing_all(Path.cwd()) if everywhere else plan.removing(_wish(agent, scope, project))
    if not changes:
        say("runglass has no hooks there.")
    if _agree(changes, sys.stdin.isatty() and not yes, dry_run):
        _tell(plan.take_out(Home.find(), changes, everywhere))


@click.command()
@click.option(
    "--source", type=click.Choice(list(AGENTS)), default="claude_code", help="The agent that sent it."
)
def emit(source: str) -> None:
    """Take one hook payload from stdin. Prints nothing and exits 0.

    \b
    Example:
      runglass emit --source claude_code < payload.json
    """
    from runglass.emit import main

    main([source])
