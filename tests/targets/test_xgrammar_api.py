"""Holds the binding, which uses XGrammar's private API, to the public one."""

import json
import subprocess
import sys
from importlib.metadata import version

import pytest
from python_engines import interpreter

from callfuzz.formats import FAMILIES
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches
from callfuzz.targets.xgrammar.worker import BUILTINS

# The public API imports torch, and vLLM's environment has it.
pytestmark = [pytest.mark.slow, pytest.mark.peers]

PUBLIC = """
import xgrammar

def builtin_tag(model, **request):
    return xgrammar.get_model_structural_tag(model, **request).model_dump_json()

class Matcher:
    def __init__(self, tag, with_vocabulary):
        vocabulary = [bytes([byte]) for byte in range(256)]
        tokenizer = xgrammar.TokenizerInfo(vocabulary, xgrammar.VocabType.RAW)
        grammar = xgrammar.GrammarCompiler(tokenizer).compile_structural_tag(tag)
        self.matcher = xgrammar.GrammarMatcher(grammar, terminate_without_stop_token=True)
        self.accept, self.can_end = self.matcher.accept_string, self.matcher.is_completed

    def next_bytes(self):
        mask = xgrammar.allocate_token_bitmask(1, 256)
        self.matcher.fill_next_token_bitmask(mask)
        return [byte for byte in range(256) if int(mask[0, byte // 32]) & 1 << byte % 32]
"""
PRIVATE = "from callfuzz.targets.xgrammar.binding import Matcher, builtin_tag"
QUESTIONS = """
import importlib.metadata, json, sys

answers = []
for model, tools, text in json.load(sys.stdin):
    tag = builtin_tag(model, tools=tools, tool_choice="required", reasoning="disabled")
    data = text.encode()
    try:
        whole, half = Matcher(tag, with_vocabulary=False), Matcher(tag, with_vocabulary=True)
    except RuntimeError:
        answers.append({"tag": tag, "accepts": "refused"})
        continue
    answers.append({
        "tag": tag,
        "accepts": whole.accept(data) and whole.can_end(),
        "half": [half.accept(data[: len(data) // 2]), half.can_end(), half.next_bytes()],
    })
print(json.dumps([importlib.metadata.version("xgrammar"), answers]))
"""


def questions():
    for family, model in BUILTINS.items():
        strategy = sample_batches(FAMILIES[family], size=2, sources=("written", "near-miss"))
        for batch in examples(strategy, seed=0, attempts=6):
            for case in (sample.case for sample in batch):
                tools = [{"type": "function", "function": tool.to_json()} for tool in case.tools]
                yield model, tools, case.text


def test_the_binding_answers_as_the_public_api_does():
    asked = json.dumps(list(questions()), default=float)

    def answers(python, api):
        command = [python, "-P", "-c", api + QUESTIONS]
        return json.loads(subprocess.check_output(command, input=asked, text=True).splitlines()[-1])

    release, public = answers(interpreter("vllm", progress=print), PUBLIC)
    assert release == version("xgrammar"), "pin vLLM's environment to the same XGrammar"
    assert answers(sys.executable, PRIVATE)[1] == public
    assert {answer["accepts"] for answer in public} >= {True, False}
