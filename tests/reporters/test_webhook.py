import base64
import hashlib
import hmac
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from standardwebhooks import Webhook

from runglass import Refused, RetryLater
from runglass.errors import UserError
from runglass.testing import deliver, sample_event
from tests.support.receiver import Receiver
from tests.support.tls import own_authority

KEY = b"0123456789abcdef01234567"
SECRET = "whsec_" + base64.b64encode(KEY).decode()


def private(path, content):
    path.write_bytes(content)
    path.chmod(0o600)
    return {"file": str(path)}


def test_an_event_arrives_signed_with_an_id_to_deduplicate_by(receiver):
    event = sample_event(tool_name="Ünï\ud83d")
    deliver("webhook", event, url=receiver.url + "in?a=1", secret=SECRET, headers={"X-Team": "core"})

    [post] = receiver.posts
    assert Webhook(SECRET).verify(post.body, post.headers) == event
    signed = f"{event['id']}.{post.headers['webhook-timestamp']}.".encode() + post.body
    digest = base64.b64encode(hmac.digest(KEY, signed, hashlib.sha256)).decode()
    assert post.headers["webhook-signature"] == f"v1,{digest}"
    assert (post.path, post.headers["webhook-id"], post.headers["x-team"]) == ("/in?a=1", event["id"], "core")
    assert post.headers["content-type"] == "application/json"


@pytest.mark.parametrize("form", [b"%s", b"%s\n", b"\xef\xbb\xbf%s\r\n", b"\n%s  \n\n"])
def test_secrets_come_from_private_files_however_they_are_saved(receiver, tmp_path, form):
    options = {
        "url": private(tmp_path / "url", form % receiver.url.encode()),
        "secret": private(tmp_path / "secret", form % SECRET.encode()),
        "headers": {"Authorization": private(tmp_path / "token", form % b"Bearer abc")},
    }
    deliver("webhook", sample_event(), **options)
    [post] = receiver.posts
    assert post.headers["authorization"] == "Bearer abc"
    assert Webhook(SECRET).verify(post.body, post.headers)["sample"]


@pytest.mark.parametrize(
    ("content", "mode", "words"),
    [
        (b"hunter2", 0o644, "chmod 600"),
        (b"", 0o600, "one line"),
        (b"hunter2\nX-More: 1", 0o600, "one line"),
        ("hunter2".encode("utf-16"), 0o600, "Save it as UTF-8"),
        (b"hunter2" * 5000, 0o600, "larger than 16 KB"),
    ],
    ids=["public", "empty", "two lines", "utf-16", "large"],
)
def test_a_secret_file_that_cannot_serve_is_named_but_not_quoted(receiver, tmp_path, content, mode, words):
    token = private(tmp_path / "token", content)
    (tmp_path / "token").chmod(mode)
    with pytest.raises(UserError, match=words) as caught:
        deliver("webhook", sample_event(), url=receiver.url, headers={"Authorization": token})
    assert "token" in str(caught.value) and "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"url": "hunter2"}, "`url` must be"),
        ({"url": "http://hunter2:port/"}, "`url` must be"),
        ({"secrte": "hunter2"}, "unknown key `secrte`"),
        ({"secret": "hunter2 or any other phrase!"}, "base64"),
        ({"secret": "my-shared_secret"}, "base64"),
        ({"headers": {"Authorization: hunter2": ""}}, "name in `headers`"),
        ({"headers": {"A": "hunter2\r\nB: 1"}}, "header A must be one line"),
        ({"ca_file": "nowhere.pem"}, "ca_file"),
    ],
)
def test_a_wrong_option_is_named_but_not_quoted(receiver, options, words):
    with pytest.raises(UserError, match=words) as caught:
        deliver("webhook", sample_event(), **{"url": receiver.url} | options)
    assert "hunter2" not in str(caught.value) and not receiver.posts


@pytest.mark.parametrize(
    ("status", "outcome"),
    [(s, RetryLater) for s in (301, 401, 403, 404, 408, 429, 500, 503)]
    + [(s, Refused) for s in (400, 413, 422)],
)
def test_only_a_status_that_blames_the_event_refuses_it(receiver, status, outcome):
    receiver.answer = lambda body: (status, {"Location": "/elsewhere"}, b"hunter2")
    with pytest.raises(outcome, match=str(status)) as caught:
        deliver("webhook", sample_event(), url=receiver.url + "hunter2")
    assert "hunter2" not in str(caught.value) and len(receiver.posts) == 1


@pytest.mark.parametrize(
    ("header", "least", "most"),
    [("120", 120, 120), (timedelta(hours=1), 3000, 3600), (timedelta(hours=-1), 0, 0), ("soon", None, None)],
)
def test_retry_after_is_read_as_seconds_or_as_a_date(receiver, header, least, most):
    text = header if isinstance(header, str) else format_datetime(datetime.now(UTC) + header, usegmt=True)
    receiver.answer = lambda body: (429, {"Retry-After": text}, b"")
    with pytest.raises(RetryLater) as caught:
        deliver("webhook", sample_event(), url=receiver.url)
    assert caught.value.seconds is None if least is None else least <= caught.value.seconds <= most


def test_a_receiver_that_is_down_silent_or_hangs_up_is_tried_again(closed_receiver):
    def fails(words, **options):
        with pytest.raises(RetryLater, match=words):
            deliver("webhook", sample_event(), url=closed_receiver.url, **options)

    fails("Cannot connect.*refused")
    released = threading.Event()
    closed_receiver.listen().answer = lambda body: released.wait(120) and None
    fails("No answer within 0.05 s", timeout=0.05)
    released.set()
    fails("connection failed")


def test_the_outbox_waits_as_long_as_retry_after_asks_and_sets_a_refused_event_aside(desk, receiver):
    answers = [(503, {"Retry-After": "1"}, b""), 200, 422, 200]
    receiver.answer = lambda body: answers.pop(0)
    desk.configure({"use": "webhook", "url": receiver.url})
    first, second, third = desk.hook(), desk.hook(), desk.hook()

    assert desk.flush()
    assert [post.headers["webhook-id"] for post in receiver.posts] == [first, first, second, third]
    assert receiver.posts[1].at - receiver.posts[0].at >= 0.99
    status = desk.status("webhook")
    assert (status.state, status.delivered, status.refused) == ("ok", 2, 1) and "422" in status.error


def test_a_certificate_is_checked_and_an_own_authority_can_be_named():
    with closing(Receiver(own_authority()).listen()) as receiver:
        with pytest.raises(RetryLater, match="certificate"):
            deliver("webhook", sample_event(), url=receiver.url)
        deliver("webhook", sample_event(), url=receiver.url, ca_file="ca.pem")
        assert len(receiver.posts) == 1


def test_a_proxy_can_be_named(receiver, closed_receiver):
    deliver("webhook", sample_event(), url=closed_receiver.url + "in", proxy=receiver.url)
    assert [post.path for post in receiver.posts] == [closed_receiver.url + "in"]
