"""The flags, JSON fields and Python names of commit cfdb134. write.py made surface.json with it."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from public_surface import JSON_COMMANDS, fields, flags

from callfuzz.cli import callfuzz as commands

HERE = Path(__file__).parent
SURFACE = json.loads((HERE / "surface.json").read_text())


def test_every_flag_still_takes_what_it_took():
    now = flags(commands)
    lost = {
        flag: takes
        for flag, takes in SURFACE["flags"].items()
        if not set(takes.split(" | ")) <= set(now.get(flag, ()))
    }
    assert lost == {}


@pytest.mark.usefixtures("engines")
@pytest.mark.parametrize("name", JSON_COMMANDS)
def test_the_json_still_has_every_field_with_its_type(callfuzz, tmp_path, name):
    shutil.copytree(HERE / "stored", tmp_path, dirs_exist_ok=True)
    done = callfuzz(*JSON_COMMANDS[name], "--json")
    assert set(SURFACE["json"][name]) - fields(done.json) == set()


def test_the_python_names_still_work_together():
    from callfuzz import Call, Case, Result, Tool
    from callfuzz.formats.reference_grammar import reference_grammar
    from callfuzz.oracles import read
    from callfuzz.runner.testing import assert_parses
    from callfuzz.strategies import cases

    tool = Tool("weather", {"type": "object", "properties": {"city": {"type": "string"}}})
    text = '<tool_call>\n{"name": "weather", "arguments": {"city": 5}}\n</tool_call>'
    case = Case.from_json(Case("qwen25", (tool,), chunks=(text,)).to_json())
    verdict = read(case)
    assert (verdict.status, verdict.reason) == ("valid", "")
    assert verdict.result == Result(content="", calls=(Call("weather", '{"city": 5}'),))
    assert verdict.schema_errors == ["weather: city: 5 is not of type 'string'"]
    with pytest.raises(AssertionError, match="got none"):
        assert_parses(lambda _: Result(), case)

    @settings(derandomize=True, database=None, deadline=None, max_examples=10)
    @given(cases("qwen25", tools=[tool], hazards=False))
    def holds(case):
        assert_parses(lambda sent: read(sent).result, case, exact_prose=True)

    holds()
    built = reference_grammar(Case("deepseek_v41", (tool,)))
    assert built.tag["type"] == "structural_tag"
    assert {(note.tool, note.direction) for note in built.unenforced} == {("weather", "wider")}
