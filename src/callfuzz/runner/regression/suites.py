"""Chooses what an exported suite asserts, and runs it once to learn which parts are open."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry
from callfuzz.finding import Finding
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.equivalents import equivalents
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.result import Acceptance, Outcome, is_unsupported
from callfuzz.runner.regression.generated import expecting
from callfuzz.targets.dynamo.engine import DYNAMO, DYNAMO_PARSERS
from callfuzz.targets.registry import BUILT_IN
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.witnesses import filed_cases

# What a requirement of a conformance suite asserts of a parser.
_WHOLE_RESULT = tuple(Mismatch(name, "", "") for name in ("arguments", "reasoning", "content"))
_BUILT_IN_TAG = "xgrammar"
# Their parsers download a vocabulary, so a test of them would not stand alone.
WITHOUT_RUST_TEST = ("harmony",)


@dataclass(frozen=True)
class Subject:
    """One case of a fault, a requirement or a finding."""

    name: str
    about: str
    case: Case
    # By target, the wrong result that was seen. Empty for a requirement, which is for them all.
    wrong: dict[str, Outcome]
    accepts: bool | None = None
    is_for_parsers: bool = True
    # Of a generated pin, which has no wrong result on file.
    targets: frozenset[str] = frozenset()


@dataclass(frozen=True)
class ParserTest:
    subject: Subject
    target: str
    # Only what these say is asserted, so that a fault's test does not fail for another fault.
    mismatches: Sequence[Mismatch]
    is_open: bool = False


@dataclass(frozen=True)
class RoundTrip:
    subject: Subject
    grammar: str
    must_accept: bool
    parser: str | None
    is_open: bool


@dataclass
class Suite:
    tests: list[ParserTest] = field(default_factory=list)
    round_trips: list[RoundTrip] = field(default_factory=list)
    # The release of each target.
    engines: dict[str, str] = field(default_factory=dict)


def subjects_of(source: Entry | Finding) -> Iterator[Subject]:
    if isinstance(source, Finding):
        accepts = source.expected.accepts if isinstance(source.expected, Acceptance) else None
        name, wrong = f"{source.property} {source.cause}", {source.target: source.observed}
        yield Subject(name, source.summary, source.case, wrong, accepts, accepts is None)
        return
    for saved in source.cases:
        wrong = {} if source.suite else {target: pin.result for target, pin in saved.pins.items()}
        if not saved.slow and (wrong or source.suite):
            yield Subject(
                source.id,
                source.summary,
                saved.case,
                wrong,
                saved.accepts,
                saved.result is not None,
            )
    yield from _generated(source)


def _generated(entry: Entry) -> Iterator[Subject]:
    """With no wrong result on file, a valid one is held to the whole of the right one."""
    saved = {one.case for one in entry.cases}
    for family in sorted({family for family, _ in entry.open_on()} & FAMILIES.keys()):
        for case, targets in filed_cases(entry, family).items():
            if case not in saved and read(case).status == "valid":
                of_grammar = any(BUILT_IN[t].is_grammar for t in targets if t in BUILT_IN)
                accepts = expecting(case, of_grammar).accepts
                yield Subject(
                    entry.id, entry.summary, case, {}, accepts, not of_grammar, frozenset(targets)
                )


def build_suite(subjects: Iterable[Subject], judge: Judge) -> Suite:
    """On the selected targets. XGrammar's own tag and each stack's take part in the round trips."""
    engines, suite = judge.engines, Suite()
    chosen = [target for target in engines.selected if target in (*DYNAMO.targets, _BUILT_IN_TAG)]
    for subject in subjects:
        if (case := subject.case).family in WITHOUT_RUST_TEST:
            continue
        filed = subject.targets or subject.wrong.keys()
        wanted = [t for t in engines.serving(case.family, chosen) if not filed or t in filed]
        wanted = [target for target in wanted if not is_unsupported(judge.outcome(case, target))]
        parsers = [
            target for target in wanted if target in DYNAMO_PARSERS and subject.is_for_parsers
        ]
        suite.tests += filter(None, (_parser_test(subject, target, judge) for target in parsers))
        # A grammar of a crate that is not under test would be one more dependency.
        packages = {BUILT_IN[target].package for target in (*chosen, _BUILT_IN_TAG)}
        for grammar in engines.gate(case.family):
            if (
                grammar in (*DYNAMO.targets, _BUILT_IN_TAG)
                and BUILT_IN[grammar].package in packages
                and (parsers or not filed or grammar in wanted)
            ):
                suite.round_trips += _round_trips(subject, grammar, parsers, judge)
    suite.engines = {name: target.about.release for name, target in engines.targets.items()}
    return suite


def _parser_test(subject: Subject, target: str, judge: Judge) -> ParserTest | None:
    """A pin that is fixed holds the right result, and its case is then held to all of that."""
    case, now = subject.case, judge.mismatches(subject.case, target)
    was = judge.mismatches(case, target, subject.wrong[target])[:1] if subject.wrong else []
    if was and not property_named(was[0].property).has_rust_test:
        return None
    if not was and not read(case).is_whole:
        return None
    # A lost call or a crash leaves no arguments or prose to be right.
    asserted = {mismatch.property for mismatch in was} | {"calls", "no-crash"}
    is_open = any(not was or mismatch.property in asserted for mismatch in now)
    return ParserTest(subject, target, was or _WHOLE_RESULT, is_open)


def _round_trips(
    subject: Subject, grammar: str, parsers: Sequence[str], judge: Judge
) -> Iterator[RoundTrip]:
    case, word = subject.case, judge.outcome(subject.case, grammar)
    must_accept = word == Acceptance(True) if subject.accepts is None else subject.accepts
    if is_unsupported(word) or (subject.accepts is None and not must_accept):
        return
    spellings = [case, *equivalents(case)] if must_accept else [case]
    is_wrong = all(judge.outcome(one, grammar) != Acceptance(must_accept) for one in spellings)
    parsing = parsers if must_accept and read(case).status == "valid" else ()
    for parser in parsing:
        spoils_calls = any(
            property_named(m.property).about_calls or m.property == "no-crash"
            for m in judge.mismatches(case, parser)
        )
        yield RoundTrip(subject, grammar, must_accept, parser, is_wrong or spoils_calls)
    if not parsing and subject.accepts is not None:
        yield RoundTrip(subject, grammar, must_accept, None, is_wrong)
