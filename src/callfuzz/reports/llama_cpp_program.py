"""A stand-alone C++ program that reproduces a finding on llama.cpp's parser."""

import json
from pathlib import Path
from string import Template

from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.reports.evidence import expected_label, one_line_each
from callfuzz.result import Outcome, Result
from callfuzz.targets.llama_cpp.models import MODELS
from callfuzz.targets.llama_cpp.server import request_for
from callfuzz.targets.target import request_line

_PROGRAM = Path(__file__).with_name("llama_cpp_program.cpp")


def llama_cpp_program(finding: Finding) -> str:
    """Exits 1 while the parser does as observed, 2 if it cannot run, and else 0."""
    case, family = finding.case, family_named(finding.case.family)
    if finding.target != "llama-cpp" or finding.property == "growth" or family.name not in MODELS:
        raise UsageError(f"there is no C++ program for this finding on {finding.target}")
    model, tags = MODELS[family.name], family.reasoning
    sent = json.loads(request_line(finding.target, case))["case"]
    _, template, request = request_for(sent, case.text)
    facts: JsonObject = {
        "template": f"models/templates/{template}.jinja",
        "request": request,
        "chunks": model.ended(case.chunks, case.finish),
        "streamed": len(case.chunks) > 1,
        "starts_in_reasoning": case.starts_in_reasoning,
        "reasoning_tags": [tags.opener, tags.closer] if tags else ["", ""],
        "eos": model.eos,
        "control_tokens": [*model.end_tokens, *model.control_tokens],
        "label": expected_label(finding).lower(),
        "expected": _message(finding.expected),
        "observed": _message(finding.observed),
    }
    # Fuzzed text must not end the raw string that holds it.
    inert = one_line_each(facts).replace(')json"', r'\u0029json"')
    return Template(_PROGRAM.read_text("utf-8")).substitute(facts=inert)


def _message(outcome: Outcome) -> JsonObject:
    if not isinstance(outcome, Result):
        return {"throws": True}
    calls: list[JsonObject] = [{"name": c.name, "arguments": c.arguments} for c in outcome.calls]
    return {"reasoning": outcome.reasoning, "content": outcome.content, "calls": [*calls]}
