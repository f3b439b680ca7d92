"""The manual's Python runs, its commands parse, its links lead somewhere, and it is current."""

import re
import runpy
import shlex
import tomllib
from configparser import ConfigParser
from itertools import takewhile
from pathlib import Path

import click
import pytest
from hypothesis import settings

from callfuzz.cli import callfuzz as commands
from callfuzz.cli.settings import Settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:\$ )?(?:\w+=\S* )*(?:callfuzz|\./dev) (.*)")
SHELL_SYNTAX = re.compile(r"\d?[<>|&;]")


def blocks(page, *languages):
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    return [code for language, code in fences if language in languages]


def pages_with(*languages):
    found = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


def command_lines():
    """Each with whether it is whole. In running text, a command may be named without arguments."""
    for page in PAGES:
        fenced = "".join(blocks(page, "sh", "bash", "console", "")).replace("\\\n", " ")
        prose = FENCE.sub("", page.read_text(encoding="utf-8"))
        lines = [(line, True) for line in fenced.splitlines()]
        lines += [(span, False) for span in re.findall(r"`([^`]+)`", prose)]
        for line, whole in dict.fromkeys(lines):
            if match := COMMAND.fullmatch(" ".join(line.split())):
                yield pytest.param(match[1], whole, id=f"{page.name}: {match[0]}")


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"`[^`\n]+`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for link in set(re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose)):
        path, _, anchor = link.partition("#")
        linked = page.parent / path if path else page
        assert linked.exists(), link
        assert not anchor or anchor in anchors(linked), link


def test_the_readme_links_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_of_commands_and_families_is_current():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["reference_pages"]()
    assert "--against BASE" in pages[ROOT / "docs" / "commands.md"]
    for path, text in pages.items():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/generate.py"


@pages_with("python")
def test_the_python_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    settings.register_profile("docs", derandomize=True, database=None, max_examples=30)
    earlier, names = settings.get_current_profile_name(), {"__name__": page.stem}
    settings.load_profile("docs")
    try:
        for code in blocks(page, "python"):
            exec(compile(code, f"<{page.name}>", "exec"), names)
        for test in [value for name, value in names.items() if name.startswith("test_")]:
            test()
    finally:
        settings.load_profile(earlier)


@pages_with("toml")
def test_the_settings_are_valid(page, tmp_path):
    for text in blocks(page, "toml"):
        assert tomllib.loads(text)
        (tmp_path / "pyproject.toml").write_text(text, encoding="utf-8")
        Settings(tmp_path, commands).defaults("run")


@pytest.mark.parametrize(("line", "whole"), list(command_lines()))
def test_the_command_line_parses(line, whole):
    words = shlex.split(line, comments=True)
    check(list(takewhile(lambda word: not SHELL_SYNTAX.match(word), words)), whole)


@pytest.mark.parametrize(
    "line", ["rum", "run --sead 1", "run --time soon", "tox -e lints", "promote"]
)
def test_a_wrong_command_line_would_be_caught(line):
    with pytest.raises((AssertionError, click.UsageError)):
        check(line.split(), whole=True)


def check(words, whole):
    name, *arguments = words
    if name == "tox":
        tox = ConfigParser()
        tox.read(ROOT / "tox.ini")
        for environment in arguments[1].split(",") if arguments[:1] == ["-e"] else ():
            assert f"testenv:{environment}" in tox or environment.isupper()
    elif name not in ("test", "uv", "--help", "--version") and not name.isupper():
        command = commands.get_command(None, name)
        assert command, f"there is no command {name}"
        try:
            command.make_context(name, arguments)
        except click.exceptions.Exit:
            pass  # It asked for help.
        except (click.BadParameter, click.BadOptionUsage):
            if whole:
                raise
