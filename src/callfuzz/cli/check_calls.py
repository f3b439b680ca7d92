"""`callfuzz check --tools`."""

from collections.abc import Sequence

from callfuzz.cli.family_flags import deployment_json
from callfuzz.cli.options import print_json
from callfuzz.cli.tool_flags import ToolFlags
from callfuzz.errors import UsageError, located
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.reports.progress import say
from callfuzz.reports.terminal import console
from callfuzz.reports.user_tools.calls import passage_json, show_calls
from callfuzz.runner.events import Event
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.regression.loading import load_corpus
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.user_tools.modes import in_mode, targets_in
from callfuzz.user_tools.own_calls import OwnCall, own_calls, send
from callfuzz.user_tools.reading.calls import invocation, read_calls
from callfuzz.user_tools.reading.toolbox import Toolbox, load_tools
from callfuzz.user_tools.remedies import find_remedies
from callfuzz.user_tools.tasks import to_explain


def check_calls(
    own: ToolFlags,
    families: Sequence[str],
    options: EngineOptions,
    corpus: str | None,
    no_known: bool,
    as_json: bool,
) -> int:
    names = list(dict.fromkeys(family_named(name).name for name in families))
    calls = _calls(own)
    entries = [] if no_known else [entry for entry in load_corpus(corpus) if not entry.suite]
    events: list[Event] = []
    with start(options, say) as engines:
        targets = targets_in(own.schema_mode, names, engines)
        pipeline = Pipeline(engines, entries, events.append)
        sent = [[send(pipeline.judge, call, *place) for place in targets.items()] for call in calls]
        passages = [passage for of_call in sent for passage in of_call]
        rows = [row for passage in passages for row in passage.rows]
        if all(row.verdict == "untried" for row in rows):
            raise UsageError("no chosen target could judge a call; choose a parser with --target")
        tools = {call.own.label: call.own for call in calls}
        remedies = find_remedies(pipeline, rows=rows, tools=tools, options=options)
        if as_json:
            listed = [passage_json(passage, remedies) for passage in passages]
            only = {key: listed[0][key] for key in ("oracle", "results") if len(listed) == 1}
            for unit in to_explain(rows):
                pipeline.begin(unit)
                assert unit.task
                unit.task(pipeline, unit)
            found = {e.file_name(): e for e in events if isinstance(e, Finding)}
            in_order = sorted(found.values(), key=Finding.order)
            findings = [finding.to_json() for finding in in_order if finding.blames_target()]
            about = deployment_json() | {"mode": own.schema_mode}
            print_json(about | only | {"findings": findings, "calls": listed})
        else:
            show_calls(console(), sent, remedies, own.schema_mode)
    return int(not all(passage.is_intact for passage in passages))


def _calls(own: ToolFlags) -> list[OwnCall]:
    if (own.call is None) == (own.calls is None) or (own.calls and own.args is not None):
        raise UsageError("with your own tools, give either --call NAME --args JSON or --calls FILE")
    if own.calls:
        calls = read_calls(own.calls)
    else:
        with located("--args"):
            calls = [("--call", invocation(own.call or "", own.args or ""))]
    chosen = load_tools(own.tools, own.mcp).select(own.tool).tools
    if own.tool and own.calls:
        names = {name for tool in chosen for name in (tool.label, tool.tool.name)}
        if not (calls := [(place, call) for place, call in calls if call.name in names]):
            raise UsageError(f"{own.calls} has no call of the tools that --tool selects")
    return list(own_calls(Toolbox(tuple(in_mode(t, own.schema_mode) for t in chosen)), calls))
