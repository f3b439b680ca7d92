"""`--family`, and `--model`, which finds the family and makes the real server the target."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any

import click
from click.core import ParameterSource

from callfuzz.cli import options as shared
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.formats import family_named
from callfuzz.reports.progress import say
from callfuzz.user_tools.models import names
from callfuzz.user_tools.models.deployment import Deployment, deployment_of
from callfuzz.visible import safe

_SERVER = "dynamo-server"
_KEY = "callfuzz.deployment"
_model = click.option(
    "--model",
    metavar="NAME|FOLDER",
    help=f"Take the family from this model. The default target is then {_SERVER}.",
)


def families(command: Callable[..., int]) -> Callable[..., int]:
    """Adds both flags, and passes them on as `families`. It stands below `engine_options`."""

    @functools.wraps(command)
    def gathered(model: str | None, families: tuple[str, ...], **arguments: Any) -> int:
        if arguments.get("file") and is_given("model"):
            raise UsageError("--model does not go with FILE, which has its own family")
        # A flag or a case's file overrules a setting.
        if model is None or arguments.get("file") or is_given("families") > is_given("model"):
            _point_out_other_readings(families)
            return command(families=families, **arguments)
        found = click.get_current_context().meta[_KEY] = deployment_of(model)
        others = {family_named(name).name for name in families} - {found.family}
        if others and is_given("families") == is_given("model"):
            raise UsageError(f"--model {model} writes {found.family}; leave out it or --family")
        say(safe(found.in_words()))
        options = None if arguments.get("against") else arguments.get("options")
        if options and not (options.targets or options.parser_commands or options.dynamo):
            arguments["options"] = replace(options, targets=(_SERVER,))
        return command(families=(found.family,), **arguments)

    return shared.families(_model(gathered))


def deployment() -> Deployment | None:
    """What `--model` names in the command at hand."""
    return click.get_current_context().meta.get(_KEY)


def deployment_json() -> JsonObject:
    return {"deployment": asdict(found)} if (found := deployment()) else {}


def is_given(name: str) -> bool:
    """On the command line, and not by a default or a settings file."""
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def _point_out_other_readings(given: Sequence[str]) -> None:
    """An engine's name for a parser may also be the name of models that write another format."""
    for alias in given:
        family = family_named(alias).name
        others = [series for series in names.resembling(alias) if series.family != family]
        for series in others if alias.lower().replace("-", "_") != family else ():
            say(
                f"--family {alias} means {family}. A model such as {series.example} writes "
                f"{series.family}: for that, give --family {series.family}, or --model."
            )
