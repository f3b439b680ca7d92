"""Makes a finding of a fault: every target's result side by side, and the nearest passing case."""

from callfuzz.case import Case
from callfuzz.finding import DELIBERATE, SPLIT_TOKEN, UNCONSTRAINED, Finding
from callfuzz.oracles import read
from callfuzz.properties import property_named
from callfuzz.result import Acceptance, Outcome, is_unsupported
from callfuzz.targets.registry import BUILT_IN
from callfuzz.triage import traits
from callfuzz.triage.faults import Fault
from callfuzz.triage.judge import Judge


def describe(fault: Fault, judge: Judge, *, briefly: bool = False) -> Finding:
    """`briefly` asks no target but the one at fault."""
    case, target, engines = fault.case, fault.target, judge.engines
    on_grammar = judge.is_grammar(target)
    others = engines.gate(case.family) if on_grammar else engines.parsers(case.family)
    outcomes = {name: judge.outcome(case, name) for name in ([] if briefly else others)}
    outcomes[target] = observed = judge.outcome(case, target)
    results = {name: outcome for name, outcome in outcomes.items() if not is_unsupported(outcome)}
    admitted_by = () if briefly else tuple(g for g, admits in judge.gate(case).items() if admits)
    labels = {
        DELIBERATE: bool(fault.entry and fault.entry.deliberate),
        UNCONSTRAINED: not (briefly or on_grammar or admitted_by) and read(case).is_whole,
        SPLIT_TOKEN: SPLIT_TOKEN in fault.traits,
    }
    return Finding(
        target=target,
        property=fault.mismatch.property,
        cause=fault.cause,
        symptom=fault.mismatch.symptom,
        summary=fault.mismatch.detail,
        case=case,
        expected=_expected(fault, judge),
        observed=observed,
        shrunk=fault.shrunk,
        fault=fault.entry.id if fault.entry else None,
        admitted_by=admitted_by,
        results=results,
        engines={name: engines.targets[name].about.release for name in (*results, *admitted_by)},
        labels=tuple(label for label, applies in labels.items() if applies),
        note=_note(fault, judge),
        nearest_passing=None if briefly else _nearest_passing(fault, judge),
    )


def _note(fault: Fault, judge: Judge) -> str:
    stated = judge.engines.targets[fault.target].about.notes.get(fault.case.family, "")
    return stated or (BUILT_IN[fault.target].note(fault.case) if fault.target in BUILT_IN else "")


def _expected(fault: Fault, judge: Judge) -> Outcome:
    if judge.is_grammar(fault.target):
        return Acceptance(property_named(fault.mismatch.property).wants_acceptance)
    if fault.mismatch.property == "chunking":
        return judge.outcome(fault.case.whole, fault.target)
    return read(fault.case).result


def _nearest_passing(fault: Fault, judge: Judge) -> Case | None:
    """The case less one trait, if that cures the fault."""
    if not fault.shrunk:
        return None
    for name in (fault.traits or traits.traits_of(fault.case))[:3]:
        if candidate := traits.without(fault.case, name):
            left = judge.mismatches(candidate, fault.target)
            if fault.mismatch.property not in [mismatch.property for mismatch in left]:
                return candidate
    return None
