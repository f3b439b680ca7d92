"""A user's own calls, written in each family's format and sent through each target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from callfuzz.case import Case
from callfuzz.errors import UsageError, located
from callfuzz.exact_json import JsonObject
from callfuzz.formats import FAMILIES
from callfuzz.result import Acceptance, Failure, Outcome
from callfuzz.triage.judge import Judge
from callfuzz.turn import Invocation
from callfuzz.user_tools.probes.fixed import FixedPass
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.toolbox import Toolbox
from callfuzz.user_tools.scopes import row_of
from callfuzz.user_tools.trial import Trial, Tried
from callfuzz.user_tools.verdicts import Row
from callfuzz.user_tools.wire import Wire
from callfuzz.validation import check_schema, schema_errors


@dataclass(frozen=True)
class OwnCall:
    # Where in a log it stands.
    place: str
    own: OwnTool
    probe: Probe
    schema_errors: list[str]


@dataclass(frozen=True)
class Passage:
    """What becomes of one call in one family."""

    call: OwnCall
    # As the template writes it.
    case: Case
    results: dict[str, Outcome]
    rows: list[Row]

    @property
    def is_intact(self) -> bool:
        return not any(row.problems for row in self.rows)


def own_calls(toolbox: Toolbox, calls: Sequence[tuple[str, Invocation]]) -> Iterator[OwnCall]:
    bases: dict[str, JsonObject] = {}
    for place, call in calls:
        with located(place):
            if not (named := toolbox.by_name.get(call.name)):
                raise toolbox.no_such_tool(call.name)
            own, *others = named
            if others and own.label != call.name:
                labels = ", ".join(other.label for other in named)
                raise UsageError(f"several tools are named {call.name!r}: {labels}; use --tool")
            if own.label not in bases:
                check_schema(own.tool)
                bases[own.label] = FixedPass(own).least_call
            errors = list(map(str, schema_errors(own.tool, call.arguments)))
        probe = Probe(
            call.arguments, dict.fromkeys(call.arguments, True), bases[own.label], not errors
        )
        yield OwnCall(place, own, probe, errors)


def send(judge: Judge, call: OwnCall, family: str, targets: Sequence[str]) -> Passage:
    trial = Trial(judge, FAMILIES[family], call.own)
    results: dict[str, Outcome] = {}
    rows = []
    for target in targets:
        tried = trial.run(target, [call.probe])
        rows.append(row := row_of(trial, target, tried))
        if any(problem.effect == "forbidden" for problem in row.problems):
            cannot = Failure("unsupported", "the model cannot write this call")
            results[target] = Acceptance(False) if judge.is_grammar(target) else cannot
        elif not tried.cases:
            why = tried.unsupported or "its grammar forbids an invalid call"
            results[target] = Failure("unsupported", why)
        elif judge.is_grammar(target):
            results[target] = Acceptance(True)
        else:
            results[target] = trial.send(target, [call.probe], Tried())[0].outcome
    case = Wire(FAMILIES[family], call.own.tool).whole(call.probe.arguments)
    return Passage(call, case, results, rows)
