"""Open pages follow what happens, and say when they cannot."""

import re
import tempfile
from pathlib import Path

import httpx
import psutil
from playwright.sync_api import expect

from runglass import clock
from tests.support.waiting import until

# Headless Chromium shows no notification, so the page is given a stand-in that lists them.
NOTIFICATIONS = """
window.shown = [];
window.Notification = class {
  static permission = "default";
  static async requestPermission() { return (this.permission = "granted"); }
  constructor(title, { body }) { shown.push(`${title}: ${body}`); }
};"""


def test_a_run_is_followed_from_waiting_to_finished_through_hooks_and_the_collector(hook, cli, page):
    page.add_init_script(NOTIFICATIONS)
    page.goto(cli("--no-browser").stdout.split()[-1])
    expect(page.locator("#connection")).to_have_text("Live")
    page.get_by_role("button", name="Notify me").click()
    card, icon = page.locator("article"), page.locator("link[rel=icon]")
    call = {"prompt_id": "p1", "tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "t1"}

    hook.send("UserPromptSubmit", prompt="Fix the tests", prompt_id="p1")
    hook.send("PreToolUse", **call)
    expect(card).to_contain_text("Testing")
    hook.send("PermissionRequest", **call)
    expect(card).to_contain_text("Needs your permission")
    expect(page).to_have_title("(1) Waiting for you · Now · runglass")
    expect(icon).to_have_attribute("href", re.compile("/waiting.svg$"))

    hook.send("PostToolUse", **call, duration_ms=5)
    expect(card).to_have_attribute("data-state", "running")
    expect(page).to_have_title("Now · runglass")
    hook.send("Stop", prompt_id="p1")
    expect(page.locator("#ended")).to_contain_text("Finished")
    expect(card).to_have_count(0)
    expect(icon).to_have_attribute("href", re.compile("/idle.svg$"))
    page.wait_for_function("() => shown.length === 2")
    assert page.evaluate("shown") == ["Claude Code needs your permission: app", "Claude Code finished: app"]


def test_a_lost_connection_shows_and_mends_itself_and_catches_up(agents, dashboard, page):
    dashboard.open(page, "/sessions")
    expect(page.locator("#connection")).to_have_text("Live")
    dashboard.stop()
    expect(page.locator("#offline")).to_contain_text("connection is lost")
    agents.finished(prompt="Done meanwhile")
    dashboard.start()
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator("tbody")).to_contain_text("Done meanwhile")


def test_a_page_that_is_open_during_an_upgrade_loads_the_new_styles_and_scripts(dashboard, page):
    def as_of_another_version(route):
        route.fulfill(content_type="text/html", body=route.fetch().text().replace("/static/", "/static/0"))

    dashboard.open(page)
    page.route(f"{dashboard.url}/", as_of_another_version, times=1)
    with page.expect_event("load"):
        dashboard.pulse.beat()
    expect(page.locator("#connection")).to_have_text("Live")


def test_a_browser_that_refuses_to_notify_still_follows_the_runs(agents, dashboard, page):
    page.add_init_script(NOTIFICATIONS.replace("shown.push(", "throw new TypeError("))  # As on Android.
    page.add_init_script("window.reportError = (error) => shown.push(error.name)")
    dashboard.open(page)
    expect(page.locator("#connection")).to_have_text("Live")
    page.get_by_role("button", name="Notify me").click()
    script = agents.session(clock.now() - 60_000)
    script.ask("fix", "Mend it")
    script.event("waiting", detail="permission", tool="Bash")
    agents.save(script)
    dashboard.pulse.beat()
    page.wait_for_function("() => shown.length")
    dashboard.pulse.beat()
    expect(page).to_have_title(re.compile("Waiting for you"))


def test_a_page_that_was_signed_out_says_so(dashboard, page, home):
    dashboard.open(page)
    expect(page.locator("#connection")).to_have_text("Live")
    (home.data / "dashboard.key").unlink()
    dashboard.pulse.beat()
    expect(page.locator("#offline")).to_contain_text("signed out")


def test_a_pause_is_named_on_an_open_page_and_by_status_until_it_ends(dashboard, page, cli):
    dashboard.open(page)
    cli("pause")
    dashboard.pulse.beat()
    expect(page.locator("#notice")).to_contain_text("runglass resume")
    assert cli("status").stdout.startswith("Paused until `runglass resume`")
    cli("resume")
    dashboard.pulse.beat()
    expect(page.locator("#notice")).to_be_hidden()


def test_an_update_keeps_what_is_being_typed(agents, dashboard, page):
    agents.finished()
    dashboard.open(page, "/sessions")
    page.get_by_role("searchbox").fill("half a thou")
    agents.finished(prompt="A newer one", at=clock.now() - 400_000)
    dashboard.pulse.beat()
    expect(page.locator("tbody tr").first).to_contain_text("A newer one")
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("half a thou")


def test_many_tabs_share_one_stream_and_another_takes_it_over(agents, dashboard, page):
    dashboard.open(page, "/sessions")
    tabs = [page.context.new_page() for _ in range(6)]
    for tab in tabs:
        tab.goto(f"{dashboard.url}/sessions")
    expect(tabs[-1].locator("#connection")).to_have_text("Live")
    assert dashboard.pulse.listeners == 1
    page.close()
    agents.finished(prompt="Seen by the last tab")
    dashboard.pulse.beat()
    expect(tabs[-1].locator("tbody")).to_contain_text("Seen by the last tab")


def test_the_demo_is_labelled_has_live_runs_and_leaves_nothing_behind(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", tempfile.mkdtemp(dir=tmp_path))
    printed = cli("demo", "--no-browser").stdout
    server = psutil.Process(int(re.search(r"kill (\d+)", printed)[1]))
    try:
        with httpx.Client(follow_redirects=True, timeout=60, trust_env=False) as browser:
            shown = browser.get(printed.split()[-1])
        [folder] = Path(server.environ()["TMPDIR"]).iterdir()
    finally:
        server.terminate()
    assert "made up" in shown.text
    assert 'data-state="waiting"' in shown.text and 'data-state="running"' in shown.text
    until(lambda: not folder.exists())
    assert not home.store.exists()
