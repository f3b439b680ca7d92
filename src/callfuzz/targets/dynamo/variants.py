"""The bridge's builds: the ordinary one, one that guides libFuzzer, and one that counts lines."""

import shlex
import zlib
from dataclasses import dataclass
from pathlib import Path

from callfuzz.targets.dynamo.selection import CRATES

PROGRAM = "callfuzz-bridge"
# The crates' generic and async functions, v1's jail among them, are compiled into the bridge.
_PACKAGES = (*CRATES.values(), PROGRAM)
_SANITIZER_COVERAGE = ("level=3", "inline-8bit-counters", "pc-table", "trace-compares")


@dataclass(frozen=True)
class Variant:
    title: str
    # They reach only the crates under test, so that no other crate compiles again.
    rustc_flags: tuple[str, ...] = ()
    cargo_arguments: tuple[str, ...] = ("build",)
    artifact: str = PROGRAM
    # Keeps apart builds with the same flags.
    compiler: str = ""

    @property
    def suffix(self) -> str:
        """Of its folder in the cache."""
        return f"-{self._stamp():08x}{self.compiler}" if self.rustc_flags else ""

    def prepare(self, project: Path) -> tuple[list[str], dict[str, str]]:
        """Cargo's arguments and variables. It writes the wrapper that gives rustc the flags."""
        if not self.rustc_flags:
            return [*self.cargo_arguments], {}
        wrapper = project / "rustc-wrapper"
        wrapper.write_text(
            "#!/bin/sh\n"
            f'case "$CARGO_CRATE_NAME" in {"|".join(_PACKAGES).replace("-", "_")})\n'
            f'  exec "$@" -Ccodegen-units=16 {shlex.join(self.rustc_flags)}\n'
            "esac\n"
            'exec "$@"\n'
        )
        wrapper.chmod(0o755)
        # Cargo cannot see what a wrapper adds, but it files each artifact under a hash of its
        # profile. So a setting that the wrapper overrides anyway keeps every variant apart.
        units = self._stamp() | 256
        marks = [f"--config=profile.dev.package.{p}.codegen-units={units}" for p in _PACKAGES]
        return [*self.cargo_arguments, *marks], {"RUSTC_WRAPPER": str(wrapper)}

    def _stamp(self) -> int:
        return zlib.crc32(" ".join(self.rustc_flags).encode())


ORDINARY = Variant("the bridge")
EDGES = Variant(
    "the bridge for coverage guidance",
    (
        "-Cpasses=sancov-module",
        *(f"-Cllvm-args=-sanitizer-coverage-{x}" for x in _SANITIZER_COVERAGE),
    ),
    ("rustc", "--lib", "--crate-type=cdylib"),
    "libcallfuzz_bridge.so",
)
LINES = Variant(
    "the bridge for line coverage",
    # Relocated counters live in the profile's file, so a worker that is killed loses none.
    ("-Cinstrument-coverage", "-Cllvm-args=-runtime-counter-relocation"),
)
