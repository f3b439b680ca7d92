"""The flags of `run` and `check` that concern a user's own tools."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from callfuzz import files
from callfuzz.cli.family_flags import families, is_given
from callfuzz.cli.options import PATH, Command, with_options
from callfuzz.errors import UsageError
from callfuzz.user_tools.modes import MODES
from callfuzz.user_tools.verdicts import FAILING

_CHANGED = "changed"


@dataclass(frozen=True)
class ToolFlags:
    tools: tuple[Path, ...] = ()
    mcp: tuple[str, ...] = ()
    tool: tuple[str, ...] = ()
    schema_mode: str = "auto"
    # Of `run`.
    fail_on: str = "broken"
    baseline: Path | None = None
    save_baseline: Path | None = None
    holds: tuple[str, ...] = ()
    fix_to: Path | None = None
    # Of `check`, and `calls` of both.
    call: str | None = None
    args: str | None = None
    calls: Path | None = None

    def __bool__(self) -> bool:
        return bool(self.tools or self.mcp)


def _choice(flag: str, choices: Sequence[str], text: str) -> Callable[[Command], Command]:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(flag, type=kind, default=choices[0], show_default=True, help=text)


_SOURCES = (
    click.option(
        "--tools",
        multiple=True,
        type=PATH,
        help="Your own tools: a file, a folder, or - for standard input. Repeatable.",
    ),
    click.option(
        "--mcp",
        multiple=True,
        metavar="COMMAND",
        help="Your own tools, listed by this stdio MCP server. Repeatable.",
    ),
    click.option("--tool", multiple=True, metavar="GLOB", help="Only these tools. Repeatable."),
    _choice(
        "--schema-mode",
        list(MODES),
        "Which tools a grammar holds: those marked strict, all, or none. Not for servers.",
    ),
)
_OF_RUN = (
    _choice(
        "--fail-on",
        [*FAILING, _CHANGED],
        f"What exits 1: a verdict on your tools, or with --against also {_CHANGED}.",
    ),
    click.option(
        "--baseline", type=PATH, help="Show and fail on only what is new since this baseline."
    ),
    click.option("--save-baseline", type=PATH, help="Save your tools' problems as a baseline."),
    click.option("--fix-to", type=PATH, help="Write your tools here, with the changes that help."),
    click.option("--calls", type=PATH, help="A log of real calls, whose values count as everyday."),
    click.option(
        "--holds",
        multiple=True,
        metavar="TOOL.ARGUMENT=KIND",
        help="Correct the guess of what an argument holds, as in '*.body=html'. Repeatable.",
    ),
)
_OF_CHECK = (
    click.option("--call", metavar="NAME", help="Send one call of this tool."),
    click.option("--args", metavar="JSON", help="Its arguments.  [default: {}]"),
    click.option("--calls", type=PATH, help="Send each call of this JSON Lines log."),
)


def _adding(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Adds the flags, and passes them on as one argument, `own`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(**arguments: Any) -> int:
            names = [field.name for field in fields(ToolFlags) if field.name in arguments]
            own = ToolFlags(**{name: arguments.pop(name) for name in names})
            if arguments.get("against") and own.fail_on in ("broken", _CHANGED):
                names.remove("fail_on")
            elif own.fail_on == _CHANGED and (own or is_given("fail_on")):
                raise UsageError(f"--fail-on {_CHANGED} needs --against")
            if not own:
                refuse(names, "needs --tools or --mcp")
            if own.calls == files.STANDARD_INPUT and own.calls in own.tools:
                raise UsageError("--tools and --calls cannot both read standard input")
            return command(own=own, **arguments)

        return with_options(gathered, options)

    return decorate


run_flags = _adding(*_SOURCES, *_OF_RUN)


def check_flags(command: Command) -> Command:
    return families(_adding(*_SOURCES, *_OF_CHECK)(command))


def refuse(names: Sequence[str], reason: str) -> None:
    for parameter in click.get_current_context().command.params:
        if parameter.name in names and is_given(parameter.name):
            flags = "/".join([*parameter.opts, *parameter.secondary_opts])
            raise UsageError(f"{flags} {reason}")
