"""The task that times one parser on long outputs."""

from typing import cast

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.oracles import growth
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.targets.target import ParserTarget
from callfuzz.triage.faults import name_fault

_SLOWEST_SECONDS = 30.0


def measure_growth(pipeline: Pipeline, unit: Unit) -> None:
    (name,) = unit.targets
    target = cast(ParserTarget, pipeline.engines.targets[name])

    def clock(case: Case) -> float:
        if pipeline.out_of_time():
            return 0.0
        pipeline.count(case)
        target.worker.greeting()  # A restart is not to be measured.
        before = target.worker.cpu_seconds()
        target.run([case], _SLOWEST_SECONDS)
        return target.worker.cpu_seconds() - before

    for shape, case_of in growth.shapes(family_named(unit.family)):
        if times := growth.superlinear(case_of, clock):
            series = ", ".join(f"{size:,} in {seconds:.2f} s" for size, seconds in times)
            detail = f"time is superlinear on {shape} in small chunks; characters: {series}"
            entry = pipeline.known.slow(unit.family, name)
            pipeline.report(
                name_fault(case_of(growth.SHOWN_SIZE), name, growth.too_slow(detail), entry)
            )
            break
    # Its long inputs would otherwise keep the engine's memory high for the rest of the run.
    target.worker.close()
