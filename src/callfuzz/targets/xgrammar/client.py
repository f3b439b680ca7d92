"""This side of the XGrammar worker."""

import json
import sys
from collections.abc import Sequence
from itertools import groupby

from callfuzz.result import Failure, Outcome, outcome_from_json
from callfuzz.targets.worker import Worker, WorkerCommand
from callfuzz.walk import Walk

COMPILE_SECONDS = 8.0


class XGrammar:
    def __init__(self) -> None:
        argv = (sys.executable, "-P", "-m", "callfuzz.targets.xgrammar.worker")
        env = {"OPENBLAS_NUM_THREADS": "1"}  # numpy would start a spinning thread for each core.
        self.worker = Worker(WorkerCommand("xgrammar", argv, COMPILE_SECONDS, env))

    def match(self, pairs: Sequence[tuple[str, str]], *, may_go_on: bool = False) -> list[Outcome]:
        """For each tag and text, whether the grammar takes the whole text and can end there.

        With `may_go_on`, it need not be able to end.
        """
        outcomes: list[Outcome] = []
        for tag, group in groupby(pairs, key=lambda pair: pair[0]):
            head = f'{{"tag":{json.dumps(tag)},"may_go_on":{json.dumps(may_go_on)},"text":'
            first, *rest = (f"{head}{json.dumps(text)}}}" for _, text in group)
            outcome = outcome_from_json(self.worker.ask([first])[0])
            # A tag that does not compile would fail as slowly for each of its texts.
            if isinstance(outcome, Failure) and not self._compiles(tag, outcome):
                outcomes += [outcome] * (1 + len(rest))
            else:
                outcomes += [outcome, *map(outcome_from_json, self.worker.ask(rest))]
        return outcomes

    def follow(self, tag: str, walk: Walk) -> str | None:
        request = {"tag": tag, "pieces": list(walk.pieces), "endings": list(walk.endings)}
        text: str | None = self.worker.ask([json.dumps(request)])[0].get("text")
        return text

    def _compiles(self, tag: str, failure: Failure) -> bool:
        if failure.kind == "refused":
            return False
        return "error" not in self.worker.ask([json.dumps({"tag": tag, "text": ""})])[0]
