"""Sets the pinned release up beside other code under test, so that triage can tell them apart."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress
from callfuzz.targets.engines import Engines, Setup
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import ENGINE_NAMED
from callfuzz.targets.worker import WorkerCommand

_OTHER_CODE = ("dynamo", "pythons", "releases")


def is_pinned(options: EngineOptions) -> bool:
    return not any(getattr(options, name) for name in _OTHER_CODE)


def with_release(setup: Setup, options: EngineOptions, progress: Progress) -> Setup:
    commands = tuple(_releases(setup, options, progress))
    return replace(setup, base=Setup(commands, defaults=())) if commands else setup


@contextmanager
def beside_release(engines: Engines, options: EngineOptions, progress: Progress) -> Iterator[None]:
    """The same for engines that are running already."""
    with ExitStack() as stack:
        if base := with_release(engines.setup, options, progress).base:
            engines.base = stack.enter_context(Engines(base))
        yield


def _releases(setup: Setup, options: EngineOptions, progress: Progress) -> Iterator[WorkerCommand]:
    targets = setup.named or setup.defaults
    pinned = replace(options, targets=targets, dynamo=None, pythons=(), releases=())
    for own in setup.commands:
        if not (engine := ENGINE_NAMED.get(own.name)) or not engine.command:
            continue
        if any(getattr(options, name) for name in _OTHER_CODE if name in engine.options):
            try:
                release = engine.command(pinned, progress if engine.is_default else _not_unasked)
            except UsageError as error:
                without = f"without the pinned {engine.name}: {str(error).splitlines()[0]}"
                progress(f"Known faults are told by their patterns alone, {without}")
                continue
            if release != own:
                yield release


def _not_unasked(_: str) -> None:
    """An engine reports progress only when it installs, and some take gigabytes."""
    raise UsageError("it is not set up; `callfuzz targets --target NAME` sets it up")
