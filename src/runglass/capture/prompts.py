"""The shape of a prompt: what kind of task it asks for, and how long it is."""

from __future__ import annotations

from runglass import limits
from runglass.capture.commands import words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from runglass.capture.policy import Policy

_CONFIRMING = words_of(
    "y yes yeah yep yup ok okay k sure go continue proceed approved approve lgtm agreed confirm confirmed"
    " correct good great perfect sounds looks do next retry"
)
_CONFIRMATION_WORDS = 5
_GIT = words_of("commit push merge rebase pr")
_GIT_WITHIN_WORDS = 8
# The first category with one of its words in the prompt wins.
_KEYWORDS = {
    category: words_of(words)
    for category, words in {
        "fix": "fix fixes fixing bug bugs broken error errors fail fails failed failing failure crash crashes"
        " debug wrong traceback exception regression",
        "review": "review audit check verify inspect analyze analyse investigate",
        "test": "test tests testing coverage",
        "refactor": "refactor refactoring rename simplify cleanup restructure reorganize extract deduplicate",
        "docs": "doc docs document documentation docstring docstrings readme changelog",
        "plan": "plan design propose brainstorm roadmap architecture",
        "implement": "implement add create build write make update change remove delete replace support",
        "explain": "explain why what how where which describe summarize summarise",
    }.items()
}
CATEGORIES = ("plan_execution", "confirm", "git", *_KEYWORDS, "other")
_PUNCTUATION = str.maketrans(dict.fromkeys("!\"#()*,.:;<>?[]`{}'’/", " "))


def category(text: str) -> str:
    start = text[: limits.CLASSIFIED_PROMPT_CHARS].lstrip().lower()
    if start.startswith("implement the following plan"):
        return "plan_execution"
    words = start.translate(_PUNCTUATION).split()
    opening = words[:_GIT_WITHIN_WORDS]
    asked = next((name for name, keywords in _KEYWORDS.items() if not keywords.isdisjoint(words)), "other")
    if not _GIT.isdisjoint(opening) or "pull request" in " ".join(opening):
        asked = "git"
    if 0 < len(words) <= _CONFIRMATION_WORDS and "?" not in start:
        first = words[1] if words[0] == "please" and len(words) > 1 else words[0]
        # "yes, commit it" confirms; "do a review" and "go fix it" ask for something.
        if first in _CONFIRMING and (asked == "other" or first not in ("do", "go", "correct")):
            return "confirm"
    return asked


def prompt_shape(text: str, policy: Policy) -> dict[str, Any]:
    """The fields of `Prompt`. `text` is among them only where the user keeps prompts."""
    text = text.strip()
    shape = {
        "category": category(text),
        "chars": len(text),
        "words": _count_words(text),
        "lines": text.count("\n") + 1 if text else 0,
        "question": text.endswith(("?", "？")),
        "has_code": "```" in text,
        "slash": text.startswith("/") and "/" not in text[:200].split(None, 1)[0][1:],
    }
    if policy.prompts:
        shape["text"] = kept_text(text)
    return shape


def kept_text(text: str) -> str:
    """A prompt or a title as it may be stored: masked, bounded, and valid in every database."""
    from runglass.capture.secrets import mask

    # Masking comes before the cut, which could leave half a secret that no longer has its shape.
    masked = mask(text[: 2 * limits.MAX_PROMPT_CHARS])[: limits.MAX_PROMPT_CHARS]
    return masked.replace("\0", "").encode(errors="replace").decode()


def _count_words(text: str) -> int:
    """Counts piece by piece: a list of all words of a huge paste would take many times its size."""
    size = limits.MAX_PROMPT_CHARS
    starts = range(0, len(text), size)
    cut = sum(1 for at in starts[1:] if not text[at - 1].isspace() and not text[at].isspace())
    return sum(len(text[at : at + size].split()) for at in starts) - cut
