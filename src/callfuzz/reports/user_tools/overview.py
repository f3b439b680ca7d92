"""What every report says of a run on tools, so that they all agree with its exit code."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from callfuzz import exact_json
from callfuzz.exact_json import Json, JsonObject
from callfuzz.reports.grouping import grouped
from callfuzz.reports.user_tools import advice
from callfuzz.reports.user_tools.entries import Entry, entries, subject_of
from callfuzz.reports.user_tools.table import count_verdicts
from callfuzz.reports.user_tools.values import some, value_lines
from callfuzz.reports.words import counted, labelled, releases
from callfuzz.user_tools.fixing.second_pass import fixed_schema
from callfuzz.user_tools.modes import MODES
from callfuzz.user_tools.problems import EFFECTS
from callfuzz.user_tools.reading.dialects import undescribed
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.verdicts import FAILING, Sighting, Verdict

WORST_FIRST: tuple[Verdict, ...] = ("broken", "at-risk", "safe", "untried")
VERDICTS = (
    "Broken: a value that the argument would really hold does not get through. At risk: only a "
    "hostile value does not."
)
_MOST_LAUNCHES = 3
OF_THE_DEPLOYMENT = "Faults of the deployment, whatever the schema"
OF_A_SCHEMA = "What a tool's own schema brings about"


@dataclass(frozen=True)
class Edit:
    """One argument, or one keyword of the root, before and after. Empty if it is not there."""

    place: str
    old: str
    new: str


@dataclass(frozen=True)
class ToolEntry:
    label: str
    # The worst on any target.
    verdict: Verdict
    fails: bool
    # What its schema brings about, and the deployment's faults that matter to it.
    own: list[Entry]
    shared: list[Entry]
    edits: list[Edit]


class ToolsOverview:
    def __init__(self, survey: Survey, folder: Path | None = None) -> None:
        self.survey, self.record, self.changes = survey, survey.record, survey.changes
        self.folder, self.by_place = folder, count_verdicts(survey)
        reported = survey.reported()
        self.shared = entries((s for s in reported if s[1].scope == "deployment"), survey.tools)
        self.own = entries((s for s in reported if s[1].scope == "tool"), survey.tools)
        ranked = [s for entry in entries(reported, survey.tools) for s in entry.sightings]
        self.steps = list(advice.steps(survey, self.by_place, [s for s in ranked if s[1].everyday]))
        self.tools = sorted(
            self._tools(ranked), key=lambda t: (not t.fails, WORST_FIRST.index(t.verdict))
        )
        self.counts = Counter(tool.verdict for tool in self.tools)

    def _tools(self, ranked: list[Sighting]) -> Iterator[ToolEntry]:
        survey, failing, fixes = self.survey, self.survey.failing(), self.survey.fixes
        verdicts = grouped((row.tool, row.verdict) for row in survey.rows)
        by_tool: dict[str, list[Sighting]] = defaultdict(list)
        for row, problem in ranked:
            by_tool[row.tool] += [(row, problem)] * problem.counts
        for label in dict.fromkeys([*by_tool, *survey.tools]):
            own, shared = (
                entries((s for s in by_tool[label] if s[1].scope == scope), survey.tools)
                for scope in ("tool", "deployment")
            )
            verdict = min(verdicts.get(label, WORST_FIRST[-1:]), key=WORST_FIRST.index)
            tool, fix = survey.tools[label], fixes.get(label)
            edits = list(_edits(tool.schema, fixed_schema(tool, fix.changes))) if fix else []
            shared = list(filter(self.matters, shared))
            yield ToolEntry(label, verdict, label in failing, own, shared, edits)

    def matters(self, entry: Entry) -> bool:
        return entry.verdict in ("broken", *FAILING[self.survey.fail_on])

    def is_cured(self, entry: Entry) -> bool:
        """By `--fix-to`, in every argument that the entry names."""
        return all(self.survey.cure(*sighting) for sighting in entry.like_the_example())

    def headline(self) -> str:
        places = {(row.family, row.target) for row in self.survey.rows}
        where = " on at least one target" if len(places) > 1 else ""
        tools = counted(len(self.tools), "tool")
        headline = f"Everyday values break {self.counts['broken']:,} of {tools}{where}."
        if untried := self.counts["untried"]:
            headline += f" {counted(untried, 'tool')} could not be tried."
        return headline

    def since_the_baseline(self) -> str:
        if not (changes := self.changes):
            return ""
        new, fixed = counted(len(changes.new), "new problem"), len(changes.fixed)
        return f"Since the baseline: {new}, {fixed:,} fixed, {changes.unchanged:,} unchanged."

    def result(self) -> str:
        """Why the run exits as it does."""
        survey, code = self.survey, self.survey.exit_code()
        rule = f"--fail-on {survey.fail_on}" + (" and the baseline" if survey.baseline else "")
        failing = sum(tool.fails for tool in self.tools)
        if code > 1:
            own = "callfuzz itself has a fault, and run.state has more"
            return f"The run fails: {own if code == 3 else 'no call could be judged'}."
        if not self.record.finished:
            return "The run is not finished."
        reasons = [f"{counted(failing, 'tool')} under {rule}"] * bool(failing)
        if survey.fuzzed:
            reasons.append(f"{counted(len(survey.fuzzed), 'new finding')} from fuzzing")
        return f"The run fails on {' and '.join(reasons)}." if code else f"The run passes {rule}."

    def assumptions(self) -> list[str]:
        """A line that starts with a space holds flags."""
        survey, launch = self.survey, self.survey.launch()
        lines = [survey.deployment.in_words()] if survey.deployment else []
        if len(launch) > _MOST_LAUNCHES:
            lines.append("Servers have their default settings. --family shows the launch flags.")
        else:
            for place, flags in launch.items():
                server = place.partition("/")[2]
                lines.append(f"This assumes {server} with default settings, launched with:")
                lines.append(f"  {flags}")
        if len(launch) < len({(row.family, row.target) for row in survey.rows}):
            lines.append(f"Mode {survey.mode}: {MODES[survey.mode]}.")
        return lines

    def details(self, entry: Entry) -> list[tuple[str, str]]:
        """Labelled lines, but for the values."""
        row, problem = entry.sightings[0]
        marked = ", marked destructive" if self.survey.tools[row.tool].destructive else ""
        effect = "" if problem.about.blame == "server" else f"; {EFFECTS[problem.effect]}"
        return [
            ("example", f"{subject_of((row, problem))}{marked}{effect}"),
            ("on", entry.places()),
            ("remedy", self.survey.remedy(row, problem)),
        ]

    def in_plain_text(self, entry: Entry) -> str:
        example, *rest = self.details(entry)
        values = ((line.label, str(line)) for line in value_lines(entry.problem))
        lines = textwrap.indent(labelled([example, *values, *rest]), "  ")
        title = f"{entry.problem.cause} in {some(entry.subjects(), 8)}: {entry.summary}"
        return f"{title}\n{lines}"

    def fixed(self) -> list[str]:
        keys = self.changes.fixed if self.changes else ()
        by_place = grouped((f"{key.cause} on {key.family}/{key.target}", key.tool) for key in keys)
        return [f"{where}: {some(sorted(set(tools)), 4)}" for where, tools in by_place.items()]

    def not_tried(self) -> list[str]:
        lines = [
            f"{tool}{'' if skip.argument is None else f'({skip.argument})'}: {skip.reason}"
            for tool, skips in self.survey.skipped.items()
            for skip in skips
        ]
        declined = Counter(
            f"{row.family}/{row.target}: {row.unsupported}"
            for row in self.survey.rows
            if row.verdict == "untried" and row.unsupported
        )
        lines += [f"{counted(count, 'tool')} on {why}" for why, count in declined.items()]
        return [*lines, *self.survey.notes]

    def effort(self) -> str:
        record, arguments = self.record, self.survey.argument_counts()
        return (
            f"Tried {arguments['tried']:,} of {counted(arguments['total'], 'argument')}: "
            f"{record.tally.cases:,} cases in {record.seconds:.0f} s, seed {record.plan.seed}, "
            f"on {releases(record.engines)}"
        )


def _edits(old: JsonObject, new: JsonObject) -> Iterator[Edit]:
    before, after = (_parts(undescribed(schema)) for schema in (old, new))
    for place in before | after:
        if before.get(place) != after.get(place):
            yield Edit(place, before.get(place, ""), after.get(place, ""))


def _parts(schema: JsonObject) -> dict[str, str]:
    parts = {key: value for key, value in schema.items() if key != "properties"}
    parts |= {f"properties.{key}": sub for key, sub in schema.get("properties", {}).items()}
    return {place: exact_json.dumps(_less_wording(value)) for place, value in parts.items()}


def _less_wording(value: Json) -> Json:
    """They never change, and would hide what does."""
    if not isinstance(value, dict):
        return value
    is_wording = {"title", "description"}.__contains__
    return {k: v for k, v in value.items() if not (is_wording(k) and isinstance(v, str))}
