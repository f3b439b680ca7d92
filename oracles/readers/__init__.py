"""Reference readers, written from each format. They share markers with the writers, no logic."""

from callfuzz.oracles.readers import dsml
from callfuzz.oracles.readers.reading import Reader

READERS: dict[str, Reader] = {
    "deepseek_v41": dsml.read,
    "deepseek_v4": dsml.read,
    "deepseek_v3_2": dsml.read,
}
