"""The pytest plugin. Every suite loads it, so all else is imported only once a corpus is found."""

from pathlib import Path

import pytest

_FOLDERS = pytest.StashKey[list[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    described = "a callfuzz corpus to replay, as one test per saved case"
    parser.addini("callfuzz_corpus", described, type="paths")
    parser.getgroup("callfuzz").addoption(
        "--callfuzz-corpus", action="append", default=[], metavar="DIR", help=described
    )


def pytest_configure(config: pytest.Config) -> None:
    start = config.invocation_params.dir
    named = [(start / name).resolve() for name in config.getoption("callfuzz_corpus")]
    configured = [folder.resolve() for folder in config.getini("callfuzz_corpus")]
    config.stash[_FOLDERS] = named + configured
    for folder in named + configured:
        if not folder.is_dir():
            raise pytest.UsageError(f"callfuzz: the corpus {folder} is not a folder")
    # Like `testpaths`, the configured folders are left out of a run that names its tests.
    chose_tests = config.args_source is pytest.Config.ArgsSource.ARGS
    for folder in named if chose_tests else named + configured:
        if not any(folder.is_relative_to((start / path).resolve()) for path in config.args):
            config.args.append(str(folder))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    folders = parent.config.stash[_FOLDERS]
    if not folders or file_path.suffix.lower() != ".json" or file_path.name.startswith("."):
        return None
    if not any(map(file_path.resolve().is_relative_to, folders)):
        return None
    from callfuzz.pytest_items import CorpusFile

    return CorpusFile.from_parent(parent, path=file_path, folders=folders)
