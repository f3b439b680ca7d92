"""Text that strays from its format: what the oracle takes it to mean, and which results pass."""

from dataclasses import replace
from functools import cache

import pytest
from planting import PLANTED, Planted, among, fuzz, right

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Tool
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import Spelling
from callfuzz.oracles import read
from callfuzz.oracles.parser_properties import judge_parser
from callfuzz.oracles.risks import other_readings
from callfuzz.policy import EXACT
from callfuzz.result import Call, Failure, Result
from callfuzz.runner.pipeline import means_its_turn
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches
from callfuzz.triage.judge import Judge
from callfuzz.turn import Invocation, Turn


def tool(name, *keys):
    properties = {key: {"type": "string"} for key in keys}
    return Tool(name, {"type": "object", "properties": properties, "required": list(keys)}, False)


TOOLS = (tool("put", "shelf", "label"), tool("count", "shelf"), tool("greet", "name"))
PUT = Invocation("put", {"shelf": "north", "label": "blue jar"})
COUNT = Invocation("count", {"shelf": "south"})
V1, V2 = ["v1-batch", "v1-stream"], ["v2-tool", "v2-unified"]


def strayed(family, old, new, calls=(PUT,), content=""):
    text = FAMILIES[family].write(Turn(calls, content))
    assert old in text
    return Case(family, TOOLS, (text.replace(old, new, 1),))


def as_calls(*calls):
    return tuple(Call(call.name, exact_json.dumps(call.arguments)) for call in calls)


def symptoms(case, outcome):
    return [mismatch.symptom for mismatch in judge_parser(case, read(case), outcome, EXACT)]


# After public bug reports: the case, what it means, its kind, and Dynamo's parsers that are wrong.
REPORTED = {
    "value-opener": (
        strayed("glm47", "<arg_value>blue", "blue"),
        [PUT],
        "missing-parameter-opener",
        V1 + V2,
    ),
    "last-closer": (
        strayed("qwen3_coder", "jar\n</parameter>", "jar"),
        [PUT],
        "missing-parameter-closer",
        [],
    ),
    "bare-attribute": (
        strayed("deepseek_v4", '"true">blue', "true>blue"),
        [PUT],
        "attribute-quotes",
        V1,
    ),
    "invoke-closer": (
        strayed("deepseek_v4", "</｜DSML｜invoke>\n", "", (COUNT, PUT)),
        [COUNT, PUT],
        "missing-invoke-closer",
        V1 + V2,
    ),
    "call-word": (strayed("gemma4", "call:", ":", (COUNT,)), [COUNT], "call-header", V1 + V2),
    "newer-mistral": (
        Case("mistral", TOOLS, ('[TOOL_CALLS]put[ARGS]{"shelf": "north", "label": "blue jar"}',)),
        [PUT],
        "sibling-format",
        V1,
    ),
    "key-called-name": (
        Case("mistral", TOOLS, ('[TOOL_CALLS]greet[ARGS]{"name": "Juniper"}',)),
        [Invocation("greet", {"name": "Juniper"})],
        "sibling-format",
        V1,
    ),
}


@pytest.mark.parametrize(("case", "calls", "kind", "wrong"), REPORTED.values(), ids=REPORTED)
def test_a_reported_slip_is_read_and_held_against_dynamo(engines, case, calls, kind, wrong):
    assert (read(case).meant.kind, read(case).result.calls) == (kind, as_calls(*calls))
    judge = Judge(engines)
    found = {target: judge.mismatches(case, target) for target in engines.parsers(case.family)}
    assert sorted(target for target, mismatches in found.items() if mismatches) == wrong


