"""The real vLLM, SGLang and deepseek-recipe, and the scripts that reproduce their findings."""

import json
from contextlib import contextmanager
from dataclasses import replace

import pytest
from python_engines import PYTHON_ENGINES

from callfuzz.case import Case, Named, Tool
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import Spelling, split
from callfuzz.result import Acceptance, Call, Result, is_unsupported, same_calls
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.target import NO_TAG
from callfuzz.turn import Invocation, Turn

pytestmark = [pytest.mark.slow, pytest.mark.peers]

TYPES = {"a": "string", "n": "integer", "o": "object"}
TOOL = Tool("f", {"type": "object", "properties": {k: {"type": t} for k, t in TYPES.items()}})
PLAIN = {"a": "café", "n": 5}
TARGETS = tuple(name for engine in PYTHON_ENGINES.values() for name in engine.targets)
RECIPE = "deepseek-recipe"
DSML = [
    *(("vllm", family) for family in ("deepseek_v41", "deepseek_v4", "deepseek_v3_2")),
    *((RECIPE, family) for family in ("deepseek_v41", "deepseek_v4")),
    ("sglang", "deepseek_v3_2"),
]


@contextmanager
def started(names, tokenizer=None):
    with Engines(
        prepare(EngineOptions(tuple(names), tokenizer=tokenizer and str(tokenizer)))
    ) as running:
        yield running.targets


@pytest.fixture(scope="module")
def targets():
    with started(TARGETS) as running:
        yield running


def batch(family, *arguments, content="", reasoning=None, **settings) -> Case:
    turn = Turn(tuple(Invocation("f", a) for a in arguments), content, reasoning)
    rules = FAMILIES[family].reasoning
    opened = bool(rules) and (rules.always or (bool(reasoning) and rules.opened_by == "prompt"))
    text = FAMILIES[family].write(turn, Spelling(as_grammar=True), in_reasoning=opened)
    return Case(family, (TOOL,), (text,), starts_in_reasoning=opened, **settings)


def streamed(case: Case) -> Case:
    return replace(case, chunks=split(case.text, FAMILIES[case.family].legal_cuts(case.text)))


def both(target, case):
    return target.run([case, streamed(case)])


def calls(*arguments):
    return tuple(Call("f", json.dumps(each)) for each in arguments)


def holding(family: str, role: str) -> dict[str, str]:
    marker = FAMILIES[family].markers[role]
    return {"a": f'A{marker}"x">B' if role == "invoke-opener" else f"A{marker}B"}


def every_family():
    lost = {
        ("sglang", "mistral"): "SGLang wants a space after [TOOL_CALLS], and Nemo writes none",
        ("vllm", "phi4"): "vLLM's streaming parser for Phi-4 returns nothing",
    }
    for engine in PYTHON_ENGINES:
        for family in PYTHON_ENGINES[engine].parsers:
            why = lost.get((engine, family))
            marks = [pytest.mark.xfail(reason=why)] if why else []
            yield pytest.param(engine, family, marks=marks)


@pytest.mark.parametrize(("engine", "family"), list(every_family()))
def test_a_plain_call_is_read_with_and_without_reasoning(targets, engine, family):
    if family not in targets[engine].about.families:
        pytest.skip("needs SGLang's own build of DeepSeek's parser")
    for reasoning in (None, "Hm.") if FAMILIES[family].reasoning else (None,):
        for result in both(targets[engine], batch(family, PLAIN, reasoning=reasoning)):
            assert same_calls(result.calls, calls(PLAIN))
            # These are filed as transformers-streams-prompt-whitespace.
            leaked = "\n" if engine == "transformers" else ""
            prose = result.reasoning.lstrip(leaked), result.content.strip()
            assert prose == (reasoning or "", "")
            assert not result.delta_errors


@pytest.mark.parametrize(("engine", "family"), DSML)
def test_everyday_dsml_values_arrive_intact(targets, engine, family):
    singles = [{"a": " x\n"}, {"o": {"k": [1, {}]}}, {}, {"n": 10**29 + 1}]
    for turn in [*zip([*singles, holding(family, "invoke-opener")]), (PLAIN, PLAIN)]:
        for result in both(targets[engine], batch(family, *turn)):
            assert same_calls(result.calls, calls(*turn))


