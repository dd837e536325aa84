"""The ways in which clouds, gateways and clients wrap a model's name. Nothing here guesses at a model."""

import re
from typing import NamedTuple

_CONTEXT_SUFFIX = re.compile(r"\[\d+[km]\]$")
_ROUTE = re.compile(
    r"(?:arn:aws[\w-]*:bedrock:[\w-]*:\d*:(?:inference-profile|foundation-model)/"
    r"|(?:projects/[^/]+/locations/[^/]+/)?(?:publishers/(?:anthropic|google)/)?models/"
    r"|(?:anthropic|openai|google|gemini|bedrock|vertex_ai)/)"
)
_BEDROCK = re.compile(r"(?:(?P<region>[a-z-]+)\.)?anthropic\.(?P<name>claude-.+?)(?:-v\d+(?::\d+)?)?")
_SNAPSHOT = re.compile(r"(?:(?:-v\d+)?@(?:20\d{6}|default)|-20\d{6}|-20\d\d-\d\d-\d\d)$")


class Spellings(NamedTuple):
    names: list[str]  # From the id as given to the bare name.
    regional: bool  # Bedrock serves every id but a `global.` one from a region.


def spellings(model: str) -> Spellings:
    names = [model.strip().lower()]
    names.append(_CONTEXT_SUFFIX.sub("", names[-1]))
    if route := _ROUTE.match(names[-1]):
        names.append(names[-1][route.end() :])
    if bedrock := _BEDROCK.fullmatch(names[-1]):
        names.append(bedrock["name"])
    names.append(_SNAPSHOT.sub("", names[-1]))
    return Spellings(list(dict.fromkeys(names)), bool(bedrock and bedrock["region"] != "global"))
