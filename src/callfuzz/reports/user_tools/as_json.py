"""A run on tools as the document that `--json` prints."""

from dataclasses import asdict

from callfuzz.exact_json import JsonObject
from callfuzz.user_tools.baseline import Changes
from callfuzz.user_tools.causes import CAUSES
from callfuzz.user_tools.fixing.second_pass import Fix, fixed_schema
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.verdicts import Row, sightings


def survey_json(survey: Survey) -> JsonObject:
    found = list(sightings(survey.rows))
    causes = dict.fromkeys(problem.cause for _, problem in found)
    deployment = survey.deployment and asdict(survey.deployment) | {"launch": survey.launch()}
    return {
        **survey.record.to_json(),
        **({"deployment": deployment} if deployment else {}),
        "mode": survey.mode,
        "arguments": survey.argument_counts(),
        "tools": [_row(survey, row) for row in survey.rows],
        "causes": {cause: CAUSES[cause].summary for cause in causes},
        "unsendable": [_sighting(survey, row, p) for row, p in found if p.about.unsendable],
        "skipped": [
            {"tool": tool, **asdict(skip)}
            for tool, skips in survey.skipped.items()
            for skip in skips
        ],
        "fixes": [_fix(survey, tool, fix) for tool, fix in survey.fixes.items()],
        "notes": list(survey.notes),
        "baseline": (changes := survey.changes) and _changes(survey, changes),
    }


def _fix(survey: Survey, tool: str, fix: Fix) -> JsonObject:
    changes = [asdict(change) for change in fix.changes]
    cured = [key._asdict() for key in fix.cured]
    schema = fixed_schema(survey.tools[tool], fix.changes)
    return {"tool": tool, "changes": changes, "cured": cured, "schema": schema}


def _row(survey: Survey, row: Row) -> JsonObject:
    return {
        **_place(row),
        "destructive": survey.tools[row.tool].destructive,
        "cases": row.cases,
        "verdict": row.verdict,
        **({"unsupported": row.unsupported} if row.unsupported and not row.cases else {}),
        "problems": [_problem(survey, row, problem) for problem in row.problems],
    }


def _problem(survey: Survey, row: Row, problem: Problem) -> JsonObject:
    return problem.to_json() | {"remedy": survey.remedy(row, problem)}


def _sighting(survey: Survey, row: Row, problem: Problem) -> JsonObject:
    return _place(row) | _problem(survey, row, problem)


def _changes(survey: Survey, changes: Changes) -> JsonObject:
    return {
        "new": [_sighting(survey, *sighting) for sighting in changes.new],
        "fixed": [key._asdict() for key in changes.fixed],
        "unchanged": changes.unchanged,
    }


def _place(row: Row) -> JsonObject:
    return {"tool": row.tool, "family": row.family, "target": row.target}
