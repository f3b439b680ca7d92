"""Which values count as everyday ones, for which argument."""

import json

import pytest

from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.turn import Invocation
from callfuzz.user_tools.guidance import with_corrections, with_log
from callfuzz.user_tools.probes.contents import KINDS, Slot
from callfuzz.user_tools.probes.fixed import FixedPass
from callfuzz.user_tools.probes.samples import DIFF, samples_for, typical_of
from callfuzz.user_tools.reading.toolbox import load_tools

STRING = {"type": "string"}


@pytest.fixture
def toolbox_with(tmp_path):
    def load(name="save", **properties):
        tool = {"name": name, "parameters": {"type": "object", "properties": properties}}
        (path := tmp_path / "tools.json").write_text(json.dumps(tool))
        return load_tools([path])

    return load


def values_in(toolbox, key, *, everyday=True):
    probes = FixedPass(toolbox.tools[0]).probes(samples_for(FAMILIES["qwen3_coder"]))
    return [probe.arguments[key] for probe in probes if probe.varied.get(key) is everyday]


@pytest.mark.parametrize(
    ("tool", "name", "schema", "kind"),
    [
        ("f", "owner", {"description": "Owner of the repository with the unified diff"}, "word"),
        ("f", "frobnicator", {}, ""),
        ("f", "issueIDs", {}, "id"),
        ("f", "page_id", {"description": "As in /pages/123456/"}, "id"),
        ("f", "version_id", {"description": "The version of the policy"}, "word"),
        ("f", "postal_code", {}, "digits"),
        ("f", "country_code", {}, ""),
        ("f", "code", {"description": "The code that was sent by SMS"}, ""),
        ("f", "code", {"description": "Python code to run"}, "code"),
        ("f", "patch", {}, "diff"),
        ("f", "input", {"description": "A unified diff"}, "diff"),
        ("f", "oldText", {}, "snippet"),
        ("post", "content", {}, "prose"),
        ("write_file", "content", {}, "file"),
        ("Write", "content", {"description": "The content to write to the file"}, "file"),
        ("f", "content_format", {"description": "Whether it is in Markdown"}, "word"),
        ("f", "expand", {"description": "What to add. Use view to get it as HTML"}, ""),
        ("f", "fields", {"description": "(Optional) JSON string of fields"}, "json"),
        ("f", "body", {"contentMediaType": "text/html"}, "html"),
        ("f", "x", {"format": "markdown"}, "prose"),
        ("f", "x", {"maxLength": 65536}, "prose"),
    ],
)
def test_the_kind_is_guessed(tool, name, schema, kind):
    assert Slot(tool).member(name).under(schema).kind == kind


def test_every_kind_but_a_word_has_a_value_of_its_own():
    assert [kind for kind in KINDS if not typical_of(kind)] == ["word", "anything"]


def test_a_diff_is_everyday_in_a_patch_and_hostile_in_an_owner(toolbox_with):
    toolbox = toolbox_with(patch=STRING, owner=STRING)
    assert DIFF in values_in(toolbox, "patch")
    assert set(values_in(toolbox, "owner")) == {"report"}
    assert DIFF in values_in(toolbox, "owner", everyday=False)


def test_each_member_of_an_object_is_guessed_apart(toolbox_with):
    edit = {"type": "object", "properties": {"owner": STRING, "diff": STRING}}
    toolbox = toolbox_with(edits={"type": "array", "items": edit})
    assert [{"diff": DIFF}] in values_in(toolbox, "edits")
    assert [{"owner": DIFF, "diff": DIFF}] in values_in(toolbox, "edits", everyday=False)


def test_a_descriptions_example_comes_first_and_reaches_no_engine(toolbox_with):
    said = {"description": "Where, e.g. 'eu-west-1'"}
    toolbox = toolbox_with(region={"anyOf": [STRING, {"type": "array", "items": STRING}], **said})
    assert values_in(toolbox, "region")[:2] == ["eu-west-1", ["eu-west-1"]]
    assert "eu-west-1" not in toolbox.tools[0].tool.key


def test_a_json_document_is_not_first_sent_empty(toolbox_with):
    toolbox = toolbox_with(policy={"type": "object", "description": "The policy, as JSON"})
    assert values_in(toolbox, "policy")[0] == json.loads(typical_of("json"))


def test_an_argument_without_a_type_holds_what_its_name_says(toolbox_with):
    toolbox = toolbox_with(title={}, value={})
    assert all(isinstance(value, str) for value in values_in(toolbox, "title"))
    assert 3 in values_in(toolbox, "value") and None not in values_in(toolbox, "value")


def test_the_user_corrects_a_guess_either_way(toolbox_with):
    nested = {"type": "object", "properties": {"x": STRING}}
    toolbox = toolbox_with("git.apply", patch=STRING, blob=STRING, more=nested)
    corrections = ["*.patch=word", "git.apply.blob = Diff", "git*.more.x=diff", "*.pach=word"]
    corrected, unused = with_corrections(toolbox, corrections)
    assert DIFF not in values_in(corrected, "patch") and DIFF in values_in(corrected, "blob")
    assert {"x": DIFF} in values_in(corrected, "more")
    assert unused == ["*.pach=word"]
    with pytest.raises(UsageError, match="Did you mean 'html'"):
        with_corrections(toolbox, ["*.blob=htm"])


def test_valid_calls_of_a_log_are_everyday_and_the_others_are_named(toolbox_with):
    calls = [("save", {"owner": " ada\n"}), ("save", {"owner": 5}), ("other", {}), ("other", {})]
    toolbox = with_log(toolbox_with(owner=STRING), [("log", Invocation(*call)) for call in calls])
    assert values_in(toolbox, "owner") == [" ada\n", "report"]
    assert toolbox.notes == (
        "1 call of save in --calls: invalid for its schema",
        "2 calls of other in --calls: no such tool",
    )
