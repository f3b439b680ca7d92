"""The oracle: what a case's text means, by its format alone."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from callfuzz import schemas
from callfuzz.case import Case, Tool
from callfuzz.formats import family_named
from callfuzz.formats.family import SPELLINGS, Family, Spelling
from callfuzz.oracles.mending import may_have_drifted, mended
from callfuzz.oracles.quoting import unquoted
from callfuzz.oracles.readers import read_text
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import Truncated
from callfuzz.oracles.readers.untyped import CLOSER_IN_JSON
from callfuzz.oracles.verdict import Meant, Status, Verdict
from callfuzz.turn import Turn
from callfuzz.validation import SchemaError, schema_errors

MARKUP_IN_PROSE = "markup-in-prose"


def read(case: Case) -> Verdict:
    """The verdict on the case's text. How the text is chunked makes no difference."""
    return _read(case.whole, family_named(case.family))


@lru_cache(maxsize=2048)
def _read(case: Case, family: Family) -> Verdict:
    reading = read_text(case.text, case, family)
    status: Status = "valid"
    reason = str(reading.error or "")
    if reading.error:
        status = "truncated" if isinstance(reading.error, Truncated) else "malformed"
    elif case.finish == "length":
        status, reason = "truncated", "the output hit the token limit"
    unclear = reading.unclear_structure
    if reading.may_be_cut and status != "valid":
        status, reason, unclear = "truncated", "the text may end inside JSON", CLOSER_IN_JSON
    if reading.holds_markup():
        unclear = unclear or MARKUP_IN_PROSE
    if status == "valid" and (unclear or reading.ambiguous):
        status, reason = "ambiguous", unclear or min(reading.ambiguous.values())
    turn = reading.turn()
    return Verdict(
        status=status,
        reason=reason,
        turn=turn,
        prose=tuple(reading.prose),
        open_call=reading.open_call,
        ambiguous_arguments=frozenset(reading.ambiguous),
        markup_in_prose=bool(unclear),
        hiding_arguments=reading.hiding_arguments(),
        validate=partial(_errors, case, turn, reading.unvalidated),
        respell=partial(_spelling, case, family, turn),
        interpret=partial(_meant, reading),
    )


def holds_markup(prose: str, family: Family) -> bool:
    return bool(family.markup_in_prose.search(prose))


def _meant(reading: Reading) -> Meant | None:
    case = reading.case
    if case.finish == "length":
        return None
    if masked := unquoted(reading):
        plain = case.with_chunks((masked.text,))
        return Meant("quoting", masked.kind, plain, read(plain), masked.quotes)
    if not may_have_drifted(reading, lambda: any(_errors(case, reading.turn(), set()))):
        return None
    if drifted := mended(reading):
        text = reading.family.write(
            drifted.turn, SPELLINGS[1], in_reasoning=case.starts_in_reasoning
        )
        plain = case.with_chunks((text,))
        verdict = read(plain)
        # Only arguments that the tool takes are plainly what the model meant.
        fits = verdict.is_whole and all(error.keyword == "tool" for _, error in verdict.errors)
        if fits and not verdict.markup_in_prose:
            unknown = {c.name: c.arguments for c in verdict.turn.calls if not case.tool(c.name)}
            offered = (Tool(name, schemas.infer(sent)) for name, sent in unknown.items())
            plain = replace(plain, tools=(*case.tools, *offered))
            if unknown and reading.family.untyped:  # Only a schema says what its values are.
                keys = ((n, k) for n, call in enumerate(verdict.turn.calls) for k in call.arguments)
                verdict = replace(verdict, ambiguous_arguments=frozenset(keys))
            return Meant("drift", drifted.kind, plain, verdict)
    return None


def _errors(case: Case, turn: Turn, skipped: set[int]) -> Iterator[tuple[int, SchemaError]]:
    for index, call in enumerate(turn.calls):
        if not (tool := case.tool(call.name)):
            yield index, SchemaError("tool", (), "the request has no such tool")
        elif index not in skipped:
            yield from ((index, error) for error in schema_errors(tool, call.arguments))


def _spelling(case: Case, family: Family, turn: Turn) -> Spelling | None:
    # The writer has no part in the reading. It only tells whether the text is its own.
    for spelling in SPELLINGS:
        if family.write(turn, spelling, in_reasoning=case.starts_in_reasoning) == case.text:
            return spelling
    return None
