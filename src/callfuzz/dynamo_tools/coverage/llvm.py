"""LLVM's coverage tools. They read only what the same major release of LLVM wrote."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from callfuzz.errors import UsageError
from callfuzz.targets.dynamo.cargo import find_cargo
from callfuzz.visible import safe

_VERSION = re.compile(r"LLVM version:? (\d+)")


@dataclass(frozen=True)
class Llvm:
    major: int
    cov: str
    profdata: str

    @classmethod
    def find(cls) -> Self:
        """Those of rustup's `llvm-tools` component, or else those on PATH."""
        rustc = shutil.which("rustc") or str(Path(find_cargo()).with_name("rustc"))
        if not (major := _major(rustc, "-vV")):
            raise UsageError(f"{rustc} does not say which LLVM it uses")
        component = Path(_output([rustc, "--print=target-libdir"]).strip()).with_name("bin")

        def tool(name: str) -> str:
            candidates = map(shutil.which, (str(component / name), f"{name}-{major}", name))
            for path in filter(None, candidates):
                if (
                    _major(path, *(["merge"] if name == "llvm-profdata" else []), "--version")
                    == major
                ):
                    return path
            raise UsageError(
                f"coverage needs {name} from LLVM {major}, the release that rustc uses. Run "
                f"`rustup component add llvm-tools`, or install LLVM {major} and put it on PATH: "
                f"llvm-{major} on Debian and Ubuntu, or llvm-tools={major} from conda-forge."
            )

        return cls(major, tool("llvm-cov"), tool("llvm-profdata"))

    def line_counts(
        self, program: Path, profiles: Path, only: Iterable[Path] = ()
    ) -> dict[Path, dict[int, int]]:
        """By source file, how often each line with code ran in the folder's raw profiles."""
        merged = profiles / "merged.profdata"
        raw = map(str, profiles.glob("*.profraw"))
        # A process that was killed as it started leaves a profile that is not yet valid.
        _output([self.profdata, "merge", "--sparse", "--failure-mode=all", f"-o={merged}", *raw])
        export = ["export", "--format=lcov", "--skip-functions", f"--instr-profile={merged}"]
        counts: dict[Path, dict[int, int]] = {}
        lines: dict[int, int] = {}
        for record in _output([self.cov, *export, str(program), *map(str, only)]).splitlines():
            kind, _, value = record.partition(":")
            if kind == "SF":
                lines = counts.setdefault(Path(value), {})
            elif kind == "DA":
                number, count = value.split(",")[:2]
                lines[int(number)] = int(count)
        return counts


def _major(*command: str) -> int | None:
    try:
        match = _VERSION.search(_output(command))
    except UsageError:
        return None
    return int(match[1]) if match else None


def _output(command: Sequence[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    except OSError as error:
        raise UsageError(f"{command[0]} cannot be started: {error.strerror}") from None
    if done.returncode:
        raise UsageError(f"{command[0]} failed: {safe(done.stderr.strip()[-1000:])}")
    return done.stdout
