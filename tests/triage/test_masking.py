"""A known fault explains itself and nothing else."""

from dataclasses import replace

import pytest
from planting import PLANTED, Planted, among, right, with_values, written

from callfuzz import exact_json
from callfuzz.case import Tool
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.result import Acceptance, Call, Failure, Result
from callfuzz.runner.regression.checking import check
from callfuzz.runner.regression.loading import load_corpus
from callfuzz.targets.target import Description
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.traits import has

CORPUS = [entry for entry in load_corpus(None) if not entry.suite]
ACCEPTED = Acceptance(True)
CLOSER = FAMILIES["deepseek_v4"].markers["invoke-closer"]


def otherwise_wrong(pinned):
    if isinstance(pinned, Acceptance):
        return Failure("crash", "planted")
    if isinstance(pinned, Failure):
        return Failure("timeout" if pinned.kind == "crash" else "crash", "planted")
    return replace(pinned, calls=(*pinned.calls, Call("planted", '{"planted": "planted"}')))


def first_explanation(engines, entry, saved, target, results, case):
    """On a target that returns these results, and is right on every other case."""
    on_grammar = saved.accepts is not None and not isinstance(saved.pins[target].result, Result)
    about = Description(target, "grammar" if on_grammar else "stream", "", "", frozenset(FAMILIES))

    def behave(sent):
        return results.get(sent) or (Acceptance(read(sent).is_whole) if on_grammar else right(sent))

    judge = Judge(among(engines, Planted(behave, about)))
    explainer = Explainer(judge, KnownFaults([entry], judge))
    explainer.deadline = 1e-9  # Nothing is shrunk, since the planted result needs its very case.
    mismatches = judge.mismatches(case, target)
    assert mismatches, (target, case)
    return next(explainer.explain(case, target, mismatches), None)


@pytest.mark.parametrize("entry", CORPUS, ids=lambda entry: entry.id)
def test_another_wrong_result_on_a_pinned_input_is_new(engines, entry):
    for saved in entry.cases:
        for target, pin in saved.pins.items():
            results = {saved.case: otherwise_wrong(pin.result)}
            assert not first_explanation(engines, entry, saved, target, results, saved.case).entry


@pytest.mark.parametrize("entry", CORPUS, ids=lambda entry: entry.id)
def test_a_crash_beside_a_pinned_input_is_new(engines, entry):
    """The pin still holds and the case has all of its traits, so only the matcher can tell."""
    by_target = {t: s for s in entry.cases if not has(s.case, "split-token") for t in s.pins}
    for target, saved in by_target.items():
        pinned = saved.pins[target].result
        beside = replace(saved.case, tools=(*saved.case.tools, Tool("unused")))
        failure = otherwise_wrong(pinned if isinstance(pinned, Failure) else ACCEPTED)
        results = {saved.case: pinned, saved.case.whole: pinned}
        results |= {beside: failure, beside.whole: failure}
        assert not first_explanation(engines, entry, saved, target, results, beside).entry


def tampered(engines, target, change):
    """The real target, with `change` applied to each of its results."""
    real = engines.targets[target]
    return among(engines, Planted(lambda case: change(real.run([case])[0]), real.about))


def shouts_q(result):
    calls = tuple(
        replace(call, arguments=call.arguments.replace("q", "Q")) for call in result.calls
    )
    return replace(result, calls=calls)


@pytest.mark.parametrize(
    "arguments",
    [{"a": " q"}, {"a": " x", "b": "q"}, {"a": f"q{CLOSER}"}, {"a": CLOSER, "b": "q"}],
    ids=["trimmed-too", "beside-a-trimmed-one", "cut-too", "after-a-cut-one"],
)
def test_a_known_fault_does_not_hide_a_new_one_in_the_same_case(engines, arguments):
    case = written(arguments)
    clean = check(case, among(engines, engines.targets["v1-batch"]), CORPUS, ())
    assert clean.findings and all(finding.fault for finding in clean.findings)
    findings = check(case, tampered(engines, "v1-batch", shouts_q), CORPUS, ()).findings
    assert [finding.cause for finding in findings if not finding.fault] == ["changed-string-q"]


def entry_for(case, result, *, is_open=True):
    saved = SavedCase(case, right(case), pins={PLANTED: Pin("1", result, is_open)})
    return Entry("filed", "", (saved,))


def faults(engines, behave, case, entry):
    return [f.fault for f in check(case, among(engines, Planted(behave)), [entry], ()).findings]


def test_an_entry_explains_a_larger_case_with_its_cause(engines):
    behave = with_values(lambda v: v.replace("\\", "") if isinstance(v, str) else v)
    small, large = written({"a": "\\"}), written({"n": 1, "path": "C:\\temp"}, content="Hi.")
    assert faults(engines, behave, large, entry_for(small, behave(small))) == ["filed"]


