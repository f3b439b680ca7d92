"""Bad input is judged or refused by name, and is never taken for a fault in callfuzz."""

import json

import pytest

DOUBLING = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}


def of_a(schema, **rest):
    return {"type": "object", "properties": {"a": schema}, **rest}


@pytest.mark.parametrize(
    ("schema", "arguments"),
    [
        ({"patternProperties": {r"^\p{L}+$": {}}, "additionalProperties": False}, {"é": 1}),
        (of_a({"type": "string", "pattern": "^x{1,99999999999}$"}), {"a": "xx"}),
    ],
    ids=["property", "huge-repeat"],
)
def test_check_judges_a_pattern_that_python_cannot_compile(
    callfuzz, mine, write_case, schema, arguments
):
    done = callfuzz("check", write_case(arguments, schema), mine(), "--json")
    assert done.returncode == 0, done.stderr
    assert done.json["oracle"]["status"] == "valid"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (of_a({"type": "string", "pattern": "^(a+)+$"}), "^(a+)+$"),
        (of_a({"$ref": "#/$defs/d0"}, **{"$defs": DOUBLING | {"d40": {}}}), "$ref"),
    ],
    ids=["backtracking", "doubling"],
)
def test_check_gives_up_on_endless_validation(start, mine, write_case, schema, cause):
    process = start("check", write_case({"a": "a" * 50 + "!"}, schema), mine())
    _, said = process.communicate(timeout=60)
    assert process.returncode == 2
    assert "limit of 4 s" in said and cause in said


def test_check_refuses_a_bound_with_a_huge_exponent(start, mine, write_case):
    path = write_case({"a": 1}, of_a({"multipleOf": "STEP"}))
    path.write_text(path.read_text().replace('"STEP"', "1e-999999999"))
    process = start("check", path, mine())
    assert "`multipleOf` is 1e-999999999" in process.communicate(timeout=60)[1].replace("E", "e")
    assert process.returncode == 2


def test_a_wrong_type_in_the_state_of_a_run_exits_2(callfuzz, tmp_path):
    state = {
        "format": 1,
        "plan": {"seed": 1, "cases": 1, "engines": {}},
        "tally": {"cases": 1},
        "seconds": 1,
        "finished": True,
        "done": {"below": 1, "also": []},
        "fixed": [],
        "own_faults": [],
        "explanations": {},
    }
    for engines, code in [({}, 0), ([], 2)]:
        (tmp_path / "run.state").write_text(json.dumps(state | {"engines": engines}))
        assert (done := callfuzz("report", ".")).returncode == code, done.stderr
    assert "engines" in done.stderr


def test_a_wrong_type_in_a_greeting_exits_2(callfuzz, mine, write_case):
    done = callfuzz("check", write_case({}), mine("--drop=", '--notes={"qwen25": ["a"]}'))
    assert done.returncode == 2
    assert "notes" in done.stderr


def test_a_misspelt_family_in_a_greeting_is_named(callfuzz, mine, write_case):
    assert "'hermez'" in callfuzz("check", write_case({}), mine("--families=qwen25,hermez")).stderr
