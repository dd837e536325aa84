import sys

import pytest

from runglass import Refused, RetryLater, clock
from runglass.errors import UserError
from runglass.reporters.builtin import desktop
from runglass.testing import deliver, sample_event, sample_events


def apprise_url(receiver):
    return f"json://127.0.0.1:{receiver.port}/"


def pings(receiver, *events, **options):
    deliver("notify", *events, urls=[apprise_url(receiver)], **options)
    return [(ping["title"], ping["message"]) for ping in receiver.events()]


@pytest.fixture
def shown(tmp_path, monkeypatch):
    """Stands in for the desktop's program, and returns the arguments of its calls."""
    for name in ("notify-send", "osascript"):
        (tmp_path / name).write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >> '{tmp_path}/shown'\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda: (tmp_path / "shown").read_text().splitlines()


def test_of_all_events_only_changes_worth_a_look_make_a_message(receiver):
    events = [event | {"resets_at": None} for event in sample_events()]
    assert pings(receiver, *events) == [
        ("Claude Code finished in project", "1m 35s, 1 tool call, $0.03"),
        ("Claude Code failed in project", "1m 35s, 1 tool call, $0.03"),
        ("Claude Code needs you in project", "It asks for permission."),
        ("Claude Code looks stuck in project", "The same command has failed three times."),
        ("The day's budget is nearly used up", "$16.20 of $20.00 spent."),
        ("The day's budget is used up", "$20.40 of $20.00 spent."),
        ("Claude Code is near a plan limit", "82% of the limit for 5 hours is used."),
        ("Claude Code has reached a plan limit", "100% of the limit for 5 hours is used."),
    ]


def test_a_short_run_an_answered_wait_and_a_stale_backlog_make_none(receiver):
    assert not pings(
        receiver,
        sample_event("run.finished", active_s=20.0),
        sample_event("run.waiting", answered=True),
        sample_event("run.failed", time=clock.iso(clock.now() - 6 * 60_000)),
    )
    assert len(pings(receiver, sample_event("run.finished", active_s=1.0), finished_after=0)) == 1


def test_a_cost_that_is_unknown_or_incomplete_does_not_pass_for_the_whole(receiver):
    events = sample_event("run.failed", cost_usd=None), sample_event("run.failed", lower_bound=True)
    assert [body for _, body in pings(receiver, *events)] == [
        "1m 35s, 1 tool call",
        "1m 35s, 1 tool call, ≥$0.03",
    ]


def test_a_service_that_fails_does_not_make_another_ping_twice(receiver, closed_receiver):
    event = sample_event("run.failed")
    with pytest.raises(RetryLater, match="URL 1"):
        deliver("notify", event, url=apprise_url(closed_receiver))
    with pytest.raises(Refused, match="URL 2"):
        deliver("notify", event, urls=[apprise_url(receiver), apprise_url(closed_receiver)])
    assert len(receiver.posts) == 1


def test_a_url_that_apprise_does_not_know_is_numbered_and_not_quoted():
    with pytest.raises(UserError, match=r"^URL 1 is not one that apprise can use here\.$"):
        deliver("notify", urls=["nosuch://hunter2"])


@pytest.mark.skipif(sys.platform != "linux", reason="notify-send")
def test_on_the_desktop_text_stays_text(shown):
    deliver("notify", sample_event("run.stuck", project="$(id)\x1b[2J", reason="-u <b>&\\n"))
    title, body = "Claude Code looks stuck in $(id)\ufffd[2J", "-u &lt;b&gt;&amp;\\\\n"
    assert shown() == ["--app-name=runglass", "--", title, body]


def test_on_macos_the_texts_are_arguments_and_never_part_of_the_script(shown, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    desktop.show('a "title"', "a body", 60)
    assert shown()[-3:] == ["--", 'a "title"', "a body"]


def test_a_desktop_without_the_program_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="libnotify"):
        deliver("notify")
