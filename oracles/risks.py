"""What a schema or a text leaves open. No engine can remove it, so it is no fault, but a risk."""

from collections.abc import Iterator, Mapping

from callfuzz import schemas
from callfuzz.case import Case
from callfuzz.exact_json import Json
from callfuzz.oracles.verdict import Verdict
from callfuzz.result import Outcome, Result, same_calls

_BOUNDING = {"maxLength", "enum", "const", "format", "pattern"}


def unbounded_strings(request: Case) -> Iterator[str]:
    """Each argument, as `tool.key`, in which a model could write for ever."""
    for tool in request.tools:
        for root in schemas.alternatives(tool.parameters, tool.parameters):
            for key, member in root.get("properties", {}).items():
                options = schemas.alternatives(member, tool.parameters)
                if any(map(_is_unbounded, (s for o in options for s in schemas.subschemas(o)))):
                    yield f"{tool.name}.{key}"


def _is_unbounded(schema: Json) -> bool:
    return "string" in schema.get("type", ()) and not schema.keys() & _BOUNDING


def other_readings(verdict: Verdict, results: Mapping[str, Outcome]) -> Iterator[str]:
    """Where a text has two fair readings, the parsers that take the one that was not meant."""
    if not (meant := verdict.meant):
        return
    calls = {name: r.calls for name, r in results.items() if isinstance(r, Result)}
    intended = verdict.result.calls
    if any(quote.is_example for quote in meant.quotes.values()):
        choice = "a quoted example is run as a call"
        takers = [name for name, made in calls.items() if len(made) > len(intended)]
    elif verdict.is_whole and not same_calls(verdict.literal.calls, intended):
        choice = f"a likely slip ({meant.kind}) is taken as it stands"
        takers = [
            n for n, made in calls.items() if made and same_calls(made, verdict.literal.calls)
        ]
    else:
        return
    if takers:
        yield f"the text has two fair readings, and {choice} by {', '.join(takers)}"
