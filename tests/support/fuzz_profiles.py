"""The profiles of tests/test_fuzz.py. A plugin, as --hypothesis-profile is read before any test."""

from hypothesis import HealthCheck, Phase, settings

for name, examples in {"dev": 15, "nightly": 1500}.items():
    settings.register_profile(
        name,
        max_examples=examples,
        derandomize=False,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        # callfuzz's own reducer has shrunk a failure by the time that Hypothesis hears of it.
        phases=(Phase.reuse, Phase.generate),
        report_multiple_bugs=False,
    )
