"""System programs that some tests need. CI installs them all, so there a missing one is a failure."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# `make clients` installs the pinned agent clients here.
CLIENTS = ROOT / ".tools" / "clients" / "node_modules" / ".bin"
SHARED = ROOT.parent / "shared"


def missing(what):
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"needs {what}")


def program(name):
    return shutil.which(name) or missing(f"the program `{name}`")


def client(name):
    """A pinned client, never the one that the user works with."""
    return str(CLIENTS / name) if (CLIENTS / name).exists() else missing(f"`{name}` (run `make clients`)")
