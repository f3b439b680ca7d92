"""A family that a user describes in a file of their own."""

import re
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings

from callfuzz import Call, Result
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.formats import ALIASES, FAMILIES, family_named, load_families, registry
from callfuzz.formats.built_in import BUILT_IN
from callfuzz.formats.family import NATIVE
from callfuzz.oracles import read
from callfuzz.strategies import cases
from callfuzz.testing import assert_parses
from callfuzz.turn import Invocation

ROOT = Path(__file__).parents[2]
IMPORT = "from callfuzz.formats import FAMILIES, Family, Reasoning\n"


@pytest.fixture(autouse=True)
def _forget_families():
    families, aliases = dict(FAMILIES), dict(ALIASES)
    yield
    for table, before in ((FAMILIES, families), (ALIASES, aliases)):
        table.clear()
        table.update(before)
    registry._load_file.cache_clear()
    registry._load_installed.cache_clear()


def load(tmp_path, source):
    (path := tmp_path / "mine.py").write_text(IMPORT + source, encoding="utf-8")
    load_families([path])


def check(family, parser):
    @settings(deadline=None, max_examples=25, derandomize=True, database=None)
    @given(cases(family, hazards=False))
    def parses(case):
        assert_parses(parser, case)

    parses()


def test_the_example_tells_its_own_parser_from_one_for_other_markers():
    load_families([ROOT / "examples/acme_family.py"] * 2)
    parse = runpy.run_path(str(ROOT / "examples/worker.py"))["parse"]

    def parser(case):
        content, calls = parse(case.text)
        return Result(content=content, calls=tuple(Call(*call) for call in calls))

    with pytest.raises(AssertionError, match="got none"):
        check("acme", parser)
    parse.__globals__.update(OPENER="<|act|>", CLOSER="<|done|>")
    check("acme", parser)
    assert FAMILIES["acme"].special_tokens == ("<|act|>", "<|done|>")


def test_the_manuals_own_format_loads_and_is_drawn(tmp_path):
    page = (ROOT / "docs/own-format.md").read_text(encoding="utf-8")
    load(tmp_path, re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1])
    check("arrow", lambda case: read(case).result)


@pytest.mark.parametrize("base", BUILT_IN, ids=lambda family: family.name)
def test_a_variant_writes_and_reads_its_own_markers(base):
    roles = [role for role in base.markers if role.startswith(("invoke", "block"))]
    family = base.variant("mine", markers={role: f"[§{role}§]" for role in roles})
    cases(family)
    text = family.write_calls([Invocation("f", {})], NATIVE)
    assert family_named("mine") is family
    assert not any(base.markers[role] in text for role in roles)


def test_a_variant_with_other_reasoning_tags_keeps_them_whole(tmp_path):
    tags = 'Reasoning("[THINK]", "[/THINK]", opened_by="model")'
    load(tmp_path, f'M = FAMILIES["glm47"].variant("mine", aliases=("my-own",), reasoning={tags})')
    assert read(Case("my_own", (), ("[THINK]Hm.[/THINK]Hi.",))).result == Result("Hm.", "Hi.")
    assert family_named("mine").legal_cuts("[THINK]a") == [7]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("x = 1 / 0", "line 2: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "line 2: SystemExit"),
        ('Q = FAMILIES["qwen25"]', "defines no family"),
        ('M = FAMILIES["qwen25"].variant("hermes")', "named 'hermes' already"),
        ('M = FAMILIES["qwen25"].variant("My Model")', "only a-z"),
        ('M = FAMILIES["qwen25"].variant("m", markers={"invoke_opener": "<"})', "Did you mean"),
        ('M = FAMILIES["qwen25"].variant("m", markers={"invoke-opener": ""})', "not empty"),
        ('M = FAMILIES["qwen25"].variant("m", special_tokens="<a>")', "tuple of strings"),
        ('M = FAMILIES["qwen25"].variant("m", colour=1)', "colour"),
        ('M = FAMILIES["qwen25"].variant("m", reader="dsml:read")', "block-opener"),
        ('M = FAMILIES["qwen25"].variant("m", writer=lambda *_: "call")', "m writes .* reads as"),
    ],
)
def test_a_wrong_file_is_a_usage_error_that_names_it(tmp_path, source, complaint):
    with pytest.raises(UsageError, match=rf"mine\.py: .*{complaint}"):
        load(tmp_path, source)
    assert "m" not in FAMILIES


def test_a_missing_file_is_a_usage_error(tmp_path):
    with pytest.raises(UsageError, match=r"none\.py: there is no such"):
        load_families([tmp_path / "none.py"])


def test_a_second_family_cannot_take_a_name():
    with pytest.raises(UsageError, match="already"):
        cases(replace(FAMILIES["qwen25"], lead=""))


def test_an_installed_package_adds_its_family(tmp_path, monkeypatch):
    (tmp_path / "shipped.py").write_text(IMPORT + 'M = FAMILIES["jamba"].variant("shipped")')
    (about := tmp_path / "shipped-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: shipped\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[callfuzz.families]\nshipped = shipped:M\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry._load_installed.cache_clear()
    assert family_named("shipped").markers == FAMILIES["jamba"].markers
