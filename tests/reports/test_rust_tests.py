"""Compiles exported tests and runs them. They are modules of one crate, so that it links once."""

import json
import os
import re
import subprocess
from dataclasses import replace

import pytest

from callfuzz.case import Named
from callfuzz.exact_json import Number
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import split
from callfuzz.oracles import read
from callfuzz.reports.rust_test import rust_test
from callfuzz.result import Call, Result
from callfuzz.runner.regression.suites import WITHOUT_RUST_TEST
from callfuzz.targets.cache import cache_dir, exclusive
from callfuzz.targets.dynamo.build import write_project
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.dynamo.selection import BRIDGE, pinned
from callfuzz.triage.describing import describe
from callfuzz.triage.faults import name_fault
from callfuzz.triage.judge import Judge

pytestmark = pytest.mark.slow


@pytest.fixture
def cargo_test(engines, tmp_path):
    """Takes sources by name. Returns each one's panic message, or None if it passed."""

    def run(sources):
        write_project(pinned(), tmp_path, print)
        (tmp_path / "src/main.rs").unlink()
        for name, source in sources.items():
            (tmp_path / "src" / f"{name}.rs").write_text(source, encoding="utf-8")
        modules = "".join(f"mod {name};\n" for name in sources)
        (tmp_path / "src/lib.rs").write_text(f"#![cfg(test)]\n#![deny(warnings)]\n{modules}")
        headers = "\n".join(source.partition("\n\n")[0] for source in sources.values())
        needs = sorted(set(re.findall(r"^// ([\w-]+ = .*)", headers, re.MULTILINE)))
        # With the bridge's lock file, profile and target folder, no dependency is built again.
        _, start, profile = (BRIDGE / "Cargo.toml").read_text().partition("[patch.crates-io]")
        package = '[package]\nname = "exported"\nedition = "2021"\n[workspace]\n[dev-dependencies]'
        manifest = [package, *needs, start + profile, "exported = { opt-level = 0 }"]
        (tmp_path / "Cargo.toml").write_text("\n".join(manifest))
        home = cache_dir() / "bridge"
        command = ["cargo", "test", "--offline", "--lib", f"--target-dir={home / 'target'}"]
        with exclusive(home, print):
            env = os.environ | {"RUST_BACKTRACE": "0"}
            done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        ran = re.findall(r"^test (\w+)::\w+ \.\.\. ", done.stdout, re.MULTILINE)
        assert sorted(ran) == sorted(sources), done.stderr
        failed = r"^---- (\w+)::\w+ stdout ----$(.*?)(?=^---- |^failures:)"
        return dict.fromkeys(sources) | dict(re.findall(failed, done.stdout, re.M | re.S))

    return run


def found(judge, case, target, outcome=None):
    mismatch = judge.mismatches(case, target, outcome)[0]
    finding = describe(name_fault(case, target, mismatch), judge)
    return replace(finding, observed=outcome or finding.observed)


def in_small_chunks(case):
    return replace(case, chunks=split(case.text, FAMILIES[case.family].legal_cuts(case.text)[::3]))


def rust(text):
    return f'r####"{text}"####'


def test_real_faults_fail_as_reported(engines, cargo_test, make_case, hostile_finding):
    judge, closer = Judge(engines), "</｜DSML｜invoke></｜DSML｜tool_calls>"
    # The target that is wrong, what its test says, and a target that is right.
    faults = {
        "trimmed": (make_case({"a": " x"}), "v1-batch", '{"a":"x"}', "v2-tool"),
        "v41": (make_case({"a": " x"}, "deepseek_v41"), "v1-batch", '{"a":"x"}', "v2-unified"),
        "rounded": (make_case({"a": 2**64 + 1}), "v1-stream", "1.8446744073709552e", "v2-unified"),
        "closer": (make_case({"a": closer}), "v2-unified", "observed: {}", None),
        "padded_key": (make_case({" a": "x"}), "v2-tool", '{"a":"x"}', None),
        "think": (make_case({"a": "<think>"}, "qwen3_coder"), "v2-tool", "calls", "v2-unified"),
    }
    sources = {"hostile": rust_test(hostile_finding)}
    for name, (case, wrong, _, right) in faults.items():
        finding = found(judge, in_small_chunks(case), wrong)
        sources[name] = rust_test(finding)
        if right:
            sources[f"{name}_fixed"] = rust_test(replace(finding, target=right))
    sources["hostile_fixed"] = rust_test(replace(hostile_finding, target="v2-unified"))
    panics = cargo_test(sources)
    assert "wrong arguments" in panics.pop("hostile")
    for name, (_, _, says, _) in faults.items():
        assert says in panics.pop(name)
    assert not any(panics.values())


