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
from callfuzz.exact_json import same_as_read
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.arguments import parse_arguments
from callfuzz.ranking import measurements, measuring
from callfuzz.ranking.everyday_turns import TURNS
from callfuzz.ranking.harm import OF_CALLS, harm_of
from callfuzz.ranking.measurements import UNFILED, Filed, Hit, Measurements, Pair
from callfuzz.ranking.population import everyday_cases
from callfuzz.reports.progress import say
from callfuzz.result import Outcome, Result
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.registry import BUILT_IN_TARGETS, ENGINES, engine_name
from callfuzz.triage.describing import describe
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.turn import Turn

# Where the failures that no entry explains are left, as findings for `callfuzz promote`.
FINDINGS = Path("callfuzz-runs/unfiled")


def measure_pair(explainer: Explainer, family: str, target: str, into: Measurements) -> Pair:
    judge = explainer.judge
    spoiled, by_fault = list(measuring.spoiled(judge, family, target)), defaultdict(list)
    for each in spoiled:
        fault = measuring.cause(explainer, each.case, target, each.mismatch)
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
    note = judge.engines.targets[target].about.notes.get(family, "")
    return Pair(family, target, *_fates(judge, family, target, spoiled), tuple(hits), note)


def _fates(
    judge: Judge, family: str, target: str, spoiled: Sequence[measuring.Spoiled]
) -> tuple[int, int, int, int, int]:
    """What becomes of the everyday calls, as `Pair` counts it."""
    cases = {name: case for name, case in everyday_cases(family).items() if read(case).turn.calls}
    taken = measuring.outcomes(judge, cases, target)
    sound = taken.keys() - {each.name for each in spoiled if each.harm in OF_CALLS}
    ambiguous = sum(_differs(TURNS[name], taken[name]) for name in sound)
    own = [g for g in judge.engines.gate(family) if engine_name(g) == engine_name(target)]
    blocked = sum(
        any(measuring.blocks_a_value(judge, cases[name], grammar) for grammar in own)
        for name in cases.keys() - taken.keys()
        if not judge.is_grammar(target)
    )
    return len(cases), len(taken) + blocked, len(sound) - ambiguous, ambiguous, blocked


def _differs(meant: Turn, observed: Outcome) -> bool:
    """The oracle passes over a value with two readings, and the population knows which is meant."""
    calls = observed.calls if isinstance(observed, Result) else ()
    return not all(
        same_as_read(sent.arguments, parse_arguments(got.arguments))
        for sent, got in zip(meant.calls, calls, strict=False)
    )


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


def filed(entry: Entry, is_everyday: bool) -> Filed:
    harm = harm_of(pinned_finding(entry, *open_pins(entry)[0]))
    title = (entry.title or entry.summary) * is_everyday
    return Filed(harm, entry.served in ("", "by default"), title)


def main(targets: Sequence[str]) -> None:
    if unknown := {*targets}.difference(BUILT_IN_TARGETS):
        sys.exit(f"There is no target {', '.join(unknown)}; see `callfuzz targets`.")
    entries = [entry for entry in store.shipped() if entry.open_on() and not entry.suite]
    kept = measurements.shipped()
    for engine in ENGINES:
        if chosen := [target for target in engine.targets if target in targets]:
            measure(chosen, entries, kept)
            files.write_text(measurements.FILE, kept.text())
    # What was kept may name entries that have since been merged or withdrawn.
    ids = {name: e.id for e in entries for name in (e.id, *e.aliases)} | {UNFILED: UNFILED}
    for index, pair in enumerate(kept.pairs):
        hits = (hit._replace(fault=ids[hit.fault]) for hit in pair.hits if hit.fault in ids)
        kept.pairs[index] = pair._replace(hits=tuple(hits))
    everyday = {hit.fault for pair in kept.pairs for hit in pair.hits if hit.spoiled}
    kept.faults = {
        entry.id: filed(entry, entry.id in everyday)
        for entry in entries
        if kept.faults.keys() & {entry.id, *entry.aliases}
        or any(target in targets for _, target in entry.open_on())
    }
    files.write_text(measurements.FILE, kept.text())
    measurements.shipped.cache_clear()
    if FINDINGS.is_dir():
        say(f"What no entry explains is in {FINDINGS}")
    generate.main()


if __name__ == "__main__":
    main(sys.argv[1:] or BUILT_IN_TARGETS)
