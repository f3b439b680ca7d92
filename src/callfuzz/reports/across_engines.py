"""Each fault against every engine, and text that one engine admits and another misreads."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from callfuzz.finding import Finding
from callfuzz.reports.evidence import Mark, mark_of
from callfuzz.reports.grouping import Group
from callfuzz.result import Acceptance
from callfuzz.targets.registry import BUILT_IN_TARGETS, engine_name


@dataclass(frozen=True)
class Crossing:
    """The faults that a server meets if it joins one engine's grammar to another's parser."""

    grammar: str
    parser: str
    faults: list[Group]


def in_order(targets: Iterable[str]) -> list[str]:
    """Each target once, with those of one engine together, and users' parsers last."""
    engines = [engine_name(target) for target in BUILT_IN_TARGETS]

    def place(target: str) -> tuple[int, int, str]:
        if target not in BUILT_IN_TARGETS:
            return len(engines), 0, target
        return engines.index(engine_name(target)), BUILT_IN_TARGETS.index(target), target

    return sorted(set(targets), key=place)


def marks(group: Group) -> dict[str, Mark]:
    """By target. One that lacks the fault is judged on the clearest case that it ran."""
    found: dict[str, Mark] = {finding.target: "wrong" for finding in group.findings}
    for finding in group.findings:
        found |= {t: mark_of(finding, t) for t in finding.results if t not in found}
    return {target: found[target] for target in in_order(found)}


def foreign_grammars(finding: Finding) -> list[str]:
    """The other engines' grammars that admit the text which this parser misreads."""
    if isinstance(finding.expected, Acceptance) or finding.property == "growth":
        return []
    own = engine_name(finding.target)
    return [grammar for grammar in finding.admitted_by if engine_name(grammar) != own]


def crossings(faults: Sequence[Group]) -> list[Crossing]:
    by_pair: dict[tuple[str, str], list[Group]] = defaultdict(list)
    for group in faults:
        for pair in {(g, f.target) for f in group.findings for g in foreign_grammars(f)}:
            by_pair[pair].append(group)
    order = in_order(target for pair in by_pair for target in pair)
    pairs = sorted(by_pair, key=lambda pair: [*map(order.index, pair)])
    return [Crossing(*pair, by_pair[pair]) for pair in pairs]
