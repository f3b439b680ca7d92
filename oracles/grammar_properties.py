"""The properties that a grammar is held to: sound, complete, compiles, and can end."""

import re
from collections.abc import Iterator

from callfuzz import exact_json, schemas
from callfuzz.case import SURROGATE, Case, Named
from callfuzz.exact_json import Json
from callfuzz.formats import family_named
from callfuzz.oracles.mismatch import Mismatch, by_harm
from callfuzz.oracles.requests import broken_rule
from callfuzz.oracles.verdict import Verdict
from callfuzz.result import Acceptance, Failure, Outcome
from callfuzz.visible import quoted, safe

ENDLESS = 256
_LONG_WHITESPACE = re.compile(rf"\s{{{ENDLESS}}}")
# The format itself cannot tell these readings apart, so no grammar could.
_AMBIGUOUS_BY_FORMAT = "untyped-value"
_KEYWORD_GROUPS = {
    **dict.fromkeys(("minLength", "maxLength"), "length"),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), "range"),
    **dict.fromkeys(("minItems", "maxItems"), "item-count"),
    **dict.fromkeys(("enum", "const"), "choice"),
    **dict.fromkeys(("type", "anyOf", "oneOf"), "type"),
}


def judge_grammar(case: Case, verdict: Verdict, outcome: Outcome) -> list[Mismatch]:
    if isinstance(outcome, Failure):
        return [] if outcome.kind == "unsupported" else [_does_not_compile(outcome)]
    assert isinstance(outcome, Acceptance)
    if outcome.dead_end:
        return [Mismatch("can-end", "dead-end", "the grammar takes this text and can never end")]
    if outcome.accepts:
        return by_harm(list(objections(case, verdict)))
    if must_accept(case, verdict):
        return [
            Mismatch("complete", "rejected", "rejects a valid turn in the model's own spelling")
        ]
    return []


def _does_not_compile(failure: Failure) -> Mismatch:
    """A refusal gives its own reason, in the first words after XGrammar's source position."""
    reason = re.split(r"is false: |\.cc:\d+: ", failure.error)[-1].strip()
    words = re.findall(r"\w+", re.split("[:\"']", reason)[0])[:6]
    cause = ("-".join(words).lower(),) if failure.kind == "refused" and words else ()
    detail = f"no grammar for a valid request: {quoted(reason, limit=300)}"
    return Mismatch("compiles", failure.kind, detail, cause)


def must_accept(case: Case, verdict: Verdict) -> bool:
    family, calls = family_named(case.family), verdict.turn.calls
    if family.reasoning and family.reasoning.always and not case.starts_in_reasoning:
        return False
    if (calls and verdict.turn.content and not family.allows_content) or (
        len(calls) > 1 and not family.allows_parallel
    ):
        return False  # The writer can spell such a turn, and the family's template cannot.
    if not all(map(family.can_write, calls)):
        return False  # Nor can it spell such a call.
    if verdict.turn.reasoning is not None and not case.starts_in_reasoning:
        return False  # A server that expects the model to open reasoning starts the grammar later.
    if case.forces_call and verdict.turn.content:
        return False  # A request that forces a call asks for nothing before it.
    if isinstance(case.tool_choice, Named) and len(calls) > 1:
        return False  # Engines differ on whether a named choice allows a second call.
    clean = verdict.is_whole and verdict.is_native and not verdict.errors
    return clean and not any(objections(case, verdict)) and _keeps_to_formats(case, verdict)


def _keeps_to_formats(case: Case, verdict: Verdict) -> bool:
    """A grammar may enforce `format`, and our validator does not: so only an example is sure."""
    for call in verdict.turn.calls:
        tool = case.tool(call.name)
        if tool and '"format"' in tool.key:
            for value, options in schemas.described(
                call.arguments, [tool.parameters], tool.parameters
            ):
                formats = [option["format"] for option in options if "format" in option]
                if isinstance(value, str) and any(
                    schemas.FORMAT_EXAMPLES.get(f) != value for f in formats
                ):
                    return False
    return True


