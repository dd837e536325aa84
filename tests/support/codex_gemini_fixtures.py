"""The real Codex and Gemini clients, each against its mock model server."""

import pytest


@pytest.fixture
def codex(tmp_path, home):
    from tests.rigs.codex import Codex

    rig = Codex(tmp_path)
    yield rig
    rig.model.close()


@pytest.fixture
def gemini(tmp_path, home):
    from tests.rigs.gemini import Gemini

    rig = Gemini(tmp_path)
    yield rig
    rig.model.close()
