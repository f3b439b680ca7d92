from dynamo_copies import write_manifest

from callfuzz.dynamo_tools.source_diff import hunks_between
from callfuzz.targets.dynamo.selection import select

BASE = "fn trim(text: &str) -> &str {\n    text.trim()\n}\n\nfn last() {\n    done();\n}\n"


def hunks(tmp_path, head):
    for side, text in (("head", head), ("base", BASE)):
        write_manifest(tmp_path / side, "dynamo-parsers")
        file = tmp_path / side / "src" / "tool_calling" / "dsml" / "parser.rs"
        file.parent.mkdir(parents=True)
        file.write_text(text)
    return hunks_between(*(select(str(tmp_path / s)) for s in ("head", "base")), progress=print)


def test_an_edit_is_placed_in_its_function_and_its_families(tmp_path):
    (hunk,) = hunks(tmp_path, BASE.replace(".trim()", ".trim_end()"))
    assert str(hunk) == "dynamo-parsers/src/tool_calling/dsml/parser.rs:2 (trim)"
    assert hunk.may_run("deepseek_v4", "v1-stream")
    assert not hunk.may_run("deepseek_v4", "v2-unified")
    assert not hunk.may_run("glm47", "v1-batch")


def test_a_new_function_has_its_own_name(tmp_path):
    (hunk,) = hunks(tmp_path, BASE.replace("fn last", "fn added() {\n    more();\n}\n\nfn last"))
    assert hunk.item == "added"


def test_comments_indentation_and_tests_are_no_change(tmp_path):
    tests = "#[cfg(test)]\nmod tests {\n    fn works() {}\n}\n"
    assert hunks(tmp_path, "// Why.\n" + BASE.replace("    ", "\t") + tests) == []
