"""One mode's search: which input to try next, and which to keep."""

import zlib
from collections import deque
from collections.abc import Callable, Sequence
from random import Random
from typing import Protocol, TypeAlias

from callfuzz.dynamo_tools.guided.guide import MAX_INPUT_BYTES, Guide
from callfuzz.dynamo_tools.guided.inputs import Input, InputStore
from callfuzz.strategies.samples import Sample

Mutator: TypeAlias = Callable[[bytes], bytes]
# Judges samples, and says whether it had the time for all.
Examine: TypeAlias = Callable[[Sequence[Sample]], bool]


class Mode(Protocol):
    name: str
    # Of the inputs. The rest are mutants.
    fresh_share: float

    def fresh(self, family: str, random: Random) -> Input: ...

    def mutant(self, parent: Input, random: Random, mutate: Mutator) -> Input: ...

    def decode(self, data: Input) -> tuple[Input, list[Sample]]:
        """The input without what it has no use for, and the samples that it spells."""


class Search:
    """Tries the saved inputs first, from the smallest, and drops each that adds no coverage."""

    def __init__(
        self,
        mode: Mode,
        guide: Guide,
        store: InputStore,
        families: Sequence[str],
        requests: Callable[[Sequence[Sample]], list[str]],
        share: tuple[int, int] = (0, 1),
    ) -> None:
        """`requests` gives what the instrumented bridge is to run for an input's samples.

        Every worker's libFuzzer needs all saved inputs, but one worker is enough to judge each.
        `share` is this one's number, from 0, and the number of workers.
        """
        self._mode, self._guide, self._store = mode, guide, store
        self._families, self._requests, self._share = families, requests, share
        self._saved = deque(store.load(families))
        # Inputs that libFuzzer died on, which must not bring it down at every replay.
        self._fatal: set[Input] = set()

    def step(self, random: Random, examine: Examine) -> None:
        saved = self._saved.popleft() if self._saved else None
        tried, samples = self._mode.decode(saved or self._propose(random))
        number, workers = self._share
        if (not saved or zlib.crc32(saved.body) % workers == number) and not examine(samples):
            return
        data, requests, kept = tried.to_bytes(), self._requests(samples), False
        if requests and len(data) <= MAX_INPUT_BYTES and tried not in self._fatal:
            feedback = self._guide.run(data, requests)
            if feedback.restarted:
                self._fatal.add(tried)
                self._saved = deque(self._store.load(self._families))
            elif kept := feedback.kept:
                self._store.add(tried, [s.case for s in samples if s.source != "near-miss"])
                if feedback.replaced:
                    self._store.drop(Input.from_bytes(feedback.replaced))
        if saved and not (kept and saved == tried):
            self._store.drop(saved)

    def _propose(self, random: Random) -> Input:
        parent = Input.from_bytes(self._guide.parent)
        if parent.family not in self._families or random.random() < self._mode.fresh_share:
            return self._mode.fresh(random.choice(self._families), random)
        return self._mode.mutant(parent, random, self._guide.mutate)
