"""The oracle: what a case's text means, by its format alone."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.formats.family import SPELLINGS, Family, Spelling
from callfuzz.oracles.readers import reader_of
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import Malformed, Truncated
from callfuzz.oracles.readers.untyped import CLOSER_IN_JSON
from callfuzz.oracles.verdict import Status, Verdict
from callfuzz.turn import Turn
from callfuzz.validation import SchemaError, schema_errors

MARKUP_IN_PROSE = "markup-in-prose"


def read(case: Case) -> Verdict:
    """The verdict on the case's text. How the text is chunked makes no difference."""
    return _read(case.whole, family_named(case.family))


@lru_cache(maxsize=2048)
def _read(case: Case, family: Family) -> Verdict:
    reading = Reading(case, family)
    status: Status = "valid"
    reason = ""
    try:
        reader_of(family)(reading)
    except Truncated as error:
        status, reason = "truncated", str(error)
    except Malformed as error:
        status, reason = "malformed", str(error)
    if status == "valid" and case.finish == "length":
        status, reason = "truncated", "the output hit the token limit"
    unclear = reading.unclear_structure
    if reading.may_be_cut and status != "valid":
        status, reason, unclear = "truncated", "the text may end inside JSON", CLOSER_IN_JSON
    if any(holds_markup(text, family) for text in (reading.reasoning or "", *reading.prose)):
        unclear = unclear or MARKUP_IN_PROSE
    if status == "valid" and (unclear or reading.ambiguous):
        status, reason = "ambiguous", unclear or min(reading.ambiguous.values())
    turn = _turn(reading)
    return Verdict(
        status=status,
        reason=reason,
        turn=turn,
        prose=tuple(reading.prose),
        open_call=reading.open_call,
        ambiguous_arguments=frozenset(reading.ambiguous),
        markup_in_prose=bool(unclear),
        validate=partial(_errors, case, turn, reading.unvalidated),
        spelling=_spelling(case, family, turn),
    )


def holds_markup(prose: str, family: Family) -> bool:
    foreign = family.foreign_markup
    return bool(family.markup.search(prose) or (foreign and re.search(foreign, prose)))


def _turn(reading: Reading) -> Turn:
    """The turn behind the text: its prose less the whitespace that the template adds."""
    family, prose = reading.family, reading.prose or [""]
    content = prose[0]
    if family.reasoning and reading.reasoning is not None:
        content = content.removeprefix(family.reasoning.gap)
    if reading.calls and (family.always_leads or content != family.lead):
        content = content.removesuffix(family.lead)
    epilogue = prose[-1].removeprefix(family.trail) if len(prose) > 1 else ""
    return Turn(tuple(reading.calls), content, reading.reasoning, epilogue)


def _errors(case: Case, turn: Turn, skipped: set[int]) -> Iterator[tuple[int, SchemaError]]:
    for index, call in enumerate(turn.calls):
        if index in skipped:
            continue
        if tool := case.tool(call.name):
            yield from ((index, error) for error in schema_errors(tool, call.arguments))
        else:
            yield index, SchemaError("tool", (), "the request has no such tool")


def _spelling(case: Case, family: Family, turn: Turn) -> Spelling | None:
    # The writer has no part in the reading. It only tells whether the text is its own.
    for spelling in SPELLINGS:
        if family.write(turn, spelling, in_reasoning=case.starts_in_reasoning) == case.text:
            return spelling
    return None
