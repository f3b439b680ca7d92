"""Reference readers, and the properties that targets are held to."""

from callfuzz.oracles.oracle import read
from callfuzz.oracles.verdict import Verdict

__all__ = ["Verdict", "read"]
