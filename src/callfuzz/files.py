"""Reading files as people save them, and writing files that a kill cannot corrupt."""

import fcntl
import json
import os
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from callfuzz import exact_json
from callfuzz.errors import UsageError, located
from callfuzz.exact_json import Json

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100
STANDARD_INPUT = Path("-")


def label(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    with located(label(path)):
        try:
            if path == STANDARD_INPUT:
                data = sys.stdin.buffer.read(MAX_BYTES + 1)
            else:
                with path.open("rb") as file:
                    data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise UsageError(f"cannot be read: {error.strerror}") from None
        if len(data) > MAX_BYTES:
            raise UsageError(f"larger than the limit of {MAX_BYTES // 2**20} MiB")
        try:
            return data.decode(json.detect_encoding(data)).lstrip("\ufeff")
        except UnicodeDecodeError as error:
            raise UsageError(f"byte {error.start} is not valid text; save it as UTF-8") from None


def parse_json(text: str, first_line: int = 1) -> Json:
    too_deep = UsageError(f"nested deeper than the limit of {MAX_DEPTH} levels")
    if not text.strip():
        raise UsageError("empty; expected JSON")
    try:
        value = exact_json.decoder().decode(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno + first_line - 1}, column {error.colno}"
        raise UsageError(f"{place}: not valid JSON: {error.msg}") from None
    except ValueError as error:
        raise UsageError(f"not valid JSON: {error}") from None
    except RecursionError:
        raise too_deep from None
    if exact_json.depth(value) > MAX_DEPTH:
        raise too_deep
    return value


def read_json(path: Path) -> Json:
    text = read_text(path)
    with located(label(path)):
        return parse_json(text)


def json_files(paths: Iterable[Path]) -> list[Path]:
    """The paths, with each folder replaced by the JSON files below it."""
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            found += sorted(
                file
                for file in path.rglob("*")
                if file.suffix.lower() == ".json" and not file.name.startswith(".")
            )
        else:
            found.append(path)
    return found


def write_text(path: Path, text: str) -> None:
    """Replaces the file in one step, or leaves it as it was."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # A lone surrogate can only stand in a JSON string, where its escape means the same.
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from None


def write_json(path: Path, value: Json) -> None:
    write_text(path, exact_json.dumps(value, indent=2) + "\n")


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Makes the folder and holds it against other runs, with no lock file to leave behind."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise UsageError(f"{folder}: cannot be used as a folder: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise UsageError(f"{folder} is in use by another run") from None
        yield
    finally:
        os.close(descriptor)
