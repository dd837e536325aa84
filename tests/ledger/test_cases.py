"""Known traps, recorded sessions and real transcripts all give their true totals."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from runglass.collector import telemetry
from runglass.facts.model import BUCKETS
from tests.support.needs import SHARED, missing
from tests.support.recorded import DATA, RECORDINGS
from tests.support.transcripts import by_session, projects, skipped, take_in, tokens, totals

CASES = sorted(path.name for path in (DATA / "ledger-cases").iterdir())
RECORDED = sorted(path.name for path in RECORDINGS.iterdir() if path.is_dir())
# The client itself never learns what these were billed.
CUT_OFF = ("interactive-kill9", "interactive-interrupt")


def expected(folder):
    return json.loads(Path(folder, "expected.json").read_text())


def billed(part):
    return {bucket: sum(model[bucket] for model in part["tokens_billed"].values()) for bucket in BUCKETS}


@pytest.mark.parametrize("case", CASES)
def test_each_trap_is_counted_and_priced_right(home, case):
    shutil.copytree(DATA / "ledger-cases" / case / "projects", projects())
    wanted, found = expected(DATA / "ledger-cases" / case)["totals"], totals(home)
    assert {key: found[key] for key in wanted} == wanted


@pytest.mark.parametrize("name", RECORDED)
def test_a_recording_gives_what_was_billed_and_never_more(home, name):
    shutil.copytree(RECORDINGS / name / "projects", projects())
    truth, found = expected(RECORDINGS / name), tokens(home)
    assert all(found[bucket] <= count for bucket, count in billed(truth).items())
    if name not in CUT_OFF:
        assert found == billed(truth)
        paid = {id: count for id, each in truth["sessions"].items() if (count := billed(each)["input"])}
        assert by_session(home) == paid


@pytest.mark.parametrize("name", [name for name in RECORDED if (RECORDINGS / name / "otlp.jsonl").exists()])
def test_telemetry_merges_with_the_same_requests(home, name):
    shutil.copytree(RECORDINGS / name / "projects", projects())
    before, runs = totals(home), by_session(home, "COUNT(*)", "runs")
    for line in (RECORDINGS / name / "otlp.jsonl").read_text().splitlines() * 2:
        telemetry.take(home, json.dumps(json.loads(line)["body"]).encode())
    after = totals(home)
    assert all(after[bucket] <= count for bucket, count in billed(expected(RECORDINGS / name)).items())
    assert after == before | {"requests": after["requests"]} or name in CUT_OFF
    assert by_session(home, "COUNT(*)", "runs") == runs


def test_telemetry_of_a_session_that_nothing_else_has_shown_is_not_kept(home):
    for line in (RECORDINGS / "headless-plain" / "otlp.jsonl").read_text().splitlines():
        telemetry.take(home, json.dumps(json.loads(line)["body"]).encode())
    assert totals(home)["requests"] == 0


def test_side_calls_are_their_own_share(home):
    shutil.copytree(RECORDINGS / "interactive-side-calls" / "projects", projects())
    truth = expected(RECORDINGS / "interactive-side-calls")
    listed = billed({"tokens_billed": truth["tokens_in_transcripts"]})
    unlisted = sum(billed(truth).values()) - sum(listed.values())
    assert totals(home)["side_tokens"] == unlisted > 0


def test_real_transcripts_give_their_totals(home, cli):
    if not (archive := SHARED / "transcripts" / "real-shapes.tar.xz").exists():
        missing("the real transcripts, in `shared/` beside the checkout")
    with tarfile.open(archive) as packed:
        packed.extractall(projects().parent, filter="data")
    truth = expected(SHARED / "transcripts")
    report = json.loads(cli("usage", "--by", "model", "--json").stdout)
    assert {row["key"]: {bucket: row[bucket] for bucket in BUCKETS} for row in report["rows"]} == truth[
        "models"
    ]
    assert tokens(home) == truth["totals"]
    assert report["totals"]["lower_bound"]
    assert take_in(home) is None
    assert skipped(home) == {"bad transcript lines": 108}
    shutil.rmtree(projects())
