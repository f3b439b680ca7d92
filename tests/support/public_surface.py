"""What other programs can see of a release: its flags, and the fields of its JSON."""

import click

ONE_TOOL = ("--tools", "tools.json", "--family", "qwen3_coder", "--target", "v2-unified")
FUZZING = ("--family", "deepseek_v4", "--target", "v1-batch", "--target", "v2-unified")
# Each is run among the stored files.
JSON_COMMANDS = {
    "run": ("run", *FUZZING, "--cases", "200", "--seed", "1", "--workers", "1"),
    "run --tools": ("run", *ONE_TOOL, "--baseline", "baseline.json"),
    "report": ("report", "finished"),
    "check": ("check", "case.json"),
    "check --call": ("check", *ONE_TOOL, "--call", "commit", "--args", '{"branch": null}'),
    "check --calls": ("check", *ONE_TOOL, "--calls", "calls.jsonl"),
    "replay": ("replay", "corpus"),
    "targets": ("targets",),
    "grammar": ("grammar", "request.json"),
}
# Objects whose keys are data, and values that belong to the user or depend on what was drawn.
_BY_NAME = {"engines", "families", "targets", "results", "counts", "judged", "notes", "causes"}
_OPAQUE = {"parameters", "tool_choice", "sent", "arrived", "nearest_passing", "divergences"}
_OPAQUE |= {"sources", "features", "rejections", "ungated"}


def flags(group):
    """By command and flag, what it takes."""
    commands = {name: group.get_command(None, name) for name in group.list_commands(None)}
    return {
        f"{name} {spelling}": _takes(parameter)
        for name, command in commands.items()
        for parameter in command.params
        for spelling in _spellings(parameter)
    }


def _spellings(parameter):
    if isinstance(parameter, click.Argument):
        return ["ARGUMENT"]
    return [*parameter.opts, *parameter.secondary_opts]


def _takes(parameter):
    if getattr(parameter, "is_flag", False):
        return ["nothing"]
    repeats = ["several"] if parameter.multiple or parameter.nargs == -1 else []
    optional = [] if parameter.required else ["optional"]
    return [*getattr(parameter.type, "choices", ["a value"]), *repeats, *optional]


def fields(value, path="", key=""):
    """Such as `.findings[].case.family: str`. A null says nothing of a field's type."""
    found = {path} if path else set()
    if key in _OPAQUE or value is None:
        return found
    if isinstance(value, dict):
        for name, child in value.items():
            name = "*" if key in _BY_NAME else name
            found |= fields(child, f"{path}.{name}", name)
    elif isinstance(value, list):
        found = found.union(*(fields(item, f"{path}[]") for item in value))
    else:
        found.add(f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}")
    return found
