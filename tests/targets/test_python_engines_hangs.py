"""An engine's worker ends a parse that never returns, and carries on."""

import pytest

from callfuzz.case import Case, Tool
from callfuzz.formats import FAMILIES
from callfuzz.result import Call, Failure
from callfuzz.targets.engines import prepare
from callfuzz.targets.target import targets_of
from callfuzz.targets.worker import Worker
from callfuzz.targets.xgrammar.client import XGrammar
from callfuzz.turn import Invocation, Turn

pytestmark = [pytest.mark.slow, pytest.mark.peers]


def holding(value: object) -> Case:
    text = FAMILIES["gemma4"].write(Turn((Invocation("f", {"a": value}),)))
    return Case("gemma4", (Tool("f", {"type": "object"}),), (text,))


def test_the_worker_itself_ends_an_endless_loop_and_answers_the_next_case():
    (command,) = prepare(["sglang"]).commands
    worker = Worker(command)
    try:
        targets = {target.about.name: target for target in targets_of(worker, XGrammar())}
        # SGLang loops for ever on a bracket in a string in a nested array.
        endless, plain = targets["sglang"].run([holding([["]x"]]), holding("x")])
    finally:
        worker.close()
    assert endless == Failure("timeout", "was still running at its limit of CPU time")
    assert plain.calls == (Call("f", '{"a": "x"}'),)
