"""Reference readers, and the properties that targets are held to."""

from callfuzz.oracles.oracle import read
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.verdict import Verdict

__all__ = ["Reading", "Verdict", "read"]