@pytest.mark.parametrize("case", [row[0] for row in REPORTED.values()], ids=REPORTED)
def test_the_call_an_error_and_the_text_pass_and_nothing_else_does(case):
    meant = read(case).result
    first, *rest = meant.calls
    for passing in (meant, Failure("refused", "bad call"), Result(content=case.text)):
        assert symptoms(case, passing) == []
    assert symptoms(case, Result()) == ["lost-call"]
    for arguments in ("{}", "", first.arguments.replace('": "', '": "<')):
        changed = Result(calls=(replace(first, arguments=arguments), *rest))
        assert symptoms(case, changed) == ["wrong-arguments"]
    assert symptoms(case, Result(calls=(*meant.calls, first))) == ["invented-call"]


@pytest.mark.parametrize(
    ("family", "old", "new"),
    [
        ("qwen3_coder", "</function>\n</tool_call>\n<tool_call>\n", ""),
        ("qwen3_coder", "</tool_call>\n<tool_call>\n", ""),
        ("qwen3_coder", "=label>", "=label"),
        ("qwen3_coder", "south\n</parameter>", "south\n</shelf>"),
        ("qwen3_coder", "<parameter=shelf>\nsouth\n</parameter>", "<shelf>south</shelf>"),
        ("glm47", "south</arg_value>", "south</arg_key>"),
        ("deepseek_v4", '"true"', '"True"'),
        ("deepseek_v4", '"true"', '"false"'),
        ("deepseek_v4", 'name="label" string="true"', 'string="true" name="label"'),
        ("hermes", "</tool_call>\n<tool_call>\n", ""),
        ("hermes", '"shelf"', "shelf"),
        ("hermes", "}}", "}}}"),
        ("kimi_k2", "functions.put:1", "put"),
        ("mistral_args", "count[ARGS]", "count"),
    ],
)
def test_rarer_spellings_are_read_too(family, old, new):
    assert read(strayed(family, old, new, (COUNT, PUT))).result.calls == as_calls(COUNT, PUT)


def test_the_prose_before_a_slip_must_arrive():
    case = strayed("hermes", "}}", "},}", content="Let me look.")
    assert symptoms(case, Result(calls=as_calls(PUT))) == ["lost-text"]


def test_arguments_that_stay_a_string_show_the_client_that_the_call_failed():
    twice = exact_json.dumps(exact_json.dumps(PUT.arguments))
    case = strayed("hermes", exact_json.dumps(PUT.arguments), twice)
    assert read(case).result.calls == as_calls(PUT)
    assert symptoms(case, Result(calls=(Call("put", twice),))) == []
    assert symptoms(case, Result()) == ["lost-call"]


def test_a_value_that_runs_into_the_next_has_two_fair_readings():
    case = strayed("deepseek_v4", "north</｜DSML｜parameter>", "north")
    verdict = read(case)
    assert (verdict.status, verdict.result.calls) == ("valid", as_calls(PUT))
    assert symptoms(case, verdict.literal) == symptoms(case, verdict.result) == []
    (risk,) = other_readings(verdict, {"strict": verdict.literal, "lenient": verdict.result})
    assert risk.endswith("by strict")


def test_a_marker_in_a_valid_string_is_no_slip():
    case = strayed("deepseek_v4", "blue jar", "blue</｜DSML｜invoke>")
    assert read(case).meant is None


def test_a_tool_that_was_not_offered_may_be_refused_but_must_not_vanish():
    case = strayed("glm47", "put", "store")
    assert symptoms(case, read(case).literal) == symptoms(case, Failure("refused", "")) == []
    assert symptoms(case, Result()) == ["lost-call"]


@pytest.mark.parametrize(
    "case",
    [
        strayed("deepseek_v4", 'name="label" string="true">blue jar</｜DSML｜parameter>', "name="),
        strayed("hermes", '"label": "blue jar"', "label"),
        strayed("hermes", ', "label": "blue jar"}', ",}"),
        strayed("minimax_m3", "north]<]minimax[>[</", "north"),
    ],
    ids=["no-value", "no-json", "breaks-schema", "half-a-closer"],
)
def test_the_oracle_does_not_guess(case):
    assert read(case).meant is None


@cache
def drifted(family):
    batches = examples(sample_batches(FAMILIES[family], size=3, sources=("drift",)), 2, 8)
    return [sample for batch in batches for sample in batch]


