"""`run --against` on two commands of one parser."""

from xml.etree import ElementTree

import pytest
from edited_worker import command

from callfuzz import files


@pytest.fixture(scope="module")
def compare(callfuzz_in, tmp_path_factory):
    def run(head, base, *flags):
        folder = tmp_path_factory.mktemp("against")
        sides = ("--parser-command", command(*head), "--against", command(*base))
        budget = ("--cases", 500, "--seed", 1, "--workers", 1)
        done = callfuzz_in(folder, "run", *sides, *budget, "--out", "out", "--json", *flags)
        done.out = folder / "out"
        return done

    return run


@pytest.fixture(scope="module")
def traded(compare):
    """The head trims strings, and the base lost every call but the first."""
    return compare(["trims"], ["one-call"])


def of_change(done, change):
    listed = [f for f in done.json["findings"] if f["change"] == change]
    return listed + [other for other in done.json["changes"] if other["kind"] == change]


def test_a_fault_on_both_sides_is_nobodys_news_and_is_not_shrunk(compare):
    done = compare(["trims"], ["trims"])
    assert (done.returncode, done.json["changes"]) == (0, [])
    assert {(f["change"], f["shrunk"]) for f in done.json["findings"]} == {("there-before", False)}


def test_what_broke_and_what_was_fixed_are_told_apart(traded):
    assert traded.returncode == 1
    assert {f["property"] for f in of_change(traded, "broken")} == {"arguments"}
    fixed = {f["signature"].split("/")[2] for f in of_change(traded, "fixed")}
    assert ("calls" in fixed, "arguments" in fixed) == (True, False)
    assert all(f["base"] != f["observed"] for f in of_change(traded, "broken"))


def test_a_broken_case_fails_on_the_head_alone(traded, callfuzz):
    saved = [p for p in traded.out.glob("*.json") if files.read_json(p).get("change") == "broken"]
    codes = [
        callfuzz("check", saved[0], "--parser-command", command(edit)).returncode
        for edit in ("trims", "one-call")
    ]
    assert codes == [1, 0]


def test_every_report_leads_with_what_broke(traded, callfuzz):
    for name in ("report.md", "report.html"):
        text = (traded.out / name).read_text(encoding="utf-8")
        assert 0 < text.index("Broken by you") < text.index("Fixed by you")
    shown = callfuzz("report", traded.out).stdout
    assert 0 <= shown.index("BROKEN") < shown.index("FIXED")
    tests = ElementTree.parse(traded.out / "junit.xml").findall(".//testcase")
    failing = [test.get("name") for test in tests if test.find("failure") is not None]
    assert failing
    assert all(name.startswith("broken: ") for name in failing)


@pytest.mark.parametrize("head", [[], ["trims-newlines"]], ids=["whole", "half"])
def test_a_fix_alone_passes(compare, head):
    done = compare(head, ["trims"])
    assert (done.returncode, of_change(done, "broken")) == (0, [])
    assert of_change(done, "fixed")


@pytest.mark.parametrize(("flags", "code"), [((), 0), (("--fail-on", "changed"), 1)])
def test_a_change_with_no_right_answer_fails_only_if_asked(compare, flags, code):
    done = compare(["forgives"], [], *flags)
    assert (done.returncode, of_change(done, "broken")) == (code, [])
    assert of_change(done, "changed")
    failures = ElementTree.parse(done.out / "junit.xml").getroot().get("failures")
    assert (failures != "0") == bool(code)


def test_the_same_text_sent_later_is_a_change(compare):
    done = compare(["waits"], [])
    assert (done.returncode, of_change(done, "broken")) == (0, [])
    assert {"sent-later" in change["signature"] for change in of_change(done, "changed")} == {True}


def test_the_pinned_crates_do_not_differ_from_themselves(callfuzz, engines):
    done = callfuzz("run", "--against", "pinned", "--cases", 600, "--seed", 3, "--json")
    assert (done.returncode, done.json["changes"], of_change(done, "broken")) == (0, [], [])
    assert of_change(done, "there-before")
    assert (done.json["cases"], done.json["sources"]["scrambled"] > 200) == (600, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--against", "main"), "needs --dynamo"),
        (("--against", "pinned", "--parser-command", command()), "--against mine=COMMAND"),
        (("--against", "v1=banana"), "banana"),
        (("--fail-on", "changed"), "--against"),
    ],
)
def test_a_base_that_cannot_be_had_is_refused_by_name(callfuzz, flags, message):
    done = callfuzz("run", *flags)
    assert (done.returncode, message in done.stderr) == (2, True)
