"""The fixed cases on which faults are measured, by name, as each family's model writes them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from callfuzz.case import Case, Named
from callfuzz.exact_json import Number
from callfuzz.formats import family_named
from callfuzz.formats.family import Family, any_of
from callfuzz.ranking.everyday_tools import TOOLS
from callfuzz.ranking.everyday_turns import TURNS, call
from callfuzz.turn import Turn

# Near enough to what a tokenizer makes of text: short words with their space, and short runs.
_TOKEN = re.compile(r" ?[A-Za-z]{1,8}|\d{1,3}| ?[!-/:-@\[-`{-~]{1,2}\n?|\s+|.", re.DOTALL)
_TOKENS_IN_A_LONG_STEP = 5
_BUSY = Turn(
    (
        call("run_command", command="make clean\nmake", cwd="/srv/shop", timeout=600),
        call("read_file", path="build/make.log", offset=20, line_numbers=True),
    ),
    "I'll build it, and then read the log.",
    "The build may be stale.",
)
_RARER_CALLS = {
    "null-as-text": call("edit_file", path="a.sql", old_text="null", new_text="NULL"),
    "none-as-text": call("search_files", path="src", pattern="None", glob="none"),
    "quoted-text": call("edit_file", path="a.js", old_text='"use strict"', new_text="'strict'"),
    "one-quote": call("search_files", path="data.csv", pattern='"'),
    "windows-lines": call("write_file", path="run.bat", content="@echo off\r\ncall build\r\n"),
    "code-in-brackets": call("write_file", path="a.py", content="ids = [int(x)]; d = {'a': 1}"),
    "long-id": call("read_file", path="events.log", offset=1844674407370955161),
    "full-precision": call(
        "get_forecast", latitude=Number("52.520006599999995"), longitude=13, days=1
    ),
    "key-with-space": call("http_request", url="https://example.com", headers={"Reply To": "ada"}),
    "empty-cell": call("write_rows", file="a.xlsx", sheet="A", start_row=1, rows=[["Tea", None]]),
}


@cache
def everyday_cases(family: str) -> dict[str, Case]:
    """Valid turns, one token to a chunk. Reach is a share of these."""
    return dict(_cases(family_named(family), TURNS))


@cache
def occasional_cases(family: str) -> dict[str, Case]:
    """What an agent meets now and then. Nobody knows how often, so these have no share."""
    record = family_named(family)
    turns = {name: Turn((rarer,)) for name, rarer in _RARER_CALLS.items()}
    cases = dict(_cases(record, turns | dict(_naming_markers(record))))
    return cases | dict(_mishaps(record))


def case_named(family: str, name: str) -> Case | None:
    return everyday_cases(family).get(name) or occasional_cases(family).get(name)


def _cases(family: Family, turns: dict[str, Turn]) -> Iterator[tuple[str, Case]]:
    for name, turn in turns.items():
        if all(map(family.can_write, turn.calls)):
            yield name, _case(family, turn)


def _case(family: Family, turn: Turn) -> Case:
    """Less whatever the format has no place for."""
    reasoning = family.reasoning
    thought = turn.reasoning or ("I know what to do." if reasoning and reasoning.always else None)
    turn = Turn(
        turn.calls if family.allows_parallel else turn.calls[:1],
        turn.content if family.allows_content or not turn.calls else "",
        thought if reasoning else None,
        turn.epilogue if family.allows_epilogue else "",
    )
    opened = bool(reasoning and thought and reasoning.opened_by != "model")
    names = dict.fromkeys([each.name for each in turn.calls] or ["git_status"])
    chunks = _tokens(family, family.write(turn, in_reasoning=opened))
    return Case(family.name, tuple(TOOLS[n] for n in names), chunks, starts_in_reasoning=opened)


def _tokens(family: Family, text: str) -> tuple[str, ...]:
    parts = re.split(f"({any_of(family.special_tokens).pattern})", text)
    split = ([part] if index % 2 else _TOKEN.findall(part) for index, part in enumerate(parts))
    return tuple(token for tokens in split for token in tokens)


def _naming_markers(family: Family) -> Iterator[tuple[str, Turn]]:
    """An agent that works on code for language models writes about their markup."""
    roles = ("block-opener", "invoke-opener", "block-closer", "invoke-closer", "reasoning-opener")
    for role in filter(family.all_markers.__contains__, roles):
        message = f"Handle {family.all_markers[role]} in the parser"
        yield f"commit-names-{role}", Turn((call("git_commit", repo_path=".", message=message),))
    for role in [role for role in roles if role in family.quotable_markers][:1]:
        prose = f"A call starts with `{family.quotable_markers[role]}`, as the template shows."
        yield "answer-names-marker", Turn(content=prose)
        yield "prose-names-marker", Turn((call("git_status", repo_path="."),), prose)


def _mishaps(family: Family) -> Iterator[tuple[str, Case]]:
    """One turn under other requests, in other chunks, cut off, and with a model's slips."""
    busy, one = _case(family, _BUSY), _case(family, Turn(_BUSY.calls[:1]))
    yield "required", replace(one, tool_choice="required")
    yield "named", replace(one, tool_choice=Named(one.tools[0].name))
    yield "prose-after-calls", _case(family, replace(_BUSY, epilogue="That should tell us."))
    yield "in-one-chunk", busy.whole
    size = _TOKENS_IN_A_LONG_STEP
    steps = ("".join(busy.chunks[at : at + size]) for at in range(0, len(busy.chunks), size))
    yield "several-tokens-a-step", replace(busy, chunks=tuple(steps))
    for name, word in (("first", "clean"), ("second", "build/")):
        if word in busy.text:
            chunks = _tokens(family, "".join(busy.text.partition(word)[:2]))
            yield f"cut-off-in-{name}-call", replace(busy, chunks=chunks, finish="length")
    slips = {
        f"no-{role}": "".join(one.text.rsplit(marker, 1))
        for role, marker in family.markers.items()
        if role in ("block-opener", "block-closer", "invoke-closer", "parameter-closer")
    }
    for drift in family.drifts:
        if drift.is_drawn and (
            found := drift.pattern(family.all_markers, wrong=False).search(one.text)
        ):
            slipped = drift.respelled(found, family.all_markers, wrong=True)
            slips.setdefault(
                drift.kind, one.text[: found.start()] + slipped + one.text[found.end() :]
            )
    for name, text in slips.items():
        yield f"slip-{name}", replace(one, chunks=_tokens(family, text))
