"""Claude Code's recordings as facts."""

import json
from pathlib import Path

from runglass.agents.claude_code import hooks
from runglass.agents.claude_code.capture import capture
from runglass.capture.policy import Policy
from runglass.capture.spool import new_record

DATA = Path(__file__).parents[1] / "data"
RECORDINGS = DATA / "recordings" / "claude-code"
POLICY = Policy(prompts=False, minimal=False, command_key=b"commands", name_key=b"names")


def hook_record(payload, t_ns):
    kept = capture(payload, POLICY)
    return new_record("claude_code", kept["event"], t_ns // 10**6) | kept


def hook_facts(payload, t_ns):
    return hooks.observe(hook_record(payload, t_ns)).facts


def hook_rows(name):
    return [json.loads(line) for line in (RECORDINGS / name / "hooks.jsonl").read_text().splitlines()]
