"""What a worker says of itself in its greeting."""

import json
import sys

import pytest
from planting import written

# It gets every call right, and trims the content.
WORKER = """
import json, sys
print(json.dumps({"protocol": 1, "targets": {"t": json.loads(sys.argv[1])}}), flush=True)
call = {"call": {"index": 0, "name": "f", "arguments": '{"a": 1}'}}
for line in sys.stdin:
    print(json.dumps({"events": [{"content": "Hi."}, call]}), flush=True)
"""
CASE = json.dumps(written({"a": 1}, "qwen25", content=" Hi.").to_json())


@pytest.fixture
def check(callfuzz, tmp_path):
    def check_with(**said):
        (tmp_path / "worker.py").write_text(WORKER)
        about = json.dumps({"mode": "batch", "families": ["qwen25"]} | said)
        command = f"mine={sys.executable} worker.py '{about}'"
        return callfuzz(
            "check", "-", "--parser-command", command, "--no-known", "--json", stdin=CASE
        )

    return check_with


@pytest.mark.parametrize(
    ("policy", "broken"),
    [
        (None, []),
        ("lenient", []),
        ("exact", ["content"]),
        ({"trims_content": True}, []),
        ({"trims_reasoning": True}, ["content"]),
    ],
)
def test_a_worker_is_held_to_the_policy_that_it_states(check, policy, broken):
    found = {finding["property"] for finding in check(policy=policy).json["findings"]}
    assert sorted(found) == broken


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("exakt", "Did you mean 'exact'"),
        ({"trims_contents": True}, "Did you mean 'trims_content'"),
        ({"trims_content": "yes"}, "policy.trims_content"),
        (True, "policy"),
    ],
)
def test_a_wrong_policy_is_named(check, policy, message):
    done = check(policy=policy)
    assert done.returncode == 2
    assert "the greeting from mine" in done.stderr
    assert message in done.stderr


def test_a_misspelt_family_is_named_and_the_others_are_tested(check):
    done = check(families=["qwen25", "hermez"])
    assert (done.returncode, done.json["results"]["mine"]["content"]) == (0, "Hi.")
    assert "unknown family 'hermez'. Did you mean 'hermes'?" in done.stderr
