"""The check that a family from outside has to pass: what it writes reads back."""

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Tool
from callfuzz.errors import UsageError
from callfuzz.formats.family import SPELLINGS, Family
from callfuzz.oracles.oracle import read
from callfuzz.turn import Invocation, Turn
from callfuzz.visible import quoted

_CALLS = (
    Invocation("get_weather", {"city": "New York", "days": 3, "units": ["mm"]}),
    Invocation("get_time", {}),
)
_TOOLS = tuple(Tool(call.name, schemas.infer(call.arguments)) for call in _CALLS)


def check_family(family: Family) -> None:
    """Raises UsageError. Otherwise its own misreadings would be held against a parser."""
    if isinstance(family.special_tokens, str) or not all(family.special_tokens):
        raise UsageError(f"{family.name}: special_tokens must be a tuple of strings, none empty")
    thought = "So." if family.reasoning else None
    opened = family.reasoning is not None and family.reasoning.opened_by != "model"
    calls = _CALLS if family.allows_parallel else _CALLS[:1]
    content = "Hi." if family.allows_content else ""
    for turn in (Turn(calls, content, thought), Turn((), "Hi.", thought)):
        for spelling in SPELLINGS:
            text = family.write(turn, spelling, in_reasoning=opened)
            verdict = read(Case(family.name, _TOOLS, (text,), starts_in_reasoning=opened))
            if verdict.status != "valid":
                problem = f"reads as {verdict.status}: {verdict.reason}"
            elif verdict.turn != turn:
                problem = f"reads as {exact_json.dumps(verdict.result.to_json())}"
            elif family.reasoning and family.reasoning.closer not in text:
                problem = "lacks its reasoning tags, which this format cannot change"
            else:
                continue
            raise UsageError(f"{family.name} writes {quoted(text, limit=400)}, which {problem}")
