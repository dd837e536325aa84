import pytest


@pytest.fixture
def desk(home):
    from tests.support.desk import Desk

    desk = Desk(home)
    yield desk
    desk.db.close()


@pytest.fixture
def agent_process():
    """A process that stands for an agent's client. Once killed it stays a zombie until the test ends."""
    import subprocess
    import sys

    with subprocess.Popen([sys.executable, "-IS", "-c", "input()"], stdin=subprocess.PIPE) as process:
        yield process
        process.kill()


@pytest.fixture
def claude_says(cli, tmp_path):
    """Sends one of Claude Code's events through `emit`, from the project "shop". `pid` is the client's."""
    import json
    import os

    def send(name, pid=None, folder="shop", **fields):
        (tmp_path / folder).mkdir(exist_ok=True)
        payload = {"hook_event_name": name, "session_id": "session-1", "cwd": str(tmp_path / folder)}
        client = {"CLAUDE_PID": str(pid), "TMUX_PANE": "%7"} if pid else {}
        cli("emit", "--source", "claude_code", input=json.dumps(payload | fields), env=os.environ | client)

    return send
