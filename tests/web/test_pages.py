"""Each page in Chromium, used as a person would."""

import json
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from runglass import clock, limits
from runglass.clock import DAY_MS
from runglass.demo import cast
from runglass.demo.script import EDIT, READ, TEST, Move
from runglass.reports.words import money

HOSTILE = '<img src=x onerror="document.title=1"><b>&amp;'


def dearest(client):
    return client.get("/api/v1/sessions?sort=cost&limit=1&agent=claude").json()["sessions"][0]["session"]


@pytest.mark.parametrize(("theme", "width"), [("light", 1360), ("dark", 360)])
def test_every_page_is_accessible_and_fits_the_screen(demo, client, dashboard, page, axe, theme, width):
    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    page.set_viewport_size({"width": width, "height": 800})
    session = f"/sessions/{dearest(client)}?show=failures"
    for path in ("/", "/usage?since=7d", "/sessions?since=3d", session, "/insights", "/health", "/nowhere"):
        dashboard.open(page, path)
        expect(page.get_by_text(re.compile("Replaying your runs|Ranking files"))).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == width, path
        assert axe(page) == [], path


def test_no_table_is_cut_off_at_any_width(demo, client, dashboard, page):
    cut_off = """[...document.querySelectorAll("html, .scroll")]
        .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.ariaLabel)"""
    for path in ("/", "/usage", "/sessions", f"/sessions/{dearest(client)}", "/insights"):
        dashboard.open(page, path)
        for width in (360, 770, 960, 1110, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(cut_off) == [], (path, width)


def test_a_year_of_weeks_is_labelled_by_evenly_spaced_months(agents, dashboard, page):
    agents.finished(at=clock.to_ms(datetime(2025, 8, 1, tzinfo=UTC)))
    dashboard.open(page, "/usage?since=2025-06-04&until=2026-06-03")
    months = ["Jul 2025", "Sep 2025", "Nov 2025", "Jan 2026", "Mar 2026", "May 2026"]
    expect(page.locator(".chart .x")).to_have_text(months)


def test_an_empty_page_says_what_to_do_next(dashboard, page):
    for path in ("/", "/usage", "/sessions", "/insights"):
        dashboard.open(page, path)
        expect(page.locator(".empty")).to_contain_text("runglass setup")


def test_old_history_shows_without_asking_and_is_one_click_from_an_empty_period(agents, dashboard, page):
    agents.finished(at=clock.now() - 200 * DAY_MS, prompt="Long ago")
    dashboard.open(page)
    expect(page.get_by_role("region", name="Latest sessions")).to_contain_text("Long ago")
    expect(page.locator("#hours .bar rect:not(.hit)")).to_have_count(1)
    for path in ("/usage", "/insights"):
        dashboard.open(page, path)
        expect(page.get_by_role("navigation", name="Period").locator("[aria-current]")).to_have_text("All")
    dashboard.open(page, "/usage?since=30d")
    page.get_by_role("link", name="Show everything").click()
    expect(page.locator("#total-cost")).to_contain_text("$")


def test_now_puts_the_waiting_run_first_and_shows_what_the_others_do(demo, dashboard, page):
    dashboard.open(page)
    cards = page.locator("article")
    for text in ("acme/checkout", "feat/partial-refunds", "Needs your permission", "3 of 5", "tmux %"):
        expect(cards.first).to_contain_text(text)
    expect(cards.nth(1)).to_contain_text("Stuck")
    expect(cards.filter(has_text="storefront")).to_contain_text("2 subagents")
    expect(cards.last.locator(".forecast")).to_contain_text(re.compile(r"\d (s|min|h) left"))
    for text in ("Daily budget", "of $40.00", "5-hour limit", "Resets in"):
        expect(page.locator(".stats")).to_contain_text(text)


def test_usage_agrees_with_the_command_line_as_clicks_narrow_it(demo, dashboard, page, cli):
    def printed(*options):
        return money(json.loads(cli("usage", "--json", *options).stdout)["totals"]["cost_usd"])

    dashboard.open(page, "/usage")
    expect(page.locator("#total-cost")).to_have_text(printed("--since", "30d"))
    page.get_by_role("link", name="Project", exact=True).click()
    page.get_by_role("link", name="acme/storefront", exact=True).click()
    expect(page.get_by_role("combobox", name="Project")).to_have_value("github.com/acme/storefront")
    page.locator("a.bar").first.hover()
    expect(page.locator(".tip")).to_contain_text("Period before")
    page.locator("a.bar").first.click()
    expect(page.get_by_role("heading", name="Cost by hour")).to_be_visible()
    day = re.search(r"since=([\d-]+)", page.url)[1]
    expect(page.locator("#total-cost")).to_have_text(
        printed("--since", day, "--until", day, "--project", "storefront")
    )
    page.get_by_role("link", name="Sessions").click()
    assert f"since={day}" in page.url and "storefront" in page.url


def test_usage_compares_with_the_period_before(agents, dashboard, page):
    for days, steps in ((1, 10), (8, 4), (15, 30)):
        agents.finished(at=clock.now() - days * DAY_MS, steps=steps)
    dashboard.open(page, "/usage?since=7d")
    expect(page.locator(".stats div").filter(has_text="Requests")).to_contain_text("↑ 100% from 6")


def test_what_has_no_price_is_never_shown_as_free(agents, dashboard, page):
    agents.finished(model="mystery-1", steps=20)
    dashboard.open(page, "/usage")
    expect(page.locator("#total-cost")).to_contain_text(re.compile("[≥>]"))
    expect(page.locator(".note")).to_contain_text("No price for mystery-1")
    expect(page.get_by_role("row").filter(has_text="mystery-1")).to_contain_text("unpriced")
    expect(page.locator(".bar .more")).not_to_have_count(0)
    dashboard.open(page, "/usage?model=mystery-1")
    expect(page.locator("#total-cost")).to_have_text("unpriced")
    page.locator("a.bar").first.hover()
    expect(page.locator(".tip")).to_contain_text("unpriced")
    expect(page.locator("main")).not_to_contain_text("$0.00")


def test_sessions_are_paged_sorted_filtered_and_searched(demo, dashboard, page):
    dashboard.open(page, "/sessions")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(limits.PAGE_ROWS)
    page.get_by_role("link", name="Next").click()
    expect(page.locator("footer")).to_contain_text("51–100 of")
    page.get_by_role("link", name="Cost").click()
    expect(page.locator("footer")).to_contain_text("1–50 of")
    costs = [float(text.lstrip("<$")) for text in rows.locator("td b").all_inner_texts()]
    assert costs == sorted(costs, reverse=True)
    page.get_by_role("combobox", name="Agent").select_option("codex")
    expect(page).to_have_url(re.compile(r"\?sort=cost&order=desc&agent=codex$"))
    expect(page.locator("#connection")).to_have_text("Live")
    page.keyboard.press("/")
    page.keyboard.type("DOUBLE charge\n")
    expect(page).to_have_url(re.compile("q=DOUBLE"))
    assert {text.split("\n")[0] for text in rows.locator("th").all_inner_texts()} == {
        cast.CHECKOUT.tasks[0].prompt
    }
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV of sessions").click()
    assert len(download.value.path().read_text().splitlines()) == rows.count() + 1


def test_a_timeline_shows_a_whole_session_and_zooms_into_a_part(agents, dashboard, page):
    script = agents.session(clock.now() - 3_600_000, branch="fix/retry")
    script.ask("fix", "Mend the retry")
    script.delegate(["Explore"], 2)
    script.step(TEST, True, permission_s=20)
    script.context = 190_000
    script.step(EDIT, False)
    script.finish()
    script.at += 600_000
    script.ask("git", "Commit it")
    script.commit()
    script.step(READ, False)
    script.finish("interrupt")
    dashboard.open(page, f"/sessions/{agents.save(script)}")
    lanes = [
        "Runs",
        "Model",
        "Editing",
        "Commands",
        "Failed calls",
        "Waiting for you",
        "Subagents",
        "Context",
        "Cost",
    ]
    assert set(lanes) <= set(page.locator(".lane p span:first-child").all_inner_texts())
    expect(page.locator(".compaction")).to_have_count(1)
    expect(page.get_by_role("region", name="Branch and commits").locator("td.mono")).to_have_count(2)
    expect(page.get_by_role("region", name="Files")).to_contain_text(script.facts.tools[-2].files[0].path)
    page.locator(".failures rect").last.hover()
    expect(page.locator(".tip")).to_contain_text("Bash failed: test")
    expect(page.locator("#steps tbody tr")).to_contain_text(["Finished", "Cancelled"])

    box = page.locator(".folds").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 45)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 45, steps=2)
    page.mouse.up()
    expect(page).to_have_url(re.compile(r"from=\d+&to=\d+"))
    expect(page.locator("#steps tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Show all").click()
    page.get_by_role("link", name=re.compile(r"\d failed")).click()
    expect(page.locator("#steps .flagged").last).to_contain_text("Bash")


def test_insights_count_tools_files_outcomes_and_waits(agents, dashboard, page):
    script = agents.session(project=cast.HANDBOOK._replace(files=("docs/index.md",)))
    script.ask("fix", "Mend it")
    for move, failed in ((READ, False), (EDIT, False), (TEST, True), (TEST, False), (TEST, False)):
        script.step(move, failed)
    script.step(TEST, False, permission_s=90)
    script.finish()
    agents.save(script)
    dashboard.open(page, "/insights")
    for region, row in {
        "Tools": r"Bash test\s+4\s+25%",
        "Outcomes by kind of task": r"Fix\s*1\s+100%",
        "Time spent waiting for you": r"Permission\s*1\s*1m 30s",
        "Files most changed": r"docs/index.md acme/handbook\s+\+\d+ −\d+\s*1",
        "How the forecast has held": "Too few runs",
    }.items():
        expect(page.get_by_role("region", name=region)).to_contain_text(re.compile(row))


def test_health_shows_problems_reporters_and_what_the_config_keeps(dashboard, page, home):
    dashboard.open(page, "/health")
    prompts, paths = (page.locator(".kept li").filter(has_text=text) for text in ("Prompt text", "Paths of"))
    expect(prompts.locator(".pill")).to_have_text("Not kept")
    home.config_file.write_text('privacy = "minimal"\n[[reporters]]\nuse = "file"\npath = "x"\nraw = true\n')
    (home.data / "paused").touch()
    page.reload()
    expect(page.locator(".flagged").filter(has_text="Paused")).to_contain_text("runglass resume")
    expect(page.get_by_role("region", name="Reporters").get_by_role("rowheader")).to_contain_text("file")
    expect(paths.locator(".pill")).to_have_text("Hashed")
    expect(page.locator(".kept li").last).to_contain_text("raw = true")


def test_names_that_hold_html_stay_text_everywhere(agents, dashboard, page):
    project = cast.Project(HOSTILE, 1, (HOSTILE,), ())
    script = agents.session(clock.now() - 60_000, project, HOSTILE, HOSTILE)
    script.ask("fix", HOSTILE)
    script.step(Move(HOSTILE, "edit", 1, 0))
    script.step(Move(HOSTILE, "edit", 1, 1))
    script.think(model="claude-sonnet-4-6")
    session = agents.save(script)
    for path in ("/", "/sessions", "/insights", f"/sessions/{session}?show=calls", "/usage?by=branch"):
        dashboard.open(page, path)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        for owner in page.locator("a.bar, .failures rect").all()[:1]:
            owner.hover()
            expect(page.locator(".tip")).to_contain_text(HOSTILE)
        expect(page.locator("img")).to_have_count(0)
    page.get_by_role("link", name=HOSTILE, exact=True).click()
    expect(page.get_by_role("combobox", name="Branch")).to_have_value(HOSTILE)


def test_the_keyboard_reaches_pages_and_chart_bars_and_the_theme_is_remembered(agents, dashboard, page):
    agents.finished()
    dashboard.open(page)
    expect(page.locator("#connection")).to_have_text("Live")
    page.keyboard.press("2")
    page.get_by_role("link", name="CSV of usage over time").focus()
    page.keyboard.press("Tab")
    expect(page.locator(".tip")).to_contain_text("claude-sonnet-4-6")
    page.get_by_role("button", name="Theme").press("Enter")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
