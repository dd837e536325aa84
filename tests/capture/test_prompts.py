import pytest
from hypothesis import given
from hypothesis import strategies as st

from runglass import limits
from runglass.capture.policy import Policy
from runglass.capture.prompts import category, kept_text, prompt_shape
from runglass.capture.secrets import mask

STANDARD = Policy(False, False, b"c", b"n")
RANDOM = "q7Xk2Lm9Zp4Rt8Vb3Nc6Hd1Jf5Gs0Wy2Ae7U"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Implement the following plan:\n\n# Fix the bug", "plan_execution"),
        ("Yes, commit it.", "confirm"),
        ("please continue", "confirm"),
        ("go fix it", "fix"),
        ("Commit and push", "git"),
        ("Open a pull request for the fix", "git"),
        ("The login test fails", "fix"),
        ("Review my tests", "review"),
        ("Add tests for the parser", "test"),
        ("Rename Foo to Bar", "refactor"),
        ("Update the README", "docs"),
        ("Design a cache", "plan"),
        ("Add a dark theme", "implement"),
        ("What's a prefix tree?", "explain"),
        ("latest contest", "other"),
        ("", "other"),
    ],
)
def test_a_prompt_gets_the_first_category_that_fits(prompt, expected):
    assert category(prompt) == expected


def test_the_shape_of_a_prompt_holds_no_text():
    assert prompt_shape("/review this\r\n```x```\r\nplease?\r\n", STANDARD) == {
        "category": "review",
        "chars": 30,
        "words": 4,
        "lines": 3,
        "question": True,
        "has_code": True,
        "slash": True,
    }
    assert not prompt_shape("/etc/hosts is empty", STANDARD)["slash"]


def test_minimal_privacy_outranks_the_wish_to_keep_prompts():
    assert prompt_shape("hello", Policy(True, False, b"c", b"n"))["text"] == "hello"
    assert "text" not in prompt_shape("hello", Policy(True, True, b"c", b"n"))


@given(st.text("ab \n", max_size=12))
def test_words_of_a_long_paste_are_counted_exactly(piece):
    text = piece * 7001
    assert prompt_shape(text, STANDARD)["words"] == len(text.split())


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} here", "sk-ant-api03-" + "a" * 30),
        ("use {}", "ghp_" + "b" * 36),
        ("id {}.", "AKIA" + "C" * 16),
        ("slack {}", "xoxb-" + "1" * 12),
        ("jwt {}", "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln"),
        ("postgres://me:{}@db:5432/app", "hunter2"),
        ("postgres://me:{}@db", "hun@ter2"),
        ("DB_PASSWORD={}", "hunter2"),
        ("password: {} ok", "hunter@mail.two"),
        ("AWS_SECRET_ACCESS_KEY = {}", "plain/words+here"),
        ('{{"apiKey": "{}"}}', "two words"),
        ("my password is {}", "hunter2"),
        ("Authorization: Bearer {}", "abcdefgh12"),
        ("Authorization: Basic {}", "bWU6aHVudGVy"),
        ("curl -s -u me:{} host", "hunter2"),
        ("login --token {}", "hunter2"),
        ("https://hooks.slack.com/services/{}", "T0/B0/xyz"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----", "line\nafter line"),
        ("-----BEGIN PRIVATE KEY-----\r\n{}", "cut off"),
        ("just {}", RANDOM),
    ],
)
def test_no_part_of_a_secret_is_left(template, secret):
    masked = mask(template.format(secret))
    assert "[secret]" in masked
    assert secret[:4] not in masked
    assert secret[-3:] not in masked


@pytest.mark.parametrize(
    "text",
    [
        "Revert 3f2c1ab9e0d84c7f9a1b2c3d4e5f60718293a4b5 in src/views/UserProfile2/SettingsPanelHeader.tsx",
        "The token is expired, so the password reset fails at https://example.com:8080/reset",
        "Rename task-runner-with-a-long-name to scheduler",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text


def test_a_secret_at_the_cut_is_masked_whole():
    kept = kept_text("x " * (limits.MAX_PROMPT_CHARS // 2 - 8) + RANDOM + " y" * 100_000)
    assert len(kept) == limits.MAX_PROMPT_CHARS
    assert RANDOM[:6] not in kept


def test_kept_text_can_be_stored_anywhere():
    assert kept_text("a\0b \ud83d c\n") == "ab ? c\n"
