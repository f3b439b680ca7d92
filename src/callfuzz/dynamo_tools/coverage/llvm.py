"""LLVM's coverage tools. They read only what the same major release of LLVM wrote."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.cargo import find_cargo
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.dynamo.selection import Selection
from callfuzz.targets.dynamo.variants import LINES
from callfuzz.targets.processes import output_of
from callfuzz.targets.worker import WorkerCommand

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
        component = Path(output_of(rustc, "--print=target-libdir")).with_name("bin")

        def tool(name: str, *subcommand: str) -> str:
            candidates = map(shutil.which, (str(component / name), f"{name}-{major}", name))
            for path in filter(None, candidates):
                if _major(path, *subcommand, "--version") == major:
                    return path
            raise UsageError(
                f"coverage needs {name} from LLVM {major}, the release that rustc uses. Run "
                f"`rustup component add llvm-tools`, or install LLVM {major} and put it on PATH: "
                f"llvm-{major} on Debian and Ubuntu, or llvm-tools={major} from conda-forge."
            )

        return cls(major, tool("llvm-cov"), tool("llvm-profdata", "merge"))

    def counting_bridge(self, crates: Selection, progress: Progress) -> Path:
        """Another LLVM could not read this build's profiles."""
        return bridge(crates, progress, replace(LINES, compiler=f"llvm{self.major}"))

    def line_counts(
        self, program: Path, profiles: Path, only: Iterable[Path] = ()
    ) -> dict[Path, dict[int, int]]:
        """By source file, how often each line with code ran in the folder's raw profiles."""
        merged = profiles / "merged.profdata"
        raw = map(str, profiles.glob("*.profraw"))
        # A process that was killed as it started leaves a profile that is not yet valid.
        output_of(self.profdata, "merge", "--sparse", "--failure-mode=all", f"-o={merged}", *raw)
        export = ["export", "--format=lcov", "--skip-functions", f"--instr-profile={merged}"]
        counts: dict[Path, dict[int, int]] = {}
        lines: dict[int, int] = {}
        for record in output_of(self.cov, *export, str(program), *map(str, only)).splitlines():
            kind, _, value = record.partition(":")
            if kind == "SF":
                lines = counts.setdefault(Path(value), {})
            elif kind == "DA":
                number, count = value.split(",")[:2]
                lines[int(number)] = int(count)
        return counts


def profiled(program: Path, profiles: str) -> WorkerCommand:
    """Each of its processes writes a profile into that folder as it goes."""
    env = {"LLVM_PROFILE_FILE": f"{profiles}/%p%c.profraw"}
    return WorkerCommand(DYNAMO.name, (str(program),), env=env)


def _major(*command: str) -> int | None:
    with suppress(UsageError):
        if match := _VERSION.search(output_of(*command)):
            return int(match[1])
    return None
