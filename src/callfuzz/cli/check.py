"""`callfuzz check`."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from callfuzz.cli import options as shared
from callfuzz.cli.tool_flags import ToolFlags, check_flags, refuse
from callfuzz.reports.check_summary import show_check
from callfuzz.reports.progress import say
from callfuzz.reports.terminal import console
from callfuzz.runner.pinned_release import beside_release
from callfuzz.runner.regression import checking
from callfuzz.runner.regression.loading import load_corpus, read_case
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import BUILT_IN_TARGETS, DEFAULT_TARGETS


@click.command()
@click.argument("file", type=shared.PATH, required=False)
@shared.engine_options
@check_flags
@shared.corpus
@shared.no_known
@shared.as_json
def check(
    file: Path | None,
    options: EngineOptions,
    own: ToolFlags,
    families: tuple[str, ...],
    corpus: str | None,
    no_known: bool,
    as_json: bool,
) -> int:
    """Judge one case or saved finding.

    FILE is a JSON file, or - for standard input. Exits 1 on any finding.

    With --tools or --mcp in place of FILE, write your own calls in each family's format and show
    what arrives. Exits 1 unless all arrive intact.
    """
    if file is None and own:
        from callfuzz.cli.check_calls import check_calls

        return check_calls(own, families, options, corpus, no_known, as_json)
    if file is None:
        raise click.UsageError("Missing argument 'FILE', or --tools with --call or --calls.")
    refuse(("families", *vars(own)), "does not go with FILE, which has its own family and tools")
    case, found_on = read_case(file)
    if found_on in BUILT_IN_TARGETS and found_on not in DEFAULT_TARGETS and not options.targets:
        options = replace(options, targets=(found_on,))
    entries = [] if no_known else load_corpus(corpus, [case.family])
    with start(options, say) as engines, ExitStack() as stack:
        if entries:
            stack.enter_context(beside_release(engines, options, say))
        checked = checking.check(
            case, engines, entries, engines.selected if engines.setup.named else ()
        )
    if as_json:
        shared.print_json(checked.to_json())
    else:
        show_check(console(), checked, {entry.id: entry.summary for entry in entries})
    return int(bool(checked.findings))
