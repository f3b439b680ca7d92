"""Reading files as people save them, and writing files that a kill cannot corrupt."""

import errno
import fcntl
import json
import os
import re
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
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
                data = sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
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
    """Replaces the file in one step, or leaves it as it was.

    Links, pipes and devices are written through, and a file keeps its mode and its owner.
    """
    # A lone surrogate can only stand in a JSON string, where its escape means the same.
    data = text.encode(errors="backslashreplace")
    try:
        found = path.stat() if path.exists() else None
        if found and (not stat.S_ISREG(found.st_mode) or _names_descriptor(path)):
            with suppress(BrokenPipeError), path.open("ab") as stream:
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data, found)
    except OSError as error:
        raise UsageError(f"{path}: cannot be written: {error.strerror}") from None


def _names_descriptor(path: Path) -> bool:
    """`/dev/stdout` may lead to a file, which the shell has opened as the user wants it."""
    return bool(re.fullmatch(r"/dev/std(out|err)|/(dev|proc/\w+)/fd/\d+", str(path)))


def _replace(path: Path, data: bytes, old: os.stat_result | None) -> None:
    if path.is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
    if old and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".callfuzz-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if old:
                with suppress(PermissionError):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                with suppress(PermissionError):  # Not every file system has modes.
                    os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if old and old.st_nlink > 1:  # A new file would part it from its other names.
            draft.unlink()  # It has shown that there is room.
            path.write_bytes(data)
        else:
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """Those of writes that a kill cut short."""
    for draft in folder.glob(f".callfuzz-{'[0-9a-f]' * 32}.tmp"):
        draft.unlink(missing_ok=True)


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
