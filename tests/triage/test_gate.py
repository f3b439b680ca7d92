"""Which grammars can admit a text against a parser."""

from dataclasses import replace

import pytest
from planting import Planted, among, written

from callfuzz.result import Acceptance
from callfuzz.targets.target import Description
from callfuzz.triage.judge import Judge


@pytest.mark.parametrize(("parser", "answers"), [("vllm", True), ("mine", True), ("sglang", False)])
def test_a_parser_does_not_answer_for_what_only_a_rival_engine_admits(engines, parser, answers):
    about = Description("vllm-grammar", "grammar", "vllm", "1", frozenset({"glm45"}))
    judge = Judge(among(engines, Planted(lambda _: Acceptance(True), about)))
    native = written({"a": 1}, "glm45")
    without_newlines = replace(native, chunks=(native.text.replace("\n", ""),))
    assert judge.can_happen(native, parser)
    assert judge.can_happen(without_newlines, parser) == answers
