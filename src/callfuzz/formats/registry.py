"""The families by name: those built in, and those from a user's file or an installed package."""

import re
import runpy
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name

from callfuzz.errors import UsageError, choose, located
from callfuzz.formats.built_in import BUILT_IN
from callfuzz.formats.family import Family

FAMILIES: dict[str, Family] = {family.name: family for family in BUILT_IN}
ALIASES: dict[str, str] = dict(sorted((alias, f.name) for f in BUILT_IN for alias in f.aliases))


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        _load_installed()
        # A case's family arrives with underscores for hyphens.
        alias = ALIASES.get(name.lower()) or ALIASES.get(name.lower().replace("_", "-"))
        name = alias or choose("family", name, FAMILIES)
    return FAMILIES[name]


def load_families(paths: Iterable[str | Path] = ()) -> None:
    """Adds the families of installed packages, and those that these Python files define.

    Loading a file again does nothing. Raises UsageError for anything that is wrong with one.
    """
    _load_installed()
    for path in paths:
        with located(path):
            _load_file(Path(path).resolve())


def add_family(family: Family) -> None:
    """Raises UsageError unless its names are free and what it writes reads back."""
    if FAMILIES.get(family.name) is family:
        return
    for name in (family.name, *family.aliases):
        if name in FAMILIES or name in ALIASES:
            raise UsageError(f"there is a family named {name!r} already; choose another name")
    # As a case spells it.
    if not re.fullmatch("[a-z0-9_]+", family.name):
        raise UsageError(f"the name {family.name!r} may hold only a-z, 0-9 and _")
    FAMILIES[family.name] = family
    try:
        # Like a family's reader, this is the oracles' work, and they import the formats.
        resolve_name("callfuzz.oracles.round_trip:check_family")(family)
    except BaseException:
        del FAMILIES[family.name]
        raise
    ALIASES.update(dict.fromkeys(family.aliases, family.name))


@cache
def _load_file(path: Path) -> None:
    if not path.is_file():
        raise UsageError("there is no such family file")
    with _users_code(str(path)):
        defined = runpy.run_path(str(path)).values()
        families = [f for f in defined if isinstance(f, Family) and f not in BUILT_IN]
        if not families:
            raise UsageError("defines no family; assign a Family or a variant of one to a name")
        for family in families:
            add_family(family)


@cache
def _load_installed() -> None:
    for entry in sorted(entry_points(group="callfuzz.families"), key=lambda entry: entry.name):
        with located(f"the entry point {entry.name} = {entry.value}"), _users_code():
            if not isinstance(family := entry.load(), Family):
                raise UsageError("is not a Family")
            add_family(family)


@contextmanager
def _users_code(file: str = "") -> Iterator[None]:
    """Keeps what it prints out of our output, and words what it raises as the user's to mend."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        kind = "" if isinstance(error, UsageError) else f"{type(error).__name__}: "
        raise UsageError(f"{f'line {lines[-1]}: ' if lines else ''}{kind}{error}") from None
