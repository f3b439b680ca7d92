"""Hypothesis strategies: tools, values, hazards, turns, chunkings, walks and near misses."""

from callfuzz.strategies.samples import cases

__all__ = ["cases"]
