"""The tools of the population, in the shape that Pydantic gives those of MCP servers.

Their types and keywords have the proportions of 271 tools from ten published Python MCP servers.
A test holds them to those.
"""

from callfuzz.case import Tool
from callfuzz.exact_json import JsonObject

_TEXT, _INTEGER, _NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
_MAYBE = {"anyOf": [_TEXT, {"type": "null"}], "default": None}
_MAYBE_COUNT = {"anyOf": [_INTEGER, {"type": "null"}], "default": None}
_OFF = {"type": "boolean", "default": False}
_LIMIT = {"type": "integer", "minimum": 1, "maximum": 100, "default": 10}
_ISSUE = {"type": "string", "pattern": "^[A-Z]+-[0-9]+$"}
_WORDS = {"type": "array", "items": _TEXT}
_REMINDER = {
    "type": "object",
    "properties": {"method": _TEXT, "minutes": _INTEGER},
    "required": ["method", "minutes"],
}


def _one_of(*words: str) -> JsonObject:
    return {"type": "string", "enum": list(words), "default": words[0]}


def _open(name: str, /, **properties: JsonObject) -> Tool:
    """An argument without a default is required."""
    schema: JsonObject = {"type": "object", "properties": properties}
    if required := [key for key, value in properties.items() if "default" not in value]:
        schema["required"] = required
    if any("$ref" in value for value in properties.values()):
        schema["$defs"] = {"Reminder": _REMINDER}
    # No published tool said whether it is strict.
    return Tool(name, schema, strict=None)


def _closed(name: str, /, **properties: JsonObject) -> Tool:
    schema = _open(name, **properties).parameters or {}
    return Tool(name, schema | {"additionalProperties": False}, strict=None)


TOOLS = {
    tool.name: tool
    for tool in (
        _open("git_status", repo_path=_TEXT),
        _open("git_commit", repo_path=_TEXT, message=_TEXT),
        _open("git_log", repo_path=_TEXT, max_count=_INTEGER, since=_MAYBE, author=_MAYBE),
        _open("apply_patch", repo_path=_TEXT, patch=_TEXT),
        _closed("read_file", path=_TEXT, offset=_INTEGER | {"default": 0}, line_numbers=_OFF),
        _closed("write_file", path=_TEXT, content=_TEXT),
        _closed("edit_file", path=_TEXT, old_text=_TEXT, new_text=_TEXT, replace_all=_OFF),
        _closed("search_files", path=_TEXT, pattern=_TEXT, glob=_MAYBE, ignore_case=_OFF),
        _closed("run_command", command=_TEXT, cwd=_TEXT, timeout=_INTEGER),
        _open("run_query", database=_TEXT, sql=_TEXT),
        _open("fetch", url=_TEXT, max_length=_INTEGER, start_index=_INTEGER, raw=_OFF),
        _closed(
            "http_request",
            url=_TEXT,
            method=_one_of("GET", "POST", "PUT"),
            headers={"type": "object", "additionalProperties": _TEXT, "default": {}},
            body=_MAYBE,
        ),
        _closed("search_issues", query=_TEXT, start_at=_INTEGER, fields=_MAYBE, limit=_LIMIT),
        _closed(
            "create_issue",
            project=_TEXT,
            title=_TEXT,
            description=_TEXT,
            assignee=_MAYBE,
            component=_MAYBE,
            labels=_WORDS | {"default": []},
        ),
        _closed("add_comment", issue_key=_ISSUE, comment=_TEXT, internal=_OFF),
        _closed("link_issues", source=_ISSUE, target=_ISSUE, link_type=_TEXT),
        _closed(
            "update_page",
            page_id=_TEXT,
            title=_TEXT,
            content=_TEXT,
            format=_one_of("markdown", "html"),
            parent_id=_MAYBE,
            minor_edit=_OFF,
        ),
        _open(
            "set_formula", file=_TEXT, sheet=_TEXT, cell=_TEXT, formula=_TEXT | {"pattern": "^="}
        ),
        _open(
            "write_rows",
            file=_TEXT,
            sheet=_TEXT,
            start_row=_INTEGER,
            rows={"type": "array", "items": {"type": "array", "items": {}}},
        ),
        _closed(
            "get_pod_logs",
            cluster=_TEXT,
            namespace=_TEXT,
            pod=_TEXT,
            container=_MAYBE,
            since_seconds=_MAYBE_COUNT,
            tail_lines=_LIMIT,
            previous=_OFF,
        ),
        _closed(
            "get_prices",
            service=_TEXT,
            region={"anyOf": [_TEXT, _WORDS]},
            next_token=_MAYBE,
            max_results=_LIMIT,
        ),
        _closed(
            "create_event",
            calendar=_TEXT,
            summary=_TEXT | {"maxLength": 200},
            start=_TEXT,
            minutes=_INTEGER,
            reminder={"$ref": "#/$defs/Reminder"},
            location=_MAYBE,
            notify=_OFF,
        ),
        _open("get_forecast", latitude=_NUMBER, longitude=_NUMBER, days=_INTEGER),
        _closed("list_databases"),
    )
}
