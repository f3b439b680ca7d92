"""What a schema leaves open. No grammar can remove it, so it is reported and is no fault."""

from collections.abc import Iterator

from callfuzz import schemas
from callfuzz.case import Case
from callfuzz.exact_json import Json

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
