"""`callfuzz bisect`."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import click

from callfuzz.cli import options as shared
from callfuzz.dynamo_tools.bisection.bisecting import Bisection, Bisector, History
from callfuzz.dynamo_tools.bisection.commits import commits_of
from callfuzz.dynamo_tools.bisection.probing import Probe, probe
from callfuzz.dynamo_tools.bisection.releases import Releases
from callfuzz.dynamo_tools.bisection.subject import Subject, read_subject
from callfuzz.reports.progress import say
from callfuzz.reports.terminal import console, show_line
from callfuzz.targets.dynamo.selection import select
from callfuzz.visible import safe

_STYLES = {"good": "green", "bad": "red", "skipped": "dim"}


@click.command()
@click.argument("file", type=shared.PATH)
@click.option("--target", metavar="T", help="One of Dynamo's.  [default: the finding's]")
@click.option("--good", metavar="X", help="A release or commit without the fault.")
@click.option("--bad", metavar="Y", help="One with the fault, older or newer.")
@click.option(
    "--dynamo",
    metavar="CHECKOUT|v1=X",
    help="Bisect this git checkout's commits, or v2's releases beside this v1.",
)
@shared.as_json
def bisect(
    file: Path,
    target: str | None,
    good: str | None,
    bad: str | None,
    dynamo: str | None,
    as_json: bool,
) -> int:
    """Find where in Dynamo's history a fault came or went.

    FILE is a finding or a case, or - for standard input. Each step builds a crate, and one that
    does not build is skipped. Without both --good and --bad, it searches toward the newest
    revision and then toward the oldest. Exits 2 if either is not what it is said to be, or if no
    revision has the fault.
    """
    subject = read_subject(file, target, dynamo, say)
    with _history(subject.target, dynamo, [name for name in (good, bad) if name]) as history:

        def test(revision: str) -> Probe:
            say(f"Testing {history.title(revision)}")
            found = probe(history.selection(revision), subject.case, subject.target, say)
            if found.skipped:
                say(f"Skipped: it {found.skipped}")
            return found

        bisection = Bisector(history, test, subject.failing).run(good, bad, subject.seen_in)
    if as_json:
        about = {"family": subject.case.family, "target": subject.target, "crate": history.crate}
        shared.print_json(about | bisection.to_json())
    else:
        _show(bisection, subject, history)
    return 0


def _history(target: str, dynamo: str | None, named: list[str]) -> AbstractContextManager[History]:
    if dynamo and (folder := Path(dynamo).expanduser()).is_dir():
        return commits_of(folder.resolve(), target, named, say)
    return nullcontext(Releases(target[:2], select(dynamo), named, say))


def _show(bisection: Bisection, subject: Subject, history: History) -> None:
    out = console()
    show_line(out, f"{subject.case.family} on {subject.target}: {', '.join(bisection.failing)}")
    for step in bisection.steps:
        line = f"  {step.status:<8} {history.title(step.revision)}  {step.detail}"
        show_line(out, (safe(line.rstrip(), keep=" "), _STYLES[step.status]))
    titles = " or ".join(map(history.title, bisection.candidates))
    if bisection.change:
        doubt = ": the skipped ones hide which" if len(bisection.candidates) > 1 else ""
        show_line(out, (f"{bisection.change.capitalize()} in {titles}{doubt}", "bold"))
    else:
        ends = f"the oldest and the newest {history.kind} that could be tested"
        show_line(out, (f"No change: {ends} both have the fault", "bold"))
