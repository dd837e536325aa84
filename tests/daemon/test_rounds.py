"""What a running collector takes in and passes on, with no command to help it."""

import json
import os
import time

from runglass import clock
from runglass.capture import spool
from runglass.collector import control
from runglass.launch import start_collector
from tests.support.waiting import until


def response(session="s1"):
    message = {"id": "msg_" + "1" * 24, "model": "claude-sonnet-4-6", "stop_reason": "end_turn"}
    message |= {"usage": {"input_tokens": 100_000}, "content": [{"type": "text", "text": "Done."}]}
    line = {"type": "assistant", "sessionId": session, "cwd": "/srv/app", "message": message}
    return json.dumps(line | {"timestamp": clock.iso(clock.now())}) + "\n"


def test_a_response_that_lands_after_stop_is_in_the_cost_that_is_announced(
    tmp_path, hook, collector_with, stored, reporter
):
    told, transcript = reporter(), tmp_path / "s1.jsonl"  # Only the hook leads to it.
    collector_with("limits.SETTLE_HOOKED_MS = 5_000")  # The test can be slower than a client.
    hook.send("UserPromptSubmit", prompt="Go", transcript_path=str(transcript))
    last = response()
    hook.send("Stop", transcript_path=str(transcript))
    until(lambda: stored() == [("finished", 0)])
    transcript.write_text(last)
    until(lambda: len(told()) == 2)
    assert (told()[1]["hook_event_name"], told()[1]["cost_usd"]) == ("run.finished", 0.3)


def test_a_session_without_hooks_is_found_by_its_transcript(collector_with, stored):
    collector_with("limits.RESCAN_S = 0.1")
    folder = os.path.join(os.environ["CLAUDE_CONFIG_DIR"], "projects", "app")
    os.makedirs(folder)
    with open(os.path.join(folder, "s1.jsonl"), "w") as transcript:
        transcript.write(response())
    assert until(stored) == [("finished", 1)]


def test_a_killed_client_is_noticed(home, hook, stored, agent_process):
    control.start(home)
    hook.feed(hook.payload("UserPromptSubmit"), env=os.environ | {"CLAUDE_PID": str(agent_process.pid)})
    assert until(stored) == [("running", 0)]
    agent_process.kill()
    until(lambda: stored() == [("cancelled", 0)])


def test_a_reporter_that_is_added_while_it_runs_is_served(home, hook, reporter):
    before = control.start(home)
    told = reporter()
    hook.send("UserPromptSubmit", prompt="Go")
    assert [event["hook_event_name"] for event in until(told)] == ["run.started"]
    assert control.running(home) == before


def test_while_the_config_is_broken_events_wait_and_the_log_says_why_once(home, hook, stored):
    before, good = control.start(home), home.config_file.read_text()
    home.config_file.write_text(good + "privacy = [")
    until(home.log.read_text)
    hook.send("UserPromptSubmit", prompt="Go")
    time.sleep(2.5)
    assert (stored(), spool.waiting(home.spool)) == ([], [spool.LIVE])
    assert home.log.read_text().count("config.toml") == 1

    home.config_file.write_text(good)
    assert until(stored) == [("running", 0)]
    assert control.running(home) == before


def test_with_a_broken_config_it_does_not_start_and_says_why(home, cli):
    home.config_file.write_text("privacy = [")
    assert "config.toml" in cli("collector", "start", code=1).stderr
    assert start_collector(home.config_file, home.data).wait(60) == 1
    assert "config.toml" in home.log.read_text()
