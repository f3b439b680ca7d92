"""A finding as a Rust test that needs only Dynamo's crate, and asserts only the broken property."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2

from callfuzz import exact_json
from callfuzz.case import SURROGATE, Case, Named
from callfuzz.errors import UsageError
from callfuzz.finding import Finding, slug
from callfuzz.oracles import Verdict, read
from callfuzz.oracles.arguments import parse_arguments
from callfuzz.oracles.recovery import compare_recovery
from callfuzz.properties import property_named
from callfuzz.reports.evidence import caveats, escape_unprintable
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.wire import clip
from callfuzz.result import Call, Result
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.dynamo.selection import CRATES, pinned
from callfuzz.targets.registry import policy_of
from callfuzz.visible import safe

_TEMPLATES = Path(__file__).with_name("rust_templates")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}

# As in targets/dynamo/bridge/src. A slow test holds the two together.
_V1_PARSERS = {"nemotron3": "qwen3_coder"}
_REASONING_PARSERS = {
    "deepseek_v41": ("deepseek_v41", "deepseek_v4"),
    "qwen3_coder": ("qwen3",),
    "hermes": ("qwen3",),
    "glm47": ("glm45",),
    "kimi_k2": ("kimi_k25",),
    "nemotron3": ("nemotron_v3",),
}
_ALWAYS_REASONS = ("qwen3_coder", "hermes", "glm47", "gemma4", "nemotron_deci", "inkling")


@dataclass(frozen=True)
class Code:
    """Text that goes into the source as it is. Any other value becomes a literal."""

    text: str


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
    case, verdict = finding.case, read(finding.case)
    reasoning_parsers = () if finding.target == "v2-unified" else _reasoning_parsers(case)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        finalize=_literal,
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["json"] = lambda value: escape_unprintable(exact_json.dumps(value))
    return environment.get_template("test.rs.jinja").render(
        header=_comment(_header(finding, needs_v1=bool(reasoning_parsers))),
        name=Code(slug(f"{finding.property} {finding.cause}").replace("-", "_")[:80]),
        target=finding.target,
        check=_check(finding, verdict),
        symptom=finding.symptom,
        case=case,
        v1_parser=_V1_PARSERS.get(case.family, case.family),
        named_tool=case.tool_choice.name if isinstance(case.tool_choice, Named) else None,
        skips_tool_parser=case.tool_choice == "none" and finding.target != "v2-unified",
        reasoning_parsers=reasoning_parsers,
        verdict=verdict,
        ambiguous=[sorted(verdict.ambiguous_keys(n)) for n in range(len(verdict.turn.calls))],
        stretches=verdict.prose or [""],
        policy=policy_of(finding.target, case.family),
        unfounded=list(_unfounded(finding, verdict)),
    )


def _check(finding: Finding, verdict: Verdict) -> str:
    """The name of the assertion in the template."""
    if finding.symptom in ("invented-value", "partial-value"):
        return "unfounded-value"
    if finding.property in ("arguments", "recovery") and not verdict.is_whole:
        return "invented-call" if finding.symptom == "invented-call" else "finished-calls"
    return finding.property


def _reasoning_parsers(case: Case) -> tuple[str, ...]:
    """The first of these that the crate knows runs before the tool parser."""
    opens = case.family == "minimax_m3" and case.text.startswith(("<mm:think>", "</mm:think>"))
    if case.starts_in_reasoning or opens or case.family in _ALWAYS_REASONS:
        return _REASONING_PARSERS.get(case.family, (case.family,))
    return ()


def _unfounded(finding: Finding, verdict: Verdict) -> Iterator[tuple[str, object]]:
    """Each argument of a recovered call that the oracle objects to, when it stands alone."""
    if not isinstance(finding.observed, Result) or finding.property != "recovery":
        return
    finished = verdict.result
    for call in finding.observed.calls[len(finished.calls) :]:
        for key, value in (parse_arguments(call.arguments) or {}).items():
            alone = Call(call.name, exact_json.dumps({key: value}))
            result = replace(finished, calls=(*finished.calls, alone))
            mismatches = compare_recovery(finding.case, verdict, result)
            if finding.symptom in [mismatch.symptom for mismatch in mismatches]:
                yield key, value


def _header(finding: Finding, needs_v1: bool) -> list[str]:
    stacks = sorted({finding.target[:2], *(["v1"] if needs_v1 else [])})
    return [
        f"{finding.signature()}: {finding.summary}",
        "",
        f"Expected: {clip(in_one_line(finding.expected), 300)}",
        f"Observed: {clip(in_one_line(finding.observed), 300)}",
        *caveats(finding),
        "",
        "Found by callfuzz. Save it in a crate's tests/ folder, and run `cargo test`. It needs:",
        "",
        "[dev-dependencies]",
        *(f"{CRATES[stack]} = {_source(finding, stack)}" for stack in stacks),
        *(['futures = "0.3"'] if finding.target.startswith("v1") else []),
        'serde_json = { version = "1", features = ["raw_value"] }',
    ]


def _source(finding: Finding, stack: str) -> str:
    """The release that was tested. A test of a checkout gets a path for the reader to fill in."""
    pattern = re.compile(rf"{CRATES[stack]} (\d[\w.-]*)(\+local)?", re.ASCII)
    release = next(filter(None, map(pattern.fullmatch, finding.engines.values())), None)
    if release and release[2]:
        return f'{{ path = "path/to/{CRATES[stack]}" }}'
    return f'"={release[1] if release else pinned().stacks()[stack]}"'


def _comment(lines: list[str]) -> Code:
    return Code("\n".join(f"// {safe(line, keep=' ')}".rstrip() for line in lines))


def _literal(value: object) -> str:
    match value:
        case Code(text):
            return text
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
