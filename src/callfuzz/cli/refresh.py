"""`callfuzz refresh`."""

from collections.abc import Sequence
from pathlib import Path

import click

from callfuzz import files
from callfuzz.cli import options as shared
from callfuzz.corpus import store
from callfuzz.corpus.pattern import Place, by_targets
from callfuzz.errors import UsageError
from callfuzz.reports.progress import say
from callfuzz.runner.regression import refreshing
from callfuzz.runner.regression.loading import load_corpus, read_entries
from callfuzz.runner.regression.updating import rewrite
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import READY_TARGETS
from callfuzz.triage.judge import Judge
from callfuzz.visible import safe


@click.command()
@click.argument("paths", nargs=-1, type=shared.PATH)
@shared.engine_options
@shared.corpus
@shared.as_json
def refresh(
    paths: tuple[Path, ...], options: EngineOptions, corpus: str | None, as_json: bool
) -> int:
    """Measure a corpus again, after an engine's release.

    PATHS are corpus files or folders, by default your corpus. They are rewritten in place, for
    the chosen targets only.
    """
    if files.STANDARD_INPUT in paths:
        raise UsageError("refresh rewrites its files, so it cannot take standard input")
    read = read_entries(paths or [Path(corpus or store.DEFAULT_USER_CORPUS)])
    entries = [entry for entry in read if not entry.suite]
    with start(options, say, READY_TARGETS) as engines:
        chosen = [e for e in entries if any(t in engines.selected for _, t in e.open_on())]
        if not chosen:
            raise UsageError("nothing to refresh: no fault is open on the chosen targets")
        say(f"Measuring {len(chosen)} faults on {', '.join(engines.selected)}")
        known = store.overlay(load_corpus(corpus), entries)
        done = list(refreshing.refresh(chosen, known, Judge(engines)))
    for before, after in zip(chosen, done, strict=True):
        rewrite(before, after.entry)
    moved = [one for one in done if one.fixed or one.changed or one.added]
    if as_json:
        shared.print_json(
            {"engines": engines.versions(), "faults": [one.to_json() for one in moved]}
        )
        return 0
    for word in ("fixed", "changed", "added"):
        for one in (one for one in moved if getattr(one, word)):
            click.echo(safe(f"{word.upper():8} {one.entry.id}  {_where(getattr(one, word))}"))
    click.echo(f"{len(done)} faults measured, {len(done) - len(moved)} of them as before.")
    return 0


def _where(places: Sequence[Place]) -> str:
    return "; ".join(f"{families} on {targets}" for targets, families in by_targets(places).items())
