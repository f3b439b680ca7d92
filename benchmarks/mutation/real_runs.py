"""`run --against pinned` itself on one mutant, to check the shared runs by."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.against import first_reports
from benchmarks.mutation.mutants import Mutant
from benchmarks.planting import pinned_sources
from callfuzz.reports.progress import say
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.dynamo.variants import PROGRAM


def real_run(crates: Path, mutant: Mutant, seed: int) -> float | None:
    """The CPU seconds until it has saved a shrunk BROKEN or CHANGED.

    Its checkout differs from the base in the mutant's line alone. In place of a build of that, the
    cache is given the program that has every mutant.
    """
    program = bridge(select(str(crates)), say)
    with tempfile.TemporaryDirectory() as checkout:
        for stack, source in pinned_sources(say).items():
            shutil.copytree(source, Path(checkout, stack))
        file = Path(checkout, mutant.stack, "src", mutant.file)
        text = file.read_text("utf-8")
        file.write_text(f"{text[: mutant.start]}/* edited */{text[mutant.start :]}", "utf-8")
        build = program.parent.with_name(select(checkout).fingerprint())
        build.mkdir()
        try:
            (build / PROGRAM).hardlink_to(program)
            flags = [f"--dynamo={checkout}", f"--seed={seed}"]
            seen = first_reports(flags, mutant, {"broken", "changed"})
        finally:
            shutil.rmtree(build)
    return min((round(seen[k], 2) for k in ("broken", "changed") if k in seen), default=None)
