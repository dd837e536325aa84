import csv
import html
import io
import json
import re
from contextlib import contextmanager

import pytest
from litestar.testing import TestClient

from runglass import clock
from runglass.clock import DAY_MS
from runglass.config import Config
from runglass.demo import cast
from runglass.pricing.table import bundled
from runglass.web.app import make_app
from runglass.web.pulse import Pulse
from runglass.web.site import Site, Visit
from tests.support.needs import ROOT

DOCS = ROOT / "docs" / "api.md"
ODD_FILTERS = """
    since=0001-01-01 since=1970-01-05&until=1970-01-05 until=0001-01-01 until=9999-12-31 since=9999-12-31
    since=2999-01-01 since=99999d since=all&until=today since=&until=
    since=2026-03-29&until=2026-03-29&timezone=Europe/Berlin
    project=%00 branch=%ED%A0%80 model=[ member=99999999999999999999 q=%25%00 page=9 by=member self=1&path=x
"""


@pytest.mark.parametrize(
    ("command", "address"),
    [
        ("usage --since 7d --timezone Asia/Kolkata", "usage?since=7d&timezone=Asia/Kolkata"),
        ("usage --by branch --project checkout --model opus", "usage?by=branch&project=checkout&model=opus"),
        ("runs --since 9d --until yesterday --agent codex", "runs?since=9d&until=yesterday&agent=codex"),
        ("tools --since 9d --project storefront", "tools?since=9d&project=storefront"),
        ("files --since 9d --model opus", "files?since=9d&model=opus"),
        (
            "sessions --since 60d --until yesterday --agent gemini",
            "sessions?since=60d&until=yesterday&agent=gemini",
        ),
    ],
)
def test_the_api_answers_what_the_command_line_prints(demo, client, cli, command, address):
    printed = json.loads(cli(*command.split(), "--json").stdout)
    assert next(iter(printed.values()))
    answered = client.get(f"/api/v1/{address}").json()
    assert {name: answered[name] for name in printed} == printed


def test_a_download_is_the_command_lines_csv(demo, client, cli):
    assert (
        client.get("/api/v1/usage?by=model&format=csv").text == cli("usage", "--by", "model", "--csv").stdout
    )


def test_each_table_has_a_download_and_each_download_has_rows(demo, client):
    [dearest] = client.get("/api/v1/sessions?sort=cost&limit=1&agent=claude").json()["sessions"]
    for path in (
        "/",
        "/usage",
        "/sessions",
        f"/sessions/{dearest['session']}",
        "/insights",
        "/insights/files",
        "/health",
    ):
        text = client.get(path).text
        links = re.findall(r'href="([^"]+)" download', text)
        assert len(links) >= text.count("<table"), path
        for link in links:
            response = client.get(html.unescape(link))
            assert response.headers["content-disposition"].startswith("attachment"), link
            assert len(list(csv.reader(io.StringIO(response.text)))) > 1, link


def test_a_download_has_the_pages_own_period_and_filters(agents, client):
    agents.finished(at=clock.now() - 40 * DAY_MS)
    agents.finished(project=cast.HANDBOOK)
    agents.finished()
    text = client.get("/usage?project=checkout").text
    [link] = re.findall(r'href="([^"]+)" download aria-label="CSV of usage by model"', text)
    [row] = csv.DictReader(io.StringIO(client.get(html.unescape(link) + "&model=sonnet").text))
    assert row["requests"] == "4"


def test_the_download_of_a_chart_adds_up_to_the_total(demo, client):
    text = client.get("/api/v1/series?since=7d&step=hour&by=branch&format=csv").text
    total = client.get("/api/v1/usage?since=7d").json()["totals"]["cost_usd"]
    assert sum(float(row["cost_usd"]) for row in csv.DictReader(io.StringIO(text))) == pytest.approx(total)


def test_a_name_that_is_a_formula_stays_text_in_a_download(agents, client):
    agents.finished(branch="=HYPERLINK(1)")
    assert ",'=HYPERLINK(1)" in client.get("/api/v1/usage?by=branch&format=csv").text.replace("\n", "\n,")


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/api/v1/usage?since=soon", 400, "'soon' is not a date"),
        ("/api/v1/usage?by=colour", 400, "by"),
        ("/usage?timezone=Mars/Base", 400, "not a time zone"),
        ("/usage?since=2027-02-01&until=2027-01-01", 400, "Swap"),
        ("/sessions?page=0", 400, "page"),
        ("/sessions?page=99999999999999999999", 400, "page"),
        ("/sessions/1?from=5", 400, "both"),
        ("/sessions/99999999999999999999", 404, "Not Found"),
        ("/api/v1/series?step=hour&since=1999-01-01", 400, "shorter"),
    ],
)
def test_a_wrong_address_is_refused_with_its_cause(agents, client, address, status, cause):
    agents.finished()
    response = client.get(address)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_odd_filters_give_a_page_or_a_message_and_never_a_fault(agents, client):
    agents.finished()
    for path in ("/usage", "/sessions", "/insights"):
        for query in ODD_FILTERS.split():
            assert client.get(f"{path}?{query}").status_code in (200, 400), (path, query)


def test_a_fact_from_a_wrong_clock_is_named_and_breaks_no_page(agents, client):
    agents.finished(at=clock.now() - 3 * DAY_MS)
    agents.finished(at=clock.now() + 900 * 365 * DAY_MS)
    assert [client.get(path).status_code for path in ("/", "/sessions")] == [200, 200]
    for path in ("/usage", "/usage?since=all", "/insights", "/insights?since=all"):
        assert "by a wrong clock" in client.get(path).text, path


def test_a_broken_config_is_named_on_the_page(client, home):
    home.config_file.write_text("promts = true")
    assert "promts" in client.get("/", headers={"accept": "text/html"}).text


def test_openapi_and_the_docs_describe_every_endpoint(client):
    described = client.get("/api/v1/openapi.json").json()
    assert set(described["paths"]) == {
        f"/api/v1/{path}" for path in re.findall(r"^\| `/([\w/{}]+)` \|", DOCS.read_text(), re.MULTILINE)
    }
    usage = described["paths"]["/api/v1/usage"]["get"]
    assert {"since", "project", "by", "format"} <= {each["name"] for each in usage["parameters"]}
    assert "cost_usd" in described["components"]["schemas"]["Totals"]["properties"]


def test_a_member_sees_everyones_totals_and_only_their_own_sessions(agents):
    own = agents.finished(member=1, prompt="Mine")
    other = agents.finished(member=2, prompt="Their secret", project=cast.HANDBOOK, steps=30)
    [(their_id,)] = agents.db.rows("SELECT session_id FROM sessions WHERE id = ?", (other,))

    @contextmanager
    def visit(request):
        yield Visit(agents.db, Config(), bundled(), sessions=(1,), totals=None, names={1: "Ann", 2: "Bo"})

    with TestClient(make_app(Site(visit, Pulse()))) as client:
        assert len(client.get("/api/v1/usage?by=project").json()["rows"]) == 2
        assert [client.get(f"/sessions/{id}").status_code for id in (own, other)] == [200, 404]
        paths = [
            route.path for route in client.app.routes if "{" not in route.path and route.path != "/events"
        ]
        for path in paths:
            for query in ("", "member=2", "by=session", "by=run", "q=secret&member=2"):
                text = client.get(f"{path}?{query}").text
                leaked = [each for each in ("Their secret", their_id, "docs/on-call.md") if each in text]
                assert leaked == [], (path, query)
