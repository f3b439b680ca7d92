"""The way back: a client sends its calls again as history, and the server renders the prompt."""

from callfuzz import exact_json
from callfuzz.formats.family import NATIVE, Family
from callfuzz.result import Call
from callfuzz.turn import Invocation


def model_name(family: str) -> str:
    """That of the model whose prompts are real."""
    return f"{family}_history"


def body(family: Family, calls: tuple[Call, ...]) -> str:
    sent = [
        {"id": f"call_{n}", "type": "function", "function": vars(call)}
        for n, call in enumerate(calls)
    ]
    messages = [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": "", "tool_calls": sent},
        *({"role": "tool", "tool_call_id": call["id"], "content": "Done"} for call in sent),
    ]
    return exact_json.dumps({"model": model_name(family.name), "messages": messages})


def native_text(family: Family, calls: tuple[Call, ...]) -> str | None:
    """The calls as the model would write them. None if the format cannot hold them."""
    try:
        invocations = [Invocation(call.name, exact_json.loads(call.arguments)) for call in calls]
    except ValueError:
        return None
    if all(isinstance(call.arguments, dict) and family.can_write(call) for call in invocations):
        return family.write_calls(invocations, NATIVE)
    return None


def calls_in(prompt: str, family: Family) -> str:
    """The block of calls, or else the whole prompt."""
    opener, closer = family.markers["block-opener"], family.markers["block-closer"]
    start, end = prompt.find(opener), prompt.rfind(closer)
    return prompt[start : end + len(closer)] if 0 <= start < end else prompt
