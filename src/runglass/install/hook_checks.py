"""Whether the hooks are in place and work."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from runglass import limits
from runglass.agents import AGENTS, protocol
from runglass.agents.claude_code import options
from runglass.agents.protocol import Scope
from runglass.capture import spool
from runglass.config import Config
from runglass.errors import UserError
from runglass.home import Home
from runglass.install import changes, entries, exporter, launcher, places, plan
from runglass.install.check import Check


def hook_checks(home: Home, config: Config) -> list[Check]:
    files = plan.known_files(Path.cwd())
    found = [check for each in files for check in _file_checks(home, config, *each)]
    if not found:
        return [
            Check("Hooks", False, "None is installed, so runs are not shown live.", "Run `runglass setup`.")
        ]
    return [*found, _launcher_check(home)]


def _setup_command(agent: str, scope: Scope, file: Path) -> str:
    where = "" if scope == "global" else f" --scope {scope} --project {shlex.quote(str(file.parents[1]))}"
    return f"runglass setup {AGENTS[agent][0]}{where}"


def _file_checks(home: Home, config: Config, agent: str, scope: Scope, file: Path) -> Iterator[Check]:
    if not changes.mentions_us(file) and not (places.recall(file) and file.parents[1].exists()):
        return
    name, again = f"{AGENTS[agent][1]} hooks", f"Run `{_setup_command(agent, scope, file)}`."
    try:
        change = changes.installing(agent, scope, file, config)
    except UserError as error:
        yield Check(name, False, str(error), "The agent cannot read this file either.")
        return
    present = change.document.value
    have, want = entries.our_events(present), entries.our_events(change.value)
    if not have and not places.recall(file):
        return
    if missing := [event for event in want if event not in have]:
        yield Check(name, False, f"{file} lacks {', '.join(missing) if have else 'them'}.", again)
    elif any(present["hooks"][event] != change.value["hooks"][event] for event in want):
        yield Check(name, False, f"{file} has entries that differ from what `setup` writes.", again)
    else:
        yield Check(name, True, f"{len(have)} events in {file}")
    for finding in protocol.settings(agent).findings(file, present) if have else ():
        yield Check(name, False, finding.problem, finding.cure)
    if options.has_exporter(present):
        yield exporter.check(home, config, present, again)


def _launcher_check(home: Home) -> Check:
    """Sends an event through the real command, into a home that is thrown away."""
    with tempfile.TemporaryDirectory() as scratch:
        trial = Home.at(scratch)
        trial.config_file.write_text("[collector]\nautostart = false\n")
        subprocess.run(
            [launcher.SHELL, "-c", launcher.hook_command("claude_code")],
            input=b'{"session_id": "trial", "hook_event_name": "Stop"}',
            env={"HOME": str(Path.home()), "RUNGLASS_HOME": scratch, "PATH": os.defpath},
            timeout=2 * limits.EMIT_DEADLINE_S,
            check=False,
        )
        arrived = (trial.spool / spool.LIVE).exists()
    if not arrived:
        detail = f"A trial event through {launcher.folder() / 'emit'} did not arrive."
        return Check("Launcher", False, detail, "Run `runglass setup`.")
    if not launcher.is_current():
        return Check(
            "Launcher", False, f"{launcher.folder()} is from another version.", "Run `runglass setup`."
        )
    if not os.environ.get("RUNGLASS_HOME") and not launcher.spools_to(home):
        detail = f"Hooks write to another folder than {home.data}, which this terminal uses."
        return Check(
            "Launcher", False, detail, "Give every terminal the same XDG folders, and run `runglass setup`."
        )
    return Check("Launcher", True, "A trial event arrived.")
