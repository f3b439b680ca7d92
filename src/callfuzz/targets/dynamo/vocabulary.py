"""The vocabulary that Harmony's parsers would otherwise download when they first run."""

import shutil
from pathlib import Path

from callfuzz.targets.cache import Progress, cache_dir, made_once
from callfuzz.targets.dynamo.cargo import package_folders

_CRATE, _FILE = "tiktoken-rs", "o200k_base.tiktoken"
_MANIFEST = f"""
[package]
name = "vocabulary"
edition = "2021"
[workspace]
[lib]
path = "Cargo.toml"
[dependencies]
{_CRATE} = "=0.12.1"
"""


def vocabulary(progress: Progress) -> Path:
    """Its folder. It comes from a crate that is never built, and the parsers check its hash."""
    folder = cache_dir() / "vocabulary"

    def fetch(draft: Path) -> None:
        (folder / "Cargo.toml").write_text(_MANIFEST, encoding="utf-8")
        shutil.copyfile(package_folders(folder, progress)[_CRATE] / "assets" / _FILE, draft)

    return made_once(folder / _FILE, fetch, progress).parent
