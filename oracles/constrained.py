"""What a model writes for a turn when a server's grammar rules out the case's own text.

It means what the case's text means, so the same verdict judges the result.
"""

from dataclasses import replace
from itertools import accumulate

from callfuzz import exact_json
from callfuzz.case import Case, Named
from callfuzz.formats import family_named
from callfuzz.formats.family import split
from callfuzz.oracles.equivalents import without_newlines
from callfuzz.oracles.oracle import read
from callfuzz.oracles.verdict import Verdict


def rewritten(case: Case, bare_json: bool) -> Case | None:
    """None if the turn has no other form."""
    text = _as_bare_json(case) if bare_json else _without_framing(case)
    if not text or text == case.text:
        return None
    # Each chunk ends at the same share of the text as before.
    ends = {end * len(text) // len(case.text) for end in accumulate(map(len, case.chunks))}
    cuts = ends.intersection(family_named(case.family).legal_cuts(text))
    return case.with_chunks(split(text, list(cuts)))


def _without_framing(case: Case) -> str:
    """Some grammars leave no room for what the template writes around the calls."""
    verdict, family = read(case), family_named(case.family)
    if verdict.status != "valid" or not verdict.spelling or not verdict.turn.calls:
        return ""
    bare = replace(without_newlines(family), separator="", trail="", message_closer="")
    spelling = replace(verdict.spelling, as_grammar=True)
    return bare.write(verdict.turn, spelling, in_reasoning=case.starts_in_reasoning)


def _as_bare_json(case: Case) -> str:
    """A forced call without a tag: a list of calls, or under a named choice the arguments alone."""
    verdict, family = read(case), family_named(case.family)
    turn = verdict.turn
    is_cut = verdict.status == "truncated" and case.finish == "length"
    if not (verdict.status == "valid" or is_cut) or verdict.markup_in_prose:
        return ""
    # The schema holds from the first token, unless the prompt has opened reasoning.
    if turn.content or turn.epilogue or (turn.reasoning is not None) != case.starts_in_reasoning:
        return ""
    if "".join(verdict.prose[1:]).strip():  # Between two blocks of calls.
        return ""
    if verdict.ambiguous_arguments or not (text := _calls(case, verdict)):
        return ""
    if family.reasoning and turn.reasoning is not None:
        return turn.reasoning + family.reasoning.closer + text
    return text


def _calls(case: Case, verdict: Verdict) -> str:
    calls = [*verdict.turn.calls, *filter(None, [verdict.open_call])]
    if isinstance(case.tool_choice, Named):
        if [call.name for call in calls] != [case.tool_choice.name]:
            return ""
        text, unwritten = exact_json.dumps(calls[0].arguments), "}" if verdict.open_call else ""
    elif calls:
        text = exact_json.dumps([{"name": c.name, "parameters": c.arguments} for c in calls])
        unwritten = "}}]" if verdict.open_call else "]" if case.finish == "length" else ""
    else:
        return ""
    return text.removesuffix(unwritten)
