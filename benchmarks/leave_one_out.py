"""Whether each shipped fault is new without its entry: `python -m benchmarks.leave_one_out`."""

from collections.abc import Iterator, Sequence

import click

from callfuzz.case import Case
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.reports.progress import say
from callfuzz.runner.regression.fix_verdicts import verdicts_on
from callfuzz.runner.regression.fixes import FixChecker
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import READY_TARGETS
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults


def hiders(
    pins: Sequence[tuple[Case, str]], others: Sequence[Entry], judge: Judge
) -> Iterator[str]:
    """For each pin that the other entries explain wholly, the first that does."""
    explainer = Explainer(judge, KnownFaults(others, judge))
    for case, target in pins:
        known = []
        for fault in explainer.explain(case, target, judge.mismatches(case, target)):
            if not fault.entry:
                break
            known.append(fault.entry.id)
        else:
            yield known[0] if known else "nothing"


@click.command()
@click.argument("targets", nargs=-1)
def main(targets: tuple[str, ...]) -> None:
    """Prints each entry of which some saved or generated pin is known without it."""
    faults, tried, wholly, partly = [e for e in store.shipped() if not e.suite], 0, 0, 0
    with start(EngineOptions(targets), say, READY_TARGETS) as engines:
        judge = Judge(engines)
        checker = FixChecker(faults, judge)
        for entry in (e for e in faults if any(t in engines.selected for _, t in e.open_on())):
            replays = verdicts_on([entry], checker)[0]
            pins = [(one.saved.case, one.target) for one in replays if one.standing == "open"]
            hidden = list(hiders(pins, [other for other in faults if other is not entry], judge))
            tried += bool(pins)
            wholly += bool(pins) and not hidden
            partly += 0 < len(hidden) < len(pins)
            if hidden:
                print(
                    f"{entry.id}: {len(hidden)} of {len(pins)} by {', '.join(sorted(set(hidden)))}",
                    flush=True,
                )
    print(f"Of {tried} entries, {wholly} come back as new on every pin, and {partly} more on some.")


if __name__ == "__main__":
    main()
