import json

import pytest
from dynamo_copies import commit, copy_crates, dsml_case, edit, git, glm_case

NO_CALLS = {"calls": []}


def finding(**fields):
    case = json.loads(dsml_case(" x"))
    usual = {"signature": "", "target": "v2-tool", "property": "arguments", "symptom": "trimmed"}
    return json.dumps(usual | {"case": case, "expected": NO_CALLS, "observed": NO_CALLS} | fields)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (finding(target="vllm"), [], "only Dynamo's crates can be bisected"),
        (finding(property="growth"), [], "is about time"),
        (finding(), ["--target", "v2-unifed"], "Did you mean 'v2-unified'"),
        (finding(), ["--dynamo", "."], "bisecting a folder takes its history"),
        ('{"cases": []}', [], "give one finding or one case"),
        (dsml_case("x"), [], "say which to bisect with --target"),
    ],
)
def test_what_cannot_be_bisected_is_bad_usage(callfuzz, text, flags, message):
    done = callfuzz("bisect", "-", *flags, stdin=text)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.slow
def test_the_release_that_kept_whitespace_in_v4_strings_is_named(callfuzz):
    """v2's changelog has the fix under 0.6.2. Those releases also leak the separator."""
    flags = ("--bad", "0.6.1", "--good", "0.6.3", "--json")
    answer = callfuzz("bisect", "-", *flags, stdin=finding()).json
    assert (answer["change"], answer["revision"]) == ("fixed", "0.6.2")
    assert answer["steps"][-1]["detail"].startswith("wrong in another way")


@pytest.mark.slow
def test_the_release_that_kept_glm_strings_verbatim_is_named(callfuzz):
    """v1's changelog has the fix under 8.2.1."""
    flags = ("--target", "v1-batch", "--bad", "8.2.0", "--good", "8.2.2")
    done = callfuzz("bisect", "-", *flags, stdin=glm_case("[1]"))
    assert done.stdout.splitlines()[-1] == "Fixed in dynamo-parsers 8.2.1"


@pytest.mark.slow
def test_a_release_without_the_family_is_refused_as_an_end(callfuzz):
    done = callfuzz("bisect", "-", "--target", "v2-unified", "--bad", "0.5.1", stdin=glm_case("x"))
    assert "--bad 0.5.1 has no glm47 on v2-unified" in done.stderr


@pytest.mark.slow
def test_the_commit_that_brought_a_fault_is_named_past_one_that_does_not_build(callfuzz, tmp_path):
    checkout = tmp_path / "checkout"
    copy_crates(tmp_path, {"dynamo-parsers-v2": checkout / "v2"})
    parser = checkout / "v2/src/tool_calling/dsml.rs"
    git(checkout, "init")
    commit(checkout, "Start")
    commit(checkout, "Wait")
    edit(parser, "use serde_json", "us serde_json")
    broken = commit(checkout, "Break the build")
    edit(parser, "us serde_json", "use serde_json")
    commit(checkout, "Mend the build")
    edit(parser, "String(raw_value.to_string())", "String(raw_value.trim().to_string())")
    culprit = commit(checkout, "Tidy strings")
    answer = callfuzz("bisect", "-", "--dynamo", checkout, "--json", stdin=finding()).json
    assert (answer["change"], answer["revision"]) == ("introduced", culprit)
    (skipped,) = (step for step in answer["steps"] if step["status"] == "skipped")
    assert skipped["revision"] == broken
    assert skipped["detail"].startswith("does not build: error: expected")
