"""Mutants of the two crates, made by rule: `python -m benchmarks.mutation`."""
