import json
import os
import time

import pytest

from runglass import RetryLater
from runglass.errors import UserError
from runglass.testing import deliver, sample_event


def test_events_go_to_a_private_file_for_their_day_one_a_line(tmp_path):
    times = ["2027-01-01T23:59:59.999Z", "2027-01-02T00:00:00.000Z", "2027-01-02T09:00:00.000Z"]
    events = [sample_event(time=time, tool_name="two\nlines\u2028") for time in times]
    deliver("jsonl", *events, path="~/100%%/%Y/%m-%d.jsonl")

    first, second = sorted((tmp_path / "home" / "100%" / "2027").iterdir())
    assert (first.name, second.name) == ("01-01.jsonl", "01-02.jsonl")
    assert [json.loads(line) for line in second.read_text().splitlines()] == events[1:]
    assert second.stat().st_mode & 0o777 == 0o600


def test_a_line_that_a_crash_left_unfinished_does_not_spoil_the_next(tmp_path):
    (tmp_path / "log").write_text('{"id":"cut sh')
    [event] = deliver("jsonl", sample_event(), path="log")
    assert json.loads((tmp_path / "log").read_text().splitlines()[1]) == event


def test_retention_deletes_only_its_own_old_files(tmp_path):
    folder = tmp_path / "logs [a]"
    options = {"path": f"{folder}/%Y-%m-%d.jsonl"}
    deliver("jsonl", *(sample_event(time=f"2026-01-0{day}T12:00:00Z") for day in (1, 2)), **options)
    (folder / "2025-01-01.jsonl").write_text('{"another program": "its data"}\n')
    (folder / "saved-01-01.jsonl").write_bytes((folder / "2026-01-01.jsonl").read_bytes())
    for path in folder.iterdir():
        age = (6 if path.name == "2026-01-02.jsonl" else 8) * 86_400
        os.utime(path, (time.time() - age,) * 2)

    deliver("jsonl", sample_event(time="2026-01-09T12:00:00Z"), retention_days=7, **options)
    kept = ["2025-01-01", "2026-01-02", "2026-01-09", "saved-01-01"]
    assert sorted(path.stem for path in folder.iterdir()) == kept


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "missing required key `path`"),
        ({"path": "log", "retention_days": 7}, "needs a date"),
        ({"path": "50%.jsonl"}, "%% for a % sign"),
        ({"path": "%Y", "retention_days": 0}, "`retention_days`"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(UserError, match=words):
        deliver("jsonl", **options)


def test_a_file_that_cannot_be_written_is_tried_again(tmp_path):
    with pytest.raises(RetryLater, match="cannot be written: Is a directory"):
        deliver("jsonl", sample_event(), path=str(tmp_path))
