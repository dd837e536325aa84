"""Whatever happens to a transcript, a bad line costs only itself and nothing counts twice."""

import errno
import json
import os
import shutil
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runglass import limits
from runglass.agents.claude_code.transcript import read
from runglass.collector.catch_up import UNREADABLE
from runglass.collector.importing import BAD_LINES
from runglass.facts.merge import merge
from runglass.ledger.prepared import prepare
from runglass.pricing.table import bundled
from runglass.store import log
from runglass.store.sqlite import open_sqlite
from tests.support.recorded import POLICY, RECORDINGS
from tests.support.transcripts import Transcript, by_session, projects, skipped, take_in, totals

DAMAGE = {
    "torn": b'{"type":"assistant","message":{"id":"msg_',
    "binary": b"\0\xff\xfe\x01",
    "no object": b"[1, 2]",
    "deep": b'{"a":' * 100_000,
    "negative": b'{"type":"assistant","message":{"usage":{"input_tokens":-5}}}',
    "absurd": b'{"type":"assistant","message":{"usage":{"input_tokens":%d}}}' % 10**30,
    "too long": b'{"type":"user","x":"' + b"x" * 3_000_000 + b'"}',
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_bad_line_costs_only_itself_and_is_counted(home, monkeypatch, kind):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 1 << 20)
    before, after = Transcript().turn(100), Transcript(start=1_797_000_000_000).turn(200)
    before.save(before.content() + DAMAGE[kind] + b"\n" + after.content())
    assert (totals(home)["input"], skipped(home)) == (300, {BAD_LINES: 1})


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace(b": 100,", b': "100",').replace(b": 200,", b": 200.0,"),
        lambda text: text.replace(b"Done.", b"half \\ud83d"),
        lambda text: text.replace(b"Fix it", b"half \\ud83d"),
        lambda text: text.replace(b"Fix it", "a\u2028b".encode()),
        lambda text: text.replace(b"Fix it", b"caf\xe9"),
        lambda text: text.replace(b"Done.", b"x" * 5_000_000),
    ],
)
def test_odd_but_good_lines_count(home, saved):
    session = Transcript().turn(100).turn(200)
    session.save(saved(session.content()))
    assert (totals(home)["input"], by_session(home, "COUNT(*)", "runs"), skipped(home)) == (
        300,
        {"one": 2},
        {},
    )


def test_a_half_written_line_counts_once_it_is_whole(home):
    session = Transcript().turn(100).turn(200)
    session.save(session.content()[:-40])
    assert (totals(home)["input"], skipped(home)) == (100, {BAD_LINES: 1})
    session.save()
    assert (totals(home)["input"], skipped(home)) == (300, {})


def test_a_file_that_is_cut_rewritten_moved_or_deleted_loses_and_repeats_nothing(home):
    session = Transcript().turn(100).turn(200).save()
    assert totals(home)["input"] == 300
    del session.lines[:]
    session.turn(400).save()
    assert totals(home)["input"] == 700
    session.turn(100).turn(100)
    session.lines.reverse()  # Longer than before, and other from its first byte.
    session.save()
    assert totals(home)["input"] == 900
    shutil.move(session.path.parent, projects() / "elsewhere")
    assert totals(home)["input"] == 900
    shutil.rmtree(projects())
    assert totals(home)["input"] == 900


def test_a_rewrite_of_the_same_length_is_noticed(home):
    session = Transcript().turn(100).prompt().response(output=10).turn(100).turn(100).save()
    take_in(home)
    session.lines[3]["message"]["usage"]["output_tokens"] = 90
    session.save()
    assert totals(home)["output"] == 120


