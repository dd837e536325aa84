"""The real interactive client, watched by a real collector."""

import json
import re
import time

import pytest

from runglass.collector import control
from tests.support.waiting import until


@pytest.fixture
def watched(claude_rig, home):
    home.config_file.write_text(
        home.config_file.read_text()
        + f'\n[[reporters]]\nuse = "jsonl"\npath = "{home.data}/news.jsonl"\nevents = ["run.*"]\n'
    )
    claude_rig.allow()
    claude_rig.setup("--statusline")
    control.start(home)
    return claude_rig


def test_a_client_that_is_approved_denied_interrupted_and_killed_shows_as_just_that(watched, home, cli):
    def status():
        return json.loads(cli("status", "--json").stdout)

    def until_latest(**fields):
        def latest():
            shown = status()
            run = max(shown["runs"] + shown["ended"], key=lambda run: run["started_at"], default={})
            return run if fields.items() <= run.items() else None

        return until(latest, lambda: f"{status()}\n{terminal.screen()}")

    def command(text):
        return {"tools": [("Bash", {"command": text, "description": "Run it"})]}

    def answer(choice):
        """The client ignores a key that comes just after its dialog has opened."""

        def answered():
            screen = terminal.screen()
            if "Do you want to proceed?" not in screen:
                return True
            terminal.key("Enter" if re.search(rf"❯ \d\. {choice}$", screen, re.MULTILINE) else "Up")
            time.sleep(0.5)
            return False

        terminal.wait_for("Do you want to proceed?")
        until_latest(state="waiting", waiting_for="permission")
        until(answered, terminal.screen)

    gate = watched.project / "gate"
    with watched.terminal() as terminal:
        terminal.say(
            "Approve this", command("touch a; until [ -e gate ]; do sleep 0.2; done"), {"text": "Done."}
        )
        answer("Yes")
        assert until_latest(state="running")["terminal"].startswith("tmux %")
        terminal.wait_for("running a tool")  # In the client's own status line.
        gate.touch()
        assert until_latest(state="finished")["waiting_s"] > 0

        terminal.say("Deny this", command("touch b"))
        answer("No")
        until_latest(state="cancelled", ended_by="interrupt", tool_calls=1)

        terminal.say("Interrupt this", {"stall": True})
        until_latest(state="running", activity="thinking")
        until(watched.model.stalled.is_set)
        terminal.key("Escape")
        until_latest(state="cancelled", ended_by="interrupt", tool_calls=0)

        terminal.key("C-u")  # The client puts an unanswered prompt back for editing.
        gate.unlink()
        terminal.say("Kill this", command("touch c; until [ -e gate ]; do sleep 0.2; done"))
        answer("Yes")
        until_latest(state="running", activity="executing")
        terminal.process.kill()
        gate.touch()
        until_latest(state="cancelled", ended_by="process_gone")

    cli("flush")
    news = [json.loads(line)["hook_event_name"] for line in (home.data / "news.jsonl").open()]
    by_run = " ".join(news).replace("run.", "").split("started ")[1:]
    assert [told.strip() for told in by_run] == [
        "waiting resumed finished",
        "waiting cancelled",
        "cancelled",
        "waiting resumed cancelled",
    ]
