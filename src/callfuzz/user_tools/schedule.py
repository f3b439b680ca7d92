"""A user's tools as a source of work: the fixed pass, drawn values, findings and remedies."""

import math
from collections.abc import Container, Iterator
from functools import partial
from itertools import chain, count, cycle, islice, product

from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.runner.events import Done
from callfuzz.runner.plan import Unit
from callfuzz.runner.source import Stage
from callfuzz.targets.engines import Engines
from callfuzz.user_tools.modes import targets_in
from callfuzz.user_tools.remedies import Remedies, find_remedies
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.tasks import ToolResult, drawn_pass, fixed_pass, to_explain

_DRAWS_PER_UNIT = 12
# Small schemas run out of new calls. Drawing ends after this many fruitless units for each.
_FRUITLESS_UNITS = 3
_SMALLEST_ROUND = 24


class ToolSchedule:
    """A shard takes every nth tool, and its share of a budget of cases."""

    def __init__(self, survey: Survey, done: Container[int], engines: Engines) -> None:
        self._survey, self._record, self._done = survey, survey.record, done
        self._targets = targets_in(survey.mode, survey.record.plan.families, engines)
        survey.grammar_targets = [t for t, v in engines.targets.items() if v.about.is_grammar]

    def stages(self) -> Iterator[Stage]:
        survey, record = self._survey, self._record
        number, shards = record.plan.shard
        indexes = count(number - 1, shards)
        tools = islice(survey.tools.values(), number - 1, None, shards)
        yield Stage(
            Unit(index, task=partial(fixed_pass, own=own, targets=self._targets))
            for own, index in zip(tools, indexes, strict=False)
            if index not in self._done
        )
        survey.fixed_pass_end = survey.fixed_pass_end or (record.seconds, record.tally.cases)
        yield from self._drawing(indexes)
        yield Stage(chain(map(self._remedies_in, self._targets), to_explain(survey.rows)))

    def _remedies_in(self, family: str) -> Unit:
        rows = [row for row in self._survey.rows if row.family == family]
        options = self._record.plan.engines
        task = partial(find_remedies, rows=rows, tools=self._survey.tools, options=options)
        return Unit(-1, family, task=task, is_extra=True)

    def _drawing(self, indexes: Iterator[int]) -> Iterator[Stage]:
        """In rounds, so that a budget of cases ends at the same unit whoever runs them."""
        survey, plan, tally = self._survey, self._record.plan, self._record.tally
        drawings = {
            t: c.drawing for t in survey.tools if (c := survey.coverage.get(t)) and c.drawing
        }
        places = list(product(self._targets, drawings))
        if not (places and survey.fixed_pass_end and (plan.seconds or plan.cases)):
            return

        def unit(index: int, family: str, tool: str) -> Unit:
            own, drawing = survey.tools[tool], drawings[tool]
            task = partial(drawn_pass, own=own, drawing=drawing, seed=plan.seed)
            return Unit(index, family, tuple(self._targets[family]), task, _DRAWS_PER_UNIT)

        units = (unit(i, *place) for i, place in zip(indexes, cycle(places)) if i not in self._done)
        seconds, cases = survey.fixed_pass_end
        until = plan.seconds and seconds + plan.seconds
        enough = cases + plan.cases / plan.shard[1] if plan.cases else math.inf
        patience, fruitless = _FRUITLESS_UNITS * len(places), 0
        while (
            tally.cases < enough
            and fruitless < patience
            and self._record.seconds < (until or math.inf)
        ):
            before = tally.cases
            size = math.ceil(
                min(max(patience, _SMALLEST_ROUND), (enough - before) / _DRAWS_PER_UNIT)
            )
            yield Stage(islice(units, size), until)
            fruitless = fruitless + size if tally.cases == before else 0

    def finish(self, done: Done) -> None:
        survey = self._survey
        if isinstance(done.result, Remedies):
            survey.remedies = done.result.merged(survey.remedies)
        elif isinstance(done.result, ToolResult):
            if done.result.coverage:
                survey.coverage[done.result.tool] = done.result.coverage
            for row in done.result.rows:
                survey.add(row)
            tried = f"{len(survey.coverage):,} of {len(survey.tools):,} tools"
            self._record.status = "drawing hostile values" if survey.fixed_pass_end else tried

    def reward(self, finding: Finding) -> None:
        """Every tool gets the same share, whatever is found."""

    def state(self) -> JsonObject:
        return self._survey.state()
