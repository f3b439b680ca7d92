"""A corpus as pytest sees it: one test for each saved case that a chosen target replays."""

import io
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
from rich.console import Console

from callfuzz import files
from callfuzz.cli import callfuzz as commands
from callfuzz.cli.settings import Settings
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.formats.registry import load_families
from callfuzz.reports.replay_summary import show_replay
from callfuzz.runner.regression.fix_verdicts import Fix, judge_fixes
from callfuzz.runner.regression.fixes import FixChecker
from callfuzz.runner.regression.generated import generated_pins, replay_generated
from callfuzz.runner.regression.loading import read_entries
from callfuzz.runner.regression.replaying import Replayed, replay_case, to_replay
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import READY_TARGETS
from callfuzz.triage.judge import Judge


class _Replayer:
    """One to a process: the whole corpus, since its pins say which targets a case is for."""

    def __init__(self, config: pytest.Config, folders: list[Path]) -> None:
        self._config, self._folders = config, folders
        self._fixes: dict[Path | None, tuple[list[Replayed], list[Fix]]] = {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        return Settings(self._config.rootpath, commands).defaults("replay")

    @cached_property
    def entries(self) -> dict[Path, Entry | UsageError]:
        """A damaged file is an error only where it is collected."""
        load_families(self.settings.get("family_files", ()))
        found: dict[Path, Entry | UsageError] = {}
        for path in files.json_files(self._folders):
            try:
                (found[path.resolve()],) = read_entries([path])
            except UsageError as error:
                found[path.resolve()] = error
        return found

    @cached_property
    def _readable(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if isinstance(entry, Entry)]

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

    @cached_property
    def _targets(self) -> dict[tuple[Path | None, int], list[str]]:
        """By file and case. Replay never measures time, so a case that is only slow has none."""
        assert isinstance(self._judge, Judge)
        targets = defaultdict(list)
        for entry, index, target in to_replay(self._readable, self._judge):
            if not entry.cases[index].slow:
                targets[entry.path, index].append(target)
        return targets

    def can_run(self, entry: Entry, index: int) -> bool:
        """If the engines do not start, every case runs, to fail with the reason."""
        return isinstance(self._judge, str) or bool(self._targets[entry.path, index])

    def has_generated(self, entry: Entry) -> bool:
        return isinstance(self._judge, Judge) and any(generated_pins(entry, self._judge))

    @cached_property
    def _checker(self) -> FixChecker:
        if isinstance(self._judge, str):
            raise UsageError(self._judge)
        return FixChecker(store.overlay(store.shipped(), self._readable), self._judge)

    def replays(self, entry: Entry, index: int | None) -> tuple[list[Replayed], list[Fix]]:
        """Where a pin now passes, also the word on its whole fault, as `replay` gives it.

        The index None stands for all of the entry's generated pins.
        """
        checker = self._checker

        def of_case(number: int | None) -> list[Replayed]:
            if number is None:
                return list(replay_generated([entry], checker.explainer))
            return [
                replay_case(entry, number, t, checker.judge)
                for t in self._targets[entry.path, number]
            ]

        replays = of_case(index)
        if all(replayed.standing != "fixed" for replayed in replays):
            return replays, []
        if entry.path not in self._fixes:
            whole = [one for number in (*range(len(entry.cases)), None) for one in of_case(number)]
            self._fixes[entry.path] = judge_fixes(whole, checker)
        replays, fixes = self._fixes[entry.path]
        return [one for one in replays if index == (None if one.generated else one.index)], fixes


_REPLAYER = pytest.StashKey[_Replayer]()


class CorpusFile(pytest.File):
    def __init__(self, *, folders: list[Path], **arguments: Any) -> None:
        super().__init__(**arguments)
        self.config.stash.setdefault(_REPLAYER, _Replayer(self.config, folders))

    def collect(self) -> Iterator[pytest.Item]:
        replayer = self.config.stash[_REPLAYER]
        try:
            entry = replayer.entries[self.path.resolve()]
            if isinstance(entry, UsageError):
                raise entry
        except UsageError as error:
            raise self.CollectError(str(error)) from None
        for index, saved in enumerate(entry.cases):
            if replayer.can_run(entry, index):
                name = f"{saved.case.family}-{index}"
                yield CaseItem.from_parent(self, name=name, entry=entry, index=index)
        if replayer.has_generated(entry):
            yield CaseItem.from_parent(self, name="generated", entry=entry, index=None)


class CaseItem(pytest.Item):
    def __init__(self, *, entry: Entry, index: int | None, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._entry, self._index = entry, index
        self.extra_keyword_matches.add("callfuzz_corpus")

    def runtest(self) -> None:
        replayer = self.config.stash[_REPLAYER]
        replays, fixes = replayer.replays(self._entry, self._index)
        if any(
            replayed.fails(strict=bool(replayer.settings.get("strict"))) for replayed in replays
        ):
            text = io.StringIO()
            show_replay(Console(file=text, color_system=None, soft_wrap=True), replays, fixes)
            pytest.fail(text.getvalue())
        if still_wrong := [r.target for r in replays if r.standing == "open"]:
            pytest.xfail(f"wrong as pinned on {', '.join(dict.fromkeys(still_wrong))}")
        if all(replayed.standing == "skipped" for replayed in replays):
            pytest.skip("the chosen targets answer that they do not support this case")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, UsageError | pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        which = "generated pins" if self._index is None else f"case {self._index}"
        return self.path, 0, f"{self._entry.id}, {which}"
