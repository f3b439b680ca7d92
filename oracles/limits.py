"""What the oracle leaves out when it judges a parser on a case, in words for a user."""

from collections.abc import Iterator

from callfuzz.case import Case
from callfuzz.oracles.parser_properties import FORBIDDEN_CALLS
from callfuzz.oracles.requests import broken_rule
from callfuzz.oracles.verdict import Verdict


def why_not_judged(case: Case, verdict: Verdict) -> str:
    """Empty if the calls are judged. Otherwise only a crash or the chunking can be a finding."""
    read = verdict.meant.verdict if verdict.meant else verdict
    if (rule := broken_rule(case, read.turn)) in FORBIDDEN_CALLS:
        return f"the request forbids these calls ({rule}), so a server drops or never parses them"
    if verdict.meant and case.tool_choice == "none":
        return "under the tool choice none, a server need not look for calls"
    if read.hidden_text:
        return f"JSON leaves the meaning of this text open ({read.hidden_text})"
    if read.markup_in_prose:
        return "markup stands outside the calls, and is neither a quote nor one slip of the format"
    return ""


def left_out(case: Case, verdict: Verdict) -> Iterator[str]:
    """The parts of a judged case on which any result passes."""
    read = verdict.meant.verdict if verdict.meant else verdict
    for index, key in sorted(read.ambiguous_arguments):
        if index < len(read.turn.calls):
            yield f"the value of {read.turn.calls[index].name}.{key}, which has two readings"
    if not read.is_whole and case.finish != "length":
        yield "whether the damaged part arrives, and whole: the oracle cannot tell what it means"