@pytest.mark.parametrize("role", ["invoke-closer", "block-closer"])
@pytest.mark.parametrize(("engine", "family"), DSML)
def test_a_value_that_holds_a_closer_is_lost(targets, engine, family, role):
    value = holding(family, role)
    whole, stream = both(targets[engine], batch(family, value))
    if engine == "vllm":
        assert (whole.calls, stream.calls) == (calls({}), (Call("f", '{"a": "A'),))
    elif engine == RECIPE:
        assert whole.calls == stream.calls == calls({"a": "A"})
    else:
        assert whole.calls == ()
        assert same_calls(stream.calls, calls(value)) == (role == "block-closer")


@pytest.mark.parametrize(("engine", "family"), DSML)
def test_only_vllm_leaks_the_separator(targets, engine, family):
    results = both(targets[engine], batch(family, PLAIN, content="Hi."))
    assert {result.content for result in results} == {"Hi.\n\n" if engine == "vllm" else "Hi."}


def test_a_closer_that_is_spelled_out_fools_only_vllm(targets):
    value = holding("deepseek_v41", "invoke-closer")
    case = streamed(batch("deepseek_v41", value, tokenization="spelled-out"))
    assert same_calls(targets[RECIPE].run([case])[0].calls, calls(value))
    assert not same_calls(targets["vllm"].run([case])[0].calls, calls(value))


@pytest.mark.parametrize(
    ("engine", "case"),
    [
        ("sglang", batch("gemma4", PLAIN, tool_choice="required")),
        ("vllm", batch("mistral", PLAIN, tool_choice=Named("f"))),
        ("vllm", replace(batch("minimax_m2", PLAIN), starts_in_reasoning=False)),
    ],
)
def test_output_that_the_server_would_never_see_is_unsupported(targets, engine, case):
    assert all(map(is_unsupported, both(targets[engine], case)))


def test_a_call_that_the_token_limit_cuts_short_is_no_call(targets):
    text = batch("deepseek_v4", PLAIN).text.partition("fé")[0]
    case = streamed(Case("deepseek_v4", (TOOL,), (text,), finish="length"))
    assert targets[RECIPE].run([case]) == [Result()]


@pytest.mark.parametrize("name", ["vllm-grammar", "sglang-grammar"])
def test_the_grammars_follow_the_request(targets, name):
    family, lax = "deepseek_v41", (replace(TOOL, strict=False),)
    verdicts = {
        batch(family, holding(family, "invoke-closer")): Acceptance(True),
        batch(family, {"n": "five"}): Acceptance(False),
        batch(family, PLAIN, content="Hi.", tool_choice="required"): Acceptance(False),
        batch(family, PLAIN, PLAIN): Acceptance(True),
        batch(family, PLAIN, PLAIN, parallel_tool_calls=False): Acceptance(False),
        batch(family, PLAIN, reasoning="Hm."): NO_TAG,
        replace(batch(family, PLAIN), tools=lax): NO_TAG,
    }
    assert targets[name].run(list(verdicts)) == list(verdicts.values())


def test_sglangs_grammar_picks_mistrals_format_by_the_tokenizer(targets):
    case = batch("mistral_args", PLAIN, tool_choice="required")
    assert targets["sglang-grammar"].run([case]) == [Acceptance(True)]


def test_a_tag_that_names_tokens_is_unsupported_and_not_refused(targets):
    strict = batch("kimi_k3", PLAIN)
    lax = replace(strict, tools=(replace(TOOL, strict=False),))
    accepted, unmatched = targets["sglang-grammar"].run([strict, lax])
    assert accepted == Acceptance(True)
    assert is_unsupported(unmatched)


def test_a_tokenizer_file_decides_the_tokens(tmp_path):
    # It has a token for the word, and none for its letters.
    case = Case("deepseek_v4", (), ("ab",))
    model = {"type": "BPE", "vocab": {"ab": 0}, "merges": [], "ignore_merges": True}
    (tmp_path / "tokenizer.json").write_text(json.dumps({"model": model}))
    with started([RECIPE], tmp_path / "tokenizer.json") as running:
        canonical, finest = running[RECIPE].run([case, replace(case, tokenization="bytes")])
    assert canonical == Result(content="ab")
    assert is_unsupported(finest)


def test_the_shipped_corpus_replays_as_pinned(callfuzz):
    done = callfuzz("replay", "--strict", *(f"--target={name}" for name in TARGETS))
    assert done.returncode == 0, done.stdout[-4000:]
