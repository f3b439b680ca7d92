"""Widens an outline to all that fails like it, by varying one thing at a time on the engine.

After Gopinath et al., "Abstracting Failure-Inducing Inputs" (2020).
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from callfuzz.case import Case
from callfuzz.corpus.pattern import Need, Part, Pattern
from callfuzz.formats import family_named
from callfuzz.formats.family import split
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.triage import traits
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.alphabet import is_near, is_of, kin_of, samples_of, shortened
from callfuzz.triage.matching.needs import ALIKE_PARTS, PROSE, has, is_ordinary, with_texts, without
from callfuzz.triage.matching.outline import Outline, Stretch, position
from callfuzz.triage.matching.substitutes import in_part, under_every_type, with_other_traits
from callfuzz.triage.matching.ways import (
    could_follow,
    goes_wrong_as,
    named,
    stands_apart,
    way_of,
)
from callfuzz.triage.variations import in_context
from callfuzz.visible import shared_ends

# Of a longer stretch, the pieces are not varied.
_MOST_VARIED = 8
_MOST_CUTS = 5


def widen(
    start: Outline, target: str, judge: Judge, allowed: Callable[[Pattern], bool] = lambda _: True
) -> Pattern:
    """A step is taken only if its pattern is `allowed`, which keeps it off other faults' cases."""
    return _Widening(start, target, judge, allowed).run()


