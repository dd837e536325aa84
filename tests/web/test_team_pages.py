"""A team's own pages, and what the shared ones say differently there."""

import pytest
from pytest import approx

from runglass.team.door import SIGN_IN
from tests.support.team import REQUEST_USD, work


def test_a_member_sees_the_whole_teams_spending_against_the_teams_budget(make_server):
    server = make_server(config="[budgets]\nmonth = 1")
    server.send("ada@example.com", work("hers", requests=200))
    server.send("grace@example.com", work("own", requests=10))
    grace = server.browser("grace@example.com")
    board = grace.get("/api/v1/now").json()
    assert board["today_usd"] == approx(10 * REQUEST_USD)
    assert [budget["spent_usd"] for budget in board["budgets"]] == [approx(210 * REQUEST_USD)]
    assert "Monthly budget of the team" in grace.get("/").text


def test_a_member_is_not_told_to_run_commands_that_would_not_reach_the_server(server):
    server.send("ada@example.com", work("hers", model="mystery-1"))
    grace = server.browser("grace@example.com")
    for path in ("/usage", "/team"):
        text = grace.get(path).text
        assert "No price for mystery-1" in text and "prices update" not in text


@pytest.mark.parametrize(("theme", "width"), [("light", 1360), ("dark", 360)])
def test_every_team_page_is_accessible_and_fits_the_screen(make_server, page, axe, theme, width):
    server = make_server(config="[budgets]\nmonth = 0.001")
    admin = server.browser("ada.lovelace@example.com", admin=True)
    server.send("ada.lovelace@example.com", work("hers"))
    server.keep_up()
    page.context.add_cookies([{"name": SIGN_IN, "value": admin.cookies[SIGN_IN], "url": server.url}])
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 800})
    for path in ("/team", "/members", "/members/1", "/account", "/device", "/sign-in"):
        assert page.goto(server.url + path).ok, path
        assert page.evaluate("document.documentElement.scrollWidth") == width, path
        assert axe(page) == [], path