def test_an_entry_explains_no_other_cause_of_its_symptom(engines):
    def rounds(value):
        return float(value) if exact_json.is_number(value) else value

    behave, pinned = with_values(rounds), written({"a": 2**53 + 1})
    entry = entry_for(pinned, behave(pinned))
    assert faults(engines, behave, written({"b": 2**60 + 1}), entry) == ["filed"]
    assert faults(engines, behave, written({"a": 2**64 + 1}), entry) == [None]


def test_a_fixed_entry_explains_nothing(engines):
    behave = with_values(lambda v: v.strip() if isinstance(v, str) else v)
    case = written({"a": " x"})
    assert faults(engines, behave, case, entry_for(case, behave(case))) == ["filed"]
    assert faults(engines, behave, case, entry_for(case, behave(case), is_open=False)) == [None]


def test_an_entry_whose_pin_no_longer_holds_explains_no_other_case(engines):
    pinned = written({"a": CLOSER})
    entry = entry_for(pinned, Result(calls=(Call("f", "{}"),)))

    def loses_the_call(case):
        return Result() if case.text.count(CLOSER) > 1 else right(case)

    assert faults(engines, loses_the_call, written({"b": f"x{CLOSER}y"}), entry) == [None]


def test_a_pinned_hang_explains_another_hang_and_no_crash(engines):
    pinned, other, hang = written({"a": "["}), written({"b": 1}), Failure("timeout", "planted")
    entry = entry_for(pinned, hang)
    assert faults(engines, lambda _: hang, other, entry) == ["filed"]
    crashes = Failure("crash", "planted")
    assert faults(engines, lambda c: hang if c == pinned else crashes, other, entry) == [None]


def test_a_fault_on_calls_of_unknown_tools_explains_no_other_lost_call(engines):
    pinned = replace(written({"a": "x"}), tools=(Tool("g"),))
    entry = entry_for(pinned, Result())
    other = replace(written({"b": 1}), tools=(Tool("h"),))

    def drops_unknown(case):
        return right(case) if case.tool("f") else Result()

    assert faults(engines, drops_unknown, other, entry) == ["filed"]
    assert faults(engines, lambda _: Result(), written({"a": "x"}), entry) == [None]


def test_an_entry_explains_each_symptom_of_its_own_case(engines):
    def swallows_the_next(case):
        first, *rest = read(case).turn.calls[0].arguments.items()
        swallows = rest and first[1] == "<"
        return Result(calls=(Call("f", '{"a": "<b"}'),)) if swallows else right(case)

    case = written({"a": "<", "b": "x"})
    assert set(
        faults(engines, swallows_the_next, case, entry_for(case, swallows_the_next(case)))
    ) == {"filed"}


def test_a_failure_met_after_the_deadline_is_one_finding_and_not_one_for_each_trait(engines):
    judge = Judge(among(engines, Planted(with_values(lambda v: "y" if v == "x" else v))))
    explainer = Explainer(judge, KnownFaults([], judge))
    explainer.deadline = 1e-9
    case = written({"a": "x", "b": True, "c": "one two", "d": ""})
    (fault,) = explainer.explain(case, PLANTED, judge.mismatches(case, PLANTED))
    assert not fault.shrunk


def test_the_turn_without_its_drift_is_still_streamed(engines):
    case = written({"a": 1, "b": 0}, "glm45", content="Let me check.")
    text = case.text.replace("</arg_key>", "</arg_key>" * 2)
    at = text.index("1</arg_value>")
    case = replace(case, chunks=(text[:at], text[at:]))
    loses_prose = Planted(lambda c: replace(right(c), content="") if c.chunks[1:] else right(c))
    judge = Judge(among(engines, loses_prose))
    (strayed,) = judge.mismatches(case, PLANTED)
    ((plain, found),) = judge.in_plain_turn(case, PLANTED, strayed)
    assert (strayed.property, found.property) == ("drift", "content")
    assert plain.chunks[1].startswith("1</arg_value>")


def test_a_result_that_depends_on_chunks_is_named_for_the_ambiguity_that_it_needs(engines):
    case = written({"a": ["</parameter>"]}, "minimax_m2", starts_in_reasoning=True)
    text, tools = f"<think>{case.text}", (Tool("f", {"properties": {"a": {}}}),)
    case = replace(case, tools=tools, chunks=(text[:-3], text[-3:]))

    def behave(sent):
        is_spoiled = "<think>" in sent.text and sent.chunks[1:]
        return replace(right(sent), reasoning="spoiled") if is_spoiled else right(sent)

    target = among(engines, Planted(behave))
    assert Judge(target).mismatches(case, PLANTED)[0].cause == ("closer-in-json",)
    findings = check(case, target, [], ()).findings
    assert "markup-in-prose" in {f.cause for f in findings if f.property == "chunking"}
