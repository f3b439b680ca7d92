"""Tries the rewrites on a tool, and keeps those that cure a problem and add none."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from callfuzz.cpu_limit import SECONDS, TooSlow, cpu_limit
from callfuzz.exact_json import JsonObject
from callfuzz.formats import FAMILIES
from callfuzz.triage.judge import Judge
from callfuzz.user_tools.baseline import Key, key_of
from callfuzz.user_tools.fixing.changes import Change, changed
from callfuzz.user_tools.fixing.rewrites import FLATTEN_ROOT, REWRITES
from callfuzz.user_tools.probes.contents import Slot
from callfuzz.user_tools.probes.fixed import FixedPass
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.probes.samples import samples_for
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.trial import Trial
from callfuzz.user_tools.verdicts import Row
from callfuzz.validation import schema_errors


@dataclass(frozen=True)
class Fix:
    changes: list[Change]
    # Problems that are gone, or that only a hostile value still shows.
    cured: list[Key]


def fixed_schema(own: OwnTool, changes: Sequence[Change]) -> JsonObject:
    return changed(own.schema, changes, Slot(own.tool.name, own.holds))


@dataclass(frozen=True)
class _Effect:
    cured: frozenset[Key] = frozenset()
    added: frozenset[Key] = frozenset()

    def on(self, arguments: set[str | None] | None) -> "_Effect":
        """With None, on the whole tool."""
        parts = (self.cured, self.added)
        mine = (frozenset(k for k in p if not arguments or k.argument in arguments) for p in parts)
        return _Effect(*mine)

    def is_as_good_as(self, other: "_Effect") -> bool:
        return self.added <= other.added and (self.cured >= other.cured or self.added < other.added)


class SecondPass:
    def __init__(self, judge: Judge, own: OwnTool, rows: Sequence[Row]) -> None:
        self._judge, self._own, self._rows = judge, own, rows
        self._before = {key_of(row, p): p for row in rows for p in row.problems}
        self._troubled = {key.argument for key, p in self._before.items() if p.scope == "tool"}
        self._effects: dict[tuple[Change, ...], _Effect] = {(): _Effect()}

    def fix(self) -> Fix | None:
        """Makes every change that applies, and then takes back each that is not needed."""
        plan = self._applicable() if self._troubled else ()
        for group in self._groups(plan):
            now, without = self._effect(plan), self._effect(_less(plan, group))
            needless = [
                c for c in group if without.on(self._reach(c)).is_as_good_as(now.on(self._reach(c)))
            ]
            plan = _less(plan, needless)
        if harmed := {key.argument for key in self._effect(plan).added}:
            plan = tuple(change for change in plan if change.argument not in harmed)
        effect = self._effect(plan)
        cured = [key for key in self._before if key in effect.cured]
        return Fix(list(plan), cured) if cured and not effect.added else None

    def _applicable(self) -> tuple[Change, ...]:
        own, found = self._own, []
        keys = [key for key in FixedPass(own).arguments if self._troubled & {key, None}]
        changes = (Change(FLATTEN_ROOT), *(Change(name, key) for key in keys for name in REWRITES))
        # Writing out references can take exponential time.
        with suppress(TooSlow), cpu_limit(SECONDS):
            for change in changes:
                if (schema := fixed_schema(own, [change])) != own.schema:
                    own = own.with_changed(parameters=schema)
                    found.append(change)
        return tuple(found)

    def _groups(self, plan: Sequence[Change]) -> list[list[Change]]:
        """Arguments are judged apart, so one pass tries a rewrite on all of them at once."""
        if None in self._troubled:
            return [[change] for change in reversed(plan)]
        groups = ([c for c in plan if c.rewrite == r] for r in (*reversed(REWRITES), FLATTEN_ROOT))
        return list(filter(None, groups))

    def _reach(self, change: Change) -> set[str | None] | None:
        is_apart = change.argument is not None and None not in self._troubled
        return {change.argument, None} if is_apart else None

    def _effect(self, plan: tuple[Change, ...]) -> _Effect:
        if plan not in self._effects:
            schema = fixed_schema(self._own, plan)
            self._effects[plan] = self._try(self._own.with_changed(parameters=schema))
        return self._effects[plan]

    def _try(self, own: OwnTool) -> _Effect:
        fixed, cured, added = FixedPass(own), set[Key](), set[Key]()
        for family in (FAMILIES[name] for name in dict.fromkeys(row.family for row in self._rows)):
            new, old = Trial(self._judge, family, own), Trial(self._judge, family, self._own)
            probes = fixed.probes(samples_for(family))
            for row in (row for row in self._rows if row.family == family.name):
                tried = new.run(row.target, [*self._examples(row, own, fixed.least_call), *probes])
                after = replace(row, worst={})
                after.add(tried.problems)
                left = {key_of(row, p): p for p in after.problems}
                added |= {key for key, p in left.items() if self._is_added(key, p, old)}
                for problem in row.problems if tried.cases else ():
                    key = key_of(row, problem)
                    is_better = key not in left or left[key].everyday < problem.everyday
                    if is_better and problem.argument not in fixed.skipped:
                        cured.add(key)
        return _Effect(frozenset(cured), frozenset(added))

    def _examples(self, row: Row, own: OwnTool, base: JsonObject) -> Iterator[Probe]:
        """What went wrong is sent again, unless the new schema no longer offers it."""
        for probe in (problem.probe for problem in row.problems):
            if not schema_errors(own.meant, probe.arguments):
                yield replace(probe, base=base, valid=not schema_errors(own.tool, probe.arguments))

    def _is_added(self, key: Key, problem: Problem, old: Trial) -> bool:
        if key in self._before and problem.everyday <= self._before[key].everyday:
            return False
        # A hostile value that did not get through before either may now fail in another way.
        return problem.everyday or old.passes(key.target, problem)


def _less(plan: tuple[Change, ...], dropped: Sequence[Change]) -> tuple[Change, ...]:
    return tuple(change for change in plan if change not in dropped)
