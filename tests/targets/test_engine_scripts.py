"""The scripts that `callfuzz export` writes, run with nothing but their engine."""

import json
import os
import subprocess
from dataclasses import replace
from itertools import filterfalse

import pytest
from python_engines import PYTHON_ENGINES, interpreter

from callfuzz.case import Case, Tool
from callfuzz.corpus import store
from callfuzz.finding import Finding
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import Spelling, split
from callfuzz.reports.engine_script import engine_script
from callfuzz.result import Acceptance, Failure, Result
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.registry import engine_name
from callfuzz.turn import Invocation, Turn

pytestmark = [pytest.mark.slow, pytest.mark.peers]

RECIPE = "deepseek-recipe"
STILL_THERE = (1, "The fault is still there.")
HOSTILE = '"\'\'\'\\\n{{ 1 }}"""; raise SystemExit(7) #\u2028'

# An engine takes seconds to load, so its scripts share an interpreter.
RUN_ALL = """
import contextlib, faulthandler, io, json, runpy, sys, traceback

ends = []
for path in json.load(sys.stdin):
    sys.argv, output = [path], io.StringIO()
    try:
        with contextlib.redirect_stdout(output):
            runpy.run_path(path, run_name="__main__")
    except SystemExit as exit:
        ends.append([exit.code, output.getvalue()])
    except BaseException:
        ends.append([2, traceback.format_exc()])
    faulthandler.cancel_dump_traceback_later()
print("\\n" + json.dumps(ends))
"""


def python(engine, *arguments, stdin=""):
    # Not the worker's hash seed: a script must hold under whichever its reader has.
    return subprocess.run(
        [interpreter(engine, progress=print), *arguments],
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONHASHSEED": "1"},
    )


def written(finding, path):
    path.write_text(engine_script(finding), encoding="utf-8")
    return str(path)


def not_reproduced(engine, findings, folder):
    """What each script printed that does not say that its fault is still there."""
    paths = [written(finding, folder / f"reproduce_{n}.py") for n, finding in enumerate(findings)]
    done = python(engine, "-c", RUN_ALL, stdin=json.dumps(paths))
    assert done.returncode == 0, done.stderr[-4000:]
    ends = json.loads(done.stdout.splitlines()[-1])
    return [
        f"{path}\n{output}pinned:   {json.dumps(finding.observed.to_json())}"
        for path, finding, (code, output) in zip(paths, findings, ends, strict=True)
        if (code, output.splitlines()[-1]) != STILL_THERE
    ]


def shipped_findings(engine):
    for entry in store.shipped():
        for saved, target in open_pins(entry):
            if engine_name(target) == engine:
                yield pinned_finding(entry, saved, target)


def hangs(finding):
    return isinstance(finding.observed, Failure) and finding.observed.kind == "timeout"


@pytest.mark.parametrize("engine", PYTHON_ENGINES)
def test_every_shipped_wrong_result_is_reproduced_by_its_script(engine, tmp_path):
    findings = [each for each in shipped_findings(engine) if each.property != "growth"]
    assert findings
    failed = not_reproduced(engine, list(filterfalse(hangs, findings)), tmp_path)
    assert not failed, "\n\n".join(failed)
    for finding in filter(hangs, findings):
        done = python(engine, written(finding, tmp_path / "alone.py"))
        assert (done.returncode, "Timeout (" in done.stderr) == (1, True), finding.signature()


def test_a_script_about_time_measures_ever_longer_output(tmp_path):
    finding = next(each for each in shipped_findings("sglang") if each.property == "growth")
    done = python("sglang", written(finding, tmp_path / "slow.py"))
    assert "8 times the input took" in done.stdout, done.stderr


def batch(family, value, content="", reasoning=None, **settings) -> Case:
    tool = Tool("f", {"type": "object", "properties": {"a": {"type": "string"}}})
    turn = Turn((Invocation("f", {"a": value}),), content, reasoning)
    text = FAMILIES[family].write(turn, Spelling(as_grammar=True), in_reasoning=bool(reasoning))
    return Case(family, (tool,), (text,), starts_in_reasoning=bool(reasoning), **settings)


def streamed(case: Case) -> Case:
    return replace(case, chunks=split(case.text, FAMILIES[case.family].legal_cuts(case.text)))


def holding(family: str, role: str) -> str:
    return f"A{FAMILIES[family].markers[role]}B"


LOST = batch("deepseek_v4", holding("deepseek_v4", "invoke-closer"), reasoning=HOSTILE)
CASES = {
    "vllm": [LOST, streamed(LOST)],
    "vllm-grammar": [batch("deepseek_v41", HOSTILE)],
    RECIPE: [LOST, replace(streamed(LOST), tokenization="spelled-out")],
    "sglang": [
        batch("deepseek_v3_2", holding("deepseek_v3_2", "block-closer")),
        streamed(batch("kimi_k3", "café", reasoning="Hm.")),
        streamed(batch("qwen25", "café", content="Hi.", finish="length")),
    ],
    "sglang-grammar": [batch("hermes", "café")],
    "transformers": [
        batch("gemma4", "café", content="Hi."),
        streamed(batch("qwen3_coder", HOSTILE, reasoning="Hm.")),
        streamed(batch("hermes", "</tool_call>", tokenization="spelled-out")),
    ],
}


@pytest.mark.parametrize("engine", PYTHON_ENGINES)
def test_a_script_gets_the_adapters_result_from_the_engine_alone(engine, tmp_path):
    names = [name for name in CASES if engine_name(name) == engine]
    with Engines(prepare(names)) as engines:
        findings = [
            Finding(name, "calls", "x", "x", HOSTILE, case, Result(), observed)
            for name in names
            for case, observed in zip(
                CASES[name], engines.targets[name].run(CASES[name]), strict=True
            )
        ]
    assert all(isinstance(finding.observed, Result | Acceptance) for finding in findings)
    assert not not_reproduced(engine, findings, tmp_path)


def test_a_script_exits_1_then_0_once_the_result_has_changed_and_2_without_its_engine(tmp_path):
    finding = next(shipped_findings(RECIPE))
    changed = replace(finding, observed=Result(content="gone"))
    for code, each in {1: finding, 0: changed, 2: replace(finding, target="vllm")}.items():
        assert python(RECIPE, written(each, tmp_path / "reproduce.py")).returncode == code
