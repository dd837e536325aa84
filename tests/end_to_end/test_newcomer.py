"""The main job: a newcomer sees their history, runs `setup`, and watches a real session in the browser."""

import json
from urllib.parse import urljoin

from runglass.reports import words
from tests.support.disk import holding


def test_history_shows_at_once_and_a_new_session_appears_live(claude_rig, cli, home, page):
    from playwright.sync_api import expect

    rig, app = claude_rig, str(claude_rig.project / "app.py")
    rig.run("An earlier question", {"text": "An earlier answer."})
    history = sum(rig.model.billed().values())

    home.config_file.write_text("[collector]\nport = 0\n")
    address = cli("--no-browser").stdout.splitlines()[-1]
    page.goto(address)
    page.goto(urljoin(address, "/sessions"))
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody tr")).to_contain_text(words.tokens(history))

    rig.setup()
    page.goto(urljoin(address, "/"))
    steps = [
        {"tools": [("Read", {"file_path": app})]},
        {"tools": [("Edit", {"file_path": app, "old_string": "hello", "new_string": "canary-edit"})]},
        {"tools": [("Bash", {"command": "git status; until [ -e go ]; do sleep 0.1; done"})]},
        {"text": "canary-answer"},
    ]
    rig.model.scripts["Fix canary-prompt"] = steps
    with rig.started(*rig.arguments("Fix canary-prompt", ())) as client:
        # From here on the page is never reloaded: all that it shows was pushed to it.
        card = page.locator("article[data-state=running]")
        expect(card.locator("dl div", has_text="Tool calls").locator("dd")).to_have_text("3")
        card.get_by_role("link").click()
        expect(page.locator(".heading")).to_contain_text("Running")
        (rig.project / "go").touch()
        result = json.loads(client.communicate()[0])

    expect(page.locator(".heading")).to_contain_text("Finished")
    expect(page.locator(".heading")).to_contain_text(result["session_id"])
    expect(page.locator("#total-tokens")).to_have_text(
        words.tokens(sum(rig.model.billed().values()) - history)
    )
    expect(page.locator("#total-cost")).to_have_text(words.money(result["total_cost_usd"]))
    expect(page.get_by_role("region", name="Files, most changed first")).to_contain_text("app.py")
    page.get_by_role("link", name="Tool calls 3").click()
    expect(page.locator("#steps tbody th")).to_have_text(["Read", "Edit", "Bash"])
    assert holding("canary", home.data) == []