def test_each_assertion_agrees_with_the_oracle(engines, cargo_test, make_case, make_finding):
    """No real parser has all these faults, so a planted one takes its place."""

    def call(arguments, name="f"):
        return Result(calls=(Call(name, arguments),))

    def prose(**parts):
        return replace(plain, **parts)

    def followed_by(case, text, **changes):
        return replace(case, chunks=(case.text + text,), **changes)

    judge, plain = Judge(engines), call('{"a": "x"}')
    long, pair = Number("0.10000000000000000001"), make_case({"a": 1, "b": [True, "\u00e9"]})
    chatty = followed_by(make_case(content="Hi. "), " Bye.")
    thinking, hermes = make_case(reasoning=" Hm. "), make_case(family="hermes")
    cut_off = followed_by(
        hermes, '\n<tool_call>\n{"name": "f", "arguments": {"a": "par', finish="length"
    )
    either = make_case({"a": 5, "b": "x"}, "qwen3_coder")
    schema = {"properties": {"a": {"type": ["string", "integer"]}, "b": {"type": "string"}}}
    either = replace(either, tools=(replace(either.tools[0], parameters=schema),))
    # The case, the target whose policy holds, a wrong result, and one that is as good as right.
    planted = {
        "digits": (
            make_case({"a": long}),
            "v2-tool",
            call('{"a":0.10000000000000002}'),
            call('{"a":1.0E-1}'),
        ),
        "integer": (
            make_case({"a": 2**64 + 1}),
            "v2-tool",
            call('{"a":1.8446744073709552e19}'),
            call('{"a":18446744073709551617.0}'),
        ),
        "types": (
            pair,
            "v2-tool",
            call('{"a":1,"b":[1,"é"]}'),
            call(' {"a" : 1.0, "b":[true ,"\\u00e9"]}'),
        ),
        "order": (pair, "v2-tool", call('{"a":1,"b":["é",true]}'), call('{"b":[true,"é"],"a":1}')),
        "repeated": (make_case(), "v2-tool", call('{"a":"x","a":"x"}'), plain),
        "ambiguous": (either, "v2-tool", call('{"a":5,"b":"y"}'), call('{"a":"5","b":"x"}')),
        "name": (make_case(), "v1-batch", call('{"a":"x"}', "g"), plain),
        "exact": (chatty, "v2-tool", prose(content="Hi.Bye."), prose(content="Hi.  Bye.")),
        "trims": (chatty, "v1-stream", prose(content="Hi."), prose(content="Hi.Bye.")),
        "drops": (chatty, "v1-batch", prose(content="Hi.\n"), prose(content="Hi.")),
        "thought": (thinking, "v2-unified", prose(reasoning="Hm."), prose(reasoning=" Hm. ")),
        "trimmed_thought": (thinking, "v1-batch", plain, prose(reasoning="Hm.")),
        "lost": (cut_off, "v2-tool", Result(), plain),
        "partial": (
            cut_off,
            "v2-tool",
            Result(calls=(*plain.calls, Call("f", '{"a":"par"}'))),
            Result(calls=(*plain.calls, Call("f", "{}"))),
        ),
        "invented": (
            cut_off,
            "v2-tool",
            Result(calls=(*plain.calls, Call("zz", "{}"))),
            Result(calls=(*plain.calls, Call("zz", "{"))),
        ),
    }

    def returning(result, repeats=1):
        deltas = (
            f"message.add(Call {{ index: {index}, name: {rust(c.name)}.into(), "
            f"arguments: {rust(c.arguments)}.into(), ..Default::default() }});"
            for index, c in enumerate(result.calls)
        )
        return (
            f"let reasoning = {rust(result.reasoning)}.into();"
            f"let content = {rust(result.content)}.into();"
            "let mut message = Message { reasoning, content, ..Default::default() };"
            f"{''.join(deltas) * repeats} Ok(message)"
        )

    def with_parser(finding, body):
        parser = finding.target.replace("-", "_")
        source = rust_test(finding).replace(f"fn {parser}(", "#[allow(dead_code)] fn real(")
        return f"{source}#[allow(unused)] fn {parser}(case: &Case) -> Outcome {{ {body} }}"

    bodies = {
        "deltas": (make_finding(property="deltas"), returning(plain, repeats=2), returning(plain)),
        "crash": (make_finding(property="no-crash"), "panic!()", 'Err("refused".into())'),
        "chunking": (
            make_finding(property="chunking", case=in_small_chunks(make_case())),
            f"if case.chunks.len() > 1 {{ return Ok(Message::default()) }} {returning(plain)}",
            returning(plain),
        ),
    }
    for name, (case, target, wrong, right) in planted.items():
        assert not judge.mismatches(case, target, right), name
        bodies[name] = found(judge, case, target, wrong), returning(wrong), returning(right)
    sources = {}
    for name, (finding, wrong, right) in bodies.items():
        sources[f"{name}_wrong"] = with_parser(finding, wrong)
        sources[f"{name}_right"] = with_parser(finding, right)
    failed = {name for name, panic in cargo_test(sources).items() if panic}
    assert failed == {f"{name}_wrong" for name in bodies}


