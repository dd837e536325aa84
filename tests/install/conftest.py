"""An agent's settings file, a project, and a PATH without the machine's own agents."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.needs import program


@pytest.fixture(autouse=True)
def client(tmp_path, monkeypatch):
    """Sets the version that the installed client reports. At first there is none."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("git", "sh", "cat", "cut"):
        (folder / name).symlink_to(program(name))
    monkeypatch.setenv("PATH", str(folder))

    def install(version):
        (folder / "claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
        (folder / "claude").chmod(0o700)

    return install


@pytest.fixture
def settings():
    file = Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json")
    file.parent.mkdir()
    return file


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my projéct [1]"
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder
