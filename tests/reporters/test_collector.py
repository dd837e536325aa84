"""Reporters behind a real collector: outages and kills, derived events, and `/metrics`."""

import json
import os
import random
import shutil
import signal
import time
from itertools import count, groupby

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from runglass import clock, emit
from runglass.capture import spool
from runglass.capture.choices import load_choices
from runglass.collector import control
from runglass.facts.model import BUCKETS
from runglass.testing import sample_event
from runglass.web.signin import token_of
from tests.support.needs import ROOT
from tests.support.waiting import until

CASES = ROOT / "tests" / "data" / "ledger-cases"


def spool_calls(home, numbers):
    """What `emit` does with a payload, without a process for each."""
    choices = load_choices(str(home.config_file), str(home.data))
    for n in numbers:
        payload = {"hook_event_name": "PreToolUse", "session_id": f"s{n // 200}", "cwd": "/srv/app"}
        payload |= {"tool_name": "Read", "tool_use_id": str(n)}
        spool.append(home.spool, emit.record_of("claude_code", payload, clock.now(), choices, str(home.data)))


@pytest.mark.timeout(1200)
def test_ten_thousand_events_arrive_in_order_through_outages_and_kills(desk, closed_receiver):
    home, receiver, chance = desk.home, closed_receiver, random.Random(5)
    desk.configure({"use": "webhook", "url": receiver.url, "timeout": 2})

    def kill_and_start():
        killed = control.running(home)
        os.kill(killed.pid, signal.SIGKILL)
        until(lambda: control.running(home) != killed)
        control.start(home)

    control.start(home)
    spool_calls(home, range(4_000))
    until(lambda: desk.status("webhook").state == "failing")
    kill_and_start()

    # The tenth answer comes after the webhook has given up on it.
    answers = count()
    receiver.answer = lambda _: time.sleep(2.5 if next(answers) == 10 else 0.05) or 200
    receiver.listen()
    spool_calls(home, range(4_000, 7_000))
    until(lambda: len(receiver.posts) >= 30)
    kill_and_start()

    failures = [None, 500, 503, (429, {"Retry-After": "0"}, b"")]
    receiver.answer = lambda _: chance.choice(failures) if chance.random() < 0.003 else 200
    spool_calls(home, range(7_000, 10_000))
    for posts in (2_000, 6_000):
        until(lambda posts=posts: len(receiver.posts) >= posts, seconds=600)
        kill_and_start()
    until(lambda: desk.status("webhook").delivered >= 10_000, seconds=600)

    assert {post.status for post in receiver.posts} == {200, 429, 500, 503}
    arrived = list(dict.fromkeys((event["id"], event["tool_use_id"]) for event in receiver.events()))
    assert [number for _, number in arrived] == [str(n) for n in range(10_000)]
    status = desk.status("webhook")
    assert (status.state, status.delivered, status.waiting, status.refused) == ("ok", 10_000, 0, 0)


