"""`callfuzz replay`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from callfuzz import files
from callfuzz.cli import options as shared
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.reports.progress import say
from callfuzz.reports.replay_summary import show_replay
from callfuzz.reports.terminal import console
from callfuzz.runner.regression import replaying
from callfuzz.runner.regression.loading import load_corpus, read_entries
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import READY_TARGETS
from callfuzz.triage.judge import Judge


@click.command()
@click.argument("paths", nargs=-1, type=shared.PATH)
@shared.engine_options
@shared.corpus
@click.option("--strict", is_flag=True, help="Exit 1 for a fixed fault too.")
@click.option("--update", is_flag=True, help="Pin what the targets return now.")
@shared.as_json
def replay(
    paths: tuple[Path, ...],
    options: EngineOptions,
    corpus: str | None,
    strict: bool,
    update: bool,
    as_json: bool,
) -> int:
    """Replay the corpus, or the corpus files and folders in PATHS.

    Exits 1 for a result that is neither right nor as pinned. --update rewrites PATHS and your
    own corpus in place; new pins for the shipped corpus go into yours.
    """
    if update and corpus and not paths:
        with files.locked(Path(corpus)):
            pass  # Makes the folder, so that a first update can start a corpus.
    entries = read_entries(paths) if paths else load_corpus(corpus)
    with start(options, say, READY_TARGETS) as engines:
        judge = Judge(engines)
        replays = list(replaying.replay(entries, judge))
        if all(replayed.standing == "skipped" for replayed in replays) and not _only_slow(replays):
            raise UsageError("nothing to replay: no saved case is for the chosen targets")
        if update:
            overlay = None if paths else Path(corpus or store.DEFAULT_USER_CORPUS)
            _update(entries, replays, judge, overlay)
    if as_json:
        fixed = {replayed.entry.id: None for replayed in replays if replayed.standing == "fixed"}
        document = {
            "engines": engines.versions(),
            "counts": Counter(replayed.standing for replayed in replays),
            "fixed": list(fixed),
            "results": [replayed.to_json() for replayed in replays],
        }
        shared.print_json(document)
    else:
        show_replay(console(), replays)
    return int(not update and any(replayed.fails(strict=strict) for replayed in replays))


def _only_slow(replays: Sequence[replaying.Replayed]) -> bool:
    return bool(replays) and all(replayed.saved.slow for replayed in replays)


def _update(
    entries: Sequence[Entry],
    replays: Sequence[replaying.Replayed],
    judge: Judge,
    overlay: Path | None,
) -> None:
    for entry in entries:
        pinned = replaying.repinned(entry, [r for r in replays if r.entry is entry], judge)
        if pinned == entry or entry.path in (None, files.STANDARD_INPUT):
            continue
        path = entry.path
        assert path
        if overlay and path.is_relative_to(store.SHIPPED) and overlay.resolve() not in path.parents:
            path = store.file_for(entry.id, overlay)
        with files.locked(path.parent):
            files.write_json(path, pinned.to_json())
        say(f"Pinned anew: {path}")
