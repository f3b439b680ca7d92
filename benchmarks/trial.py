"""One run of `callfuzz run`, watched from outside and timed in CPU seconds."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.faults import Fault, families
from benchmarks.planting import switches
from benchmarks.truth import Truth
from callfuzz.errors import UsageError
from callfuzz.runner.directory import STATE, finding_files, read_finding
from callfuzz.targets import processes
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS

_SECONDS_BETWEEN_LOOKS = 0.5


def run_command(families: Sequence[str], *flags: object) -> list[str]:
    """On the four parser targets, with one worker."""
    return [
        *(sys.executable, "-m", "callfuzz", "run", "--workers=1"),
        *(f"--family={family}" for family in families),
        *(f"--target={target}" for target in DYNAMO_PARSERS),
        *map(str, flags),
    ]


class Trial:
    """All the faults are on at once. With no corpus, the crates' own faults must be shrunk too."""

    def __init__(self, crates: Path, faults: Sequence[Fault], truth: Truth) -> None:
        self._crates, self._faults, self._truth = crates, faults, truth
        self._judged: set[object] = set()
        # By fault, the CPU seconds until its finding was saved.
        self.found: dict[str, float] = {}

    def run(self, fuzzer: str, seed: int, budget: float) -> None:
        with tempfile.TemporaryDirectory() as folder:
            out, log = Path(folder, "run"), Path(folder, "log")
            flags = [f"--dynamo={self._crates}", f"--fuzzer={fuzzer}", f"--seed={seed}"]
            # Atheris must start with none of the inputs that it kept from earlier runs.
            env = switches(self._faults) | {"CALLFUZZ_INPUTS": str(Path(folder, "inputs"))}
            command = run_command(families(), *flags, "--no-known", "--time=24h", f"--out={out}")
            with (
                log.open("wb") as output,
                processes.spawned(
                    command, cwd=folder, env=os.environ | env, stdout=output, stderr=output
                ) as process,
            ):
                if not self._watch(process, out, budget):
                    raise UsageError(f"the run ended early:\n{log.read_text('utf-8')[-2000:]}")

    def _watch(self, process: "subprocess.Popen[bytes]", out: Path, budget: float) -> bool:
        """False if the run ended by itself."""
        run, start, spent = psutil.Process(process.pid), None, 0.0
        versions: dict[Path, int] = {}
        while spent < budget and len(self.found) < len(self._faults):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            if process.poll() is not None:
                return False
            if not (out / STATE).exists():
                continue
            # Read before the clock, so that no finding is dated earlier than it was saved.
            saved = {file: file.stat().st_mtime_ns for file in finding_files(out)}
            fresh = [read_finding(file) for file in saved if saved[file] != versions.get(file)]
            now, versions = cpu_seconds(run), saved
            start = now if start is None else start
            spent = max(spent, now - start)
            for finding in fresh:
                key = finding.case, finding.target, finding.property, finding.symptom
                if finding.is_new() and key not in self._judged and spent <= budget:
                    self._judged.add(key)
                    missing = [fault for fault in self._faults if fault.id not in self.found]
                    self.found |= {f.id: spent for f in self._truth.behind(finding, missing)}
        return True


def cpu_seconds(root: psutil.Process) -> float:
    """Of the process and all below it, the ended ones too."""
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
