"""What a release stored gives today's code the answers that it gave that release."""

import json
import lzma
import shutil
import tarfile
from pathlib import Path

import psycopg
import pytest

from tests.upgrade.place import HERE, Place, opened, restored, served

FORMATS = Path(__file__).with_name("formats")

pytestmark = pytest.mark.skipif(not Path(HERE).exists(), reason="needs Linux's /proc")


@pytest.fixture(params=sorted(path.name for path in FORMATS.iterdir()))
def release(request):
    return FORMATS / request.param


@pytest.fixture
def place(release, tmp_path):
    with tarfile.open(release / "stored.tar.xz") as tar:
        tar.extractall(tmp_path / "place", filter="data")
    return Place(tmp_path / "place")


@pytest.fixture
def answers(release):
    return json.loads(lzma.decompress((release / "answers.json.xz").read_bytes()))


def without_new_fields(today, then):
    if isinstance(today, dict) and isinstance(then, dict):
        return {key: without_new_fields(today[key], then[key]) for key in then if key in today}
    if isinstance(today, list) and isinstance(then, list) and len(today) == len(then):
        return list(map(without_new_fields, today, then))
    return today


def assert_same(today, then):
    for question, answer in then.items():
        assert without_new_fields(today[question], answer) == answer, question


def test_a_home_opens_with_its_spool_its_open_runs_and_what_it_forgot(place, answers):
    assert_same(opened(place), answers["opened"])


def test_a_backup_is_restored_whole(place, answers):
    assert_same(restored(place), answers["restored"])


def test_transcripts_are_read_on_and_each_backlog_is_delivered_once(place, answers):
    assert_same(served(place), answers["served"])


def test_a_team_on_postgresql_goes_on_too(place, answers, postgres):
    place.database_url = postgres.fresh_url()
    with psycopg.connect(place.database_url) as connection:
        connection.execute((place.folder / "postgres" / "team.sql").read_text())
    shutil.copy(place.folder / "postgres" / "team.json", place.folder / "runglass")
    assert_same(served(place), answers["served"])
