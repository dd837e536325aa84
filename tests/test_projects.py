"""Patterns that choose projects."""

import sys

import pytest

from runglass.projects import matches


@pytest.mark.parametrize(
    ("pattern", "folder", "chosen"),
    [
        ("/srv/work", "/srv/work", True),
        ("/srv/work/", "/srv/work/shop/src", True),
        ("/srv//work/./", "/srv/work/shop", True),
        ("/srv/*/shop", "/srv/work/shop/src", True),
        ("/srv/[old]", "/srv/[old]/shop", True),
        ("/srv/priv\u00e9", "/srv/prive\u0301/diary", True),
        ("/srv/work", "/srv/workshop", False),
    ],
)
def test_a_folder_covers_all_below_it(pattern, folder, chosen):
    assert matches(pattern, "shop", [folder]) is chosen


@pytest.mark.parametrize(("system", "chosen"), [("darwin", True), ("linux", False)])
def test_a_folders_letter_case_matters_as_it_does_to_the_system(monkeypatch, system, chosen):
    monkeypatch.setattr(sys, "platform", system)
    assert matches("/srv/private", "diary", ["/srv/Private"]) is chosen


def test_a_name_is_matched_in_any_case_and_with_its_git_ending():
    assert matches(" GitHub.com/Acme/Shop.git ", "github.com/acme/shop")
    assert not matches("github.com/acme/*", "github.com/acme-rival/shop")
