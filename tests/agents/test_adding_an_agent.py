"""The example in the manual is a whole agent: its folder and one line are all that it takes."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import runglass
from runglass import clock
from tests.support.agent_logs import write_rows
from tests.support.needs import ROOT


def with_the_example(folder):
    """A copy of the package that has the manual's agent, and the environment that runs it."""
    package = shutil.copytree(Path(runglass.__file__).parent, folder / "runglass")
    agents, page = package / "agents", (ROOT / "docs" / "adding-an-agent.md").read_text()
    (agents / "acme").mkdir()
    for name, code in [("acme/__init__.py", ""), *re.findall(r"(?s)```python\n# (\S+)\n(.*?)```", page)]:
        (agents / name).write_text(code)
    with (agents / "__init__.py").open("a") as listing:
        listing.write('AGENTS["acme"] = ("acme", "Acme")\n')
    return {**os.environ, "PYTHONPATH": str(folder)}


def test_the_manuals_agent_is_set_up_followed_priced_and_removed(cli, tmp_path):
    environment = with_the_example(tmp_path / "copy")
    cli("setup", "acme", "--yes", env=environment)
    settings, log = Path.home() / ".acme" / "hooks.json", tmp_path / "s1.acme-log"
    turn = {"session_id": "s1", "turn_id": "t1", "cwd": "/srv/shop"}

    def fire(event, **fields):
        (entry,) = json.loads(settings.read_text())["hooks"][event]
        payload = json.dumps({**turn, "hook_event_name": event, "log": str(log), **fields})
        subprocess.run(entry["command"], shell=True, input=payload, text=True, check=True)

    fire("Prompt", prompt="Fix the bug")
    response = {"response_id": "r1", "model": "gpt-5", "input": 80_000, "output": 10_000}
    write_rows(log, [{**turn, **response, "time": clock.iso(clock.now())}] * 2)
    fire("Done")

    (run,) = json.loads(cli("runs", "--json", "--agent", "acme", env=environment).stdout)["runs"]
    found = [run[key] for key in ("agent", "state", "category", "project", "cost_usd")]
    assert found == ["acme", "finished", "fix", "shop", 0.2]
    assert "Acme hooks" in cli("doctor", env=environment).stdout
    cli("remove", "acme", "--yes", env=environment)
    assert not settings.exists()
