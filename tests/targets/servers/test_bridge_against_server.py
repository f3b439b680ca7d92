"""The bridge is a model of Dynamo's server. On the same crates, the server is its referee."""

import re
from dataclasses import replace

import pytest

from callfuzz.corpus import store
from callfuzz.formats import FAMILIES
from callfuzz.result import Failure, Result, is_unsupported, same_outcome
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches
from callfuzz.targets.dynamo_server.engine import DYNAMO_SERVER, DYNAMO_SERVER_V2
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions

pytestmark = [pytest.mark.slow, pytest.mark.peers]

# Those in the pinned wheel. Where no setting says otherwise, only two families are served by v2.
CRATES = {"dynamo-parsers": "10.0.7", "dynamo-parsers-v2": "0.7.24"}
ON_V2 = ("deepseek_v41", "muse_glimmer")
ROUTES = [
    *((DYNAMO_SERVER.name, f, "v1-stream") for f in DYNAMO_SERVER.parsers if f not in ON_V2),
    *((DYNAMO_SERVER_V2.name, f, "v2-unified") for f in DYNAMO_SERVER_V2.parsers),
]
SAVED = [saved for entry in store.read_entries([store.SHIPPED]) for saved in entry.cases]


@pytest.fixture(scope="module")
def both():
    targets = tuple({name for server, _, path in ROUTES for name in (server, path)})
    options = EngineOptions(targets, dynamo="v1={},v2={}".format(*CRATES.values()))
    with Engines(prepare(options)) as engines:
        yield engines


def test_the_wheel_holds_these_crates():
    site = DYNAMO_SERVER.environment.python(print).parents[1]
    (library,) = site.glob("lib/*/site-packages/dynamo/_core*.so")
    found = re.findall(rb"/(dynamo-parsers(?:-v2)?)-(\d+\.\d+\.\d+)/", library.read_bytes())
    assert {(crate.decode(), version.decode()) for crate, version in found} == CRATES.items()


def agree(served, bridged):
    if isinstance(served, Result) and isinstance(bridged, Failure):
        return bridged.kind == "refused"  # The server passes on as text what v2 refuses.
    if isinstance(served, Result):
        # What the server adds to a parser: it keeps to the limit on calls, and says how it ended.
        served = Result(served.reasoning, served.content, served.calls, served.delta_errors)
        # The server never flushes the crate's reasoning parser: dynamo-server-drops-held-text.
        held = bridged.content.removeprefix(served.content)
        if held and any(marker.startswith(held) for marker in ("<think>", "</think>")):
            served = replace(served, content=bridged.content)
    return same_outcome(served, bridged)


def with_thinking_on(case):
    """The bridge always runs Gemma's reasoning parser, and the server only with thinking on."""
    reasoning = FAMILIES[case.family].reasoning
    if case.family != "gemma4" or case.text.startswith(reasoning.opener):
        return case
    return replace(case, chunks=(f"{reasoning.opener}Hm{reasoning.closer}", *case.chunks))


@pytest.mark.parametrize(("server", "family", "path"), ROUTES)
def test_the_bridge_returns_what_the_server_does(server, family, path, both):
    batches = examples(sample_batches(FAMILIES[family], size=4), "bridge", attempts=15)
    cases = [sample.case for batch in batches for sample in batch]
    cases += [s.case for s in SAVED if s.case.family == family and path in s.pins and not s.slow]
    # Under any other choice, or a limit on calls, the server does more than the parser.
    cases = [replace(c, tool_choice="auto", parallel_tool_calls=True) for c in cases]
    cases = list(map(with_thinking_on, cases))
    results = zip(
        cases, both.targets[server].run(cases), both.targets[path].run(cases), strict=True
    )
    compared = [row for row in results if not any(map(is_unsupported, row[1:]))]
    assert compared
    assert [row for row in compared if not agree(*row[1:])] == []