class _Widening:
    def __init__(
        self, start: Outline, target: str, judge: Judge, allowed: Callable[[Pattern], bool]
    ) -> None:
        self._start, self._target, self._judge, self._allowed = start, target, judge, allowed
        self._case, self._pattern = start.case, start.pattern
        self._family = family_named(start.case.family)
        self._moves_cuts, self._anyway = len(start.case.chunks) > 1, set[str]()

    def run(self) -> Pattern:
        if not self._pattern.needs or read(self._case).spelling is None:
            return self._pattern
        if self._start.stretches and (blank := without(self._case, self._pattern.needs[0])):
            # What spoils even plain text, with these cuts or others, says nothing of this text.
            anyway = self._akin(self._judge.mismatches(blank, self._target))
            self._anyway = anyway - {way_of(self._start.mismatch)}
            self._moves_cuts &= not any(self._fail([blank], in_any_way=True))
        stretches = [self._position(*numbered) for numbered in enumerate(self._start.stretches)]
        of_parser = not self._judge.is_grammar(self._target)
        if of_parser and not stands_apart(self._start.mismatch):
            self._contexts()
        for index, (stretch, freest) in enumerate(
            zip(self._start.stretches, stretches, strict=True)
        ):
            self._members(index, stretch, freest)
            self._parts(index, freest)
        if of_parser:  # To a grammar, each keyword is code of its own.
            self._traits()
        return self._pattern

    def _is_like(self, case: Case | None) -> bool:
        """A case of which the oracle is less sure than of the first shows nothing."""
        was, now = read(self._case), case and read(case)
        return bool(now and now.status == was.status and (was.errors or not now.errors))

    def _wrong(self, cases: Iterable[Case | None]) -> list[list[Mismatch]]:
        like = [case if self._is_like(case) else None for case in cases]
        tried = [self._chunkings(case) if case else [] for case in like]
        self._judge.outcomes([case for cases in tried for case in cases], self._target)
        found = ((m for c in own for m in self._judge.mismatches(c, self._target)) for own in tried)
        return [[m for m in own if way_of(m) not in self._anyway] for own in found]

    def _chunkings(self, case: Case) -> list[Case]:
        """Where a failure needs a cut, other text needs it in another place."""
        if not self._moves_cuts:
            return [case]
        cuts = self._family.legal_cuts(case.text)
        ends = {found.end() for found in self._family.markup.finditer(case.text)}
        head, tail = shared_ends(self._case.text, case.text)
        near = [cut for cut in cuts if head - 1 <= cut <= len(case.text) - tail + 1][:_MOST_CUTS]
        chosen = (cuts, [*ends.intersection(cuts)], *([cut] for cut in near))
        return [case, *(replace(case, chunks=split(case.text, some)) for some in chosen)]

    def _fail(self, cases: Iterable[Case | None], *, in_any_way: bool = False) -> list[bool]:
        found, ways = self._wrong(cases), named(self._pattern.wrong)
        if in_any_way:
            return [bool(self._akin(own)) for own in found]
        return [any(goes_wrong_as(mismatch, ways) for mismatch in own) for own in found]

    def _akin(self, found: Iterable[Mismatch]) -> set[str]:
        return {way_of(m) for m in found if could_follow(m, self._start.mismatch)}

    def _take(self, pattern: Pattern) -> bool:
        if is_taken := pattern == self._pattern or self._allowed(pattern):
            self._pattern = pattern
        return is_taken

    def _take_need(self, index: int, **changes: object) -> bool:
        needs = list(self._pattern.needs)
        needs[index] = replace(needs[index], **changes)  # type: ignore[arg-type]
        return self._take(replace(self._pattern, needs=tuple(needs)))

    def _take_ways(self, ways: set[str]) -> None:
        if not stands_apart(self._start.mismatch):
            for way in sorted(ways):
                self._take(replace(self._pattern, wrong=self._pattern.wrong | {way}))

    def _with(self, stretch: Stretch, new: Stretch) -> Case | None:
        return with_texts(self._case, {(stretch.part, stretch.text): new.text})

    def _position(self, index: int, stretch: Stretch) -> Stretch:
        """Returns the stretch with as much text around it as the failure bears."""
        # Filler may go from an edge. Another stretch may not.
        bare = replace(stretch, before=stretch.before.lstrip("x"), after=stretch.after.rstrip("x"))
        at_end, at_start = (
            replace(bare, before=bare.before or "x"),
            replace(bare, after=bare.after or "x"),
        )
        inside = replace(at_end, after=at_start.after)
        padded = replace(bare, before=bare.before or " ", after=bare.after or " ")
        shapes = (inside, at_end, at_start, padded)
        found = self._wrong(self._with(stretch, shape) for shape in shapes)
        ways = dict(zip(shapes, map(self._akin, found), strict=True))
        freest = next((shape for shape in shapes[:3] if ways[shape]), stretch)
        at = position(bool(freest.before), bool(freest.after))
        at = "edge" if at != "anywhere" and ways[at_end] and ways[at_start] else at
        if not any(stretch.pieces) or not self._take_need(index, at=at):
            return stretch
        if at != "anywhere" and ways[padded] and stretch.text.strip():
            self._take_need(index, padded=True)
        self._take_ways({way for shape in shapes[:3] for way in ways[shape]})
        return freest

    def _contexts(self) -> None:
        """What else goes wrong once other arguments, calls and prose stand around the cause."""
        cuts = self._family.legal_cuts(self._case.text)
        in_steps = replace(self._case, chunks=split(self._case.text, cuts))
        self._ways_of([in_steps, *in_context(self._case)])

    def _ways_of(self, cases: Sequence[Case | None]) -> None:
        """Takes in the ways of each case that is right without the pattern."""
        need = next((need for need in self._pattern.needs if not is_ordinary(need)), None)
        if need is None:
            return
        fitting = [case for case in cases if case and has(case, need)]
        for case, found in zip(fitting, self._wrong(fitting), strict=True):
            if new := self._akin(found) - self._pattern.wrong:
                control = without(case, need)
                if control and not self._akin(self._judge.mismatches(control, self._target)):
                    self._take_ways(new)

    def _members(self, index: int, stretch: Stretch, freest: Stretch) -> None:
        pieces = stretch.pieces

        def instead(number: int, sample: str) -> Case | None:
            return self._with(
                stretch, replace(freest, pieces=(*pieces[:number], sample, *pieces[number + 1 :]))
            )

        for number, piece in enumerate(pieces if len(pieces) <= _MOST_VARIED else ()):
            kin = kin_of(piece, self._family, widely=len(pieces) == 1)
            texts = dict.fromkeys(text for name in kin for text in samples_of(name, self._family))
            tried = {text: case for text in texts if self._is_like(case := instead(number, text))}
            plain = instead(number, "x") if freest.is_whole else None
            fails = {
                text: self._fails_by_all(case, index, in_any_way=is_near(text, piece, self._family))
                or self._fails_under_every_type(case, index, plain)
                for text, case in tried.items()
            }
            words = {
                name: [fails[text] for text in samples_of(name, self._family) if text in fails]
                + [True] * is_of(name, piece)
                for name in kin
            }
            self._take_members(index, number, [n for n in kin if words[n] and all(words[n])])

    def _fails_by_all(self, case: Case | None, varied: int, *, in_any_way: bool) -> bool:
        """A case that fails even without one of the other needs has met a fault of its own."""
        needs, fail = self._pattern.needs, partial(self._fail, in_any_way=in_any_way)
        others = [n for index, n in enumerate(needs) if index != varied and not is_ordinary(n)]
        return bool(case and all(fail([case])) and not any(fail(without(case, n) for n in others)))

    def _fails_under_every_type(self, case: Case | None, varied: int, plain: Case | None) -> bool:
        """If plain text fails under those types too, they have a fault of their own."""
        if not (case and plain) or (wider := under_every_type(case)) == case:
            return False
        fails = self._fails_by_all(wider, varied, in_any_way=False)
        return fails and not any(self._fail([under_every_type(plain)], in_any_way=True))

    def _take_members(self, index: int, number: int, names: Sequence[str]) -> None:
        def take(more: Sequence[str]) -> bool:
            text = list(self._pattern.needs[index].text)
            text[number] = shortened([*text[number], *more])
            return self._take_need(index, text=tuple(text))

        if not take(names):
            for name in names:
                take([name])

    def _parts(self, index: int, freest: Stretch) -> None:
        need = self._pattern.needs[index]
        parts = next((group for group in ALIKE_PARTS if freest.part in group), ())
        others = [part for part in parts if part != freest.part]
        if (
            any(n.has and not is_ordinary(n) for n in self._pattern.needs)
            or len(self._start.stretches) > 1
        ):
            return self._take_parts(index, () if freest.part in PROSE else others)
        if freest.part not in PROSE and all(map(self._family.markup.fullmatch, freest.pieces)):
            others = [part for group in ALIKE_PARTS[:2] for part in group if part != freest.part]
        if blank := without(self._case, need):
            moved = [in_part(blank, part, freest.text) for part in others]
            controls = [in_part(blank, part, "x") for part in others]
            fail = zip(
                others,
                *(self._fail(cases, in_any_way=True) for cases in (moved, controls)),
                strict=True,
            )
            self._take_parts(index, [part for part, fails, anyway in fail if fails and not anyway])
        return None

    def _take_parts(self, index: int, parts: Iterable[Part]) -> None:
        for part in parts:
            self._take_need(index, parts=tuple(sorted({*self._pattern.needs[index].parts, part})))

    def _traits(self) -> None:
        """A case that fails alike, with one trait in the place of another, adds that trait."""
        own = set(traits.structure_of(self._case))
        index_of = {need.has[0]: n for n, need in enumerate(self._pattern.needs) if need.has}
        swaps: list[tuple[Case, int, Need]] = []
        for case in filter(None, with_other_traits(self._case) if index_of else ()):
            now = set(traits.structure_of(case))
            if len(own - now) == len(now - own) == 1 and (old := min(own - now)) in index_of:
                swaps.append((case, index_of[old], Need(tuple(now - own))))
        for (case, index, new), fails in zip(
            swaps, self._fail(c for c, _, _ in swaps), strict=True
        ):
            if fails and (control := without(case, new)) and not all(self._fail([control])):
                self._take_need(
                    index, has=tuple(sorted({*self._pattern.needs[index].has, *new.has}))
                )
