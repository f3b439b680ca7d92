"""What a request demands of a turn, beyond its schemas."""

from callfuzz.case import Case, Named
from callfuzz.turn import Turn


def broken_rule(case: Case, turn: Turn) -> str | None:
    """The rule of tool choice or call count that the turn breaks."""
    choice = case.tool_choice
    if choice == "none" and turn.calls:
        return "call-under-none"
    if case.forces_call and not turn.calls:
        return "missing-call"
    if isinstance(choice, Named) and any(call.name != choice.name for call in turn.calls):
        return "other-than-named-tool"
    if not case.parallel_tool_calls and len(turn.calls) > 1:
        return "too-many-calls"
    return None
