"""What a wrong result does to the client."""

from functools import lru_cache

from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.finding import Finding
from callfuzz.oracles import read
from callfuzz.oracles.arguments import parse_arguments
from callfuzz.result import Acceptance, Call, Failure, Outcome, Result, same_calls
from callfuzz.validation import schema_errors

# The worst first. Each counts four times as much as the next.
HARMS = {
    "wrong-call": "a call is wrong and still validates",
    "lost-call": "a call is lost, blocked or invented",
    "invalid-call": "a call does not validate",
    "wrong-text": "prose is lost, or markup leaks",
    "minor": "only whitespace, spelling or time differs",
}
OF_CALLS = tuple(HARMS)[:3]
_MINOR = ("added-whitespace", "lost-whitespace", "leaked-framing")


def weight(harm: str) -> int:
    return int(4 ** list(reversed(HARMS)).index(harm))


def harm_of(finding: Finding) -> str:
    if finding.harm in HARMS:
        return finding.harm
    try:
        return harm(finding.case, finding.property, finding.symptom, finding.observed)
    except UsageError:  # Such as a schema that is too slow to validate. No order may fail on it.
        return OF_CALLS[0]


@lru_cache(maxsize=4096)
def harm(case: Case, property_: str, symptom: str, observed: Outcome) -> str:
    if property_ == "growth" or symptom in _MINOR:
        return "minor"
    if isinstance(observed, Failure):
        return "lost-call"
    if isinstance(observed, Acceptance):
        # A model cannot make a call that its grammar rejects.
        return "invalid-call" if property_ == "sound" else "lost-call"
    if property_ == "deltas":
        return "invalid-call"
    if property_ not in ("content", "reasoning"):
        for result in filter(None, (observed, observed.unstreamed)):
            if property_ == "arguments" or not same_calls(read(case).result.calls, result.calls):
                return _to_calls(case, result)
    return "wrong-text"


def _to_calls(case: Case, result: Result) -> str:
    meant = read(case).result.calls
    if [call.name for call in meant] != [call.name for call in result.calls]:
        return "lost-call"
    return "wrong-call" if all(_validates(case, call) for call in result.calls) else "invalid-call"


def _validates(case: Case, call: Call) -> bool:
    tool, arguments = case.tool(call.name), parse_arguments(call.arguments)
    return tool is not None and arguments is not None and not schema_errors(tool, arguments)
