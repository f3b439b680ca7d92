from planting import written

from callfuzz.case import MAX_OUTPUT_CHARACTERS
from callfuzz.runner.pipeline import Pipeline
from callfuzz.strategies.samples import Sample


def test_an_output_that_no_finding_could_hold_is_not_judged(engines):
    fits, too_long = (written({"a": "x" * size}) for size in (1, MAX_OUTPUT_CHARACTERS))
    samples = [Sample(case, "written") for case in (fits, too_long)]
    assert Pipeline(engines, (), print).examine(samples, ["v1-batch"]) == [fits]
