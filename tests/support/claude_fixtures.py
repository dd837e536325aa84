"""The real Claude Code client against its mock API."""

import pytest


@pytest.fixture
def claude_rig(tmp_path, home):
    from tests.rigs.claude_code import Claude

    rig = Claude(tmp_path)
    yield rig
    rig.model.close()
