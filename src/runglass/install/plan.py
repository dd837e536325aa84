"""What one `setup` or `remove` is going to do, worked out before anything is written."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

import tomlkit

from runglass.agents import AGENTS, protocol
from runglass.agents.claude_code import options
from runglass.agents.protocol import Scope
from runglass.collector.control import stop
from runglass.config import Config, edit_config
from runglass.errors import UserError
from runglass.home import Home
from runglass.install import changes, exporter, git, launcher, places
from runglass.install.changes import Change

SCOPES: tuple[Scope, ...] = ("global", "local", "project")
# The only agent with a status line and an exporter.
_CLAUDE = "claude_code"


class Wish(NamedTuple):
    agent: str | None  # None for every agent that is on this machine.
    scope: Scope
    project: Path
    status_line: bool = False
    otel: bool = False


class Plan(NamedTuple):
    changes: list[Change]
    notes: list[str]


def is_present(agent: str) -> bool:
    settings = protocol.settings(agent)
    own = settings.file("global", Path.cwd())
    return bool(own and own.parent.is_dir()) or shutil.which(settings.PROGRAM) is not None


def _chosen_agents(wish: Wish) -> list[str]:
    if wish.agent:
        return [wish.agent]
    able = [agent for agent in AGENTS if protocol.settings(agent).file(wish.scope, wish.project)]
    return [agent for agent in able if is_present(agent)] or [_CLAUDE]


def setting_up(home: Home, config: Config, wish: Wish) -> Plan:
    agents = _chosen_agents(wish)
    if (wish.status_line or wish.otel) and _CLAUDE not in agents:
        raise UserError("--statusline and --otel are for Claude Code only.")
    if wish.status_line and wish.scope == "project":
        raise UserError("A shared status line would hide your teammates' own. Use --scope global or local.")
    if wish.otel and wish.scope != "global":
        raise UserError("--otel holds a key, so it goes in no project's folder. Use it with --scope global.")
    plan = Plan([], [])
    for agent in agents:
        change = changes.installing(
            agent, wish.scope, changes.file_of(agent, wish.scope, wish.project), config
        )
        plan.changes.append(
            _with_options(home, config, wish, change, plan.notes) if agent == _CLAUDE else change
        )
    return plan


def _with_options(home: Home, config: Config, wish: Wish, change: Change, notes: list[str]) -> Change:
    value = change.value
    if wish.status_line:
        if not isinstance(value.get("statusLine", {}), dict):
            raise change.document.refusal('"statusLine" must be an object')
        wider: tuple[Scope, ...] = ("project", "global") if wish.scope == "local" else ()
        inherited = [changes.read(_CLAUDE, changes.file_of(_CLAUDE, s, wish.project)).value for s in wider]
        if not options.has_status_line(value, launcher.STATUS_LINE):
            change = changes.noting(change, "statusLine")
        value = options.with_status_line(value, inherited, launcher.STATUS_LINE)
    if options.has_exporter(value):
        value = exporter.preview(home, config, value)
    elif wish.otel and (other := options.other_exporter(value)):
        notes.append(
            f"Telemetry is already set up ({other}) and stays as it is, so --otel was left out."
            " Totals are still completed from each session's own count when it ends."
        )
    elif wish.otel:
        change = changes.noting(change, "env")
        value = exporter.preview(home, config, value)
    return change._replace(value=value)


def removing(wish: Wish) -> list[Change]:
    """Looks at every agent unless one is named."""
    agents = (
        [wish.agent]
        if wish.agent
        else [a for a in AGENTS if protocol.settings(a).file(wish.scope, wish.project)]
    )
    return _removals(
        [(agent, wish.scope, changes.file_of(agent, wish.scope, wish.project)) for agent in agents]
    )


def known_files(project: Path) -> list[tuple[str, Scope, Path]]:
    """Each settings file that `setup` has changed, or that applies in `project`, once."""
    files = [
        (place.agent, place.scope, Path(place.file)) for place in places.remembered() if place.agent in AGENTS
    ]
    for agent in AGENTS:
        files += [(agent, s, file) for s in SCOPES if (file := protocol.settings(agent).file(s, project))]
    first: dict[Path, tuple[str, Scope, Path]] = {}
    for entry in files:
        first.setdefault(entry[2].resolve(), entry)
    return list(first.values())


def removing_all(project: Path) -> list[Change]:
    """A shared file that a teammate set up is theirs to change, so it is left out."""
    return _removals(
        [each for each in known_files(project) if each[1] != "project" or places.recall(each[2])]
    )


def _removals(files: list[tuple[str, Scope, Path]]) -> list[Change]:
    return [
        changes.removing(*each) for each in files if places.recall(each[2]) or changes.mentions_us(each[2])
    ]


def has_notifications(config: Config) -> bool:
    return any(entry.get("use") == "notify" for entry in config.reporters)


def carry_out(home: Home, config: Config, plan: Plan, prompts: bool, notify: bool) -> list[str]:
    """Returns what to tell the user. The answers and the launcher are in place before a hook can run."""
    home.create()
    _note_choices(home, config, plan, prompts, notify and not has_notifications(config))
    launcher.install()
    settled = [change._replace(value=exporter.settled(home, config, change.value)) for change in plan.changes]
    said = [*_apply(settled), *plan.notes]
    for change in plan.changes:
        file = change.document.path
        said += [
            " ".join(found) for found in protocol.settings(change.place.agent).findings(file, change.value)
        ]
        if change.place.scope == "local" and git.is_tracked(file):
            said.append(f"git tracks {file}. To keep it to yourself, run `git rm --cached` on it.")
        if change.place.scope == "project" and change.changes_file:
            said.append(
                f"Commit {file} to share it. It does nothing for a teammate until they run `runglass setup`."
            )
    if prompts and config.privacy != "minimal":
        said.append("Prompt text is kept, with secrets masked. `runglass setup --no-prompts` ends that.")
    elif config.prompts and not prompts:
        said.append("Prompt text is no longer kept. `runglass forget --prompts` deletes what was.")
    else:
        said.append("Prompt text is not kept" + (', since privacy is "minimal".' if prompts else "."))
    if not launcher.collector_python():
        said.append(launcher.TEMPORARY)
    if os.environ.get("RUNGLASS_HOME"):
        said.append("Hooks read RUNGLASS_HOME when they run, so set it wherever you start the agent too.")
    return said


def take_out(home: Home, removals: list[Change], everywhere: bool) -> list[str]:
    """Returns what to tell the user. The launcher goes with the last hooks."""
    said = _apply(removals)
    if left := places.remembered():
        return said + [f"Hooks remain in {place.file}." for place in left]
    if removals or everywhere:
        launcher.uninstall()
    if everywhere and stop(home):
        said.append("Stopped the collector.")
    return [*said, f"Your data stays in {home.data}."] if everywhere else said


def _apply(planned: list[Change]) -> list[str]:
    said = []
    for change in planned:
        backup = changes.apply(change)
        if change.changes_file:
            said.append(f"Changed {change.document.path}." + (f" Backup: {backup}" if backup else ""))
    return said


def _note_choices(home: Home, config: Config, plan: Plan, prompts: bool, notify: bool) -> None:
    """Each agent's folder is noted too, since a collector may be started with another environment."""
    with edit_config(home) as document:
        if prompts != config.prompts or "prompts" not in document:
            document["prompts"] = prompts
        for change in plan.changes:
            agent = change.place.agent
            folder = str(protocol.history(agent).config_folder().absolute())
            if folder not in config.folders.get(agent, []):
                document.setdefault("folders", {}).setdefault(agent, []).append(folder)
        if notify:
            document.setdefault("reporters", tomlkit.aot()).append({"use": "notify"})
