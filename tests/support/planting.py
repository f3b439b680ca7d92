"""Targets with one planted fault, and a small run to catch it with."""

import copy
from dataclasses import replace

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Tool
from callfuzz.finding import Finding
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.runner.events import OwnFault
from callfuzz.runner.plan import Plan, Unit
from callfuzz.runner.units import Job, UnitRunner
from callfuzz.targets.engines import Setup
from callfuzz.targets.target import Description
from callfuzz.turn import Invocation, Turn

PLANTED = "planted"


class Planted:
    """Returns what `behave` makes of each case."""

    def __init__(self, behave, about=None):
        self.behave = behave
        self.about = about or Description(PLANTED, "stream", PLANTED, "1", frozenset(FAMILIES))

    def run(self, cases):
        return [self.behave(case) for case in cases]


def right(case):
    return read(case).result


def with_values(change):
    """A parser that is right but for what `change` does to each value of the arguments."""

    def behave(case):
        def changed(call):
            arguments = exact_json.loads(call.arguments)
            values = {k: exact_json.transform(v, change) for k, v in arguments.items()}
            return replace(call, arguments=exact_json.dumps(values))

        return replace(right(case), calls=tuple(map(changed, right(case).calls)))

    return behave


def among(engines, target):
    """The real engines, with this target as the one under test."""
    mixed = copy.copy(engines)
    mixed.targets = engines.targets | {target.about.name: target}
    mixed.selected = [target.about.name]
    return mixed


def fuzz(engines, targets, *, family="deepseek_v41", cases=300, entries=(), seed=1, **settings):
    """The findings of one unit of work."""
    events = []
    job = Job(Plan(seed, cases=cases, **settings), Setup(()), entries)
    UnitRunner(job, engines, events.append).run(Unit(0, family, tuple(targets), size=cases), None)
    assert not [event for event in events if isinstance(event, OwnFault)]
    return [event for event in events if isinstance(event, Finding)]


def written(arguments, family="deepseek_v4", *, schema=None, content="", **settings):
    """A case with one call to `f`."""
    reasoning = settings.get("starts_in_reasoning", False)
    turn = Turn((Invocation("f", arguments),), content)
    text = FAMILIES[family].write(turn, in_reasoning=reasoning)
    return Case(family, (Tool("f", schema or schemas.infer(arguments)),), (text,), **settings)
