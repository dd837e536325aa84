"""Generates Codex rollouts in the shape that client 0.177 writes, with seeded content and known totals.

A step is one response and its tool call: encrypted reasoning, the call, the usage record, the completed
item, the output again, and the running count. Outputs are log-normal around 2 KB, cut at Codex's 40 KB.
"""

import base64
import json
import random
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from runglass.clock import iso

Line = tuple[str, dict[str, Any]]  # Its type and its payload.

START_MS = 1_790_000_000_000
COMMANDS = (
    "rg -n {} src",
    "sed -n '1,220p' src/{}.py",
    "pytest -q tests/test_{}.py",
    "git diff -- src/{}.py",
)
WORDS = ("def", "return", "self", "value", "for", "in", "if", "else", "import", "path", "error", "None")


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        lines = (
            "    " + " ".join(self.random.choices(WORDS, k=self.random.randint(2, 12))) for _ in range(8000)
        )
        self.source = "\n".join(f'{line} "x"' if index % 9 == 0 else line for index, line in enumerate(lines))
        self.cipher = base64.b64encode(self.random.randbytes(100_000)).decode()
        self.at = START_MS
        self.totals: Counter[str] = Counter()

    def text(self, median: int, source: str | None = None) -> str:
        size = min(40_000, int(median * self.random.lognormvariate(0, 1.2)))
        start = self.random.randrange(60_000)
        return (source or self.source)[start : start + size]

    def id(self) -> str:
        return str(UUID(int=self.at << 80 | 7 << 76 | self.random.getrandbits(76)))

    def session(self, thread: str) -> Iterator[Line]:
        folder = f"/home/dev/project-{self.random.randrange(12)}"
        yield (
            "session_meta",
            {
                "session_id": thread,
                "id": thread,
                "cwd": folder,
                "originator": "codex-tui",
                "cli_version": "0.177.4",
                "source": "cli",
                "base_instructions": {"text": self.source[:21_000]},
                "git": {"branch": "main"},
            },
        )
        total: Counter[str] = Counter()
        for _ in range(self.random.randint(1, 12)):
            turn = {"turn_id": (turn_id := self.id()), "root_turn_id": turn_id}
            prompt = self.text(150)
            yield "event_msg", {"type": "task_started", **turn, "model_context_window": 258_400}
            yield "turn_context", {**turn, "cwd": folder, "model": "gpt-5.5", "effort": "medium"}
            yield (
                "response_item",
                {"type": "message", "role": "user", "content": [{"type": "input_text", "text": prompt}]},
            )
            yield self.item(
                turn, type="UserMessage", id=self.id(), content=[{"type": "text", "text": prompt}]
            )
            for left in reversed(range(1 + int(self.random.expovariate(1 / 14)))):
                yield from self.step(turn, folder, total, last=left == 0)
            yield "event_msg", {"type": "task_complete", **turn, "last_agent_message": self.text(600)}
            self.at += self.random.randint(5_000, 600_000)

    def item(self, turn: dict[str, str], **item: Any) -> Line:
        times = {"started_at_ms": self.at, "completed_at_ms": self.at}
        return "event_msg", {"type": "item_completed", "turn_id": turn["turn_id"], "item": item, **times}

    def step(self, turn: dict[str, str], folder: str, total: Counter[str], last: bool) -> Iterator[Line]:
        self.at += self.random.randint(1_000, 15_000)
        given, cached = self.random.randint(200, 6_000), self.random.randint(10_000, 200_000)
        output = self.random.randint(30, 1_500)
        usage = {
            "input_tokens": given + cached,
            "cached_input_tokens": cached,
            "cache_write_input_tokens": 0,
            "output_tokens": output,
            "reasoning_output_tokens": output // 2,
            "total_tokens": given + cached + output,
        }
        total.update(usage)
        self.totals.update(input=given, cache_read=cached, output=output)
        record = {
            **turn,
            "response_id": f"resp_{self.random.randbytes(24).hex()}",
            "model": "gpt-5.5",
            "usage": usage,
            "turn_token_usage": total,
            "thread_token_usage": total,
        }
        yield (
            "response_item",
            {"type": "reasoning", "summary": [], "encrypted_content": self.text(1_200, self.cipher)},
        )
        if last:
            reply = self.text(600)
            yield self.item(
                turn, type="AgentMessage", id=self.id(), content=[{"type": "Text", "text": reply}]
            )
            yield (
                "response_item",
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]},
            )
            yield "token_usage_record", record
        else:
            call, *rest = (
                self.patch(turn, folder) if self.random.random() < 0.2 else self.command(turn, folder)
            )
            yield from (call, ("token_usage_record", record), *rest)
        window = {"used_percent": 12.5, "window_minutes": 300, "resets_at": self.at // 1000 + 9_000}
        yield (
            "event_msg",
            {
                "type": "token_count",
                "info": {
                    "total_token_usage": total,
                    "last_token_usage": usage,
                    "model_context_window": 258_400,
                },
                "rate_limits": {
                    "limit_id": "codex",
                    "primary": window,
                    "secondary": {**window, "window_minutes": 10_080},
                },
            },
        )

    def command(self, turn: dict[str, str], folder: str) -> Iterator[Line]:
        call_id, printed = f"call_{self.random.randbytes(12).hex()}", self.text(2_000)
        command = self.random.choice(COMMANDS).format(f"part{self.random.randrange(5_000)}")
        code = int(self.random.random() < 0.08)
        arguments = json.dumps({"cmd": command, "workdir": folder})
        yield (
            "response_item",
            {"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": call_id},
        )
        read = (
            {"type": "read", "path": command.split()[-1]}
            if command.startswith("sed")
            else {"type": "unknown"}
        )
        yield self.item(
            turn,
            type="CommandExecution",
            id=call_id,
            command=["/bin/bash", "-lc", command],
            cwd=f"file://{folder}",
            parsed_cmd=[{**read, "cmd": command}],
            status="failed" if code else "completed",
            aggregated_output=printed,
            exit_code=code,
            duration={"secs": 0, "nanos": 40_000_000},
        )
        header = f"Chunk ID: 26eda1\nWall time: 0.0400 seconds\nProcess exited with code {code}\nOutput:\n"
        yield (
            "response_item",
            {"type": "function_call_output", "call_id": call_id, "output": header + printed},
        )

    def patch(self, turn: dict[str, str], folder: str) -> Iterator[Line]:
        call_id, name = f"call_{self.random.randbytes(12).hex()}", f"src/part{self.random.randrange(300)}.py"
        diff = "@@\n-old\n+" + self.text(900).replace("\n", "\n+") + "\n"
        patch = f"*** Begin Patch\n*** Update File: {name}\n{diff}*** End Patch\n"
        yield (
            "response_item",
            {"type": "custom_tool_call", "name": "apply_patch", "input": patch, "call_id": call_id},
        )
        changes = {f"{folder}/{name}": {"type": "update", "unified_diff": diff, "move_path": None}}
        yield self.item(turn, type="FileChange", id=call_id, changes=changes, status="completed")
        output = (
            f"Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\nM {name}\n"
        )
        yield "response_item", {"type": "custom_tool_call_output", "call_id": call_id, "output": output}


def generate(codex_home: Path, size: int, seed: int = 1) -> Counter[str]:
    """Writes at least `size` bytes of rollouts, and returns their tokens by bucket."""
    writer, written = Writer(seed), 0
    while written < size:
        thread, day = writer.id(), datetime.fromtimestamp(writer.at / 1000, UTC)
        path = codex_home / "sessions" / f"{day:%Y/%m/%d}" / f"rollout-{day:%Y-%m-%dT%H-%M-%S}-{thread}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            for ordinal, (kind, payload) in enumerate(writer.session(thread)):
                writer.at += 3
                line = {"timestamp": iso(writer.at), "ordinal": ordinal, "type": kind, "payload": payload}
                if kind == "response_item":
                    payload["internal_chat_message_metadata_passthrough"] = {"turn_id": thread}
                    line["metadata"] = {"history_sequence": ordinal, "client_authored": False}
                written += file.write(json.dumps(line, separators=(",", ":")) + "\n")
    return writer.totals
