"""Reads users' cases and corpora, and checks what their file format alone cannot."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from callfuzz import files
from callfuzz.case import Case
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError, did_you_mean, expect, located
from callfuzz.exact_json import Json
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.runner.directory import STATE, finding_files
from callfuzz.validation import check_bounds, check_patterns, check_schema


def checked(case: Case) -> Case:
    """The case under its family's own name. Raises if it cannot be judged."""
    for tool in case.tools:
        check_schema(tool)
        check_bounds(tool)
    return replace(case, family=family_named(case.family).name)


def read_case(path: Path) -> tuple[Case, str | None]:
    """A case, or the case of a saved finding together with its target."""
    data = files.read_json(path)
    with located(files.label(path)):
        data = expect(data, dict, "a case")
        if "cases" in data:
            raise UsageError("is a corpus file; use `callfuzz replay` for it")
        target = data.get("target") if "case" in data else None
        case = checked(Case.from_json(data.get("case", data)))
        for tool in case.tools:
            check_patterns(tool)
    return case, target if isinstance(target, str) else None


def read_findings(paths: Iterable[Path]) -> list[Finding]:
    """From run directories, finding files, and the JSON of `run` or `check`."""
    findings = []
    for path in paths:
        is_run = (path / STATE).exists()
        for file in finding_files(path) if is_run else files.json_files([path]):
            findings += _findings_in(files.read_json(file), file)
    return findings


def read_findings_or_entry(path: Path) -> list[Finding] | Entry:
    """Reads a file only once, since it may be standard input."""
    if path.is_dir():
        return read_findings([path])
    data = files.read_json(path)
    # In the JSON of a run, `cases` is a number.
    if not (isinstance(data, dict) and isinstance(data.get("cases"), list)):
        return _findings_in(data, path)
    with located(files.label(path)):
        return _checked_entry(Entry.from_json(data, path))


def _findings_in(data: Json, file: Path) -> list[Finding]:
    with located(files.label(file)):
        listed = data.get("findings", [data]) if isinstance(data, dict) else [data]
        findings = map(Finding.from_json, expect(listed, list, '"findings"'))
        return [replace(finding, case=checked(finding.case)) for finding in findings]


def read_entries(paths: Iterable[Path]) -> list[Entry]:
    entries = []
    for entry in store.read_entries(paths):
        if not entry.is_shipped:
            with located(entry.path):
                entry = _checked_entry(entry)
        entries.append(entry)
    return entries


def _checked_entry(entry: Entry) -> Entry:
    cases = tuple(replace(saved, case=checked(saved.case)) for saved in entry.cases)
    patterns = (replace(p, examples=tuple(map(checked, p.examples))) for p in entry.patterns)
    return replace(entry, cases=cases, patterns=tuple(patterns))


def is_a_path(name: Path) -> bool:
    """And not an id."""
    looks_so = name == files.STANDARD_INPUT or name.suffix.lower() == ".json" or len(name.parts) > 1
    return looks_so or name.exists()


def withdrawal_of(name: Path, user_corpus: str | None) -> str | None:
    """Why this id, which an earlier release shipped, names no entry any more."""
    why = None if is_a_path(name) else store.withdrawn().get(str(name).lower())
    return None if why and any(e.is_named(str(name)) for e in load_corpus(user_corpus)) else why


def entries_named(names: Sequence[Path], user_corpus: str | None) -> list[Entry]:
    """Each name is a corpus file or folder, or else the id of an entry or the name of a suite."""
    paths = list(filter(is_a_path, names))
    entries = read_entries(paths)
    corpus = load_corpus(user_corpus) if len(paths) < len(names) else []
    for name in (str(name) for name in names if name not in paths):
        found = [e for e in corpus if e.is_named(name) or name.lower() == e.suite.lower()]
        if not found:
            if why := store.withdrawn().get(name.lower()):
                raise UsageError(f"{name} is withdrawn, since it is no fault: {why}")
            hint = did_you_mean(name, [entry.id for entry in corpus])
            raise UsageError(f"{name} is no file or folder, and no id of a corpus entry.{hint}")
        entries += found
    return entries


def load_corpus(user_corpus: Path | str | None, families: Collection[str] = ()) -> list[Entry]:
    """The shipped corpus, for these families if any are named, with the user's over it."""
    folder = Path(user_corpus or store.DEFAULT_USER_CORPUS)
    if user_corpus and not folder.is_dir():
        raise UsageError(f"--corpus: {folder} is not a folder; `callfuzz promote` makes one")
    theirs = read_entries([folder]) if folder.is_dir() else []
    return store.overlay(store.shipped(families), theirs)
