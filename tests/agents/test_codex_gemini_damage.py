"""Damaged rollouts and chats give bad lines: never an exception, nor a fact that the store refuses."""

import json
from functools import cache

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass.agents.protocol import history, transcripts
from runglass.capture.policy import Policy
from runglass.facts.merge import merge
from runglass.facts.model import Observed
from runglass.ledger.prepared import prepare
from runglass.pricing.table import Prices
from tests.support.agent_logs import install_logs, logs_of, recordings, report, rows

KEEPING = Policy(prompts=True, minimal=False, command_key=b"c", name_key=b"n")
PRICES = Prices()
LOGS = [
    (name.split("/")[0], path)
    for name in recordings("codex", "gemini")
    for path in logs_of(name)
    if path.suffix == ".jsonl"
]
ODD = st.sampled_from(
    [
        *(None, True, 0, -1, 1.5, 10**10, 10**10 + 1, 2**63, 2**64, 10**400, float("inf"), float("nan")),
        *(
            "",
            " ",
            "@",
            "\0",
            "\ud83d",
            "x" * 5000,
            "../..",
            "%00",
            "file://%ff",
            "{",
            "[]",
            '{"cmd":"\\ud83d"}',
        ),
        *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2999-12-31T23:59:59.999Z"),
        *("1970-01-01T00:00:00.001Z", "2027-01-02T16:54:32", "2027-01-02"),
        *([], [[]], [None], [""], [{}], {}, {"": {}}, {"\0": None}),
    ]
)


@cache
def places_in(path):
    """Each field of a log, by its kind of line, so that rare kinds are damaged as often as common ones."""
    places = {}

    def walk(value, place, kind):
        places.setdefault((kind, *(key for key in place[1:] if isinstance(key, str))), []).append(place)
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                walk(value[key], (*place, key), kind)

    for number, row in enumerate(rows(path)):
        walk(row, (number,), (row.get("type"), row.get("payload", {}).get("type")))
    return list(places.values())


def put(lines, place, value):
    holder = lines
    try:
        for key in place[:-1]:
            holder = holder[key]
        holder[place[-1]] = json.loads(json.dumps(value))
    except (LookupError, TypeError):
        pass  # Earlier damage has taken the place away.


@st.composite
def damaged(draw):
    agent, path = draw(st.sampled_from(LOGS))
    lines, chance = rows(path), draw(st.randoms(use_true_random=True))
    for value in draw(st.lists(ODD, min_size=1, max_size=40)):
        put(lines, chance.choice(chance.choice(places_in(path))), value)
    lines = [json.dumps(line).encode() for line in lines]
    for noise in draw(st.lists(st.binary(max_size=4), max_size=4)):
        line = lines.pop(chance.randrange(len(lines)))
        line = line[: chance.randrange(len(line) + 1)] + noise if noise else line
        lines.insert(chance.randrange(len(lines) + 1), line)
    return agent, path, [line + b"\n" for line in lines]


def read_in_one_buffer(agent, path, pieces):
    """As the collector does. Emptying the buffer fails while anything still points into it."""
    state, seen, buffer = {}, [], bytearray()
    for number, piece in enumerate(pieces):
        buffer += piece
        seen += transcripts(agent).read(str(path), memoryview(buffer), state, KEEPING)[0]
        buffer.clear()
        stored = msgspec.msgpack.encode({key: value for key, value in state.items() if key[0] != "_"})
        state = msgspec.msgpack.decode(stored) if number % 3 == 2 else state
    return seen


def assert_storable(seen):
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(seen), type=list[Observed]) == seen
    if seen:
        prepare(merge([each.facts for each in seen]), PRICES)


@settings(max_examples=400)
@given(damaged(), st.integers(1, 70))
def test_a_damaged_log_gives_only_valid_facts(sample, step):
    agent, path, lines = sample
    pieces = [b"".join(lines[start : start + step]) for start in range(0, len(lines), step)]
    assert_storable(read_in_one_buffer(agent, path, pieces))


def test_a_running_total_too_large_to_store_is_a_bad_line():
    counts = {"type": "token_count", "info": {"total_token_usage": {"input_tokens": 2**64}}}
    line = json.dumps({"timestamp": "2027-01-02T16:54:32Z", "type": "event_msg", "payload": counts})
    assert transcripts("codex").read("rollout-a.jsonl", memoryview(line.encode()), {}, KEEPING) == ([], 1)


@settings(max_examples=60)
@given(damaged().filter(lambda sample: sample[0] == "gemini"))
def test_a_damaged_single_document_gives_only_valid_facts(sample):
    agent, path, (head, *messages) = sample
    document = head.strip()[:-1] + b',"messages":[' + b",".join(messages) + b"]}"
    assert_storable(read_in_one_buffer(agent, path.with_suffix(".json"), [document]))


@settings(max_examples=40)
@given(damaged())
def test_damaged_logs_pass_through_the_store_and_the_reports(sample):
    agent, path, lines = sample
    target = history(agent).config_folder() / str(path).rpartition("/logs/")[2]
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(b"".join(lines))
    usage = report("usage", "--by", "run")
    assert sum(row["output"] for row in usage["rows"]) == usage["totals"]["output"]


@pytest.mark.parametrize("recording", ["codex/tools", "gemini/tools"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n\r\n"),
        lambda text: b"\n" + text.rstrip(),
        lambda text: b"[" * 100_000 + b"\n" + text,
    ],
    ids=["bom", "crlf-and-empty-lines", "no-last-line-feed", "a-bad-line-first"],
)
def test_a_log_saved_another_way_counts_the_same_and_once(recording, saved):
    install_logs(recording)
    before = report("runs"), report("usage")
    (path,) = history(recording.split("/")[0]).config_folder().rglob("*.jsonl")
    path.write_bytes(saved(path.read_bytes()))
    assert (report("runs"), report("usage")) == before
    assert report("sessions")["sessions"][1:] == []
