"""The cases that Atheris has kept because they reached new code. Timed runs try them too."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from callfuzz import exact_json, files
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Plan, Unit
from callfuzz.targets.cache import cache_dir

# Of a file with one case on each line.
SUFFIX = ".jsonl"
_CASES_PER_BATCH = 16


def inputs_dir() -> Path:
    override = os.environ.get("CALLFUZZ_INPUTS")
    return Path(override).resolve() if override else cache_dir() / "inputs"


def cases_as_text(cases: Sequence[Case]) -> str:
    return "".join(exact_json.dumps(case.to_json(), compact=True) + "\n" for case in cases)


def kept_units(plan: Plan, targets: Mapping[str, Sequence[str]]) -> list[Unit]:
    """None for a budget of cases, since that run must repeat exactly on any machine."""
    if plan.cases or plan.sources or not plan.hazards or plan.fuzzer == "atheris":
        return []
    families = [family for family in targets if any(_files(family))]
    return [
        Unit(-number, family, tuple(targets[family]), examine_kept, is_extra=True)
        for number, family in enumerate(families[plan.shard[0] - 1 :: plan.shard[1]], 1)
    ]


def examine_kept(pipeline: Pipeline, unit: Unit) -> None:
    parsers = [target for target in unit.targets if not pipeline.judge.is_grammar(target)]
    cases = _cases(unit.family)
    while not pipeline.out_of_time() and (batch := [*islice(cases, _CASES_PER_BATCH)]):
        with pipeline.guarded(batch[0]):
            pipeline.count(*pipeline.examine_any_text(batch, parsers, "kept"))


def _files(family: str) -> Iterator[Path]:
    return inputs_dir().glob(f"*/{family}/*{SUFFIX}")


def _cases(family: str) -> Iterator[Case]:
    for file in sorted(_files(family)):
        # Another run has just dropped it, or another release wrote it.
        with suppress(OSError, ValueError, UsageError):
            lines = file.read_text("utf-8").removesuffix("\n").split("\n")
            cases = [Case.from_json(files.parse_json(line)) for line in lines]
            yield from (case for case in cases if case.family == family)
