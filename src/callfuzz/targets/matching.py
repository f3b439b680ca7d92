"""This side of a worker that matches text against grammars.

A tag is the text that names a grammar to its worker. For XGrammar it is a structural tag.
"""

import json
from collections.abc import Sequence
from itertools import groupby

from callfuzz.result import Failure, Outcome, outcome_from_json
from callfuzz.targets.worker import Worker
from callfuzz.walk import Walk


class Matching:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker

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
