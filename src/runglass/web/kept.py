"""Exactly what is being kept, under the present config."""

from typing import Literal

from msgspec import Struct

from runglass.config import Config


class Kept(Struct):
    what: str
    kept: Literal["yes", "hashed", "no"]
    detail: str


def kept(config: Config) -> list[Kept]:
    minimal = config.privacy == "minimal"
    names: Literal["yes", "hashed"] = "hashed" if minimal else "yes"
    raw = any(entry.get("raw") is True and entry.get("enabled") is not False for entry in config.reporters)
    if config.prompts and not minimal:
        prompts = Kept("Prompt text and titles", "yes", "Secrets in them are masked.")
    else:
        earlier = "Any that were kept earlier stay until you have them forgotten."
        prompts = Kept("Prompt text and titles", "no", f"Only each prompt's category and size. {earlier}")
    return [
        Kept(
            "Times, states and counts",
            "yes",
            "Tokens, models, tool names, plan counts, lines added and removed.",
        ),
        Kept("Repository, branch and commit", names, "A repository's remote, without credentials."),
        Kept(
            "Paths of files read or changed",
            names,
            "Relative to the repository; outside it, the file's name.",
        ),
        prompts,
        Kept(
            "Command lines", "hashed", "With a key that stays here, to see a command repeat; and their class."
        ),
        Kept(
            "Where transcripts lie", "hashed", "An event in the spool names its folder until it is taken in."
        ),
        Kept(
            "Tool input and output, file contents, replies, errors",
            "yes" if raw else "no",
            "A reporter has raw = true: whole hook payloads are kept until it has them."
            if raw
            else "Dropped in memory, before anything is written.",
        ),
    ]