def test_parsers_are_driven_as_the_bridge_drives_them(engines, cargo_test, make_case, make_finding):
    judge, cases = Judge(engines), []
    for number, family in enumerate(FAMILIES):
        targets = engines.serving(family, DYNAMO_PARSERS)
        if not targets or family in WITHOUT_RUST_TEST:
            continue
        # The tags show whether a reasoning parser runs when the prompt opened no reasoning.
        tags = FAMILIES[family].reasoning
        tagged = make_case(family=family, content=f"{tags.opener}a{tags.closer}b" if tags else "")
        thinking = make_case(family=family, reasoning="Hm." if tags else None)
        cases += [(tagged, targets[0]), (thinking, targets[0])]
        cases.append((thinking, targets[number % len(targets)]))
    for target in DYNAMO_PARSERS:
        for choice in ("none", Named("g")):
            case = make_case(reasoning="Hm.")
            tools = (*case.tools, replace(case.tools[0], name="g", parameters=None, strict=None))
            cases.append((replace(case, tools=tools, tool_choice=choice), target))
        cases.append((replace(case, chunks=(case.text[:-30],), finish="length"), target))
    sources = {}
    for number, (whole, target) in enumerate(dict.fromkeys(cases)):
        case = in_small_chunks(whole)
        result = judge.outcome(case, target)
        finding = make_finding(
            target=target, case=case, property="calls", expected=read(case).result
        )
        source = rust_test(replace(finding, engines={})).replace("#[test]", "#[allow(dead_code)]")
        sent = [result.reasoning, result.content, [[c.name, c.arguments] for c in result.calls]]
        sources[f"{case.family}_{number}"] = f"""{source}
            #[test] fn as_the_bridge() {{
                let m = {target.replace("-", "_")}(&CASE_1).unwrap();
                let calls: Vec<_> = m.calls.iter().map(|c| [&c.name, &c.arguments]).collect();
                let sent: serde_json::Value = {rust(json.dumps(sent))}.parse().unwrap();
                assert_eq!(serde_json::json!([m.reasoning, m.content, calls]), sent);
            }}"""
    assert {name: panic for name, panic in cargo_test(sources).items() if panic} == {}
