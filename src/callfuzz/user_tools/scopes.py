"""Tells the deployment's faults from the tool's, by sending the value in the plainest tool."""

from dataclasses import replace
from functools import lru_cache

from callfuzz import exact_json, schemas
from callfuzz.case import Tool
from callfuzz.formats.family import Family
from callfuzz.triage.judge import Judge
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.trial import Trial, Tried
from callfuzz.user_tools.verdicts import Row

# No schema has a say in these.
_OF_ANY_TOOL = ("closer-in-value", "null-omitted", "argument-order")


def row_of(trial: Trial, target: str, tried: Tried) -> Row:
    """With the scope of each problem that it keeps."""
    row = Row(trial.own.label, trial.family.name, target, len(tried.cases), tried.unsupported)
    row.add(tried.problems)
    for key, problem in row.worst.items():
        if _is_of_any_tool(trial, target, problem):
            row.worst[key] = replace(problem, scope="deployment")
    return row


def _is_of_any_tool(trial: Trial, target: str, problem: Problem) -> bool:
    if problem.cause in _OF_ANY_TOOL:
        return True
    # A model only sends a null because the schema offers it.
    if problem.sent is None or problem.about.blame == "server" or not problem.counts:
        return False
    values = list(problem.sent.values()) if problem.argument is None else [problem.sent]
    setting = trial.judge, trial.family, target, trial.own.tool.strict, trial.own.mode
    return problem.cause in _causes_in_a_plain_tool(*setting, exact_json.dumps(values))


@lru_cache(maxsize=1024)
def _causes_in_a_plain_tool(
    judge: Judge, family: Family, target: str, strict: bool | None, mode: str, values: str
) -> set[str]:
    arguments = {f"value{index}": value for index, value in enumerate(exact_json.loads(values))}
    tool = Tool("tool", schemas.infer(arguments), strict)
    # Held to its grammar as the user's tool is, but not to a server's rules for `strict`.
    own = OwnTool(tool, tool.name, "", described=replace(tool, strict=None), mode=mode)
    probe = Probe(arguments, dict.fromkeys(arguments, True))
    tried = Trial(judge, family, own).run(target, [probe])
    return {problem.cause for problem in tried.problems}
