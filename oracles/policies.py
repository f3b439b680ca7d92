"""Each engine's documented policy on prose. No policy excuses a changed call or argument."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Policy:
    # Whitespace may be lost at the edges of each stretch of content, or of the reasoning.
    trims_content: bool = False
    trims_reasoning: bool = False
    # Content after the first block of calls may be lost.
    drops_epilogue: bool = False
    # Content that ends in the start of a marker may lose that.
    drops_partial_marker: bool = False
    # Reasoning is not told from content, so neither can be judged.
    lacks_reasoning: bool = False
    # Under the choice `none` the server runs no such parser, and what then becomes of a format's
    # framing around prose is the server's business.
    idle_under_none: bool = False


EXACT = Policy()
# For a parser that documents nothing: lost words count, and lost outer whitespace does not.
LENIENT = Policy(trims_content=True, trims_reasoning=True, drops_epilogue=True)

_POLICIES = {
    # dynamo-parsers-v2, README.md, goal 6: text around calls is kept verbatim.
    "v2-unified": EXACT,
    "v2-tool": Policy(idle_under_none=True),
    # dynamo-parsers: reasoning/base_parser.rs trims both parts, and the parsers in tool_calling/
    # trim the message and return only the text before the first call.
    "v1-batch": replace(LENIENT, idle_under_none=True),
    # The jail hands what it has held back to those same parsers.
    "v1-stream": Policy(trims_content=True, idle_under_none=True),
}


# `flush_open_text` in v2's muse_glimmer.rs drops a marker that the output's end has cut short.
_MUSE = Policy(drops_partial_marker=True)
_MUSE_FAMILIES = ("muse_glimmer", "muse_spark")

_FOR_ONE_FAMILY = {
    # `try_tool_call_parse_gemma4` drops text between calls that reach it together.
    ("v1-stream", "gemma4"): Policy(trims_content=True, drops_epilogue=True, idle_under_none=True),
    # unified/blank_tool_turn.rs drops content that is only whitespace from a turn with calls.
    ("v2-unified", "nemotron3"): Policy(trims_content=True),
    **{("v2-unified", family): _MUSE for family in _MUSE_FAMILIES},
    # v2's tool parsers leave reasoning to v1, which has no reasoning parser for these.
    **{
        ("v2-tool", family): replace(_MUSE, lacks_reasoning=True, idle_under_none=True)
        for family in _MUSE_FAMILIES
    },
}


def policy_of(target: str, family: str) -> Policy:
    return _FOR_ONE_FAMILY.get((target, family)) or _POLICIES.get(target, LENIENT)
