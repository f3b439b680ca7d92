"""A suite's round trips as a Python file, which needs XGrammar and the Rust file beside it."""

import json

from callfuzz.oracles import read
from callfuzz.oracles.equivalents import equivalents
from callfuzz.reports.rust_test import TEMPLATES, constants_of, unique_names
from callfuzz.reports.source_code import source_code
from callfuzz.runner.regression.suites import Suite
from callfuzz.targets.target import request_line
from callfuzz.targets.xgrammar.worker import BUILTINS, builtin_request


def round_trips(suite: Suite) -> str:
    constants, trips = constants_of(suite), suite.round_trips
    wanted, cases = {trip.subject.case for trip in trips if trip.must_accept}, {}
    for case in dict.fromkeys(trip.subject.case for trip in trips):
        sent = json.loads(request_line("", case))["case"]
        cases[constants[case].text] = {
            "text": case.text,
            "equivalents": [other.text for other in equivalents(case) if case in wanted],
            "request": json.dumps(builtin_request(sent)) if case.family in BUILTINS else None,
            "calls": [(call.name, call.arguments) for call in read(case).result.calls],
        }
    names = unique_names(f"{t.subject.name} {t.grammar} {t.parser or ''}" for t in trips)
    rows = [
        (name, constants[t.subject.case].text, t.grammar, t.must_accept, t.parser, t.is_open)
        for name, t in zip(names, trips, strict=True)
    ]
    return source_code([TEMPLATES], "round_trips.py.jinja", repr, cases=cases, trips=rows)