def objections(case: Case, verdict: Verdict) -> Iterator[Mismatch]:
    """Each reason for which a grammar must reject the text."""
    if case.finish == "length" or verdict.is_past_a_limit:
        return
    if case.tool_choice == "none" and (
        verdict.turn.calls or (verdict.prose and not verdict.is_whole)
    ):
        yield _self_evident("call-under-none", "tool markup although the choice is none")
    elif verdict.markup_in_prose or _stops_at_an_opener(case, verdict):
        yield _self_evident("markup-in-prose", "markup in prose, which has no one reading")
    elif verdict.status == "truncated" and not verdict.prose:
        yield _self_evident("unclosed-reasoning", "reasoning that never closes")
    elif verdict.is_whole:
        yield from _objections_to_reading(case, verdict)
    elif not _stops_in_free_arguments(case, verdict):
        yield Mismatch("sound", "unreadable", f"accepts text with no reading: {verdict.reason}")


def _stops_in_free_arguments(case: Case, verdict: Verdict) -> bool:
    """A tool that is not strict is promised a readable call only if that is forced.

    Even then an untyped format is read by the schema, to which no grammar holds such a tool.
    """
    tool = case.tool(verdict.open_call.name) if verdict.open_call else None
    is_free = family_named(case.family).untyped or not case.forces_call
    return is_free and tool is not None and not tool.strict


def _stops_at_an_opener(case: Case, verdict: Verdict) -> bool:
    """A grammar whose trigger is longer than the opener takes a bare opener for prose."""
    opener = family_named(case.family).markers.get("block-opener")
    return bool(opener and not verdict.is_whole and not verdict.open_call and opener in case.text)


def _objections_to_reading(case: Case, verdict: Verdict) -> Iterator[Mismatch]:
    if verdict.status == "ambiguous" and (doubt := _avoidable_doubt(case, verdict)):
        yield _self_evident(doubt, f"text with two readings: {doubt}")
    if rule := broken_rule(case, verdict.turn):
        yield Mismatch("sound", rule, f"accepts a turn that breaks the request: {rule}")
    for index, error in verdict.errors:
        tool = case.tool(verdict.turn.calls[index].name)
        doubtful = verdict.ambiguous_keys(index)
        if tool is None:
            yield Mismatch("sound", "unknown-tool", "accepts a call to a tool that is not offered")
        elif tool.strict and not (doubtful and (not error.path or error.path[0] in doubtful)):
            symptom = "invalid-" + _KEYWORD_GROUPS.get(error.keyword, error.keyword)
            detail = f"accepts invalid arguments: {safe(str(error)[:200], keep=' ')}"
            yield Mismatch("sound", symptom, detail)
    if _LONG_WHITESPACE.search(case.text) and not _is_payload(verdict):
        detail = f"accepts {ENDLESS} whitespace characters in a row as framing"
        yield Mismatch("can-end", "endless-whitespace", detail, ("endless-whitespace",))


def _avoidable_doubt(case: Case, verdict: Verdict) -> str | None:
    """A grammar has no memory, so it can keep a key from repeating only if a schema declares it."""
    if verdict.reason != verdict.hidden_text:
        return None if verdict.reason == _AMBIGUOUS_BY_FORMAT else verdict.reason
    for (index, key), reason in verdict.hiding_arguments.items():
        call = verdict.turn.calls[index]
        argument, tool = {key: call.arguments[key]}, case.tool(call.name)
        if SURROGATE.search(exact_json.dumps(argument)):
            return reason
        if tool and tool.strict and _is_all_declared(argument, tool.parameters):
            return reason
    return None


def _is_all_declared(value: Json, root: Json) -> bool:
    return all(
        options and all(key in option.get("properties", ()) for option in options)
        for node, options in schemas.described(value, [root], root)
        if isinstance(node, dict)
        for key in node
    )


def _is_payload(verdict: Verdict) -> bool:
    """Whether a long run of whitespace lies in prose or a string, where it is the model's right."""
    texts = [verdict.literal.reasoning, *verdict.prose]
    for call in verdict.turn.calls:
        for node in exact_json.nodes(call.arguments):
            texts += [node] if isinstance(node, str) else node if isinstance(node, dict) else []
    # Framing may take a character or two from either end of the run.
    return any(re.search(rf"\s{{{ENDLESS - 8}}}", text) for text in texts)


def _self_evident(cause: str, what: str) -> Mismatch:
    return Mismatch("sound", cause, f"accepts {what}", (cause,))
