"""The baseline's cases, each with its CPU time, recorded once for each seed.

No result steers the baseline, so it would draw the same cases whatever faults were on.
"""

import hashlib
import json
from pathlib import Path

from benchmarks import baseline
from benchmarks.baseline import Attempt, Baseline
from benchmarks.faults import families
from benchmarks.truth import parsers_of
from callfuzz import files
from callfuzz.case import Case
from callfuzz.targets.cache import cache_dir


def baseline_stream(seed: int, budget: float) -> list[Attempt]:
    recipe = Path(baseline.__file__).read_bytes() + repr((families(), seed, budget)).encode()
    saved = cache_dir() / "benchmark" / f"stream-{hashlib.sha256(recipe).hexdigest()[:16]}.json"
    if not saved.exists():
        with parsers_of(None) as engines:
            fuzzer = Baseline(engines)
            fuzzer.run(families(), seed, budget)
        rows = [(a.case.to_json(), a.value, a.cpu_seconds) for a in fuzzer.attempts]
        files.write_text(saved, json.dumps(rows))
    rows = json.loads(saved.read_text())
    return [Attempt(Case.from_json(case), *rest) for case, *rest in rows if rest[1] <= budget]
