"""The pool of `--fuzzer atheris`: local workers, each with libFuzzers of its own."""

import shutil
from collections.abc import Collection
from functools import partial
from itertools import count
from pathlib import Path

from callfuzz.dynamo_tools.guided.guide import Harness, find_runtime
from callfuzz.dynamo_tools.guided.units import GuidedRunner
from callfuzz.dynamo_tools.literals import literals_by_family
from callfuzz.errors import UsageError
from callfuzz.runner.pool import LocalPool, RunnerFactory
from callfuzz.runner.units import Job
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.dynamo.variants import EDGES


def runtime_for(targets: Collection[str]) -> Path:
    """Atheris's runtime, or the reason why these targets cannot be fuzzed with it."""
    if {target.lower().replace("_", "-") for target in targets}.isdisjoint(DYNAMO_PARSERS):
        raise UsageError(
            "--fuzzer atheris is guided by Dynamo's parsers, and none is under test. "
            f"Add one of {', '.join(DYNAMO_PARSERS)} with --target, or use the default fuzzer."
        )
    return find_runtime()


class GuidedPool(LocalPool):
    def __init__(self, job: Job, workers: int, directory: Path, progress: Progress) -> None:
        runtime = runtime_for(job.setup.named or job.setup.defaults)
        crates, scratch = select(job.plan.engines.dynamo), directory.resolve() / ".atheris"
        library = bridge(crates, progress, EDGES)
        literals = literals_by_family([crates], progress)
        self._harness = Harness(runtime, library, scratch, workers, literals)
        self._harness.scratch.mkdir(exist_ok=True)
        self._numbers = count()
        super().__init__(job, workers)

    def _runner_factory(self) -> RunnerFactory:
        return partial(GuidedRunner, harness=self._harness, number=next(self._numbers))

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._harness.scratch, ignore_errors=True)
