"""Measurements of callfuzz itself. docs/benchmark.md gives the method and the figures."""
