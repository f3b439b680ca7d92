"""A corpus as pytest sees it: one test for each saved case."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

import pytest
from rich.console import Console

from callfuzz.cli import callfuzz as commands
from callfuzz.cli.settings import Settings
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.formats.registry import load_families
from callfuzz.reports.replay_summary import show_replay
from callfuzz.runner.regression.loading import read_entries
from callfuzz.runner.regression.replaying import Replayed, replay
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import READY_TARGETS
from callfuzz.triage.judge import Judge


class _Replayer:
    """One to a process: what has been collected, and the engines once a test needs them."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self.entries: list[Entry] = []

    @cached_property
    def settings(self) -> dict[str, Any]:
        return Settings(self._config.rootpath, commands).defaults("replay")

    @cached_property
    def _judge(self) -> Judge | str:
        """A set-up that fails is not tried again for each of a thousand cases."""
        try:
            fields = EngineOptions.__dataclass_fields__
            options = EngineOptions(**{k: v for k, v in self.settings.items() if k in fields})
            engines = Engines(prepare(options, defaults=READY_TARGETS))
        except UsageError as error:
            return str(error)
        self._config.add_cleanup(engines.close)
        return Judge(engines)

    def replays(self, entry: Entry, index: int) -> list[Replayed]:
        if isinstance(self._judge, str):
            raise UsageError(self._judge)
        # Which targets a case is for depends on what the whole corpus pins, so that comes along.
        alone = replace(entry, cases=entry.cases[index : index + 1])
        lazily = replay([alone, *self.entries], self._judge)
        found = takewhile(lambda replayed: replayed.entry is alone, lazily)
        return [replace(replayed, entry=entry, index=index) for replayed in found]


_REPLAYER = pytest.StashKey[_Replayer]()


class CorpusFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        replayer = self.config.stash.setdefault(_REPLAYER, _Replayer(self.config))
        try:
            load_families(replayer.settings.get("family_files", ()))
            (entry,) = read_entries([self.path])
        except UsageError as error:
            raise self.CollectError(str(error)) from None
        replayer.entries.append(entry)
        for index, saved in enumerate(entry.cases):
            name = f"{saved.case.family}-{index}"
            yield CaseItem.from_parent(self, name=name, entry=entry, index=index)


class CaseItem(pytest.Item):
    def __init__(self, *, entry: Entry, index: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._entry, self._index = entry, index
        self.extra_keyword_matches.add("callfuzz_corpus")

    def runtest(self) -> None:
        replayer = self.config.stash[_REPLAYER]
        replays = replayer.replays(self._entry, self._index)
        if any(
            replayed.fails(strict=bool(replayer.settings.get("strict"))) for replayed in replays
        ):
            text = io.StringIO()
            show_replay(Console(file=text, color_system=None, soft_wrap=True), replays)
            pytest.fail(text.getvalue())
        if still_wrong := [r.target for r in replays if r.standing == "open"]:
            pytest.xfail(f"wrong as pinned on {', '.join(still_wrong)}")
        if all(replayed.standing == "skipped" for replayed in replays):
            pytest.skip("none of the chosen targets replays this case")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, UsageError | pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self._entry.id}, case {self._index}"
