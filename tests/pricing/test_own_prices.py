"""The user's prices and aliases, and `prices update`."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from runglass import limits
from runglass.clock import to_ms
from runglass.config import load_config
from runglass.errors import UserError
from runglass.facts.model import Request
from runglass.pricing.money import dollars
from runglass.pricing.table import downloaded_file, load_prices
from runglass.pricing.update import update

CASES = Path(__file__).parents[1] / "data" / "ledger-cases"


def prices_with(home, text=""):
    with home.config_file.open("a") as file:
        file.write(text)
    return load_prices(home, load_config(home))


def cost(prices, model, day="2027-01-02", **fields):
    at = to_ms(datetime.fromisoformat(day).replace(tzinfo=UTC))
    units = prices.cost(Request("key", at, model, **{"input": 100_000, "output": 100_000, **fields}))
    return None if units is None else dollars(units)


def test_a_user_can_price_a_model_of_their_own(home):
    prices = prices_with(
        home,
        '[prices."GLM-4.7"]\ninput = 0.6\noutput = 2.2\ncache_read = 0.11\nfast = 2\n'
        "tiers = [{ above = 200_000, input = 1, output = 4 }]\n",
    )
    assert cost(prices, "glm-4.7") == 0.28
    assert cost(prices, "glm-4.7", cache_read=100_000) == 0.291
    assert cost(prices, "glm-4.7", fast=True) == 0.56
    assert cost(prices, "glm-4.7", input=300_000) == 0.7
    assert cost(prices, "glm-4.7", web_searches=1) is None
    assert prices.problems == []


def test_a_local_model_can_be_free(home):
    assert cost(prices_with(home, "[prices.local]\ninput = 0\noutput = 0\n"), "local") == 0


@pytest.mark.parametrize("name", ["claude-opus-4", "claude-opus-4-0", "claude-opus-4-20250514"])
def test_a_users_price_holds_for_every_id_of_its_model(home, name):
    prices = prices_with(home, f'[prices."{name}"]\ninput = 1\noutput = 2\n')
    for model in ("claude-opus-4-20250514[1m]", "global.anthropic.claude-opus-4-20250514-v1:0"):
        assert cost(prices, model) == 0.3
    assert prices.context_window("claude-opus-4-20250514") == 200_000


def test_a_dated_price_leaves_the_days_before_it_alone(home):
    entry = '[[prices."claude-sonnet-4-6"]]\nsince = {}\ninput = {}\noutput = 0\n'
    prices = prices_with(home, entry.format("2026-12-01", 1) + entry.format("2026-06-01", 2))
    days = "2026-05-31", "2026-06-01", "2026-12-01"
    assert [cost(prices, "claude-sonnet-4-6", day) for day in days] == [1.8, 0.2, 0.1]


def test_a_change_to_a_known_models_rates_keeps_its_other_terms(home):
    prices = prices_with(home, '[prices."claude-opus-4-8"]\ninput = 4\noutput = 20\n')
    assert cost(prices, "claude-opus-4-8", web_searches=10) == 2.5
    assert cost(prices, "us.anthropic.claude-opus-4-8") == 2.64
    assert cost(prices, "claude-opus-4-8", input=0, output=0, cache_read=1_000_000) == 0.4
    assert cost(prices, "claude-opus-4-8", fast=True) == 4.8


def test_an_alias_has_the_price_of_what_it_names(home):
    prices = prices_with(
        home,
        '[aliases]\nWork = "team-default"\nteam-default = "us.anthropic.claude-sonnet-4-6"\n'
        '"claude-opus-4-1" = "claude-sonnet-4-6"\n',
    )
    assert cost(prices, "work") == cost(prices, "work[1m]") == 1.98
    assert cost(prices, "claude-opus-4-1-20250805") == 1.8
    assert prices.problems == []


def test_aliases_that_lead_nowhere_are_unpriced_and_named(home):
    prices = prices_with(home, '[aliases]\na = "b"\nb = "a"\nc = "unheard-of"\n')
    assert [cost(prices, name) for name in "abc"] == [None] * 3
    assert len(prices.problems) == 3
    assert "'unheard-of', which has no price" in prices.problems[2]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("input = 1", "`output`"),
        ("input = 1\noutput = -2", "`output` must be between"),
        ("input = nan\noutput = 2", "`input` must be between"),
        ("input = 1e300\noutput = 2", "`input` must be between"),
        ('input = "$3"\noutput = 2', "`input`"),
        ("input = 1\noutput = 2\ncache_raed = 1", "`cache_raed`"),
        ("input = 1\noutput = 2\nfast = 1000", "`fast` must be between"),
        ('input = 1\noutput = 2\nsince = "last year"', "`since`"),
    ],
)
def test_a_wrong_price_is_named_and_costs_only_its_own_model(home, entry, cause):
    prices = prices_with(home, f'[prices."claude-opus-4-8"]\n{entry}\n[prices.good]\ninput = 1\noutput = 1\n')
    [problem] = prices.problems
    assert "'claude-opus-4-8'" in problem and cause in problem
    assert [cost(prices, model) for model in ("claude-opus-4-8", "good", "claude-opus-5")] == [None, 0.2, 3]


def test_a_name_with_a_dot_works_without_quotes(home):
    prices = prices_with(home, "[prices.gpt-5.5]\ninput = 1\noutput = 1\n")
    assert [cost(prices, "gpt-5.5"), cost(prices, "gpt-5"), prices.problems] == [0.2, 1.125, []]


def test_the_fingerprint_changes_with_every_source_of_prices_and_nothing_else(home):
    seen = [prices_with(home).fingerprint, prices_with(home, "# A comment\n").fingerprint]
    seen.append(prices_with(home, "[prices.a]\ninput = 1\noutput = 1\n").fingerprint)
    seen.append(prices_with(home, '[aliases]\nb = "a"\n').fingerprint)
    downloaded_file(home).write_text("{}")
    seen.append(prices_with(home).fingerprint)
    assert seen[0] == seen[1] and len(set(seen)) == 4


def model(name, prices, **more):
    return {"id": name, "match": {"or": [{"starts_with": name}, {"regex": "^x"}]}, "prices": prices, **more}


PUBLISHED = [
    {"id": "elsewhere", "models": [{"of": "a kind that is never read"}]},
    {
        "id": "anthropic",
        "name": "Anthropic",
        "models": [
            model("claude-opus-4-99", {"input_mtok": 7, "output_mtok": 30, "audio_hours": 1}),
            model(
                "claude-off-peak",
                [{"constraint": {"start_time": "00:30:00Z"}, "prices": {"input_mtok": 1, "output_mtok": 1}}],
            ),
        ],
    },
]


@pytest.fixture
def publisher(monkeypatch):
    """A server on loopback that answers with its `status` and `body`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.body = 200, json.dumps(PUBLISHED).encode()
        server.url = f"http://someone:secret@127.0.0.1:{server.server_port}/v1/prices"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("payload", [PUBLISHED, {"units": {}, "providers": PUBLISHED}])