def test_reporters_that_are_added_while_it_runs_hear_a_run_and_its_settled_cost(desk, hook, receiver):
    [source] = (CASES / "plain").rglob("*.jsonl")
    transcript = desk.folder / source.name
    session = {"session_id": source.stem, "transcript_path": str(transcript), "cwd": "/srv/my app"}
    control.start(desk.home)
    hook.send("SessionStart", **session)
    desk.configure(desk.file("all", events=["*"], detail=True), {"use": "otlp", "url": receiver.url})

    hook.send("UserPromptSubmit", prompt="Go on", **session)
    hook.send("PermissionRequest", tool_name="Bash", **session)
    until(lambda: "run.waiting" in desk.names("all"))
    hook.send("PostToolUse", tool_name="Bash", tool_use_id="t1", **session)
    response = json.loads(source.read_text().splitlines()[1]) | {"timestamp": clock.iso(clock.now())}
    transcript.write_text(json.dumps(response) + "\n")
    hook.send("Stop", **session)
    hook.send("SessionEnd", reason="other", **session)
    until(lambda: {"session.ended", "run.finished"} <= set(desk.names("all")))

    names = [name for name, _ in groupby(desk.names("all"))]
    hooks = ["UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "SessionEnd"]
    assert [name for name in names if "." not in name] == hooks
    runs = ["run.started", "run.waiting", "run.resumed", "run.finished"]
    assert [name for name in names if name.startswith("run.")] == runs
    last = {event["hook_event_name"]: event for event in desk.lines("all")}
    # 100,000 tokens in at $3 a million, and as many out at $15.
    costs = [last[name]["cost_usd"] for name in ("run.finished", "usage.updated", "session.ended")]
    assert costs == [1.8] * 3
    assert [last["session.ended"][bucket] for bucket in BUCKETS] == [100_000, 100_000, 0, 0, 0]
    for name in (*runs, "usage.updated", "session.ended"):
        assert last[name].keys() | {"sample"} == sample_event(name, detail=True).keys(), name
    for part in ("tools", "requests"):
        assert (
            last["run.finished"][part][0].keys() == sample_event("run.finished", detail=True)[part][0].keys()
        )

    [post] = until(lambda: receiver.posts)
    spans = ExportTraceServiceRequest.FromString(post.body).resource_spans[0].scope_spans[0].spans
    assert {s.name for s in spans} == {
        "invoke_agent Claude Code",
        "execute_tool Bash",
        "chat claude-sonnet-4-6",
    }


def test_pings_are_for_what_still_matters(desk, cli, hook, receiver):
    shutil.copytree(CASES / "plain", os.environ["CLAUDE_CONFIG_DIR"])
    desk.configure({"use": "notify", "url": f"json://127.0.0.1:{receiver.port}/", "finished_after": 0})

    def pings_after(*events):
        receiver.posts.clear()
        for name, fields in events:
            hook.send(name, **fields)
        cli("flush", "--timeout", "200")
        return [ping["title"] for ping in receiver.events()]

    prompt, call = ("UserPromptSubmit", {"prompt": "Go on"}), {"tool_name": "Bash", "tool_use_id": "t1"}
    asks, subagent = ("PermissionRequest", {"tool_name": "Bash"}), {"agent_id": "a1", "agent_type": "Explore"}
    assert pings_after(prompt, ("PreToolUse", call), asks, ("PostToolUse", call)) == []
    call = call | {"tool_use_id": "t2"}
    assert pings_after(("PreToolUse", call), asks) == ["Claude Code needs you in app"]
    assert pings_after() == []
    working = {"background_tasks": [{"id": "a1", "type": "subagent", "status": "running"}]}
    assert pings_after(("PostToolUse", call), ("SubagentStart", subagent), ("Stop", working)) == []
    assert pings_after(("SubagentStop", subagent), ("Stop", {})) == ["Claude Code finished in app"]
    assert pings_after(prompt, ("StopFailure", {"error": "rate_limit"})) == ["Claude Code failed in app"]


def test_metrics_agree_with_the_reports_and_need_the_token(desk, cli, hook, closed_receiver):
    for case in ("plain", "cache-1h", "unknown-model"):
        shutil.copytree(CASES / case, os.environ["CLAUDE_CONFIG_DIR"], dirs_exist_ok=True)
    name = 'a "quoted" \\ name'
    desk.configure({"use": "webhook", "url": closed_receiver.url, "name": name})
    hook.send("UserPromptSubmit", prompt="Go on")
    totals = json.loads(cli("usage", "--json").stdout)["totals"]
    url = f"http://127.0.0.1:{control.start(desk.home).port}/metrics"
    until(lambda: desk.status(name).state == "failing")

    with httpx.Client(trust_env=False, timeout=120) as client:
        assert client.get(url).status_code == 401
        response = client.get(url, headers={"Authorization": f"Bearer {token_of(desk.home)}"})
    assert response.headers["content-type"].startswith("text/plain; version=0.0.4")
    samples = [
        sample for family in text_string_to_metric_families(response.text) for sample in family.samples
    ]

    def values(metric, **labels):
        return [
            s.value for s in samples if s.name == f"runglass_{metric}" and labels.items() <= s.labels.items()
        ]

    assert [sum(values("tokens", kind=bucket)) for bucket in BUCKETS] == [totals[b] for b in BUCKETS]
    assert sum(values("cost_usd")) == pytest.approx(totals["cost_usd"]) and totals["cost_usd"] > 0
    [unpriced] = totals["unpriced_models"]
    assert (values("cost_usd", model=unpriced), values("unpriced_requests", model=unpriced)) == ([], [1])
    assert values("open_runs", state="running") == [1]
    assert [values(f"destination_{each}", destination=name) for each in ("up", "waiting")] == [[0], [1]]
