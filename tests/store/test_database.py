"""SQLite and PostgreSQL take the same SQL and give the same answers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from runglass import limits
from runglass.errors import UserError
from runglass.store import settings
from runglass.store.pool import Unavailable, connect, open_pool
from tests.support.postgres import free_port


def test_values_come_back_as_they_went_in(db):
    db.run(f"CREATE TABLE sample (number BIGINT, flag BIGINT, text TEXT, bytes {db.dialect['blob']})")
    rows = [(2**62, True, "100% ?'", b"\0\xff"), (2**62 - 1, False, None, None)]
    assert db.run_many("INSERT INTO sample VALUES (?, ?, ?, ?)", iter(rows)) == 2
    assert db.run_many("INSERT INTO sample VALUES (?, ?, ?, ?)", []) == 0
    assert db.rows("SELECT * FROM sample ORDER BY flag DESC") == rows
    [(total, mean)] = db.rows("SELECT SUM(number), AVG(flag) FROM sample")
    assert (total, type(total), mean, type(mean)) == (2**63 - 1, int, 0.5, float)


def test_a_question_mark_or_percent_sign_in_quotes_is_text(db):
    assert db.rows("SELECT 'why? 5%', ? * ?, 7 % ?", (30_000, 30_000, 4)) == [("why? 5%", 900_000_000, 3)]


def test_a_failed_transaction_leaves_nothing_even_of_one_that_joined_it(db):
    with pytest.raises(KeyError), db.transaction(7):
        with db.transaction():
            settings.put(db, "name", "value")
        raise KeyError
    assert settings.get(db, "name") is None


def test_a_member_has_one_writer_at_a_time(database_url):
    def add_one(_):
        with pool.connection() as db, db.transaction(7):
            settings.put(db, "n", str(int(settings.get(db, "n") or 0) + 1))

    with closing(open_pool(database_url)) as pool, ThreadPoolExecutor(4) as threads:
        list(threads.map(add_one, range(40)))
        with pool.connection() as db:
            assert settings.get(db, "n") == "40"


def test_servers_that_start_together_migrate_once(database_url):
    def start(_):
        with closing(connect(database_url)) as db:
            return db.rows("SELECT name FROM migrations ORDER BY name")

    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(start, range(4))
    assert ("001_facts.sql",) in first
    assert others == [first] * 3


@pytest.mark.parametrize(
    ("url", "kind", "words"),
    [
        ("mysql://me:hunter2@127.0.0.1/db", UserError, "must look like"),
        ("sqlite:///", UserError, "must look like"),
        ("postgresql://me:hunter2%zz@127.0.0.1/db", UserError, "not a valid connection URL"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/db", Unavailable, "cannot be reached"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(url, kind, words):
    with pytest.raises(kind, match=words) as caught:
        connect(url.format(port=free_port()))
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("times", [1, 2, limits.COPY_FROM_ROWS])
def test_values_come_back_the_same_however_many_rows_are_written_at_once(db, times):
    for text, body, number in (("\\N\t\r\n\\.", b"\0\\\xff\n", 2**63 - 1), ("", b"", 0), ("𝔘'?", None, -1)):
        db.run(f"CREATE TABLE odd (text TEXT, body {db.dialect['blob']}, number BIGINT, flag BIGINT)")
        rows = [(text, body, number, True)] * times
        assert db.run_many("INSERT INTO odd VALUES (?, ?, ?, ?)", rows) == times
        assert db.rows("SELECT * FROM odd") == rows
        db.run("DROP TABLE odd")
