"""What `run` and `report` do in addition for a user's own tools."""

from dataclasses import replace
from pathlib import Path

from callfuzz.cli import INTERRUPTED
from callfuzz.cli.family_flags import deployment, is_given
from callfuzz.cli.options import print_json
from callfuzz.cli.tool_flags import ToolFlags, refuse
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.reports.progress import say
from callfuzz.reports.terminal import console
from callfuzz.reports.user_tools.as_json import survey_json
from callfuzz.reports.user_tools.overview import ToolsOverview
from callfuzz.reports.user_tools.summary import show_survey
from callfuzz.runner.record import Record
from callfuzz.targets.engines import Engines
from callfuzz.user_tools.baseline import read_baseline, write_baseline
from callfuzz.user_tools.fixing.second_pass import fixed_schema
from callfuzz.user_tools.fixing.writing import destinations, write_tools
from callfuzz.user_tools.guidance import with_corrections, with_log
from callfuzz.user_tools.modes import in_mode
from callfuzz.user_tools.reading.calls import read_calls
from callfuzz.user_tools.reading.documents import Source
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.toolbox import Toolbox, load_tools
from callfuzz.user_tools.schedule import ToolSchedule
from callfuzz.user_tools.survey import Survey
from callfuzz.visible import safe

_OF_FUZZING_ONLY = ("fuzzer", "sources", "hazards", "split_tokens", "against")


class ToolRun:
    """The survey that the flags ask for. A run that is resumed keeps its own tools."""

    def __init__(self, own: ToolFlags, record: Record, *, resumed: bool) -> None:
        refuse(_OF_FUZZING_ONLY, "does not go with --tools or --mcp")
        self._files: list[tuple[Path, Source]] = []
        self.survey = self._planned(own, record, resumed) if own else Survey.of(record)
        if self.survey.fix_to and not own:  # The user's files are not kept with the run.
            say("To write the fixed tools, resume with --tools and --fix-to")
            self.survey.fix_to = None

    def _planned(self, own: ToolFlags, record: Record, resumed: bool) -> Survey:
        if own.save_baseline and record.plan.shard != (1, 1):
            raise UsageError("a shard cannot save a baseline; `report --json` of all shards is one")
        if own.fix_to and record.plan.shard != (1, 1):
            raise UsageError("--fix-to does not go with --shard, as a shard tries only some tools")
        mode, baseline = own.schema_mode, read_baseline(own.baseline) if own.baseline else None
        if baseline and baseline.mode != mode:
            raise UsageError(
                f"{own.baseline} was made with --schema-mode {baseline.mode}; add that"
            )
        toolbox = _toolbox(own)
        tools = {tool.label: in_mode(tool, mode) for tool in toolbox.tools}
        survey = Survey.of(record) if record.source else Survey(record, mode, tools)
        if (resumed and not record.source) or survey.mode != mode or survey.tools != tools:
            raise UsageError(
                "the run to resume has other tools or another mode; leave those flags out"
            )
        if (found := deployment()) and record.plan.families != (found.family,):
            raise UsageError("--model differs from the run to resume; leave it out")
        if own.fix_to:
            as_folder = any(path.is_dir() for path in own.tools)
            self._files = destinations(toolbox, own.fix_to, as_folder=as_folder)
        survey.notes, survey.fail_on, survey.baseline = toolbox.notes, own.fail_on, baseline
        survey.save_baseline = str(own.save_baseline.absolute()) if own.save_baseline else None
        survey.deployment = found or survey.deployment
        survey.fix_to = str(own.fix_to) if own.fix_to else None
        return survey

    def source(self, engines: Engines) -> ToolSchedule:
        return ToolSchedule(self.survey, self.survey.record.done, engines)

    def conclude(self, folder: Path, as_json: bool) -> int:
        """Only a whole run writes the user's files."""
        survey = self.survey
        if survey.is_whole():
            self._write_fixed_tools()
        code = conclude_survey(survey, folder, as_json)
        if survey.is_whole() and survey.save_baseline:
            write_baseline(Path(survey.save_baseline), survey.mode, survey.rows)
            say(f"Saved the baseline in {survey.save_baseline}")
        return code if survey.record.finished else INTERRUPTED

    def _write_fixed_tools(self) -> None:
        fixes = {}
        for label, fix in self.survey.fixes.items():
            own = self.survey.tools[label]
            fixes[own.as_declared] = own.holds, fix

        def new_schema(declared: OwnTool) -> JsonObject | None:
            """A tool may be declared several times, each with descriptions of its own."""
            if declared.tool not in fixes:
                return None
            holds, fix = fixes[declared.tool]
            return fixed_schema(replace(declared, holds=holds), fix.changes)

        write_tools(self._files, new_schema)


def _toolbox(own: ToolFlags) -> Toolbox:
    toolbox, unused = with_corrections(load_tools(own.tools, own.mcp), own.holds)
    for correction in unused:
        # Settings may serve several lists of tools.
        if is_given("holds"):
            raise UsageError(f"--holds {correction} names no argument of these tools")
        say(safe(f"The setting holds = {correction!r} names no argument of these tools"))
    return (with_log(toolbox, read_calls(own.calls)) if own.calls else toolbox).select(own.tool)


def conclude_survey(survey: Survey, folder: Path | None, as_json: bool) -> int:
    """Prints the verdict, and returns the exit code."""
    if as_json:
        print_json({"out": folder and str(folder), **survey_json(survey)})
    else:
        show_survey(console(), ToolsOverview(survey, folder))
    if survey.record.finished and survey.exit_code() == 2:
        raise UsageError("no call of any tool could be judged; the report says why")
    return survey.exit_code()
