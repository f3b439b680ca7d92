"""Findings and faults as Rust tests that need only Dynamo's crates. Each asserts one property."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from callfuzz import exact_json
from callfuzz.case import SURROGATE, Case
from callfuzz.errors import UsageError
from callfuzz.finding import Finding, slug
from callfuzz.oracles import Verdict, read
from callfuzz.oracles.arguments import parse_arguments
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.recovery import compare_recovery
from callfuzz.policy import Policy
from callfuzz.properties import property_named
from callfuzz.reports.evidence import caveats, expected_label
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.source_code import Code, source_code
from callfuzz.reports.wire import clip
from callfuzz.result import Call, Outcome, Result
from callfuzz.runner.regression.suites import WITHOUT_RUST_TEST, ParserTest, Suite, subjects_of
from callfuzz.targets.dynamo.engine import DYNAMO, DYNAMO_PARSERS
from callfuzz.targets.dynamo.selection import CRATES, pinned
from callfuzz.targets.registry import policy_of
from callfuzz.visible import safe

TEMPLATES = Path(__file__).with_name("rust_templates")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}

# As in targets/dynamo/bridge/src. A slow test holds the two together.
_REASONING_PARSERS = {
    "deepseek_v41": ("deepseek_v41", "deepseek_v4"),
    "qwen3_coder": ("qwen3",),
    "hermes": ("qwen3",),
    "glm47": ("glm45",),
    "kimi_k2": ("kimi_k25",),
    "nemotron3": ("nemotron_v3",),
}
_ALWAYS_REASONS = ("qwen3_coder", "hermes", "glm47", "gemma4", "nemotron_deci", "inkling")


def rust_test(finding: Finding) -> str:
    if finding.target not in DYNAMO_PARSERS:
        raise UsageError(
            f"a Rust test is for {', '.join(DYNAMO_PARSERS)}, and this finding is on "
            f"{finding.target}; use --format markdown"
        )
    if not property_named(finding.property).has_rust_test:
        raise UsageError(
            f"a Rust test compares results, and cannot test {finding.property}; "
            "use --format markdown"
        )
    if finding.case.family in WITHOUT_RUST_TEST:
        raise UsageError(
            f"a Rust test of {finding.case.family} would have to download a vocabulary; "
            "use --format markdown"
        )
    (subject,) = subjects_of(finding)
    mismatch = Mismatch(finding.property, finding.symptom, finding.summary)
    about = [
        f"{finding.signature()}: {finding.summary}",
        "",
        f"{expected_label(finding)}: {clip(in_one_line(finding.expected), 300)}",
        f"Observed: {clip(in_one_line(finding.observed), 300)}",
        *caveats(finding),
    ]
    test = ParserTest(replace(subject, about=""), finding.target, [mismatch])
    return rust_suite(Suite([test], engines=finding.engines), about)


def rust_suite(suite: Suite, about: Sequence[str]) -> str:
    """One file, in which all tests share one driver."""
    constants = constants_of(suite)
    several = len(suite.tests) > 1
    names = unique_names(test.subject.name + f" {test.target}" * several for test in suite.tests)
    tests = [_test(test, name, constants) for test, name in zip(suite.tests, names, strict=True)]
    round_trips: dict[Case, list[str]] = {}
    for trip in suite.round_trips:
        asked = [*round_trips.get(trip.subject.case, ()), trip.grammar, trip.parser]
        if of_crates := [target for target in dict.fromkeys(asked) if target in DYNAMO.targets]:
            round_trips[trip.subject.case] = list(map(str, of_crates))
    uses = [(test.subject.case, test.target) for test in suite.tests]
    uses += [(case, target) for case, targets in round_trips.items() for target in targets]
    targets = {target for _, target in uses}
    staged = [case for case, target in uses if target in ("v1-batch", "v1-stream", "v2-tool")]
    has_reasoning_stage = any(map(_reasoning_parsers, staged))
    return source_code(
        [TEMPLATES],
        "test.rs.jinja",
        _literal,
        header=_comment([*about, "", *_needs(targets, suite.engines, has_reasoning_stage)]),
        tests=tests,
        constants={case: name for case, name in constants.items() if case in dict(uses)},
        round_trips=round_trips,
        targets=targets,
        families={case.family for case, _ in uses},
        checks={check for test in tests for check in test.checks},
        recovers=any(
            not (t.verdict.is_whole or {*t.checks} & {"no-crash", "chunking"}) for t in tests
        ),
        compares_arguments=any(
            t.verdict.turn.calls and {*t.checks} & {"arguments", "finished-calls"} for t in tests
        ),
        has_reasoning_stage=has_reasoning_stage,
        reasoning_parsers=_reasoning_parsers,
        code=Code,
    )


def constants_of(suite: Suite) -> dict[Case, Code]:
    cases = [test.subject.case for test in suite.tests]
    cases += [trip.subject.case for trip in suite.round_trips]
    return {case: Code(f"CASE_{number}") for number, case in enumerate(dict.fromkeys(cases), 1)}


def unique_names(texts: Iterable[str]) -> Iterator[str]:
    """Identifiers, in Rust and in Python."""
    seen: set[str] = set()
    for text in texts:
        name = re.sub(r"^(?=\d|$)", "case_", re.sub("[-_]+", "_", slug(text))[:100].strip("_"))
        numbered = (f"{name}_{number}" for number in count(2))
        seen.add(name := next(free for free in chain([name], numbered) if free not in seen))
        yield name


@dataclass(frozen=True)
class _Test:
    """What the template needs to know of one."""

    name: Code
    about: Code | None
    is_open: bool
    parser: Code
    constant: Code
    verdict: Verdict
    policy: Policy
    # The names of its assertions in the template.
    checks: list[str]
    wrong: Outcome | None
    unfounded: list[tuple[str, object]]


def _test(test: ParserTest, name: str, constants: dict[Case, Code]) -> _Test:
    subject, first = test.subject, test.mismatches[0]
    verdict, wrong = read(subject.case), subject.wrong.get(test.target)
    unfounded = list(_unfounded(subject.case, first, wrong))
    checks = [_check(mismatch, verdict, bool(unfounded), wrong) for mismatch in test.mismatches]
    return _Test(
        Code(name),
        _comment(textwrap.wrap(clip(subject.about, 300), 96)) if subject.about else None,
        test.is_open,
        Code(test.target.replace("-", "_")),
        constants[subject.case],
        verdict,
        policy_of(test.target, subject.case.family),
        checks,
        wrong,
        unfounded,
    )


def _check(mismatch: Mismatch, verdict: Verdict, has_unfounded: bool, wrong: Outcome | None) -> str:
    name, symptom = mismatch.property, mismatch.symptom
    if name in ("no-crash", "chunking", "deltas"):
        return name
    is_plain = verdict.is_whole and not verdict.markup_in_prose
    if is_plain and name in ("calls", "arguments", "reasoning", "content"):
        return name
    if has_unfounded:
        return "unfounded-value"
    if name == "recovery" and symptom == "invented-call":
        return "invented-call"
    if not verdict.is_whole and (
        name == "arguments" or (name == "recovery" and symptom in ("lost-call", "changed-call"))
    ):
        return "finished-calls"
    return "not-as-observed" if isinstance(wrong, Result) else "calls"


def _reasoning_parsers(case: Case) -> tuple[str, ...]:
    """The first of these that the crate knows runs before the tool parser."""
    opens = case.family == "minimax_m3" and case.text.startswith(("<mm:think>", "</mm:think>"))
    if case.starts_in_reasoning or opens or case.family in _ALWAYS_REASONS:
        return _REASONING_PARSERS.get(case.family, (case.family,))
    return ()


def _unfounded(
    case: Case, wrong: Mismatch, observed: Outcome | None
) -> Iterator[tuple[str, object]]:
    """Each argument of a recovered call that the oracle objects to, when it stands alone."""
    if not isinstance(observed, Result) or wrong.symptom not in ("invented-value", "partial-value"):
        return
    verdict = read(case)
    finished = verdict.result
    for call in observed.calls[len(finished.calls) :]:
        for key, value in (parse_arguments(call.arguments) or {}).items():
            alone = Call(call.name, exact_json.dumps({key: value}))
            result = replace(finished, calls=(*finished.calls, alone))
            if wrong.symptom in [m.symptom for m in compare_recovery(case, verdict, result)]:
                yield key, value


def _needs(targets: set[str], engines: dict[str, str], has_reasoning_stage: bool) -> list[str]:
    stacks = sorted({target[:2] for target in targets} | ({"v1"} if has_reasoning_stage else set()))
    return [
        "Found by callfuzz. Save it in a crate's tests/ folder, and run `cargo test`.",
        "It needs these, but for that crate itself:",
        "",
        "[dev-dependencies]",
        *(f"{CRATES[stack]} = {_source(engines, stack)}" for stack in stacks),
        *(['futures = "0.3"'] if targets & {"v1-batch", "v1-stream"} else []),
        'serde_json = { version = "1", features = ["raw_value"] }',
    ]


def _source(engines: dict[str, str], stack: str) -> str:
    """The release that was tested. A test of a checkout gets a path for the reader to fill in."""
    pattern = re.compile(rf"{CRATES[stack]} (\d[\w.-]*)(\+local)?", re.ASCII)
    release = next(filter(None, map(pattern.fullmatch, engines.values())), None)
    if release and release[2]:
        return f'{{ path = "path/to/{CRATES[stack]}" }}'
    return f'"={release[1] if release else pinned().stacks()[stack]}"'


def _comment(lines: list[str]) -> Code:
    return Code("\n".join(f"// {safe(line, keep=' ')}".rstrip() for line in lines))


def _literal(value: object) -> str:
    match value:
        case None:
            return "None"
        case bool() | int():
            return str(value).lower()
        case list() | tuple():
            return f"[{', '.join(map(_literal, value))}]"
    return _string(str(value))


def _string(text: str) -> str:
    if SURROGATE.search(text):
        raise UsageError("the finding holds a lone surrogate, which no Rust string can")
    if '"' in text and '"#' not in text and text.isprintable():
        return f'r#"{text}"#'
    escaped = (_ESCAPES.get(c) or (c if c.isprintable() else f"\\u{{{ord(c):x}}}") for c in text)
    return f'"{"".join(escaped)}"'
