from planting import PLANTED, Planted, among, fuzz, right

from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.result import Failure, Result
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches


def mangled(family, requests=60):
    batches = examples(sample_batches(FAMILIES[family], size=4, sources=("mangled",)), 1, requests)
    return [sample.case for batch in batches for sample in batch]


def test_mangled_output_is_of_every_status_and_may_break_its_schema():
    verdicts = [read(case) for case in mangled("deepseek_v4")]
    assert {v.status for v in verdicts} == {"valid", "ambiguous", "truncated", "malformed"}
    assert any(verdict.errors for verdict in verdicts)


def test_it_holds_markup_that_the_template_never_writes():
    assert any('<|open|>json type="object"<|sep|>{' in case.text for case in mangled("kimi_k3"))
    assert any("<｜DSML｜ invoke" in case.text for case in mangled("deepseek_v4"))


def test_no_chunk_ends_inside_a_token_that_only_the_parsers_know():
    cases = [case for case in mangled("inkling") if "<|content_image|>" in case.text]
    assert cases
    assert all(any("<|content_image|>" in chunk for chunk in case.chunks) for case in cases)


def test_a_crash_on_mangled_output_is_a_finding_and_a_wrong_result_is_none(engines):
    def found(behave):
        target = among(engines, Planted(behave))
        return {f.property for f in fuzz(target, [PLANTED], cases=150, sources=("mangled",))}

    assert found(lambda case: Failure("crash", "") if '">{' in case.text else right(case)) == {
        "no-crash"
    }
    assert found(lambda _: Result(content="nonsense")) == set()
