"""Recording is idempotent and independent of order, on SQLite and on PostgreSQL."""

import random

import pytest

from runglass.errors import UserError
from runglass.facts.model import Facts, Request, Session, ToolCall
from runglass.ledger.record import record
from runglass.pricing.table import bundled
from runglass.store import log, sessions
from runglass.store.sqlite import open_sqlite
from tests.support.story import START, Story
from tests.support.transcripts import Transcript, totals


def rows(db, member):
    sql = "SELECT id, state, at, active_ms, waiting_ms, requests, cost FROM runs WHERE member = ? ORDER BY at"
    calls = "SELECT name, SUM(calls), SUM(failures) FROM tools WHERE member = ? GROUP BY name ORDER BY name"
    spend = "SELECT SUM(requests), SUM(output), SUM(cost) FROM spend_rollup WHERE member = ? AND span = 1"
    return [db.rows(each, (member,)) for each in (sql, calls, spend)]


@pytest.mark.parametrize("seed", range(4))
def test_facts_one_by_one_in_any_order_and_repeated_give_what_one_bundle_gives(db, seed):
    story, chance = Story(), random.Random(seed)
    for turn in range(6):
        t, id = turn * 400, f"prompt-{turn}"
        story.prompt(t, id).response(t + 5, id, output=7).tool(t + 6, None, id=id).asks(t + 7)
        story.told.append(
            ToolCall(story.told[-2].key, story.at(t + 90), ended_at=story.at(t + 90), failed=True)
        )
        story.response(t + 100, id).stop(t + 101, id)
    story.told.append(Request(story.told[1].key, story.at(2050), "claude-sonnet-4-6", 100, 900))
    record(db, 1, story.facts(), bundled())
    told = story.told + chance.sample(story.told, 10)
    if seed:
        chance.shuffle(told)
    for fact in told:
        record(db, 2, story.facts([fact]), bundled())
    assert rows(db, 2) == rows(db, 1)
    assert len(rows(db, 1)[0]) == 6


def test_what_is_known_already_changes_nothing(db):
    facts = Story().prompt(0).response(1).stop(2).facts()
    assert record(db, 0, facts, bundled())
    head = log.head(db)
    assert (record(db, 0, facts, bundled()), log.head(db)) == (set(), head)


def test_the_earliest_sighting_names_the_project(db):
    for at, project in ((START + 9, "later"), (START - 5, None), (START, "first")):
        request = Request(f"request-of-{project}-0000000000", at, "model", 1)
        record(db, 0, Facts(Session("claude_code", "s", at, project), requests=[request]), bundled())
    assert sessions.find(db, 0, "claude_code", "s").session.project == "first"
    assert db.rows("SELECT DISTINCT project FROM spend") == [("first",)]


def test_a_new_price_reprices_history_whose_transcripts_are_gone(home):
    session = Transcript().prompt().response(1_000_000, 0, model="house-model").save()
    assert totals(home)["unpriced_models"] == ["house-model"]
    session.path.unlink()
    home.config_file.write_text('[aliases]\nhouse-model = "claude-haiku-4-5"')
    assert (totals(home)["cost_usd"], totals(home)["unpriced_models"]) == (1, [])


def test_a_store_from_a_newer_version_is_refused_untouched(home):
    db = open_sqlite(home.store)
    db.run("INSERT INTO migrations VALUES ('999_later.sql')")
    db.close()
    before = home.store.read_bytes()
    with pytest.raises(UserError, match="newer runglass"):
        open_sqlite(home.store)
    assert home.store.read_bytes() == before
