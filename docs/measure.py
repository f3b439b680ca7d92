"""Ranks the corpus anew: `python docs/measure.py [TARGET]...`, by default on every target.

The measurements of other targets are kept. It then rewrites the pages that are made from them.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import generate

from callfuzz import files
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.arguments import parse_arguments
from callfuzz.ranking import measurements, measuring
from callfuzz.ranking.harm import OF_CALLS, harm_of
from callfuzz.ranking.measurements import UNFILED, Filed, Hit, Measurements, Pair
from callfuzz.ranking.population import everyday_cases
from callfuzz.reports.progress import say
from callfuzz.result import Outcome, Result
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.registry import BUILT_IN_TARGETS, ENGINES
from callfuzz.triage.describing import describe
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults

# Where the failures that no entry explains are left, as findings for `callfuzz promote`.
FINDINGS = Path("callfuzz-runs/unfiled")


def measure_pair(explainer: Explainer, family: str, target: str, into: Measurements) -> Pair:
    judge, cases = explainer.judge, everyday_cases(family)
    spoiled, by_fault = list(measuring.spoiled(judge, family, target)), defaultdict(list)
    for each in spoiled:
        # The first is the mismatch's own cause. Any others lie hidden behind it.
        fault = next(explainer.explain(each.case, target, [each.mismatch]), None)
        by_fault[fault.entry.id if fault and fault.entry else UNFILED].append(each)
        if fault and not fault.entry:
            finding = describe(fault, judge, briefly=True)
            folder = FINDINGS / ("everyday" if each.is_everyday else "occasional")
            files.write_json(folder / finding.file_name(), finding.to_json())
    hits = []
    for name, found in sorted(by_fault.items()):
        count, worst = measuring.telling(found)
        kind, result = worst.mismatch, into.keep(worst.observed)
        hits.append(Hit(name, count, worst.harm, worst.name, kind.property, kind.symptom, result))
    taken = measuring.outcomes(judge, cases, target)
    calls = {name for name, case in cases.items() if read(case).turn.calls}
    judged = calls & taken.keys()
    sound = judged - {each.name for each in spoiled if each.harm in OF_CALLS}
    other = sum(_differs(read(cases[name]).result, taken[name]) for name in sound)
    return Pair(family, target, len(calls), len(judged), len(sound) - other, other, tuple(hits))


def _differs(meant: Result, observed: Outcome) -> bool:
    if not isinstance(observed, Result):
        return False
    sent, got = ([parse_arguments(c.arguments) for c in side.calls] for side in (meant, observed))
    return sent != got


def measure(targets: Sequence[str], entries: Sequence[Entry], into: Measurements) -> None:
    """The targets are of one engine."""
    into.pairs = [pair for pair in into.pairs if pair.target not in targets]
    with Engines(prepare(targets, progress=say)) as engines:
        judge = Judge(engines)
        explainer = Explainer(judge, KnownFaults(entries, judge))
        for target in targets:
            start = time.process_time() + engines.cpu_seconds()
            into.releases[target] = engines.targets[target].about.release
            for family in (family for family in FAMILIES if engines.serving(family, [target])):
                pair = measure_pair(explainer, family, target, into)
                if pair.hits or not judge.is_grammar(target):
                    into.pairs.append(pair)
            spent = time.process_time() + engines.cpu_seconds() - start
            say(f"Measured {target} in {spent:.0f} CPU seconds")


def filed(entry: Entry) -> Filed:
    harm = harm_of(pinned_finding(entry, *open_pins(entry)[0]))
    return Filed(harm, served=entry.served in ("", "by default"))


def main(targets: Sequence[str]) -> None:
    if unknown := {*targets}.difference(BUILT_IN_TARGETS):
        sys.exit(f"There is no target {', '.join(unknown)}; see `callfuzz targets`.")
    entries = [entry for entry in store.shipped() if entry.open_on() and not entry.suite]
    kept = measurements.shipped()
    for engine in ENGINES:
        if chosen := [target for target in engine.targets if target in targets]:
            measure(chosen, entries, kept)
            files.write_text(measurements.FILE, kept.text())
    ids = {alias: entry.id for entry in entries for alias in entry.aliases}
    kept.pairs = [
        pair._replace(hits=tuple(h._replace(fault=ids.get(h.fault, h.fault)) for h in pair.hits))
        for pair in kept.pairs
    ]
    kept.faults = {
        entry.id: filed(entry)
        for entry in entries
        if entry.id in kept.faults or any(target in targets for _, target in entry.open_on())
    }
    files.write_text(measurements.FILE, kept.text())
    if FINDINGS.is_dir():
        say(f"What no entry explains is in {FINDINGS}")
    generate.main()


if __name__ == "__main__":
    main(sys.argv[1:] or BUILT_IN_TARGETS)
