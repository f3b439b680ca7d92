"""What `--against` names: it is built or set up, and held beside the head."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from callfuzz.dynamo_tools.checkout import Checkout, held
from callfuzz.dynamo_tools.literals import literals_by_family
from callfuzz.dynamo_tools.source_diff import Hunk, hunks_between
from callfuzz.errors import UsageError, located
from callfuzz.formats import FAMILIES
from callfuzz.runner.plan import Comparison, Plan
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.engines import Engines, Setup, prepare
from callfuzz.targets.options import EngineOptions, name_and_value
from callfuzz.targets.registry import ENGINE_OF, ENGINES

PINNED = "pinned"


@dataclass(frozen=True)
class Base:
    setup: Setup
    # By family, the targets that both sides have.
    targets: dict[str, list[str]]
    comparison: Comparison
    # Where the source of Dynamo's crates differs.
    hunks: Sequence[Hunk] = ()
    # By family, the strings in that source on either side.
    literals: dict[str, list[str]] = field(default_factory=dict)


def check_against(plan: Plan) -> None:
    """Refuses what is wrong with `--against` before the head is built."""
    _, revision = _options(plan.engines, plan.against)
    if revision:
        _checkout(plan.engines, revision).resolve(revision)


def set_up_base(plan: Plan, head: Engines, progress: Progress) -> Base:
    options, revision = _options(plan.engines, plan.against)
    of_dynamo = any(command.name == DYNAMO.name for command in head.setup.commands)
    with ExitStack() as stack:
        if revision:
            checkout = _checkout(plan.engines, revision)
            tree = stack.enter_context(held(checkout, "base", progress))
            unpacked = checkout.unpack(checkout.resolve(revision), tree)
            options = replace(options, dynamo=str(unpacked))
            if not checkout.has_in_history(revision):
                progress(
                    f"{revision} has commits that your checkout lacks, and they will show as your "
                    f"changes. To leave them out: --against $(git merge-base HEAD {revision})"
                )
        setup = replace(prepare(options, progress=progress), named=(), defaults=())
        sides = [select(side.dynamo) for side in (plan.engines, options)]
        hunks = hunks_between(*sides, progress=progress) if of_dynamo else []
        literals = literals_by_family(sides, progress) if of_dynamo else {}
    with Engines(setup) as base:
        # An engine that is always at hand is the same on both sides.
        names = [
            t
            for t in head.selected
            if head.setup.named or t not in ENGINE_OF or ENGINE_OF[t].command
        ]
        targets = {f: found for f in plan.families or FAMILIES if (found := base.serving(f, names))}
        if not targets:
            raise UsageError("the base has none of the chosen families and targets")
        comparison = Comparison(
            engines={
                t.about.engine: t.about.version for n, t in base.targets.items() if n in names
            },
            files=list(dict.fromkeys(hunk.file for hunk in hunks)),
            focus=focus_of(hunks, targets),
            not_compared=list(_on_one_side(head, base, plan.families or FAMILIES)),
        )
    return Base(setup, targets, comparison, hunks, literals)


def focus_of(hunks: Sequence[Hunk], targets: dict[str, list[str]]) -> dict[str, list[str]]:
    """By family, those of the targets that may run the changed code. Empty if all do."""
    focus = {
        family: running
        for family, found in targets.items()
        if (running := [t for t in found if any(hunk.may_run(family, t) for hunk in hunks)])
    }
    return {} if focus == targets else focus


def _on_one_side(head: Engines, base: Engines, families: Collection[str]) -> Iterator[str]:
    for name in head.selected:
        if name not in base.targets:
            yield f"{name}, which the base lacks"
        elif new := [
            f for f in families if head.serving(f, [name]) and not base.serving(f, [name])
        ]:
            yield f"{', '.join(new)} on {name}, which the base lacks"
    if not head.setup.named:
        yield from (
            f"{name}, which only the base has" for name in base.targets if name not in head.targets
        )


def _options(head: EngineOptions, against: Sequence[str]) -> tuple[EngineOptions, str | None]:
    """The base's options, and the git revision that its crates are still to be taken from."""
    base, revision = head, None
    commands = dict(name_and_value("--parser-command", given) for given in head.parser_commands)
    environments = [engine.name for engine in ENGINES if "pythons" in engine.options]
    for given in sorted(against, key=lambda given: given.strip().lower() != PINNED):
        name, equals, value = (part.strip() for part in given.partition("="))
        if given.strip().lower() == PINNED:
            base = replace(head, dynamo=None, pythons=(), releases=())
        elif equals and name in commands:
            commands[name] = name_and_value("--against", given)[1]
        elif equals and name.lower() in environments:
            # A server also takes a release's number. The later word on an engine wins.
            flag = "releases" if re.fullmatch(r"\d[\w.]*", value) else "pythons"
            others = {
                option: tuple(o for o in getattr(base, option) if o.partition("=")[0] != name)
                for option in ("pythons", "releases")
            }
            base = replace(base, **(others | {flag: (*others[flag], given)}))  # type: ignore[arg-type]
        elif re.match(r"(?i)\s*v[12]\s*=", given) or Path(given).expanduser().is_dir():
            with located("--against"):
                select(given)
            base = replace(base, dynamo=given)
        else:
            revision = given
    if commands and not head.targets and not any("=" in given for given in against):
        raise UsageError(
            f"your parser has no pinned release; give --against {next(iter(commands))}=COMMAND"
        )
    return replace(base, parser_commands=tuple(f"{n}={c}" for n, c in commands.items())), revision


def _checkout(head: EngineOptions, revision: str) -> Checkout:
    if not head.dynamo or not (folder := Path(head.dynamo).expanduser()).is_dir():
        raise UsageError(
            f"--against {revision!r} is no folder, no list of releases, not `{PINNED}`, and no "
            "NAME=VALUE of a chosen parser or engine. A git revision needs --dynamo CHECKOUT."
        )
    with located(f"--against {revision}"):
        return Checkout(folder.resolve())
