"""What a user tells us of their arguments: corrections of the guess, and a log of real calls."""

import fnmatch
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from glob import escape

from callfuzz import exact_json, schemas
from callfuzz.cpu_limit import refused_if_slow
from callfuzz.errors import UsageError, choose, located
from callfuzz.turn import Invocation
from callfuzz.user_tools.probes.contents import KINDS
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.toolbox import Toolbox
from callfuzz.validation import check_schema, schema_errors


def with_corrections(toolbox: Toolbox, corrections: Sequence[str]) -> tuple[Toolbox, list[str]]:
    """Each is `TOOL.ARGUMENT=KIND`. Also returns those that name no argument."""
    holds, unused = defaultdict(list), []
    for correction in corrections:
        with located(f"--holds {correction}"):
            place, _, kind = (part.strip() for part in correction.rpartition("="))
            if "." not in place:
                raise UsageError("expected TOOL.ARGUMENT=KIND, such as 'save_page.body=html'")
            kind = choose("kind", kind, KINDS)
        found = [(own.label, path) for own in toolbox.tools for path in _paths_named(own, place)]
        for label, path in found:
            holds[label].append((path, kind))
        unused += [correction] * (not found)
    tools = (replace(own, holds=tuple(holds[own.label])) for own in toolbox.tools)
    return replace(toolbox, tools=tuple(tools)), unused


def _paths_named(own: OwnTool, place: str) -> Iterator[str]:
    """A tool's name may hold dots too, so each dot is tried as the end of it."""
    for dot in (index for index, character in enumerate(place) if character == "."):
        tool, path = place[:dot], place[dot + 1 :]
        if own.is_named(tool):
            subschemas = schemas.subschemas(own.tool.parameters)
            declared = (sub.get("properties") for sub in subschemas)
            keys = [key for found in declared if isinstance(found, dict) for key in found]
            if path in keys:
                yield escape(path)
            elif all(step in keys or fnmatch.filter(keys, step) for step in path.split(".")):
                yield path


def with_log(toolbox: Toolbox, calls: Sequence[tuple[str, Invocation]]) -> Toolbox:
    """A call that its schema does not take is left out, because no parser need keep it as it is."""
    valid = {own.label for own in toolbox.tools if _has_valid_schema(own)}
    logged: dict[str, dict[str, None]] = defaultdict(dict)
    left_out: Counter[str] = Counter()
    for place, call in calls:
        named = [own for own in toolbox.by_name.get(call.name, ()) if own.label in valid]
        with located(place), refused_if_slow("the tool's schema"):
            taking = [o for o in named if not schema_errors(o.meant, call.arguments)]
        for own in taking:
            logged[own.label][exact_json.dumps(call.arguments)] = None
        if not taking:
            why = "invalid for its schema" if named else "no such tool"
            left_out[f"{call.name} in --calls: {why}"] += 1
    if not logged:
        raise UsageError(f"--calls has no valid call of these tools, but only {min(left_out)}")
    notes = (f"{count:,} call{'s' * (count > 1)} of {what}" for what, count in left_out.items())
    tools = (replace(own, logged=tuple(logged[own.label])) for own in toolbox.tools)
    return replace(toolbox, tools=tuple(tools), notes=(*toolbox.notes, *notes))


def _has_valid_schema(own: OwnTool) -> bool:
    try:
        check_schema(own.tool)
    except UsageError:
        return False
    return True
