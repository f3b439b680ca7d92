"""`[tool.callfuzz]` in pyproject.toml: defaults for the flags, which alone define the keys."""

import os
import shlex
import tomllib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import click

from callfuzz import files
from callfuzz.errors import UsageError, expect, located, unknown

# By parameter: the others that overrule it. A resumed run keeps the budget that it has.
_OVERRULED_BY = {"seconds": {"cases", "resume"}, "cases": {"seconds", "resume"}}


class Settings:
    """Those of the nearest pyproject.toml, in `folder` or above it."""

    def __init__(self, folder: Path, commands: click.Group) -> None:
        self._commands, self._context = commands, click.Context(commands)
        self._names = commands.list_commands(self._context)
        candidates = (parent / "pyproject.toml" for parent in (folder, *folder.parents))
        self._path = next((path for path in candidates if path.is_file()), folder)
        self.table = _read(self._path) if self._path.is_file() else {}

    def defaults(self, command: str, given: Collection[str] = ()) -> dict[str, Any]:
        """By parameter name. `given` names the parameters that the command line sets."""
        own = self._options(command)
        shared: dict[str, Any] = {}
        specific: dict[str, Any] = {}
        for key, value in self.table.items():
            if key in self._names and isinstance(value, dict):
                with located(f"{self._path}: [tool.callfuzz.{key}]"):
                    section = self._section(value, self._options(key))
                specific = section if key == command else specific
                continue
            with located(f"{self._path}: [tool.callfuzz]"):
                option = self._first_option(key)
                checked = self._checked(key, value, option)
            # The same flag may mean something else to another command, as --out does.
            if key in own and own[key].help == option.help:
                shared[str(own[key].name)] = checked
        return _less_overruled(_less_overruled(shared, specific) | specific, given)

    def _section(self, table: dict[str, Any], options: dict[str, click.Option]) -> dict[str, Any]:
        for key in table.keys() - options.keys():
            raise unknown("key", key, options)
        return {str(options[k].name): self._checked(k, v, options[k]) for k, v in table.items()}

    def _options(self, command: str) -> dict[str, click.Option]:
        found = self._commands.get_command(self._context, command)
        options = [p for p in (found.params if found else ()) if isinstance(p, click.Option)]
        return {max(option.opts, key=len).lstrip("-"): option for option in options}

    def _all_options(self) -> Iterator[tuple[str, click.Option]]:
        """Lazy, because each command costs an import."""
        for command in self._names:
            yield from self._options(command).items()

    def _first_option(self, key: str) -> click.Option:
        for name, option in self._all_options():
            if name == key:
                return option
        raise unknown("key", key, dict(self._all_options()))

    def _checked(self, key: str, value: object, option: click.Option) -> Any:
        values = value if option.multiple and isinstance(value, list) else [value]
        kinds, wanted = _kinds(option)
        if any(type(item) not in kinds for item in values):
            raise UsageError(f"{key} must be {wanted}, not {value!r}")
        if any("\0" in str(item) for item in values):
            raise UsageError(f"{key} must not hold the character NUL")
        values = [_anchored(item, key, option, self._path.parent) for item in values]
        result = tuple(values) if option.multiple else values[0]
        try:
            option.process_value(self._context, result)
        except click.BadParameter as error:
            raise UsageError(f"{key}: {error.message}") from None
        return result


def _read(path: Path) -> dict[str, Any]:
    text = files.read_text(path)
    if "callfuzz" not in text:  # Whatever else is wrong with the file is no concern of ours.
        return {}
    with located(path):
        try:
            tools = expect(tomllib.loads(text).get("tool", {}), dict, "[tool]")
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"not valid TOML: {error}") from None
        except (RecursionError, ValueError):
            raise UsageError("is nested too deeply, or has a number that is too long") from None
        return expect(tools.get("callfuzz", {}), dict, "[tool.callfuzz]")


def _less_overruled(values: dict[str, Any], stronger: Collection[str]) -> dict[str, Any]:
    return {k: v for k, v in values.items() if _OVERRULED_BY.get(k, set()).isdisjoint(stronger)}


def _kinds(option: click.Option) -> tuple[tuple[type, ...], str]:
    if option.is_flag:
        return (bool,), "true or false"
    if isinstance(option.type, click.types.IntParamType):
        return (int,), "a whole number"
    if option.type.name == "duration":
        return (str, int, float), 'a length of time such as "10m"'
    return (str,), "a list of strings" if option.multiple else "a string"


def _anchored(value: Any, key: str, option: click.Option, base: Path) -> Any:
    """The value with each relative path in it made relative to the settings' folder."""

    def if_there(word: str) -> str:
        is_path = any(sign in word for sign in "./") and (base / word).exists()
        return str(base / word) if is_path else word

    if isinstance(option.type, click.Path) or option.metavar in ("DIR", "FILE", "PATH"):
        return str(base / os.path.expanduser(value))  # noqa: PTH111 (which never raises)
    if key == "dynamo" and value and (base / value).is_dir():
        return str(base / value)
    if key in ("python", "parser-command") and "=" in value:
        name, _, rest = value.partition("=")
        if key == "python":
            return f"{name}={if_there(rest)}"
        try:
            return f"{name}={shlex.join(map(if_there, shlex.split(rest)))}"
        except ValueError as error:
            raise UsageError(f"{key} {name}: {error}") from None
    return value