def test_an_update_adds_models_and_keeps_those_that_it_no_longer_lists(home, publisher, payload):
    publisher.body = json.dumps(payload).encode()
    assert update(home, publisher.url)[1] == ["claude-opus-4-99"]
    prices = prices_with(home)
    assert cost(prices, "claude-opus-4-99") == 3.7
    assert cost(prices, "us.anthropic.claude-opus-4-99-v1:0") == 4.07
    assert cost(prices, "claude-opus-4-20250514") == 9
    assert cost(prices, "claude-opus-4-991") is cost(prices, "claude-off-peak") is None
    assert b"secret" not in downloaded_file(home).read_bytes()
    assert update(home, publisher.url)[1] == []


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (503, b"", "answered 503"),
        (200, b"<html>Sign in to the wifi</html>", "not a price list"),
        (200, json.dumps(PUBLISHED).encode()[:-20], "not a price list"),
        (200, json.dumps(PUBLISHED).replace("30", "-30", 1).encode(), "must be between"),
        (200, b"[]", "has no prices"),
        (200, b" " * 5000, "is larger than"),
    ],
    ids=["down", "portal", "torn", "negative", "empty", "huge"],
)
def test_a_failed_update_says_why_and_changes_nothing(home, publisher, monkeypatch, status, body, cause):
    monkeypatch.setattr(limits, "MAX_PRICE_LIST_BYTES", 4000)
    update(home, publisher.url)
    before = downloaded_file(home).read_bytes()
    publisher.status, publisher.body = status, body
    with pytest.raises(UserError, match=cause):
        update(home, publisher.url)
    assert downloaded_file(home).read_bytes() == before


def test_a_download_older_than_the_shipped_table_does_not_outrank_it(home):
    models = {name: [{"input": 1, "output": 1}] for name in ("claude-sonnet-4-6", "since-dropped")}
    downloaded_file(home).write_text(json.dumps({"source": "old", "as_of": "2020-01-01", "models": models}))
    assert [cost(prices_with(home), name) for name in models] == [1.8, 0.2]


def test_a_damaged_download_is_named_and_the_shipped_table_holds(home):
    downloaded_file(home).write_bytes(b'{"source": "\xff')
    prices = prices_with(home)
    assert cost(prices, "claude-sonnet-4-6") == 1.8
    assert "prices update" in prices.problems[0]


def test_an_update_and_a_users_price_each_reprice_history(home, cli, tmp_path):
    def totals():
        found = json.loads(cli("usage", "--json").stdout)["totals"]
        return found["cost_usd"], found["unpriced_models"]

    cli("import", CASES / "unknown-model")
    assert totals() == (0, ["claude-opus-4-99"])
    saved = tmp_path / "saved.json"
    saved.write_text(json.dumps(PUBLISHED, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert "1 new or changed" in cli("prices", "update", "--from", saved).stdout
    assert totals() == (3.7, [])
    prices_with(home, '[aliases]\n"claude-opus-4-99" = "claude-sonnet-4-6"\n')
    assert totals() == (1.8, [])


def test_the_list_fits_a_terminal_and_says_what_subscribers_see(home, cli):
    prices_with(home, '[prices."=mine\\u001b[2J"]\ninput = 1\noutput = 2\n[prices.wrong]\ninput = 1\n')
    shown = cli("prices")
    assert max(map(len, shown.stdout.splitlines())) <= 80
    assert "subscription" in shown.stdout and "\x1b" not in shown.stdout and "'wrong'" in shown.stderr
    assert "\n'=mine" in cli("prices", "--csv").stdout
    [row] = json.loads(cli("prices", "--json", "--model", "claude-opus-4-8[1m]").stdout)["models"]
    assert (row["input"], row["cache_write_1h"], row["fast"]) == (5, 10, 2)


@pytest.mark.parametrize(("region", "rates"), [("eu", (3.3, 16.5, 1)), ("global", (3, 15, 1.1))])
def test_an_id_is_listed_at_the_rates_that_it_is_charged(cli, region, rates):
    shown = cli("prices", "--json", "--model", f"{region}.anthropic.claude-sonnet-4-5-20250929-v1:0")
    [row] = json.loads(shown.stdout)["models"]
    assert (row["input"], row["output"], row["regional"]) == rates
