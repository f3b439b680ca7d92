"""What every report says of a fault's realistic example."""

from callfuzz.finding import Finding
from callfuzz.oracles import read
from callfuzz.ranking.harm import HARMS, harm_of
from callfuzz.reports.evidence import expected_label
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.wire import clip, wire_text
from callfuzz.reports.words import labelled
from callfuzz.result import Acceptance, Outcome, Result


def impact(example: Finding) -> str:
    share = f"{example.reach:.0%} of everyday cases" if example.reach else "an occasional case"
    return f"{share} on {example.case.family}/{example.target}: {effect(example)}"


def effect(example: Finding) -> str:
    """Its harm, as exactly as its results tell."""
    harm, expected, observed = harm_of(example), example.expected, example.observed
    if isinstance(observed, Acceptance) and not observed.accepts:
        return f"the grammar rules out this {'spelling' if harm == 'minor' else 'call'}"
    if harm == "lost-call" and isinstance(expected, Result) and isinstance(observed, Result):
        extra = len(observed.calls) - len(expected.calls)
        return f"a call is {'invented' if extra > 0 else 'lost' if extra else 'misnamed'}"
    return HARMS[harm]


def needs_its_text(example: Finding) -> bool:
    """False for a valid turn, which reads more easily as its calls than in their markup."""
    verdict = read(example.case)
    return bool(verdict.meant) or not verdict.is_whole or not isinstance(example.expected, Result)


def essentials(example: Finding) -> tuple[Outcome, Outcome]:
    """The expected and the observed result, without their prose if an argument is at fault."""
    expected, observed = example.expected, example.observed
    if (
        example.property == "arguments"
        and isinstance(expected, Result)
        and isinstance(observed, Result)
    ):
        return Result(calls=expected.calls), Result(calls=observed.calls)
    return expected, observed


def in_lines(example: Finding) -> str:
    """As plain text."""
    expected, observed = (clip(in_one_line(outcome)) for outcome in essentials(example))
    output = [wire_text(example.case.whole)] * needs_its_text(example)
    results = labelled([(expected_label(example).lower(), expected), ("got", observed)])
    return "\n".join([impact(example), *output, results])