def test_several_config_folders_are_read_and_an_unreadable_one_is_counted(home, tmp_path, monkeypatch):
    Transcript("one").turn(100).save()
    for name in ("work", "locked"):
        other = Transcript(name).turn(200)
        other.path = tmp_path / name / "projects" / "p" / f"{name}.jsonl"
        other.save()
    (projects() / "loop").symlink_to(projects())
    os.mkfifo(projects() / "pipe.jsonl")
    home.config_file.write_text(f'[folders]\nclaude_code = ["{tmp_path}/work", "{tmp_path}/locked"]')
    scandir = os.scandir

    def guarded(path):  # Permissions do not stop root.
        if "/locked/" in str(path):
            raise PermissionError(errno.EACCES, "denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded)
        assert (totals(home)["input"], skipped(home)) == (300, {UNREADABLE: 1})
    assert (totals(home)["input"], skipped(home)) == (500, {})


def derived_rows(home):
    with closing(open_sqlite(home.store)) as db:
        return [
            db.rows("SELECT id, state, at, active_ms, requests, cost FROM runs ORDER BY at, id"),
            db.rows("SELECT model, subagent, run, SUM(input), SUM(cost) FROM spend GROUP BY 1, 2, 3"),
            db.rows("SELECT name, SUM(calls), SUM(failures) FROM tools GROUP BY 1"),
        ]


@pytest.mark.parametrize("name", sorted(path.name for path in RECORDINGS.iterdir() if path.is_dir()))
def test_following_files_line_by_line_gives_what_one_import_gives(home, name):
    source = RECORDINGS / name / "projects"
    shutil.copytree(source, projects())
    take_in(home)
    whole = derived_rows(home)
    home.store.unlink()
    files = sorted((path for path in projects().rglob("*.jsonl*")), reverse=True)
    contents = {path: path.read_bytes() for path in files}
    for path in files:
        path.write_bytes(b"")
    for path, content in contents.items():
        for line in content.splitlines(keepends=True):
            with path.open("ab") as file:
                file.write(line)
            if b'"message"' in line or b"cost-state" in line:
                take_in(home)
    take_in(home)
    assert derived_rows(home) == whole


def test_a_large_history_in_small_pieces_and_several_processes_gives_the_same(home, monkeypatch):
    for number in range(6):
        session = Transcript(f"s{number}")
        for _ in range(20):
            session.prompt().tool("Read", file_path="a.py").response()
        session.total(4005, 400).save()
    take_in(home)
    whole = derived_rows(home)
    home.store.unlink()
    for limit, size in {
        "READ_CHUNK_BYTES": 700,
        "IMPORT_PIECE_BYTES": 5000,
        "PARALLEL_IMPORT_BYTES": 1,
    }.items():
        monkeypatch.setattr(limits, limit, size)
    take_in(home)
    assert derived_rows(home) == whole


SAMPLES = [
    json.loads(line)
    for name in ("interactive-compact-clear", "interactive-subagent-background", "interactive-interrupt")
    for path in sorted((RECORDINGS / name).rglob("projects/**/*.jsonl*"))
    for line in path.read_text().splitlines()
    if any(word in line for word in ('"message"', "cost-state", "model_call", '"system"'))
]
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


def spoiled(data, value):
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 9)):
        key = data.draw(st.sampled_from(sorted(value) if isinstance(value, dict) else range(len(value))))
        value = value.copy()
        value[key] = spoiled(data, value[key])
        return value
    return data.draw(ANYTHING)


@settings(max_examples=300)
@given(st.data())
def test_no_value_in_any_field_stops_the_reader_or_gives_a_fact_that_cannot_be_stored(data):
    start = data.draw(st.integers(0, len(SAMPLES) - 8))
    lines = b"\n".join(json.dumps(spoiled(data, line)).encode() for line in SAMPLES[start : start + 8])
    for seen in read("one.jsonl", memoryview(lines), {}, POLICY)[0]:
        facts = merge([seen.facts])
        assert log.unpack(prepare(facts, bundled()).body).requests == facts.requests


@pytest.mark.parametrize(("exclude", "kept"), [("[]", 300), ('["/srv/diary"]', 200)])
def test_a_transcript_that_names_no_folder_is_kept_only_where_nothing_is_excluded(home, exclude, kept):
    home.config_file.write_text(f"exclude = {exclude}")
    Transcript("nowhere", cwd=None).turn(100).save()
    Transcript("somewhere").turn(200).save()
    assert totals(home)["input"] == kept
