"""What `run` and `report` do in addition for a user's own tools."""

from pathlib import Path

from callfuzz.cli.options import print_json
from callfuzz.cli.tool_flags import ToolFlags, refuse
from callfuzz.errors import UsageError
from callfuzz.reports.progress import say
from callfuzz.reports.terminal import console
from callfuzz.reports.user_tools.summary import show_survey
from callfuzz.runner.record import Record
from callfuzz.user_tools.baseline import read_baseline, write_baseline
from callfuzz.user_tools.modes import in_mode
from callfuzz.user_tools.reading.toolbox import load_tools
from callfuzz.user_tools.survey import Survey

_OF_FUZZING_ONLY = ("fuzzer", "sources", "hazards", "split_tokens", "against")


def survey_for(own: ToolFlags, record: Record, *, resumed: bool) -> Survey:
    """A run that is resumed keeps its own tools."""
    refuse(_OF_FUZZING_ONLY, "does not go with --tools or --mcp")
    if not own:
        return Survey.of(record)
    if own.save_baseline and record.plan.shard != (1, 1):
        raise UsageError("a shard cannot save a baseline; `report --json` of all shards is one")
    baseline = read_baseline(own.baseline) if own.baseline else None
    if baseline and baseline.mode != own.schema_mode:
        raise UsageError(f"{own.baseline} was made with --schema-mode {baseline.mode}; add that")
    toolbox = load_tools(own.tools, own.mcp).select(own.tool)
    tools = {tool.label: in_mode(tool, own.schema_mode) for tool in toolbox.tools}
    survey = Survey.of(record) if record.source else Survey(record, own.schema_mode, tools)
    if (resumed and not record.source) or (survey.mode, survey.tools) != (own.schema_mode, tools):
        raise UsageError("the run to resume has other tools or another mode; leave those flags out")
    survey.notes, survey.fail_on, survey.baseline = toolbox.notes, own.fail_on, baseline
    survey.save_baseline = str(own.save_baseline.absolute()) if own.save_baseline else None
    return survey


def conclude_survey(survey: Survey, folder: Path | None, as_json: bool) -> int:
    """Prints the verdict, and returns the exit code."""
    if as_json:
        print_json({"out": folder and str(folder), **survey.to_json()})
    else:
        show_survey(console(), survey, folder or Path())
    if survey.record.finished and survey.exit_code() == 2:
        raise UsageError("no call of any tool could be judged; the report says why")
    return survey.exit_code()


def save_baseline(survey: Survey) -> None:
    if survey.save_baseline:
        write_baseline(Path(survey.save_baseline), survey.mode, survey.rows)
        say(f"Saved the baseline in {survey.save_baseline}")
