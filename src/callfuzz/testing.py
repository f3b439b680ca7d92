"""The assertion that holds a parser function to the properties, for use in one's own tests."""

import io
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path

from rich.console import Console

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.parser_properties import judge_stream
from callfuzz.policy import EXACT, LENIENT
from callfuzz.reports.terminal import row, show_case, show_results
from callfuzz.result import Failure, Outcome, Result
from callfuzz.visible import safe


def assert_parses(
    parser: Callable[[Case], Result], case: Case, *, exact_prose: bool = False
) -> None:
    """Raises AssertionError unless `parser(case)` keeps every property of a parser.

    Whitespace may be lost at the edges of prose, and prose after the calls, unless `exact_prose`.
    """
    __tracebackhide__ = True
    verdict, policy = read(case), EXACT if exact_prose else LENIENT
    outcome, error = _outcome(parser, case)
    whole = cache(lambda: _outcome(parser, case.whole)[0])
    if mismatches := judge_stream(case, verdict, outcome, policy, whole):
        expected = whole() if mismatches[0].property == "chunking" else verdict.result
        name = getattr(parser, "__name__", "the parser")
        raise AssertionError(_message(name, case, mismatches, expected, outcome)) from error


def _outcome(parser: Callable[[Case], Result], case: Case) -> tuple[Outcome, Exception | None]:
    try:
        result = parser(case)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return Failure("crash", f"{error!r} ({Path(frame.filename).name}:{frame.lineno})"), error
    if not isinstance(result, Result):
        raise TypeError(f"the parser must return a callfuzz.Result, not {type(result).__name__}")
    if not all(isinstance(call.arguments, str) for call in result.calls):
        raise TypeError("a Call's arguments must be JSON text, so that no digit is lost")
    return result, None


def _message(
    name: str, case: Case, mismatches: list[Mismatch], expected: Outcome, observed: Outcome
) -> str:
    text = io.StringIO()
    out = Console(file=text, color_system=None, markup=False, emoji=False, soft_wrap=True)
    for mismatch in mismatches:
        out.print(safe(mismatch.detail))
    show_case(out, case)
    show_results(out, expected, {name: observed}, {name})
    row(out, "replay", exact_json.dumps(case.to_json(), compact=True, ascii_only=True))
    return text.getvalue().rstrip()