@pytest.mark.parametrize("family", FAMILIES)
def test_drawn_drift_is_read_as_the_turn_that_it_came_from(family):
    samples = drifted(family)
    assert all(map(means_its_turn, samples))
    assert sum(bool(read(sample.case).meant) for sample in samples) > 0.5 * len(samples)


def test_the_untyped_values_of_an_unknown_tool_have_no_one_reading():
    case = strayed("minimax_m3", "put", "store", (Invocation("put", {"a": ["x", "x"]}),))
    assert symptoms(case, Result(calls=(Call("store", '{"a": {"item": ["x", "x"]}}'),))) == []
    assert symptoms(case, Result(calls=(Call("store", "{}"),))) == ["wrong-arguments"]


def test_the_slips_that_need_no_record_are_drawn():
    verdicts = (read(sample.case) for family in FAMILIES for sample in drifted(family))
    kinds = {verdict.meant.kind for verdict in verdicts if verdict.meant}
    general = {"misspelt-marker", "doubled-marker", "json-body", "sibling-format", "unknown-tool"}
    missing = {f"missing-{a}-{b}" for a in ("block", "invoke") for b in ("opener", "closer")}
    assert general | missing <= kinds


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_each_listed_way_to_stray_can_be_written_and_is_read(family):
    arguments = {"a": "x", "b": True, "c": False, "d": None, "e": "1\n2"}
    arguments = {k: v for k, v in arguments.items() if family.can_write(Invocation("f", {k: v}))}
    call, markers = Invocation("f", arguments), family.all_markers
    request = Case(family.name, (Tool("f", schemas.infer(arguments)),))
    text = family.write(Turn((call,)), Spelling(as_grammar=True))
    for drift in (drift for drift in family.drifts if drift.is_drawn):
        *_, found = drift.pattern(markers, wrong=False).finditer(text)
        wrong = drift.respelled(found, markers, wrong=True)
        case = replace(request, chunks=(text[: found.start()] + wrong + text[found.end() :],))
        assert (read(case).meant.kind, read(case).result.calls) == (drift.kind, as_calls(call))


def test_a_planted_fault_is_found_under_its_own_name_and_no_other(engines):
    def skips_other_quotes(case):
        meant, result = read(case).meant, right(case)
        if meant and meant.kind == "attribute-quotes":
            return replace(result, calls=tuple(Call(call.name, "{}") for call in result.calls))
        return result

    target = among(engines, Planted(skips_other_quotes))
    (finding,) = fuzz(target, [PLANTED], cases=100, sources=("drift",))
    assert (finding.property, finding.cause) == ("drift", "attribute-quotes+wrong-arguments")
    assert finding.case.text.count("parameter name") == 1


def test_a_fault_of_the_plain_turn_is_not_put_down_to_drift(engines):
    def drops_arguments(case):
        return replace(right(case), calls=tuple(Call(c.name, "{}") for c in right(case).calls))

    target = among(engines, Planted(drops_arguments))
    findings = fuzz(target, [PLANTED], cases=30, sources=("drift",))
    assert {finding.property for finding in findings} == {"arguments"}


@pytest.mark.parametrize(
    ("text", "result", "found"),
    [
        ("So I will", Result(reasoning="So I will"), []),
        ("So I will", Result(content="So I will"), ["leaked-reasoning"]),
        ("So I will", Result(), ["lost-text"]),
        ("So.</thi", Result(reasoning="So."), []),
        ("So.</think>Hi.\n\n<｜DSML｜tool_calls>\n<", Result("So.", "Hi."), []),
        ("So.</think>Hi.\n\n<｜DSML｜tool_calls>\n<", Result("So."), ["lost-text"]),
    ],
)
def test_the_prose_of_cut_off_output_is_judged(text, result, found):
    case = Case("deepseek_v4", TOOLS, (text,), starts_in_reasoning=True, finish="length")
    assert symptoms(case, result) == found
