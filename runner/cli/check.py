"""`callfuzz check`."""

from dataclasses import replace
from pathlib import Path

import click

from callfuzz.runner.cli import options as shared
from callfuzz.runner.engines import (
    BUILT_IN_TARGETS,
    DEFAULT_TARGETS,
    EngineOptions,
    Engines,
    prepare,
)
from callfuzz.runner.regression import checking
from callfuzz.runner.regression.loading import load_corpus, read_case
from callfuzz.runner.reports.check_summary import show_check
from callfuzz.runner.reports.progress import say
from callfuzz.runner.reports.terminal import console


@click.command()
@click.argument("file", type=shared.PATH)
@shared.engine_options
@shared.corpus
@shared.no_known
@shared.as_json
def check(
    file: Path, options: EngineOptions, corpus: str | None, no_known: bool, as_json: bool
) -> int:
    """Judge one case or saved finding.

    FILE is a JSON file, or - for standard input. Exits 1 on any finding.
    """
    case, found_on = read_case(file)
    if found_on in BUILT_IN_TARGETS and found_on not in DEFAULT_TARGETS and not options.targets:
        options = replace(options, targets=(found_on,))
    setup = prepare(options, progress=say)
    with Engines(setup) as engines:
        entries = [] if no_known else load_corpus(corpus)
        checked = checking.check(case, engines, entries, engines.selected if setup.named else ())
    if as_json:
        shared.print_json(checked.to_json())
    else:
        show_check(console(), checked, {entry.id: entry.summary for entry in entries})
    return int(bool(checked.findings))
