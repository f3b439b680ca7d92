"""The inputs that reached new code, kept from run to run.

Each is one file named after its digest, so runs share a folder without a lock.
"""

import hashlib
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.runner.kept import SUFFIX, cases_as_text


@dataclass(frozen=True)
class Input:
    family: str
    body: bytes

    def to_bytes(self) -> bytes:
        return self.family.encode() + b"\n" + self.body

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        family, _, body = data.partition(b"\n")
        return cls(family.decode(errors="replace"), body)


class InputStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, families: Collection[str]) -> list[Input]:
        """The smallest first."""
        found = []
        for family in families:
            for file in (self._folder / family).glob("[0-9a-f]" * 20):
                with suppress(OSError):  # Another run has just dropped it.
                    if self._path(saved := Input(family, file.read_bytes())) == file:
                        found.append(saved)
                    else:
                        file.unlink()
        return sorted(found, key=lambda saved: (len(saved.body), saved.body, saved.family))

    def add(self, kept: Input, cases: Sequence[Case] = ()) -> None:
        """The cases that it spells are kept beside it, for runs without Atheris."""
        path = self._path(kept)
        contents = {path.with_suffix(SUFFIX): cases_as_text(cases).encode(), path: kept.body}
        draft = path.with_name(f".{os.getpid()}.tmp")
        try:
            for file, data in contents.items():
                if not file.exists() and (cases or file == path):
                    file.parent.mkdir(parents=True, exist_ok=True)
                    draft.write_bytes(data)
                    draft.replace(file)
        except OSError as error:
            raise UsageError(
                f"cannot keep inputs in {self._folder}: {error.strerror}. "
                "Set CALLFUZZ_INPUTS to a writable folder with room."
            ) from None

    def drop(self, needless: Input) -> None:
        for suffix in ("", SUFFIX):
            with suppress(OSError):
                self._path(needless).with_suffix(suffix).unlink()

    def _path(self, saved: Input) -> Path:
        return self._folder / saved.family / hashlib.blake2b(saved.body, digest_size=10).hexdigest()
