"""The command line. Each command is a module that is imported only when it is called."""

import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click
from click.core import ParameterSource

from callfuzz.cli import streams
from callfuzz.cli.settings import Settings
from callfuzz.errors import UsageError
from callfuzz.targets.cache import keep_hypothesis_in_cache
from callfuzz.visible import safe

COMMANDS = (
    *("run", "check", "replay", "promote", "refresh", "faults", "targets"),
    *("grammar", "report", "export", "bisect", "coverage"),
)
BAD_USAGE, OWN_FAULT, INTERRUPTED = 2, 3, 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name and command and (settings := Settings(Path.cwd(), self)).table:
            trial = command.make_context(name, list(rest), ctx, resilient_parsing=True)
            source = trial.get_parameter_source
            given = [key for key in trial.params if source(key) is ParameterSource.COMMANDLINE]
            ctx.default_map = {name: settings.defaults(name, given)}
        return name, command, rest


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="callfuzz")
def callfuzz() -> None:
    """Finds the tool calls that real parsers and grammars get wrong."""


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout = streams.reopened(sys.stdout, holds_result=True)
    sys.stderr = streams.reopened(sys.stderr, holds_result=False)
    keep_hypothesis_in_cache()
    sys.exit(exit_code(sys.argv[1:]))


def exit_code(arguments: Sequence[str]) -> int:
    try:
        code = callfuzz.main(arguments, prog_name="callfuzz", standalone_mode=False)
        sys.stdout.flush()
        return int(code or 0)
    except click.ClickException as error:
        error.show()
        return BAD_USAGE
    except UsageError as error:
        return _refuse(str(error))
    except (KeyboardInterrupt, click.Abort):
        return INTERRUPTED
    except Exception as error:
        if isinstance(error, OSError) and error.filename:  # Such as a name that is too long.
            return _refuse(f"{error.filename}: {error.strerror}")
        print(safe(traceback.format_exc()), file=sys.stderr)
        print("This is a fault in callfuzz itself. Please report it.", file=sys.stderr)
        return OWN_FAULT


def _refuse(problem: str) -> int:
    print(f"Error: {safe(problem)}", file=sys.stderr)
    return BAD_USAGE
