"""Findings and runs that are made without an engine."""

from collections import Counter
from dataclasses import replace

import pytest

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Tool
from callfuzz.finding import Finding
from callfuzz.formats import FAMILIES, family_named
from callfuzz.properties import DIVERGENCE
from callfuzz.result import Call, Failure, Result
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.plan import Plan
from callfuzz.runner.record import Record
from callfuzz.runner.tally import Tally
from callfuzz.turn import Invocation, Turn

HOSTILE = (
    "</script><img src=x onerror=alert(1)>]]>` ``` | \"# */ ' \0\x1b[31m\x9b\u202e\u200f\uffff\r\n"
    "# [a](b) </details>"
)


def _case(arguments=None, family="deepseek_v4", *, name="f", content="", reasoning=None):
    arguments, writer = arguments or {"a": "x"}, family_named(family)
    by_model = writer.reasoning and writer.reasoning.opened_by == "model"
    opened = reasoning is not None and bool(writer.reasoning) and not by_model
    turn = Turn((Invocation(name, arguments),), content, reasoning=reasoning)
    text = writer.write(turn, in_reasoning=opened)
    tools = (Tool(name, schemas.infer(arguments)),)
    return Case(family, tools, (text,), starts_in_reasoning=opened)


def _result(arguments, name="f"):
    return Result(calls=(Call(name, exact_json.dumps(arguments)),))


def _finding(family="deepseek_v4", **changes):
    """v1 trims a string that v2 keeps."""
    target, right, wrong = (
        changes.get("target", "v1-batch"),
        _result({"a": " x"}),
        _result({"a": "x"}),
    )
    finding = Finding(
        target=target,
        property="arguments",
        cause="edge-whitespace",
        symptom="trimmed",
        summary='argument a: " x" arrives as "x"',
        case=_case({"a": " x"}, family),
        expected=right,
        observed=wrong,
        admitted_by=("v1-grammar", "xgrammar"),
        results={"v2-unified": right, target: wrong},
        engines={"v2-unified": "dynamo-parsers-v2 0.9.6", target: "dynamo-parsers 11.0.1"},
        nearest_passing=_case({"a": "passes"}, family),
        seconds=3.0,
    )
    return replace(finding, **changes)


def _record(*findings, shard=(1, 1), **changes):
    tally = Tally(
        cases=100,
        judged=Counter({"deepseek_v4/v1-batch": 100, "deepseek_v4/v2-unified": 90}),
        features=Counter(enum=7, whitespace=40),
        sources=Counter(written=100),
    )
    usual = {"engines": {"dynamo-parsers": "11.0.1"}, "tally": tally, "seconds": 10.0}
    record = Record(Plan(1, cases=100, shard=shard), **usual | {"finished": True} | changes)
    for finding in findings:
        record.add(finding)
    return record


@pytest.fixture(scope="session")
def make_case():
    return _case


@pytest.fixture(scope="session")
def make_finding():
    return _finding


@pytest.fixture(scope="session")
def make_record():
    return _record


@pytest.fixture
def save(tmp_path):
    """Saves a record as `run` does, in a folder of the scratch folder."""

    def save_run(record, name):
        directory = RunDirectory(tmp_path / name)
        directory.save_state(record)
        for finding in record.findings:
            directory.save_finding(finding)
        return directory.path

    return save_run


@pytest.fixture(scope="session")
def hostile_finding():
    """Hostile in every field that a parser, a tool or a corpus has a say in."""
    arguments = {"a": " " + HOSTILE, "b": {HOSTILE: 1}}
    case = _case(arguments)
    case = replace(case, tools=(*case.tools, Tool(HOSTILE, {"properties": {HOSTILE: {}}})))
    wrong = _result({HOSTILE: HOSTILE}, name=HOSTILE)
    return _finding(
        cause=HOSTILE,
        symptom=HOSTILE,
        summary=HOSTILE,
        case=case,
        expected=_result(arguments),
        observed=replace(wrong, content=HOSTILE, delta_errors=(HOSTILE,)),
        admitted_by=(HOSTILE,),
        results={"v1-batch": wrong, HOSTILE: Failure("crash", HOSTILE)},
        engines={"v1-batch": HOSTILE, HOSTILE: HOSTILE},
        labels=(HOSTILE,),
        note=HOSTILE,
        nearest_passing=replace(case, chunks=(HOSTILE,)),
    )


@pytest.fixture
def hostile_record(hostile_finding):
    record = _record(
        hostile_finding,
        replace(hostile_finding, target=HOSTILE, observed=Failure("crash", HOSTILE)),
        replace(hostile_finding, fault=HOSTILE),
        replace(hostile_finding, property=DIVERGENCE, target="v1-v2"),
        engines={HOSTILE: HOSTILE},
        fixed={(HOSTILE, "deepseek_v4", HOSTILE)},
        explanations={HOSTILE: HOSTILE},
        own_faults=[{"problem": HOSTILE, "case": None}],
        planned={HOSTILE: ["v1-batch"], "deepseek_v4": ["v1-batch", f"no {HOSTILE}"]},
        unidentified=[hostile_finding],
    )
    record.tally.judged[f"deepseek_v4/{HOSTILE}"] = 1
    record.tally.ungated[HOSTILE] = 1
    return record


@pytest.fixture(scope="session")
def crowded_record():
    """As many findings as a default run has, and a few new ones."""
    findings = [
        _finding(family, target=target, cause=f"cause-{n}", fault=f"fault-{n}" if n > 2 else None)
        for n in range(100)
        for family in sorted(FAMILIES)[n % 5 :: 5]
        for target in ("v1-batch", "v1-stream", "v2-tool")
    ]
    return _record(*findings)
