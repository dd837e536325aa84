"""The real Gemini CLI against a scripted mock of its API."""

import json
import os
from pathlib import Path

from tests.rigs.scripted import Exchange, Model, Rig

SETTINGS = """\
{
  // The user's own settings.
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "tools": {"useRipgrep": false}, /* It would be downloaded. */
  "model": {"name": "gemini-2.5-pro"}
}
"""


def function(name, **arguments):
    return {"call": {"name": name, "args": arguments}}


def shell(command):
    return function("run_shell_command", command=command, description="Run it")


class GenerateContent(Exchange):
    def answer(self, body):
        if ":countTokens" in self.path:
            return self.send_json(200, {"totalTokens": 100})
        asked = [part for turn in body["contents"] if turn["role"] == "user" for part in turn["parts"]]
        step = self.server.next_step([part.get("text", "") for part in asked])
        if "status" in step:
            return self.send_json(
                step["status"], {"error": {"code": step["status"], "message": step["text"]}}
            )
        n, tokens = self.server.charge(cache_writes=False)
        parts = [{"text": step["text"]}] if "text" in step else []
        parts += [{"functionCall": step["call"], "thoughtSignature": "c2ln"}] if "call" in step else []
        given = tokens["input"] + tokens["cache_read"]
        response = {
            "responseId": f"resp_{n}",
            "candidates": [
                {"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
            ],
            "usageMetadata": {
                "promptTokenCount": given,
                "cachedContentTokenCount": tokens["cache_read"],
                "candidatesTokenCount": tokens["output"] - 20,
                "thoughtsTokenCount": 20,
                "totalTokenCount": given + tokens["output"],
            },
        }
        return self.send_events([response])


class Gemini(Rig):
    def __init__(self, folder):
        model = Model(GenerateContent, {})
        super().__init__(
            "gemini", model, folder, GEMINI_API_KEY="made-up-key", GOOGLE_GEMINI_BASE_URL=model.url
        )
        self.settings = Path(os.environ["GEMINI_CLI_HOME"], ".gemini", "settings.json")
        self.settings.parent.mkdir(exist_ok=True)
        self.settings.write_text(SETTINGS)
        self.settings.with_name("trustedFolders.json").write_text(
            json.dumps({str(self.project): "TRUST_FOLDER"})
        )

    def arguments(self, prompt, options):
        return ["--approval-mode", "yolo", *options, "-p", prompt]
