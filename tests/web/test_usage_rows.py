"""The Usage page lists the dearest keys, and counts the rest."""

from runglass import limits


def test_branches_beyond_the_table_are_counted(client, agents):
    for n in range(limits.TOP_ROWS + 3):
        agents.finished(branch=f"topic-{n}")
    page = client.get("/usage?by=branch").text
    assert page.count('title="Only topic-') == limits.TOP_ROWS
    assert "3 more in the" in page
    assert "more in the" not in client.get("/usage?by=model").text
