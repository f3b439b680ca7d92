"""The sample of mutants, its two halves, and the one build that has them all."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.mutation.rules import rewrites
from benchmarks.planting import pinned_sources, plant
from callfuzz.dynamo_tools.outline import outline
from callfuzz.dynamo_tools.scope import why_apart
from callfuzz.dynamo_tools.source_diff import Hunk, code_files
from callfuzz.formats import FAMILIES
from callfuzz.reports.progress import say
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import select

_PLANTED = 900
# Functions that no output reaches as the bridge drives the parsers, and that the linker must keep.
_BEYOND_OUTPUT = re.compile(
    # Trait methods that it never calls, and what only they call.
    r"::(fork\w*|continuation|checkpoint_native|set_tool\w*policy|\w+_message_phases|finish_at_eos"
    r"|preserve_special_tokens|parse_complete|prefers_tokens|input_capabilities|tool_call_id)$"
    # Emptying a parser for reuse. Each request gets a new one.
    r"|::reset_native$|(Routed|Unified|Turn|StreamParser|BlockScanner)::reset$"
    # The cursor's guided-JSON mode.
    r"|GuidedJsonCursor::(step|close_literal|is_alias|finish_element)$"
)


@dataclass(frozen=True)
class Mutant:
    id: str
    rule: str
    # What a diff would show of it.
    hunk: Hunk
    # In characters.
    start: int
    end: int
    replace: str

    @property
    def stack(self) -> str:
        return self.hunk.stack

    @property
    def file(self) -> str:
        return self.hunk.path

    @property
    def half(self) -> str:
        return "sealed" if int(self.id, 16) % 2 else "open"

    def span(self, _source: str) -> tuple[int, int]:
        return self.start, self.end

    def overlaps(self, other: "Mutant") -> bool:
        in_one_file = self.hunk.file == other.hunk.file
        return in_one_file and self.start < other.end and other.start < self.end


def candidates() -> Iterator[Mutant]:
    for stack, crate in pinned_sources(say).items():
        # A configuration is a table that is filled once, before any output.
        for path in (path for path in code_files(crate) if not path.endswith("config.rs")):
            source = (crate / "src" / path).read_bytes()
            items = outline(source.decode().split("\n"))
            for rule, node, text in rewrites(source):
                first, last = node.start_point.row + 1, node.end_point.row + 1
                if not why_apart(f"{stack}/{path}", items[first - 1], FAMILIES):
                    start, end = (len(source[:at].decode()) for at in node.byte_range)
                    digest = hashlib.sha256(f"{stack}/{path}:{start}-{end}:{rule}".encode())
                    hunk = Hunk(stack, path, first, last, items[first - 1])
                    yield Mutant(digest.hexdigest()[:11], rule, hunk, start, end, text)


@cache
def sample() -> list[Mutant]:
    """Those with the lowest hashes."""
    chosen: list[Mutant] = []
    for mutant in sorted(candidates(), key=lambda mutant: mutant.id):
        if len(chosen) < _PLANTED and not any(map(mutant.overlaps, chosen)):
            chosen.append(mutant)
    return chosen


def built() -> tuple[Path, list[Mutant]]:
    """The folder for `--dynamo`, and the mutants that model output can reach.

    The linker drops the code, and with it the id of the switch, to which no chain of calls leads
    from the functions that the bridge gives model output to.
    """
    mutants = sample()
    crates = plant(mutants, say, "mutants")
    program = bridge(select(str(crates)), say).read_bytes()
    linked = (mutant for mutant in mutants if mutant.id.encode() in program)
    return crates, [mutant for mutant in linked if not _BEYOND_OUTPUT.search(mutant.hunk.item)]
