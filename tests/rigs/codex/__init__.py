"""The real Codex CLI against a scripted mock of the Responses API."""

import json
import os
import subprocess
from pathlib import Path

from tests.rigs.scripted import Exchange, Model, Rig

CONFIG = """\
# The user's own settings.
model = "gpt-5.5"
model_provider = "mock"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{ plugins = false, apps = false }}
tools.update_plan.enabled = true

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."{project}"]
trust_level = "trusted"
"""
LIMITS = {
    "x-codex-primary-used-percent": "12.5",
    "x-codex-primary-window-minutes": "300",
    "x-codex-primary-reset-at": "4000000000",
}


def function(name, namespace=None, **arguments):
    call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
    return {"call": {**call, "namespace": namespace} if namespace else call}


def custom(name, text):
    return {"call": {"type": "custom_tool_call", "name": name, "input": text}}


def shell(command):
    return function("exec_command", cmd=command)


class Responses(Exchange):
    def answer(self, body):
        asked = [
            item for item in body["input"] if item.get("role") == "user" or item["type"] == "agent_message"
        ]
        step = self.server.next_step([json.dumps(item) for item in asked])
        if "status" in step:
            return self.send_json(step["status"], {"error": {"message": step["text"]}})
        n, tokens = self.server.charge(cache_writes=True)
        if "call" in step:
            item = {**step["call"], "call_id": f"call_{n}"}
        else:
            content = [{"type": "output_text", "text": step["text"]}]
            item = {"type": "message", "role": "assistant", "id": f"msg_{n}", "content": content}
        given = tokens["input"] + tokens["cache_read"] + tokens["cache_write_5m"]
        usage = {
            "input_tokens": given,
            "input_tokens_details": {
                "cached_tokens": tokens["cache_read"],
                "cache_write_tokens": tokens["cache_write_5m"],
            },
            "output_tokens": tokens["output"],
            "output_tokens_details": {"reasoning_tokens": 20},
            "total_tokens": given + tokens["output"],
        }
        return self.send_events(
            [
                {"type": "response.created", "response": {"id": f"resp_{n}"}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}},
            ]
        )


class Codex(Rig):
    def __init__(self, folder):
        super().__init__("codex", Model(Responses, LIMITS), folder, MOCK_API_KEY="made-up-key")
        self.config = Path(os.environ["CODEX_HOME"], "config.toml")
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(CONFIG.format(url=self.model.url, project=self.project))

    def arguments(self, prompt, options):
        return ["exec", *options, prompt]

    def hooks(self):
        """Each hook as Codex itself sees it, with `key`, `currentHash` and `trustStatus`."""
        calls = {
            "initialize": {"clientInfo": {"name": "rig", "version": "1"}},
            "hooks/list": {"cwds": [str(self.project)]},
        }
        with self.started("app-server", stdin=subprocess.PIPE) as server:
            for method, params in calls.items():
                print(
                    json.dumps({"id": method, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == method)
        return reply["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        """What Codex writes when the user says yes."""
        hooks = self.hooks()
        with self.config.open("a") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
