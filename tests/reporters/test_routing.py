"""Who gets which event, in what form, and how that follows edits of the config."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass import clock, limits
from runglass.capture.reporters import mark, wants
from runglass.reporters import roster
from runglass.reporters.entries import configured
from runglass.store import log
from runglass.store.reporters import Known
from tests.support.waiting import until

CANARY = "canary-7f3a-contents-of-a-file"


def raw(name="PostToolUse", **fields):
    return {"raw": json.dumps({"hook_event_name": name, "tool_response": CANARY, **fields})}


@pytest.mark.parametrize(
    ("patterns", "chosen"),
    [
        (["hooks"], ["Stop", "PreToolUse"]),
        (["*"], ["Stop", "PreToolUse", "run.failed"]),
        (["hooks", "run.*"], ["Stop", "PreToolUse", "run.failed"]),
        ([" stop ", "RUN.FAILED"], ["Stop", "run.failed"]),
        (["*ToolUse"], ["PreToolUse"]),
        ([], []),
    ],
)
def test_events_choose_by_name_or_pattern(patterns, chosen):
    assert [name for name in ("Stop", "PreToolUse", "run.failed") if wants(patterns, name)] == chosen


def test_each_reporter_gets_the_events_that_it_asks_for(desk):
    desk.configure(
        desk.file("plain"),
        desk.file("runs", events=["Stop", "run.*"]),
        desk.file("off", enabled=False),
        desk.file("work", events=["*"], projects=["github.com/acme/*"]),
    )
    work, private = desk.session(), desk.session("github.com/me/diary")
    id = desk.hook(
        "PreToolUse", work, {"time": 1_800_000_000_123, "folder": "/secret/place"}, tool_name="Bash"
    )
    desk.hook("Stop", private)
    desk.announce("run.finished", work, run_id="r1")
    desk.announce("budget.exceeded")

    assert desk.flush()
    assert desk.names("plain") == ["PreToolUse", "Stop"]
    assert desk.names("runs") == ["Stop", "run.finished"]
    assert desk.names("off") == []
    assert desk.names("work") == ["PreToolUse", "run.finished"]
    assert desk.lines("plain")[0] == {
        "id": id,
        "time": "2027-01-15T08:00:00.123Z",
        "agent": "claude_code",
        "hook_event_name": "PreToolUse",
        "session_id": work.session.id,
        "project": "github.com/acme/app",
        "tool_name": "Bash",
    }
    assert log.head(desk.db) == 0  # Nothing delivered stays in the log.


def test_an_event_is_published_only_if_its_transaction_commits(desk):
    desk.configure(desk.file("a"))
    with pytest.raises(ZeroDivisionError), desk.db.transaction():
        desk.hook()
        raise ZeroDivisionError
    assert desk.status("a").waiting == 0


def test_only_the_raw_reporter_gets_the_payload_and_it_leaves_the_disk_once_delivered(desk):
    desk.configure(desk.file("whole", raw=True), desk.file("plain"))
    odd = {"half": "\ud83d", "large": 10**30, "id": "the agent's"}
    id = desk.hook("PostToolUse", record=raw(**odd))
    assert desk.on_disk(CANARY)

    assert desk.flush()  # The test's own connection stays open, as a collector's would.
    [whole] = desk.lines("whole")
    assert whole == json.loads(raw(**odd)["raw"]) | {"id": id, "time": whole["time"], "agent": "claude_code"}
    assert CANARY not in json.dumps(desk.lines("plain"))
    assert desk.on_disk(CANARY) == []


def test_raw_payloads_past_the_cap_are_dropped_and_counted_but_their_events_arrive(desk, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RAW_WAITING_BYTES", 25_000)
    desk.configure(desk.file("whole", raw=True))
    for _ in range(5):
        desk.hook("PostToolUse", record=raw(padding="x" * 10_000))
    assert desk.flush()
    desk.hook("PostToolUse", record=raw(padding="x" * 10_000))
    assert desk.flush()

    assert [e.get("raw_missing", False) for e in desk.lines("whole")] == [
        False,
        False,
        True,
        True,
        True,
        False,
    ]
    assert desk.status("whole").raw_dropped == 3


def test_a_backlog_obeys_a_config_that_was_narrowed_meanwhile(desk):
    desk.configure(desk.file("a", raw=True), prompts=True)
    work = desk.session()
    desk.hook("UserPromptSubmit", work, raw("UserPromptSubmit"), prompt=CANARY)
    desk.hook("UserPromptSubmit", desk.session("diary"))
    desk.hook("Stop", work)
    desk.configure(desk.file("a", events=["UserPromptSubmit"], projects=["*/acme/*"]))

    assert desk.flush()
    assert [event["project"] for event in desk.lines("a")] == ["github.com/acme/app"]
    assert CANARY not in json.dumps(desk.lines("a"))


def test_a_new_reporter_starts_from_now_even_if_older_records_still_wait_in_the_spool(desk):
    first, second = desk.file("first", events=["*"]), desk.file("second", events=["*"])
    before = clock.now() - 5_000
    desk.configure(first, second)
    desk.hook("PreToolUse", record={"reporters": [mark(first)], "time": before})
    desk.announce("run.finished", at=before)
    desk.hook("Stop", record={"reporters": [mark(first), mark(second)]})

    assert desk.flush()
    assert desk.names("first") == ["PreToolUse", "run.finished", "Stop"]
    assert desk.names("second") == ["Stop"]


def test_a_clock_that_is_set_back_does_not_silence_a_reporter(desk):
    desk.configure(entry := desk.file("a", events=["run.*", "Stop"]))
    desk.hook(record={"reporters": [], "time": clock.now() + 86_400_000})
    desk.hook(record={"reporters": [mark(entry)]})
    desk.announce("run.finished")
    assert desk.flush()
    assert desk.names("a") == ["Stop", "run.finished"]


def test_a_mended_address_gets_the_backlog_and_the_records_that_name_the_old_one(desk, receiver):
    mistaken = {"use": "webhook", "url": "htp://typo"}
    desk.configure(mistaken)
    ids = [desk.hook()]
    desk.configure({"use": "webhook", "url": receiver.url})
    ids.append(desk.hook(record={"reporters": [mark(mistaken)]}))

    assert desk.flush()
    assert [event["id"] for event in receiver.events()] == ids


def test_removing_one_of_two_webhooks_hands_its_backlog_to_nobody(desk, receiver):
    kept = {"use": "webhook", "url": receiver.url + "kept", "events": ["Stop"]}
    desk.configure({"use": "webhook", "url": receiver.url + "removed", "raw": True}, kept)
    desk.hook("PostToolUse", record=raw())
    desk.hook("Stop")
    desk.configure(kept)
    assert desk.flush()
    desk.configure(kept, {"use": "webhook", "url": receiver.url + "new", "raw": True})
    assert desk.flush()
    assert [(post.path, post.json["hook_event_name"]) for post in receiver.posts] == [("/kept", "Stop")]


def test_a_backlog_survives_an_editor_emptying_the_file_but_not_a_removal(desk, monkeypatch):
    desk.configure(desk.file("kept"), desk.file("removed", raw=True))
    desk.hook("PostToolUse", record=raw())
    desk.configure()
    assert desk.flush()
    desk.configure(desk.file("kept"))
    monkeypatch.setattr(limits, "REMOVED_REPORTER_MS", 0)
    assert desk.flush()

    assert desk.names("kept") == ["PostToolUse"]
    assert desk.on_disk(CANARY) == []


def test_config_changes_apply_to_an_outbox_at_work(desk):
    desk.configure(desk.file("a"))
    desk.hook("SessionStart")
    desk.wake()
    until(lambda: desk.status("a").delivered == 1)
    desk.configure(desk.file("a", path=str(desk.folder / "moved.jsonl")), desk.file("b"))
    desk.wake()
    desk.hook("Stop")
    desk.wake()
    until(lambda: desk.names("moved") == desk.names("b") == ["Stop"])
    assert desk.names("a") == ["SessionStart"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"url": "http://x"}, "`use` must be"),
        ({"use": 7}, "`use` must be"),
        ({"use": "jsonl", "events": "Stop"}, "`events`"),
        ({"use": "jsonl", "raw": "yes"}, "`raw`"),
        ({"use": "jsonl", "timeout": float("nan")}, "`timeout`"),
        ({"use": "jsonl", "projects": "work"}, "`projects`"),
    ],
)
def test_a_mistake_names_its_entry_and_leaves_the_others_working(desk, entry, words):
    desk.configure(desk.file("good"), {"name": "bad", **entry})
    desk.hook()
    bad = desk.status("bad")
    assert (bad.state, bad.ok) == ("invalid", False)
    assert bad.error.startswith("Reporter 2 in the config") and words in bad.error
    assert desk.status("good").waiting == 1


def test_an_entry_with_a_mistake_misses_nothing_and_chooses_once_it_is_mended(desk):
    desk.configure(desk.file("a", events="Stop", projects="github.com/acme/*"))
    work, private = desk.session(), desk.session("github.com/me/diary")
    desk.hook("PreToolUse", work)
    desk.hook("Stop", private)
    id = desk.hook("Stop", work)
    assert desk.flush() and desk.lines("a") == []

    desk.configure(desk.file("a", events=["Stop"], projects=["github.com/acme/*"]))
    assert desk.flush()
    assert [event["id"] for event in desk.lines("a")] == [id]


def test_a_misspelt_derived_event_is_named_while_the_others_flow(desk):
    desk.configure(desk.file("a", events=["run.finshed", "run.failed", "AHookOfNextYear"]))
    desk.announce("run.failed")
    assert desk.flush() and desk.names("a") == ["run.failed"]
    assert desk.status("a").state == "invalid" and "`run.finshed`" in desk.status("a").error


def test_reporters_past_the_limit_are_refused():
    entries = configured([{"use": "jsonl"}] * (limits.MAX_REPORTERS + 1))
    assert [entry.active for entry in entries] == [True] * limits.MAX_REPORTERS + [False]


@given(st.data(), st.integers(1, 6))
def test_entries_keep_their_rows_however_they_are_shuffled_removed_and_one_edited(data, count):
    entries = [{"use": "webhook", "url": str(n)} for n in range(count)]
    rows = [Known(n, mark(entry), n, 0) for n, entry in enumerate(entries)]
    order = data.draw(st.permutations(range(count)))
    if data.draw(st.booleans()):
        order = order[: data.draw(st.integers(0, count))]
    else:
        entries[order[0]] = {"use": "webhook", "url": "edited"}
    found = roster.recognise(configured([entries[n] for n in order]), rows)
    assert [found[position].id for position in range(len(order))] == list(order)
