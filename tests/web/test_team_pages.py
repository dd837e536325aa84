"""What the shared pages say differently on a team's server."""

from pytest import approx

from tests.support.team import REQUEST_USD, work


def test_a_member_sees_the_whole_teams_spending_against_the_teams_budget(make_server):
    server = make_server(config="[budgets]\nmonth = 1")
    server.send("ada@example.com", work("hers", requests=200))
    server.member("grace@example.com")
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
