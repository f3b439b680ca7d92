"""The one order of faults and findings, worst first. docs/ranking.md explains it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from callfuzz.finding import DELIBERATE, Finding
from callfuzz.ranking.everyday_turns import TURNS
from callfuzz.ranking.harm import harm_of, weight
from callfuzz.ranking.measurements import Hit, Pair, shipped

EVERYDAY, OCCASIONAL, EXOTIC, BY_DESIGN = "everyday", "occasional", "exotic", "by-design"
TIERS = {
    EVERYDAY: "Ordinary calls meet these, with a server's default settings.",
    OCCASIONAL: "These need a rarer case, such as output that is cut off, or another setting.",
    EXOTIC: "No case of the population meets these.",
    BY_DESIGN: "The engine's makers say that they mean it.",
}
# Lists show these as one line, unless they are asked for.
FOLDED = (EXOTIC, BY_DESIGN)


class Scope(NamedTuple):
    """The families and targets that a reader asked about. Empty means all."""

    families: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()

    def holds(self, family: str, target: str) -> bool:
        return family in (self.families or [family]) and target in (self.targets or [target])


ALL = Scope()


@dataclass(frozen=True)
class Rank:
    tier: str
    harm: str
    # On the family and target where it is worst. None if it was not measured.
    reach: float | None
    served: bool = True
    # On how many pairs of a family and a target the population meets it.
    spread: int = 0
    # The fault's id, or a new one's cause.
    name: str = ""

    def key(self) -> tuple[object, ...]:
        size = weight(self.harm)
        damage = (self.reach or 0) * size
        return [*TIERS].index(self.tier), not self.served, -damage, -size, -self.spread, self.name

    def share(self) -> str:
        return "?" if self.reach is None else f"{self.reach:.0%}" if self.reach else "-"

    def in_words(self) -> str:
        if self.reach is None and self.tier != BY_DESIGN:
            return self.harm
        return ", ".join([self.tier, self.harm, *([self.share()] if self.reach else [])])


def worst_first(findings: Sequence[Finding], scope: Scope) -> list[Finding]:
    """New ones first. Those of one fault stay together."""
    by_fault = defaultdict(list)
    for finding in sorted(findings, key=Finding.order):
        by_fault[finding.fault_key()].append(finding)
    faults = sorted(
        by_fault.values(), key=lambda f: (not f[0].is_new(), joint_rank(f, scope).key())
    )
    return [finding for found in faults for finding in found]


def joint_rank(findings: Sequence[Finding], scope: Scope) -> Rank:
    """Of the findings of one fault: the worst that was measured."""
    ranks = (rank_of(finding, scope) for finding in findings)
    return min(ranks, key=lambda rank: (rank.reach is None, rank.key()))


def rank_of(finding: Finding, scope: Scope) -> Rank:
    """That of its fault. One that the shipped measurements lack is ranked by the finding alone."""
    deliberate, name = DELIBERATE in finding.labels, finding.fault or finding.cause
    if finding.fault and (measured := measured_rank(finding.fault, deliberate, scope)):
        return measured
    # What was never measured is not known to be exotic, and so is not folded away.
    is_met = bool(finding.example) or finding.reach is None
    tier = _tier(finding.reach or 0, is_met, served=True, deliberate=deliberate)
    return Rank(tier, harm_of(finding.example or finding), finding.reach, name=name)


@lru_cache(maxsize=4096)
def measured_rank(fault: str, deliberate: bool, scope: Scope) -> Rank | None:
    if not (filed := shipped().faults.get(fault)):
        return None
    hits = [hit for _, hit in hits_of(fault, scope)]
    harm, reach = (hits[0].harm, reach_of(hits[0].spoiled)) if hits else (filed.harm, 0.0)
    tier = _tier(reach, bool(hits), served=filed.served, deliberate=deliberate)
    return Rank(tier, harm, reach, filed.served, len(shipped().hits.get(fault, ())), fault)


def hits_of(fault: str, scope: Scope) -> list[tuple[Pair, Hit]]:
    """The worst first."""
    hits = (h for h in shipped().hits.get(fault, ()) if scope.holds(h[0].family, h[0].target))
    return sorted(hits, key=lambda found: damage(found[1]), reverse=True)


def damage(hit: Hit) -> tuple[int, int]:
    return hit.spoiled * weight(hit.harm), weight(hit.harm)


def reach_of(spoiled: int) -> float:
    return spoiled / len(TURNS)


def _tier(reach: float, is_met: bool, *, served: bool, deliberate: bool) -> str:
    if deliberate:
        return BY_DESIGN
    if reach and served:
        return EVERYDAY
    return OCCASIONAL if is_met else EXOTIC
