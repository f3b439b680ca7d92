"""What becomes of a user's own calls, in a terminal and in JSON."""

from collections.abc import Sequence
from dataclasses import replace

from rich.console import Console

from callfuzz import exact_json
from callfuzz.exact_json import JsonObject
from callfuzz.oracles import read
from callfuzz.reports.terminal import row, show_case, show_line, show_results
from callfuzz.reports.user_tools.entries import entries
from callfuzz.reports.user_tools.values import name, show_values, some
from callfuzz.reports.words import counted
from callfuzz.result import Call, Result
from callfuzz.user_tools.modes import MODES
from callfuzz.user_tools.own_calls import Passage
from callfuzz.user_tools.remedies import Remedies, in_words
from callfuzz.user_tools.verdicts import sightings

_MOST_IN_FULL = 20


def passage_json(passage: Passage, remedies: Remedies) -> JsonObject:
    call, family = passage.call, passage.case.family
    return {
        "place": call.place,
        "tool": call.own.label,
        "family": family,
        "arguments": call.probe.arguments,
        "schema_errors": call.schema_errors,
        "case": passage.case.to_json(),
        "oracle": read(passage.case).to_json(),
        "results": {target: outcome.to_json() for target, outcome in passage.results.items()},
        "problems": [
            {"target": found.target, **p.to_json(), "remedy": in_words(remedies.of(found, p))}
            for found, p in sightings(passage.rows)
        ],
    }


def show_calls(out: Console, calls: Sequence[list[Passage]], remedies: Remedies, mode: str) -> None:
    """Each call comes with its passage through each family."""
    changed = [passages for passages in calls if not all(p.is_intact for p in passages)]
    for passages in changed[:_MOST_IN_FULL] if len(calls) > 1 else calls:
        _call(out, passages, remedies, in_full=len(calls) == len(passages) == 1)
    if len(changed) > _MOST_IN_FULL:
        show_line(out, f"… and {len(changed) - _MOST_IN_FULL:,} more, all in --json\n")
    show_line(out, (f"Mode {mode}: {MODES[mode]}.", "dim"))
    total = (
        f"Intact on every target: {len(calls) - len(changed):,} of {counted(len(calls), 'call')}"
    )
    show_line(out, (total, "bold red" if changed else "bold green"))


def _call(out: Console, passages: list[Passage], remedies: Remedies, *, in_full: bool) -> None:
    call = passages[0].call
    show_line(out, (name(call.own.label), "bold"), (f"  {name(call.place, 200)}", "dim"))
    for error in call.schema_errors[:5]:
        row(out, "invalid", error)
    rows = [found for passage in passages for found in passage.rows]
    if in_full:
        show_case(out, passages[0].case)
        sent = Call(call.own.tool.name, exact_json.dumps(call.probe.arguments))
        results = {
            target: replace(got, reasoning="", content="") if isinstance(got, Result) else got
            for target, got in passages[0].results.items()
        }
        wrong = {found.target for found in rows if found.problems}
        show_results(out, Result(calls=(sent,)), results, wrong)
    elif intact := [p.case.family for p in passages if p.is_intact and len(passages) > 1]:
        row(out, "intact", some(intact, 8), "green")
    for entry in entries(sightings(rows), {call.own.label: call.own}):
        problem = entry.problem
        subject = "the call" if problem.argument is None else name(problem.argument)
        show_line(out, f"\n  {subject}: ", (problem.about.summary, "bold"))
        show_values(out, problem)
        row(out, "on", entry.places())
        row(out, "remedy", in_words(remedies.of(entry.row, problem)), "cyan")
    out.print()
