"""The recordings of Codex, Gemini CLI and Cursor: reading their logs, and replaying their hooks."""

import json
import shutil
from collections import Counter
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import zstandard
from click.testing import CliRunner

from runglass.agents.protocol import history, transcripts
from runglass.capture import spool
from runglass.capture.policy import Policy
from runglass.cli.main import cli
from runglass.config import load_config, policy_of
from runglass.facts.merge import joined, merge
from runglass.facts.model import BUCKETS

RECORDINGS = Path(__file__).parents[1] / "data" / "recordings"
POLICY = Policy(prompts=False, minimal=False, command_key=b"c", name_key=b"n")


def rows(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write_rows(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    return path


def recordings(*agents):
    return [f"{agent}/{path.name}" for agent in agents for path in sorted((RECORDINGS / agent).iterdir())]


def logs_of(recording):
    return [
        Path(path)
        for path, _ in sorted(history(recording.split("/")[0]).find(str(RECORDINGS / recording), []))
    ]


def install_logs(recording):
    """Puts a recording's logs where the agent would have written them."""
    if (logs := RECORDINGS / recording / "logs").exists():
        shutil.copytree(logs, history(recording.split("/")[0]).config_folder(), dirs_exist_ok=True)


def read(agent, path, cuts=(), policy=POLICY):
    """All that a log shows, its bad lines and each stored state. A plain file is reopened at each cut."""
    content = path.read_bytes()
    if path.suffix == ".zst":
        content, cuts = zstandard.ZstdDecompressor().stream_reader(content).read(), ()
    lines = content.splitlines(keepends=True)
    seen, bad, states = [], 0, ["{}"]
    for start, end in pairwise(sorted({0, len(lines), *(cut % len(lines) for cut in cuts)})):
        state = json.loads(states[-1])
        more, refused = transcripts(agent).read(
            str(path), memoryview(b"".join(lines[start:end])), state, policy
        )
        seen, bad = seen + more, bad + refused
        states.append(json.dumps({key: value for key, value in state.items() if not key.startswith("_")}))
    return seen, bad, states


def facts_in(agent, *paths, cuts=()):
    """The merged facts of the one session that these logs hold."""
    bundles = [each.facts for path in paths for each in read(agent, path, cuts)[0]]
    assert len({facts.session.id for facts in bundles}) == 1
    return joined(merge(bundles))


def tokens_of(requests):
    return +Counter({bucket: sum(getattr(request, bucket) for request in requests) for bucket in BUCKETS})


def capture(agent, payload, policy=POLICY):
    return import_module(f"runglass.agents.{agent}.capture").capture(payload, policy)


def replay(home, recording, change=lambda payload: payload):
    """Spools a recording's hooks as `emit` would have, at the times when they fired."""
    agent, policy = recording.split("/")[0], policy_of(home, load_config(home))
    for row in rows(RECORDINGS / recording / "hooks.jsonl"):
        payload = change(row["payload"])
        if named := payload.get("transcript_path"):
            payload["transcript_path"] = str(history(agent).config_folder() / named.split("/", 4)[-1])
        # Cursor's payloads are model-written, with times that may lie ahead.
        at = row["t_ns"] // 10**6 - (365 * 86_400_000 if agent == "cursor" else 0)
        kept = capture(agent, payload, policy)
        spool.append(home.spool, spool.new_record(agent, kept["event"], at) | kept)


def report(*arguments):
    result = CliRunner().invoke(cli, [*arguments, "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)
