"""Each property catches a parser with one planted fault, and passes it without."""

from dataclasses import replace

import pytest
from planting import PLANTED, Planted, among, fuzz, right, with_values, written

from callfuzz import exact_json
from callfuzz.exact_json import Number
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.arguments import WHITESPACE, compare_arguments
from callfuzz.oracles.parser_properties import judge_chunking, judge_parser
from callfuzz.policy import EXACT, LENIENT
from callfuzz.result import Call, Failure, Result, crash_site, same_calls, same_outcome
from callfuzz.targets.registry import policy_of
from callfuzz.turn import Turn


def when(applies, change):
    return lambda case: change(right(case)) if applies(case) else right(case)


def valid(case):
    return read(case).status == "valid"


def has_calls(count):
    return lambda case: valid(case) and len(read(case).turn.calls) >= count


def passes_on_what_is_cut_off(case):
    call, tail = read(case).open_call, case.text.rpartition('string="true">')[2]
    if read(case).status == "truncated" and call and tail.isalpha() and tail != case.text:
        return Result(calls=(*right(case).calls, Call(call.name, f'{{"z": "{tail}"}}')))
    return right(case)


FAULTS = {
    "arguments/edge-whitespace": with_values(
        lambda v: v.strip(WHITESPACE) if type(v) is str else v
    ),
    "arguments/backslash": with_values(lambda v: v.replace("\\", "/") if type(v) is str else v),
    "arguments/boolean": with_values(lambda v: int(v) if type(v) is bool else v),
    "arguments/64-bit-integer": with_values(
        lambda v: int(float(v)) if type(v) is int and abs(v) < 2**63 else v
    ),
    "calls/lost-call+several-calls": when(has_calls(2), lambda r: replace(r, calls=r.calls[:1])),
    "calls/wrong-name": when(
        has_calls(1), lambda r: replace(r, calls=tuple(replace(c, name="?") for c in r.calls))
    ),
    "content/separator": when(
        lambda case: has_calls(1)(case) and read(case).is_native,
        lambda r: replace(r, content=r.content + "\n\n"),
    ),
    "content/lost-text+chunked": when(
        lambda case: valid(case) and len(case.chunks) > 1 and not read(case).turn.calls,
        lambda r: replace(r, content=""),
    ),
    "reasoning/leaked-markup+reasoning": when(
        lambda case: valid(case) and case.starts_in_reasoning,
        lambda r: replace(r, reasoning=r.reasoning + "</think>"),
    ),
    "deltas/repeated-id+several-calls": when(
        has_calls(2), lambda r: replace(r, delta_errors=("repeated-id",))
    ),
    "chunking/markup-in-prose": when(
        lambda case: read(case).markup_in_prose and len(case.chunks) > 1,
        lambda r: replace(r, content="other"),
    ),
    "no-crash/crash+null": when(
        lambda case: valid(case) and '"false">null<' in case.text,
        lambda _: Failure("crash", "boom"),
    ),
    "recovery/cut-off+partial-value": passes_on_what_is_cut_off,
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found_under_its_own_name_and_no_other(engines, name):
    sources = {"recovery": ("cut-off",), "chunking": ("broken",)}.get(name.split("/")[0])
    mixed = among(engines, Planted(FAULTS[name]))
    cases = 1500 if "integer" in name else 500  # Few numbers lie between 2^53 and 2^63.
    findings = fuzz(mixed, [PLANTED], cases=cases, sources=sources or ("written",))
    names = {f"{f.property}/{f.cause}".replace("nested-", "") for f in findings}
    assert names == {name}
    assert all(finding.shrunk and len(finding.case.tools) == 1 for finding in findings)


@pytest.mark.parametrize("family", ["deepseek_v41", "qwen3_coder", "kimi_k3", "hermes"])
def test_a_right_parser_gives_no_finding(engines, family):
    assert fuzz(among(engines, Planted(right)), [PLANTED], family=family) == []


def symptoms(case, result, policy=EXACT):
    return [(m.property, m.symptom) for m in judge_parser(case, read(case), result, policy)]


@pytest.mark.parametrize(
    ("sent", "arrived", "symptom"),
    [
        (1, "true", "wrong-type"),
        (1, '"1"', "stringified"),
        ("1", "1", "coerced"),
        (2**64 + 1, "18446744073709551618", "changed-number"),
        (2**64 + 1, "1.8446744073709552e19", "rounded"),
        (" x ", '"x"', "trimmed"),
        (" x ", '"x "', "changed-string"),
        ("&lt;", '"<"', "decoded"),
        ([1, 2], "[1]", "wrong-length"),
        (2**53 + 1, "9007199254740992", "rounded"),
        (2**64, "1.8446744073709552e19", "rounded"),
        (Number("1182.9058616076243"), "1182.9058616076245", "rounded"),
        (Number("5e400"), "6e400", "changed-number"),
        (1, "NaN", "invalid-json"),
        (1, '1, "a": 1', "invalid-json"),
    ],
)
def test_arguments_are_exact_in_type_byte_and_digit(sent, arrived, symptom):
    result = Result(calls=(Call("f", f'{{"a": {arrived}}}'),))
    assert symptoms(written({"a": sent}), result) == [("arguments", symptom)]


@pytest.mark.parametrize(
    ("sent", "arrived"),
    [
        ("1.5e2", "150.0"),
        ("18.525843695470181", "18.52584369547018"),
        ("0.1234567890123456789012", "0.12345678901234568"),
        ("95e21", "94999999999999993708544"),
        ("5e-400", "0"),
        ('{"b": 1, "c": [2.00000000000000000001]}', '{"c": [2], "b": 1}'),
    ],
)
def test_a_decimal_may_arrive_as_its_double_and_keys_in_any_order(sent, arrived):
    case = written({"z": 1, "a": exact_json.loads(sent)})
    result = Result(calls=(Call("f", f'{{"a": {arrived}, "z": 1}}'),))
    assert symptoms(case, result) == []
    drifted = replace(case, chunks=(case.text.replace("</｜DSML｜invoke>", ""),))
    assert read(drifted).meant
    assert symptoms(drifted, result) == []
    assert judge_chunking(read(case), result, right(case), EXACT) == []


@pytest.mark.parametrize(("ending", "finish"), [("</function>", "stop"), ("", "length")])
def test_a_repeated_key_is_not_judged_whatever_else_is_odd(ending, finish):
    plain = written({"a": "x", "b": "y"}, "qwen3_coder")
    for key, is_judged in (("b", True), ("a", False)):
        text = plain.text.replace("=b>", f"={key}>") + ending
        case = replace(plain, chunks=(text,), finish=finish)
        found = judge_parser(case, read(case), Result(), EXACT)
        found += judge_chunking(read(case), Result(), right(case), EXACT)
        assert bool(found) == is_judged


def test_two_spellings_of_one_double_are_one_call_and_two_results():
    exact, rounded = (Result(calls=(Call("f", f'{{"a": {n}}}'),)) for n in (2**64, float(2**64)))
    assert same_calls(exact.calls, rounded.calls)
    assert not same_outcome(exact, rounded)


def test_each_argument_is_judged_apart():
    result = Result(calls=(Call("f", '{"a": "x", "b": 2}'),))
    found = symptoms(written({"a": " x", "b": 1}), result)
    assert found == [("arguments", "changed-number"), ("arguments", "trimmed")]


def test_an_ambiguous_argument_blames_nobody_and_the_others_are_still_judged():
    either = {"type": ["string", "integer"]}
    schema = {"type": "object", "properties": {"a": either, "b": {"type": "integer"}}}
    case = written({"a": 5, "b": 1}, "glm47", schema=schema)
    assert symptoms(case, Result(calls=(Call("f", '{"a": 5, "b": 1}'),))) == []
    assert symptoms(case, Result(calls=(Call("f", '{"a": "5", "b": 1}'),))) == []
    assert symptoms(case, Result(calls=(Call("f", '{"a": 5, "b": 2}'),))) != []


def test_a_documented_policy_excuses_outer_whitespace_and_nothing_else():
    case = written({"a": 1}, content=" Hi there. ")
    trimmed = replace(right(case), content="Hi there.")
    assert symptoms(case, trimmed, policy_of("v1-batch", case.family)) == []
    assert symptoms(case, trimmed, policy_of("v2-unified", case.family)) != []
    assert symptoms(case, replace(trimmed, content="Hithere."), LENIENT) != []
    assert symptoms(case, replace(trimmed, content=" Hi there. \n\n"), LENIENT) != []


def test_cut_off_output_must_keep_its_finished_calls():
    case = written({"a": 1})
    cut = replace(case, chunks=(case.text[:-3],), finish="length")
    assert symptoms(cut, right(case)) == []
    assert symptoms(cut, Result()) == [("recovery", "lost-call")]
    extra = Result(calls=(*right(case).calls, Call("rm", "{}")))
    assert symptoms(cut, extra) == [("recovery", "invented-call")]


def test_muse_may_drop_the_start_of_a_marker_from_the_end_of_prose():
    text = FAMILIES["muse_glimmer"].write(Turn(content="Hi <|m"))
    case = replace(written({}, "muse_glimmer"), chunks=(text,))
    policy = policy_of("v2-unified", case.family)
    assert symptoms(case, Result(content="Hi "), policy) == []
    assert symptoms(case, Result(content="H"), policy) == [("content", "lost-text")]


def test_a_call_after_a_dropped_closer_is_not_an_invented_one():
    first = "<tool_call>f<arg_key>a</arg_key><arg_value>one</tool_call>"
    # The value does not fit its schema, so this is not read as drift.
    case = replace(written({"a": 1}, "glm47"), chunks=(first + "<tool_call>f</tool_call>",))
    assert symptoms(case, Result(calls=(Call("f", "{}"),) * 2)) == []
    assert symptoms(case, Result(calls=(Call("f", "{}"),) * 3)) == [("recovery", "invented-call")]


@pytest.mark.parametrize(
    ("arrives", "cause"),
    [
        ('{"a": [-Infinity, 1]}', ("huge-exponent",)),
        ('{"a": [Infinity, 1]}', ()),
        ('{"a": [-Infinity, NaN]}', ()),
        ('{"a": [-Infinity, 1]', ()),
    ],
)
def test_infinity_is_put_down_to_a_huge_number_only_where_that_predicts_it(arrives, cause):
    (mismatch,) = compare_arguments("f", exact_json.loads('{"a": [-5e400, 1]}'), arrives)
    assert (mismatch.symptom, mismatch.cause) == ("invalid-json", cause)


@pytest.mark.parametrize(
    ("error", "site"),
    [
        ("panicked at src/xml/parser.rs:43:17: `app.py` is too long", "parser"),
        ('File "mine/reader.py", line 3, in read', "reader"),
        ('Invalid diff: {"path":"app.py"}', ""),
    ],
)
def test_a_file_name_in_the_output_is_not_the_site_of_a_crash(error, site):
    assert crash_site(Failure("crash", error)) == site


@pytest.mark.parametrize(("choice", "blamed"), [("auto", True), ("none", False)])
def test_a_block_without_calls_may_stay_text_where_calls_are_forbidden(choice, blamed):
    case = replace(written({}, "phi4", tool_choice=choice), chunks=("functools[]",))
    assert bool(judge_parser(case, read(case), Result(content=case.text), LENIENT)) == blamed
