"""Which rewrites the second pass keeps, on the real engines, and how the tools are written."""

import json
from pathlib import Path

import pytest
import yaml

from callfuzz.case import Tool
from callfuzz.errors import UsageError
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.user_tools.fixing import rewrites
from callfuzz.user_tools.fixing.changes import Change
from callfuzz.user_tools.fixing.second_pass import fixed_schema
from callfuzz.user_tools.fixing.writing import destinations, write_tools
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.toolbox import load_tools
from callfuzz.user_tools.tasks import fixed_pass

EXAMPLE = Path(__file__).parents[2] / "examples" / "tools.json"
STRING, NULL, INTEGER = ({"type": kind} for kind in ("string", "null", "integer"))
OPTIONAL = {"anyOf": [STRING, NULL], "default": None}
FORMULA = STRING | {"pattern": "^="}


def of(**properties):
    return {"type": "object", "properties": properties}


@pytest.fixture
def tried(engines):
    def run(schema, family, target):
        own, pipeline = OwnTool(Tool("f", schema, None), "f", ""), Pipeline(engines, (), print)
        return own, fixed_pass(pipeline, Unit(0), own=own, targets={family: [target]})

    return run


@pytest.mark.parametrize(
    ("schema", "family", "target", "kept"),
    [
        (of(a=OPTIONAL, b={"enum": [1, 2], **INTEGER}), "qwen3_coder", "v2-unified", ["drop-null"]),
        (of(a=STRING | {"default": None}), "glm47", "v1-stream", ["drop-null"]),
        (
            of(a={"anyOf": [STRING, {"type": "array", "items": STRING}, NULL]}),
            "glm47",
            "v2-unified",
            ["list-only"],
        ),
        (of(a=FORMULA) | {"required": ["a"]}, "glm47", "xgrammar", ["anchor-pattern"]),
        (of(a={"type": "array"}), "qwen3_coder", "xgrammar", ["describe-contents"]),
        (of(a={"enum": [1, 2]}), "glm47", "v1-stream", ["add-type"]),
        (of(id={"type": ["string", "integer"]}), "glm47", "v1-stream", ["text-only"]),
        (
            of(a={"$ref": "#/$defs/N"}) | {"$defs": {"N": OPTIONAL}},
            "qwen3_coder",
            "v1-stream",
            ["inline", "drop-null"],
        ),
        ({"allOf": [of(a=INTEGER), of(b=INTEGER)]}, "qwen3_coder", "v1-stream", ["flatten-root"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_only_the_change_that_cures_is_kept(tried, schema, family, target, kept):
    own, before = tried(schema, family, target)
    assert before.rows[0].verdict == "broken"
    assert [change.rewrite for change in before.coverage.fix.changes] == kept
    _, after = tried(fixed_schema(own, before.coverage.fix.changes), family, target)
    assert after.rows[0].verdict in ("safe", "at-risk")


def test_a_schema_that_causes_no_problem_is_left_alone(tried):
    assert tried(of(a=OPTIONAL, b=FORMULA), "hermes", "v1-stream")[1].coverage.fix is None


@pytest.mark.parametrize(
    "result", [OPTIONAL | {"title": "No cure"}, FORMULA], ids=["cures-nothing", "adds-a-problem"]
)
def test_a_change_that_does_not_help_is_dropped(tried, engines, monkeypatch, result):
    planted = rewrites.Rewrite("planted", lambda *_: result)
    monkeypatch.setitem(rewrites.REWRITES, "drop-null", planted)
    monkeypatch.delitem(rewrites.REWRITES, "anchor-pattern")
    own = OwnTool(Tool("f", of(formula=OPTIONAL), None), "f", "")
    targets = {"qwen3_coder": ["v2-unified", "xgrammar"]}
    done = fixed_pass(Pipeline(engines, (), print), Unit(0), own=own, targets=targets)
    assert done.rows[0].verdict == "broken" and done.coverage.fix is None


@pytest.fixture
def rewritten(tmp_path):
    def write(name, text, *names):
        (path := tmp_path / name).write_bytes(text.encode())
        found = destinations(load_tools([path]), tmp_path / f"new-{name}", as_folder=False)
        changes = [Change(rewrite, "a") for rewrite in names or ["drop-null"]]
        write_tools(found, lambda own: fixed_schema(own, changes) if own.label == "f" else None)
        return found[0][0].read_bytes().decode()

    return write


def request(a):
    schema = of(a=a | {"description": "Kept"}, b={"type": "number", "maximum": 1e-07})
    listed = [{"name": name, "parameters": schema} for name in ("f", "g")]
    listed[1]["parameters"] = of(a=OPTIONAL, b={"enum": ["1e3", "NULL", "no", "a\nb"]})
    tools = [{"type": "function", "function": function} for function in listed]
    return {"model": "m", "tools": [*tools, {"type": "web_search"}]}


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("t.json", lambda document: json.dumps(document, indent=4) + "\n"),
        ("t.json", lambda document: json.dumps(document, indent=2).replace("\n", "\r\n") + "\r\n"),
        ("t.jsonl", lambda document: f'{json.dumps(document)}\n{{"n": 1}}\n' * 2),
    ],
    ids=["indented", "crlf", "log"],
)
def test_json_differs_in_the_change_alone(rewritten, name, spell):
    assert rewritten(name, spell(request(OPTIONAL))) == spell(request(STRING))


def test_yaml_stays_yaml_with_the_same_values(rewritten, tmp_path):
    text = rewritten("t.yaml", json.dumps(request(OPTIONAL)))
    (tmp_path / "expected.json").write_text(json.dumps(request(STRING)))
    new, expected = (load_tools([tmp_path / n]).tools for n in ("new-t.yaml", "expected.json"))
    assert [own.described for own in new] == [own.described for own in expected]
    assert text.startswith("model: m\n") and yaml.safe_load(text)["tools"][2]["type"]


def test_geminis_dialect_and_a_schema_as_text_are_kept(rewritten):
    rooms = {"type": "INTEGER", "format": "enum", "enum": ["101"]}

    def declared(a):
        properties = {"a": a, "b": {"ref": "#/defs/R"}, "c": {"type": "STRING", "nullable": True}}
        schema = {"type": "OBJECT", "properties": properties, "defs": {"R": rooms}}
        return {"functionDeclarations": [{"name": "f", "parameters": schema}]}

    old = json.dumps(declared({"ref": "#/defs/R", "nullable": True}))
    assert json.loads(rewritten("t.json", old, "inline", "drop-null")) == declared(rooms)
    as_text = json.dumps({"name": "f", "parameters": json.dumps(of(a=OPTIONAL))})
    assert json.loads(json.loads(rewritten("u.json", as_text))["parameters"]) == of(a=STRING)


def test_two_files_of_one_name_are_refused(tmp_path):
    (copy := tmp_path / EXAMPLE.name).write_text(EXAMPLE.read_text())
    with pytest.raises(UsageError, match="twice"):
        destinations(load_tools([EXAMPLE, copy]), tmp_path / "new", as_folder=False)


def test_the_fixed_folder_passes_where_the_old_one_fails(callfuzz, engines, tmp_path):
    (tmp_path / "tools/git").mkdir(parents=True)
    (tmp_path / "tools/git/list.json").write_text(EXAMPLE.read_text())
    flags = ("--family", "qwen3_coder", "--target", "v2-unified", "--tool", "commit")
    first = callfuzz("run", "--tools", "tools", *flags, "--fix-to", "fixed")
    assert first.returncode == 1 and '+ {"type": "string"}' in first.stdout
    assert "Use the tools in fixed" in first.stdout.splitlines()[1]
    assert callfuzz("run", "--tools", "fixed/git/list.json", *flags).returncode == 0
