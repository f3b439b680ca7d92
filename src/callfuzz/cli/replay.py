"""`callfuzz replay`."""

from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import click

from callfuzz import files
from callfuzz.cli import options as shared
from callfuzz.corpus import store
from callfuzz.errors import UsageError
from callfuzz.reports.grouping import grouped
from callfuzz.reports.progress import say
from callfuzz.reports.replay_summary import show_replay
from callfuzz.reports.terminal import console
from callfuzz.runner.regression.fix_verdicts import Fix, new_pins, verdicts_on
from callfuzz.runner.regression.fixes import FixChecker
from callfuzz.runner.regression.loading import entries_named, load_corpus, withdrawal_of
from callfuzz.runner.regression.replaying import Replayed
from callfuzz.runner.regression.updating import update as write_pins
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import READY_TARGETS
from callfuzz.triage.judge import Judge


@click.command()
@click.argument("paths", metavar="[ID|PATH]...", nargs=-1, type=shared.PATH)
@shared.engine_options
@shared.corpus
@click.option("--strict", is_flag=True, help="Exit 1 for a saved case that now passes, too.")
@click.option("--update", is_flag=True, help="Pin what is fixed as fixed.")
@click.option(
    "--accept",
    multiple=True,
    metavar="ID",
    help="With --update, pin this entry's new wrong results too. Takes * and ?. Repeatable.",
)
@shared.as_json
def replay(
    paths: tuple[Path, ...],
    options: EngineOptions,
    corpus: str | None,
    strict: bool,
    update: bool,
    accept: tuple[str, ...],
    as_json: bool,
) -> int:
    """Run the corpus's saved cases, and tell what is fixed.

    Exits 1 for a result that is neither right nor as pinned. --update rewrites PATHs and your
    own corpus in place; new pins for the shipped corpus go into yours.
    """
    if accept and not update:
        raise UsageError("--accept needs --update")
    if update and corpus:
        with files.locked(Path(corpus)):
            pass  # Makes the folder, so that a first update can start a corpus.
    gone = {path: why for path in paths if (why := withdrawal_of(path, corpus))}
    for path, why in gone.items():
        say(f"{path} is withdrawn, since it is no fault: {why}")
    named = [path for path in paths if path not in gone]
    entries = entries_named(named, corpus) if paths else load_corpus(corpus)
    for glob in accept:
        if not any(fnmatchcase(entry.id, glob) for entry in entries):
            raise UsageError(f"--accept: none of these entries has the id {glob!r}")
    with start(options, say, READY_TARGETS) as engines:
        judge = Judge(engines)
        known = store.overlay(load_corpus(corpus), entries) if paths else entries
        replays, fixes = verdicts_on(entries, FixChecker(known, judge))
        is_idle = all(replayed.standing == "skipped" for replayed in replays)
        is_only_slow = bool(replays) and all(replayed.saved.slow for replayed in replays)
        if is_idle and not is_only_slow and (entries or not gone):
            pinned = sorted({target for e in entries for saved in e.cases for target in saved.pins})
            raise UsageError(
                "nothing to replay: no saved case is for the chosen targets"
                + f". They are pinned on {', '.join(pinned)}; name one with --target" * bool(pinned)
            )
        failing = [r for r in replays if r.fails(strict=strict and not update)]
        if update:
            own_corpus = Path(corpus or store.DEFAULT_USER_CORPUS)
            overlay = None if any(map(Path.exists, paths)) else own_corpus
            _update(replays, fixes, judge, accept, overlay)
            failing = [r for r in failing if not any(fnmatchcase(r.entry.id, g) for g in accept)]
    if as_json:
        saved = [replayed for replayed in replays if not replayed.generated]
        document = {
            "engines": engines.versions(),
            "counts": Counter(replayed.standing for replayed in saved),
            "fixed": [fix.entry.id for fix in fixes if not fix.still_wrong],
            "partly_fixed": [fix.to_json() for fix in fixes if fix.still_wrong],
            "untried": {fix.entry.id: list(fix.untried) for fix in fixes if fix.untried},
            "results": [replayed.to_json() for replayed in saved],
            "generated": [replayed.to_json() for replayed in replays if replayed.generated],
        }
        shared.print_json(document)
    else:
        show_replay(console(), replays, fixes)
    if update and failing:
        say(f"A wrong result is pinned only by name, as with --accept {failing[0].entry.id}")
    return int(bool(failing))


def _update(
    replays: Sequence[Replayed],
    fixes: Sequence[Fix],
    judge: Judge,
    accept: Sequence[str],
    overlay: Path | None,
) -> None:
    fix_of = {fix.entry.id: fix for fix in fixes}
    for own in grouped((id(replayed.entry), replayed) for replayed in replays).values():
        entry = own[0].entry
        accepted = any(fnmatchcase(entry.id, glob) for glob in accept)
        changes = new_pins(own, fix_of.get(entry.id), judge, accepted=accepted)
        if path := write_pins(entry, changes, overlay):
            say(f"Pinned anew: {path}")
