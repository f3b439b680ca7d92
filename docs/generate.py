"""Rewrites the two pages that are made from the corpus: `python docs/generate.py`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.reports.replay_summary import remedy, suite_table
from callfuzz.runner.regression.replaying import replay
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.registry import READY_TARGETS, engine_name
from callfuzz.triage.judge import Judge

DOCS = Path(__file__).parent
MARK = "<!-- The rest of this page is written by docs/generate.py. -->\n"
_MOST_FAMILIES = 4


def _table(headings: Sequence[str], *rows: Sequence[str]) -> Iterator[str]:
    for row in (headings, ["---"] * len(headings), *rows):
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"


def _section(targets: set[str]) -> str:
    if all("grammar" in target for target in targets):
        return "Grammars"
    engines = sorted(set(map(engine_name, targets)))
    of_dynamo = any(engine.lower().startswith(DYNAMO.name.lower()) for engine in engines)
    return "Parsers of " + (DYNAMO.name if of_dynamo else " and ".join(engines))


def faults(entries: Sequence[Entry]) -> Iterator[str]:
    sections = defaultdict(list)
    for entry in entries:
        pins = [(s.case.family, t) for s in entry.cases for t, pin in s.pins.items() if pin.is_open]
        # What only callfuzz's own configuration of an engine shows is no fault of that engine.
        if pins and not entry.suite and not entry.extra.get("own_configuration"):
            families, targets = list(dict(pins)), {target for _, target in pins}
            many = len(families) > _MOST_FAMILIES
            where = f"{len(families)} families" if many else ", ".join(families)
            link = f"[{entry.id}](../corpus/faults/{entry.id}.json)"
            summary = entry.summary + (" Deliberate." if entry.deliberate else "")
            row = [link, summary, ", ".join(sorted(targets)), where, entry.served]
            sections[_section(targets)].append(row)
    for title in sorted(sections, key=lambda title: (title == "Grammars", title)):
        yield f"\n## {title}\n"
        headings = ["Fault", "What goes wrong", "Targets", "Families", "[Served](servers.md)"]
        yield from _table(headings, *sections[title])


def conformance(entries: Sequence[Entry], engines: Engines) -> Iterator[str]:
    suite = [entry for entry in entries if entry.suite]
    replays = list(replay(suite, Judge(engines)))
    headings, *rows = suite_table(replays)
    linked = [[f"[{n}](../corpus/conformance/deepseek_v41/{n}.json)", *rest] for n, *rest in rows]
    yield ""
    yield from _table(headings, *linked)
    yield "\nServing v1's interface from v2's parser, as Dynamo's maintainers have proposed:\n"
    for verb, names in remedy(replays).items():
        yield f"- {verb} {', '.join(f'`{name}`' for name in names)}"


def pages(engines: Engines) -> dict[Path, str]:
    entries = store.read_entries([store.SHIPPED])
    made = {"faults.md": faults(entries), "conformance.md": conformance(entries, engines)}
    intros = {name: (DOCS / name).read_text("utf-8").partition(MARK)[0] for name in made}
    return {
        DOCS / name: intros[name] + MARK + "\n".join(lines) + "\n" for name, lines in made.items()
    }


def main() -> None:
    with Engines(prepare(defaults=READY_TARGETS)) as running:
        for path, text in pages(running).items():
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
