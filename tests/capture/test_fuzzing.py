"""Whatever reaches the hook or lies in the spool, nothing crashes and no other event suffers."""

import json
import os
from contextlib import closing
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass.agents import AGENTS
from runglass.capture import spool
from runglass.capture.payload import Refused, from_json
from runglass.collector.catch_up import catch_up
from runglass.collector.drain import DAMAGED
from runglass.config import load_config
from runglass.emit import record_of
from runglass.pricing.table import load_prices
from runglass.store import sessions
from runglass.store.database import LOCAL
from runglass.store.settings import counts
from runglass.store.sqlite import open_sqlite
from tests.agents.test_claude_hooks import PAYLOADS

CHOICES = {"prompts": True, "minimal": False, "raw": ["*"], "reporters": []}
NOW = 1_800_000_000_000
# One of each event and tool, so that the rare ones are drawn as often as the common.
KINDS = list({(each["hook_event_name"], each.get("tool_name")): each for each in PAYLOADS}.values())
ODD = ["", " ", "/", "..", "\0", "/a\0b", "\ud83d", "²", "x" * 5000, "/x" * 2000, -1, 2**63, 1e300, 10**10]
ANY = st.recursive(
    st.sampled_from(ODD) | st.none() | st.booleans() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
FUZZED = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 200)))


def places(value, above=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, each in inner for place in [(*above, key), *places(each, (*above, key))]]


def damaged(data, value):
    """A copy in which one value, at any depth, is replaced or gone."""
    holder = copy = json.loads(json.dumps(value))
    *above, last = data.draw(st.sampled_from(places(copy)))
    for key in above:
        holder = holder[key]
    if data.draw(st.integers(0, 5)):
        holder[last] = data.draw(ANY)
    else:
        del holder[last]
    return copy


@pytest.fixture
def take(home, tmp_path):
    """Takes the spool in as a command does, with a sound event behind it. Returns the count of damage."""
    home.config_file.write_text(
        f'prompts = true\n[[reporters]]\nuse = "jsonl"\npath = "{tmp_path}/out"\nraw = true'
    )
    config, numbers = load_config(home), count()
    prices = load_prices(home, config)

    def run():
        last = f"last-{next(numbers)}"
        spool.append(
            home.spool, spool.new_record("claude_code", {"session_id": last, "hook_event_name": "Stop"})
        )
        catch_up(home, config, db, prices, [])
        assert sessions.find(db, LOCAL, "claude_code", last)
        assert spool.waiting(home.spool) == []
        return counts(db).get(DAMAGED, 0)

    with closing(open_sqlite(home.store)) as db:
        yield run


@FUZZED
@given(st.sampled_from(KINDS), st.data())
def test_the_payload_reader_agrees_with_json_or_refuses(payload, data):
    content = bytearray(json.dumps(payload).encode())
    at = data.draw(st.integers(0, len(content)))
    content[at : at + data.draw(st.integers(0, 3))] = data.draw(st.binary(max_size=3))
    read = from_json(content)
    try:
        expected = json.loads(content.decode())
    except ValueError:
        assert read is None or isinstance(read, dict)
    else:
        assert read == expected


@FUZZED
@given(st.sampled_from(list(AGENTS)), st.sampled_from(KINDS), st.data())
def test_all_that_a_hook_keeps_of_any_payload_is_taken_in(home, take, agent, payload, data):
    own = {"session_id": os.urandom(8).hex()}
    if agent == "cursor":
        own |= {"cursor_version": "3", "conversation_id": own["session_id"]}
    try:
        record = record_of(agent, damaged(data, damaged(data, payload | own)), NOW, CHOICES, str(home.data))
    except Refused:
        return
    if record:
        spool.append(home.spool, record)
    assert take() == 0


@FUZZED
@given(st.sampled_from(KINDS), st.data())
def test_a_damaged_record_holds_up_no_other(home, take, swallowed, payload, data):
    record = record_of(
        "claude_code", payload | {"session_id": os.urandom(8).hex()}, NOW, CHOICES, str(home.data)
    )
    line = bytearray(spool.to_json(damaged(data, record | {"reporters": ["a.b"]})))
    if data.draw(st.integers(0, 3)) == 0:
        at = data.draw(st.integers(0, len(line)))
        line[at : at + data.draw(st.integers(0, 900))] = data.draw(st.binary(max_size=3))
    home.spool.mkdir(exist_ok=True)
    (home.spool / spool.LIVE).write_bytes(line)
    take()
    swallowed.clear()
