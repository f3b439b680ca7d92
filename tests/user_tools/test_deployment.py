"""`--model` on Dynamo's real server."""

import json
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "tools.json"
MODEL = "Qwen/Qwen3-Coder-30B-A3B-Instruct"

pytestmark = pytest.mark.peers


def function(name, properties, **more):
    schema = {"type": "object", "properties": properties} | more.pop("root", {})
    return {"type": "function", "function": {"name": name, "parameters": schema, **more}}


def test_the_first_screen_says_what_to_do_and_what_it_assumes(callfuzz):
    tools = ("--tool", "apply_patch", "--tool", "set_*")
    done = callfuzz("run", "--tools", EXAMPLE, *tools, "--model", MODEL, "--workers", 1)
    screen = " ".join(" ".join(done.stdout.splitlines()[:20]).split())
    assert done.returncode == 1
    assert "1. Add --fix-to PATH: a schema with the same meaning cures set_formula(" in screen
    assert "2. For apply_patch(patch), have the tool take the text as a list of lines" in screen
    assert "--dyn-tool-call-parser qwen3_coder --dyn-reasoning-parser qwen3" in screen


def test_what_the_server_refuses_or_mistypes_gets_the_remedy_that_works_there(callfuzz):
    closed = {"required": ["n"], "additionalProperties": False}
    tools = [
        function("open", {"n": {"type": "integer"}}, strict=True),
        function("fs.read", {}),
        function("nullable", {"n": {"type": ["integer", "null"]}}, strict=True, root=closed),
    ]
    done = callfuzz("run", "--tools", "-", "--model", MODEL, "--json", stdin=json.dumps(tools))
    assert (done.json["deployment"]["model"], done.json["deployment"]["family"]) == (
        MODEL,
        "qwen3_coder",
    )
    assert {row["target"] for row in done.json["tools"]} == {"dynamo-server"}
    assert [
        (p["cause"], p["remedy"]) for row in done.json["tools"] for p in row["problems"][:1]
    ] == [
        ("request-refused", 'leave "strict" out; or say "strict": false'),
        ("request-refused", "name the tool fs_read"),
        ("stringified", "--fix-to, in which a list of types becomes an `anyOf`"),
    ]


def test_another_route_of_the_server_is_named_once_it_has_passed(callfuzz):
    call = ("--call", "apply_patch", "--args", json.dumps({"patch": " a\n"}))
    done = callfuzz(
        "check", "--tools", EXAMPLE, *call, "--model", "deepseek-ai/DeepSeek-V4-Pro", "--json"
    )
    assert (
        done.json["calls"][0]["problems"][0]["remedy"] == "set DYN_PARSER_VERSION=2 on the frontend"
    )


def test_fuzzing_takes_a_model_too(callfuzz):
    done = callfuzz("run", "--model", "Qwen/Qwen3-8B", "--cases", 3, "--no-hazards", "--json")
    assert done.json["deployment"]["family"] == "hermes"
    assert "ai-dynamo-runtime" in done.json["engines"]


def test_whitespace_that_a_grammar_demands_first_breaks_no_tool(callfuzz):
    flags = ("--family", "nemotron_nano", "--target", "vllm-server", "--schema-mode", "strict")
    done = callfuzz("run", "--tools", EXAMPLE, "--tool", "set_volume", *flags, "--json")
    assert [row["verdict"] for row in done.json["tools"]] == ["safe"]
