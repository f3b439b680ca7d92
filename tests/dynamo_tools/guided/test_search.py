"""Real libFuzzer, on the instrumented bridge or on a library that fails on demand."""

import subprocess
from contextlib import closing, contextmanager
from dataclasses import replace
from random import Random

import pytest
from planting import written

from callfuzz.dynamo_tools.guided import guide as guide_module
from callfuzz.dynamo_tools.guided.guide import Guide, Harness, find_runtime
from callfuzz.dynamo_tools.guided.inputs import Input, InputStore
from callfuzz.dynamo_tools.guided.search import Search
from callfuzz.strategies.samples import Sample
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import pinned
from callfuzz.targets.dynamo.variants import EDGES
from callfuzz.targets.target import request_line

pytestmark = pytest.mark.slow

FAILING = """
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void callfuzz_respond(const char *line) {
    if (strstr(line, "abort")) abort();
    while (strstr(line, "hang")) pause();
}
"""


class Families:
    """An input's first word is the family that it runs, and its one sample has its body as text."""

    name, fresh_share = "test", 1.0

    def fresh(self, family, random):
        return Input(family, b"hermes fresh")

    def decode(self, data):
        return data, [Sample(replace(written({}), chunks=(data.body.decode(),)), "mangled")]


def texts(samples):
    return [sample.case.text for sample in samples]


def requests(samples):
    family, _, _ = samples[0].case.text.partition(" ")
    return [request_line("v1-batch", written({"a": 1}, family))]


@pytest.fixture(scope="module")
def bridge_library():
    return bridge(pinned(), print, EDGES)


@contextmanager
def guide_on(library, tmp_path):
    guide = Guide(Harness(find_runtime(), library, tmp_path), "1")
    with closing(guide.worker):
        yield guide


def store_with(tmp_path, *bodies):
    store = InputStore(tmp_path / "inputs")
    for body in bodies:
        store.add(Input("hermes", body))
    return store


def judged_in(search, steps):
    judged = []
    for _ in range(steps):
        search.step(Random(1), lambda samples: judged.extend(texts(samples)) or True)
    return judged


def test_replay_keeps_the_smallest_input_for_each_piece_of_the_crates(bridge_library, tmp_path):
    # Run once beforehand, so that no input is kept for the set-up that a first call does.
    store = store_with(tmp_path, b"phi4", b"glm47 a", b"glm47 longer", b"pythonic and more")
    with guide_on(bridge_library, tmp_path) as guide:
        for family in ("hermes", "glm47"):
            guide.run(b"warm", [request_line("v1-batch", written({}, family))])
        judged_in(Search(Families(), guide, store, ["hermes"], requests), 4)
    assert [i.body for i in store.load(["hermes"])] == [b"phi4", b"glm47 a", b"pythonic and more"]


def test_workers_share_the_judging_of_saved_inputs(bridge_library, tmp_path):
    bodies = [b"phi4", b"glm47", b"jamba", b"gemma4", b"mistral", b"kimi_k2", b"pythonic"]
    judged = []
    for number in range(2):
        with guide_on(bridge_library, tmp_path) as guide:
            store = store_with(tmp_path, *bodies)
            search = Search(Families(), guide, store, ["hermes"], requests, (number, 2))
            judged.append(judged_in(search, len(bodies)))
    assert all(judged)
    assert sorted(judged[0] + judged[1]) == sorted(body.decode() for body in bodies)


@pytest.mark.parametrize("failure", ["abort", "hang"])
def test_the_search_goes_on_after_the_library_fails(failure, tmp_path, monkeypatch):
    monkeypatch.setattr(guide_module, "_SECONDS", 1.0)
    library = tmp_path / "failing.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=FAILING, text=True, check=True)
    store = store_with(tmp_path, failure.encode(), b"a later input")
    with guide_on(library, tmp_path) as guide:
        search = Search(Families(), guide, store, ["hermes"], texts)
        assert {failure, "a later input", "hermes fresh"} == set(judged_in(search, 5))
        assert not guide.run(b"next", ["fine"]).restarted
    assert Input("hermes", failure.encode()) not in store.load(["hermes"])
