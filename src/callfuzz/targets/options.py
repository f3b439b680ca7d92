"""The flags that choose engines, as the user gave them."""

import re
from dataclasses import dataclass, field, fields
from typing import Any

from callfuzz.errors import UsageError


def _flag(name: str, default: Any) -> Any:
    return field(default=default, metadata={"flag": name})


@dataclass(frozen=True)
class EngineOptions:
    targets: tuple[str, ...] = _flag("--target", ())
    dynamo: str | None = _flag("--dynamo", None)
    parser_commands: tuple[str, ...] = _flag("--parser-command", ())
    pythons: tuple[str, ...] = _flag("--python", ())
    releases: tuple[str, ...] = _flag("--release", ())
    parser_version: str | None = _flag("--parser-version", None)
    tokenizer: str | None = _flag("--tokenizer", None)
    family_files: tuple[str, ...] = _flag("--family-file", ())

    def flags(self) -> list[str]:
        """The words of a command line that gives these options."""
        words = []
        for option in fields(self):
            given = getattr(self, option.name) or ()
            for value in [given] if isinstance(given, str) else given:
                words += [option.metadata["flag"], value]
        return words


def name_and_value(flag: str, option: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in option.partition("="))
    if not re.fullmatch(r"\w[\w.-]*", name) or not value:
        raise UsageError(f"{flag} takes NAME=VALUE with a plain name, not {option!r}")
    return name, value
