"""Flags that several commands share."""

import functools
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from callfuzz import exact_json
from callfuzz.exact_json import Json
from callfuzz.formats.registry import load_families
from callfuzz.targets.options import EngineOptions

Command = Callable[..., int]
PATH = click.Path(path_type=Path, allow_dash=True)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
corpus = click.option(
    "--corpus",
    metavar="DIR",
    help="Your corpus, laid over the shipped one.  [default: callfuzz-corpus]",
)
no_known = click.option("--no-known", is_flag=True, help="Ignore every corpus: all faults are new.")
families = click.option(
    "--family", "families", multiple=True, metavar="F", help="A model family. Repeatable."
)


def _load(_context: click.Context, _option: click.Parameter, paths: Sequence[str]) -> Sequence[str]:
    load_families(paths)
    return tuple(str(Path(path).absolute()) for path in paths)


def family_files(*, passed_on: bool = False) -> Callable[[Any], Any]:
    """Makes the families known as the flags are read, those of installed packages too."""
    return click.option(
        "--family-file",
        "family_files",
        multiple=True,
        metavar="FILE",
        callback=_load,
        expose_value=passed_on,
        help="A Python file with a family of your own. Repeatable.",
    )


_ENGINE_OPTIONS = (
    family_files(passed_on=True),
    click.option(
        "--target",
        "targets",
        multiple=True,
        metavar="T",
        help="A parser or grammar to test. Repeatable.",
    ),
    click.option(
        "--dynamo", metavar="PATH|v1=X,v2=Y", help="A checkout of Dynamo's crates, or releases."
    ),
    click.option(
        "--parser-command",
        "parser_commands",
        multiple=True,
        metavar="NAME=COMMAND",
        help="A parser of your own. Repeatable.",
    ),
    click.option(
        "--python",
        "pythons",
        multiple=True,
        metavar="ENGINE=PATH",
        help="Test the engine that this interpreter has, as in vllm=.venv/bin/python.",
    ),
    click.option(
        "--tokenizer", metavar="FILE", help="A tokenizer.json for the parsers that see token ids."
    ),
    click.option(
        "--release",
        "releases",
        multiple=True,
        metavar="SERVER=VERSION",
        help="Another release of dynamo-server or vllm-server.",
    ),
    click.option(
        "--parser-version", metavar="auto|2", help="DYN_PARSER_VERSION for dynamo-server."
    ),
)


def engine_options(command: Command) -> Command:
    """Adds the flags that choose engines, and passes them on as one argument, `options`."""

    @functools.wraps(command)
    def gathered(**arguments: Any) -> int:
        chosen = {name: arguments.pop(name) for name in vars(EngineOptions())}
        return command(options=EngineOptions(**chosen), **arguments)

    return with_options(gathered, _ENGINE_OPTIONS)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


class Duration(click.ParamType):  # type: ignore[type-arg]
    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh]?)", str(value).strip().lower())
        if not match or not float(match[1]):
            self.fail(f"{value!r} is not a length of time such as 90s, 10m or 2h", param, ctx)
        return float(match[1]) * _UNITS[match[2]]


def print_json(document: Json) -> None:
    # ASCII, so that fuzzed text can steer no terminal and depends on no encoding.
    sys.stdout.write(exact_json.dumps(document, indent=2, ascii_only=True) + "\n")
