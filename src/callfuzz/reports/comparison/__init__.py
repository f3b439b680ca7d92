"""The reports of `run --against`."""
