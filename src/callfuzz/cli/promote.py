"""`callfuzz promote`."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from callfuzz.cli import options as shared
from callfuzz.corpus.store import DEFAULT_USER_CORPUS
from callfuzz.errors import UsageError
from callfuzz.finding import Finding
from callfuzz.reports.progress import say
from callfuzz.runner.regression import promoting
from callfuzz.runner.regression.loading import read_findings
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import ENGINE_OF
from callfuzz.triage.judge import Judge
from callfuzz.visible import safe


@click.command()
@click.argument("paths", nargs=-1, required=True, type=shared.PATH)
@shared.corpus
@shared.engine_options
@click.option("--into", metavar="ID", help="File them all under this id, new or existing.")
@click.option("--summary", help="The sentence that explains the fault.")
@click.option("--deliberate", is_flag=True, help="The engine's makers document this behaviour.")
@click.option("--no-measure", is_flag=True, help="Start no engine. Patterns come on first use.")
def promote(
    paths: tuple[Path, ...],
    options: EngineOptions,
    corpus: str | None,
    into: str | None,
    summary: str | None,
    deliberate: bool,
    no_measure: bool,
) -> int:
    """File findings in your corpus, so that they count as known.

    PATHS are run directories or finding files. Each fault's pattern is measured on its engine, so
    name that with the flags of the run.
    """
    findings = [finding for finding in read_findings(paths) if finding.blames_target()]
    fresh = [f for f in findings if into or not (f.fault or f.change == "there-before")]
    folder = Path(corpus or DEFAULT_USER_CORPUS)
    with ExitStack() as stack:
        judge = None if no_measure else _judge_for(fresh, options, stack)
        entries = promoting.promote(
            fresh, folder, judge, into=into, summary=summary, deliberate=deliberate
        )
        missed = {f.target for f in fresh if not (judge and promoting.is_reproduced(f, judge))}
    if missed and not no_measure:
        say(f"Not reproduced on {', '.join(sorted(missed))}, so filed without a pattern for now.")
    for entry in entries:
        click.echo(safe(f"{entry.path}  ({len(entry.cases)} cases)"))
    known = len(findings) - len(fresh)
    click.echo(
        f"Wrote {len(entries)} entries for {len(fresh)} findings; {known} were known already."
    )
    return 0


def _judge_for(
    findings: Sequence[Finding], options: EngineOptions, stack: ExitStack
) -> Judge | None:
    """With all targets of each finding's engine, since they share their faults."""
    engines = (ENGINE_OF[finding.target] for finding in findings if finding.target in ENGINE_OF)
    targets = tuple(dict.fromkeys(target for engine in engines for target in engine.targets))
    if not findings or not (targets or options.parser_commands):
        return None
    try:
        return Judge(
            stack.enter_context(start(replace(options, targets=targets, parser_version=None), say))
        )
    except UsageError as error:  # The findings are worth more than their patterns.
        say(str(error))
        return None
