"""pytest as a fuzzer: `pytest -n auto -m fuzz [--hypothesis-profile=nightly]`."""

import io

import pytest
from hypothesis import given, settings
from rich.console import Console

from callfuzz.corpus.store import DEFAULT_USER_CORPUS
from callfuzz.finding import Finding
from callfuzz.formats import FAMILIES
from callfuzz.reports.grouping import groups, program
from callfuzz.reports.terminal import show_group
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.events import OwnFault
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.regression.loading import load_corpus
from callfuzz.runner.starting import RUNS
from callfuzz.strategies.choices import Draw
from callfuzz.strategies.samples import sample_batches
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.reference.engine import REFERENCE_GRAMMAR
from callfuzz.targets.registry import DEFAULT_TARGETS

SAVED = RunDirectory(RUNS / "pytest")
FOR_PARSERS = ("written", "written", "written", "cut-off", "broken")
FOR_GRAMMARS = ("written", "near-miss", "walk")


def hold(pipeline, family, target, profile):
    """Fails on the first fault that the pipeline does not know."""
    judge = pipeline.judge
    grammars = [judge.engines.grammar(target)] if judge.is_grammar(target) else []
    sources = FOR_GRAMMARS if grammars else FOR_PARSERS

    @profile
    @given(
        sample_batches(FAMILIES[family], size=4, drawing=Draw, sources=sources, matchers=grammars)
    )
    def keeps_every_property(samples):
        events = []
        # Hypothesis runs a failure again, and it must fail alike.
        fresh = Pipeline(judge.engines, (), events.append)
        fresh.explainer.known = fresh._of_mangled.known = pipeline.known
        fresh.examine(samples, [target])
        assert not [event for event in events if isinstance(event, OwnFault)]
        if new := [event for event in events if isinstance(event, Finding) and event.is_new()]:
            raise AssertionError(saved_and_shown(new))

    keeps_every_property()


def saved_and_shown(findings):
    text = io.StringIO()
    for finding in findings:
        SAVED.save_finding(finding)
    for group in groups(findings):
        show_group(Console(file=text, color_system=None, soft_wrap=True), group)
    paths = " ".join(dict.fromkeys(str(SAVED.path / f.file_name()) for f in findings))
    return (
        f"a new fault, shrunk and saved\n{text.getvalue()}"
        f"To file it in {DEFAULT_USER_CORPUS}: {program()} promote {paths}"
    )


def pipeline_for(engines, entries):
    return Pipeline(engines, entries, print)


@pytest.fixture(scope="module")
def pipeline(engines):
    return pipeline_for(engines, load_corpus(None))


def pytest_generate_tests(metafunc):
    """Only the engines know which families they have, so they are asked here."""
    if "target" in metafunc.fixturenames:
        with Engines(prepare([*DEFAULT_TARGETS, REFERENCE_GRAMMAR])) as engines:
            pairs = [(family, target) for family in FAMILIES for target in engines.serving(family)]
        metafunc.parametrize(("family", "target"), pairs)


@pytest.mark.fuzz
def test_has_no_new_fault(family, target, pipeline, pytestconfig):
    profile = settings.get_profile(pytestconfig.getoption("--hypothesis-profile") or "dev")
    hold(pipeline, family, target, profile)


def test_a_new_fault_fails_until_it_is_promoted(engines, callfuzz, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    profile = settings(settings.get_profile("dev"), derandomize=True, database=None)

    def attempt():
        entries = [e for e in load_corpus(None) if e.path.is_relative_to(DEFAULT_USER_CORPUS)]
        try:
            hold(pipeline_for(engines, entries), "deepseek_v41", "v1-batch", profile)
        except AssertionError as failure:
            return str(failure).rpartition(" promote ")[2].split()
        return []

    promoted = []
    while saved := attempt():
        assert set(saved).isdisjoint(promoted)
        assert callfuzz("promote", *saved).returncode == 0
        promoted += saved
    assert any("separator" in path for path in promoted)
