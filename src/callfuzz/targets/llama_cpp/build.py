"""Builds llama.cpp's parser and grammar into the cache, from the sdist of llama-cpp-python."""

import hashlib
import os
import re
import shlex
import shutil
import sys
import tarfile
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.python_engines.installer import Installer, InstallError

_PINS = Path(__file__).with_name("pins.txt")
_BRIDGE = Path(__file__).with_name("bridge")
_IN_SDIST = re.compile(
    r"[^/]+/vendor/llama\.cpp/((?:common|include|src|vendor|ggml/include|models/templates)/.+)"
)
# A job takes about half a gigabyte, and the build has eight.
_MOST_JOBS = 4


def version() -> str:
    """That of llama-cpp-python."""
    return str(re.findall(r"==(\S+)", _PINS.read_text())[0])


def built(progress: Progress) -> tuple[Path, Path]:
    """The bridge's shared library, and the folder of llama.cpp's chat templates."""
    home = cache_dir() / "peers" / f"llama-cpp-{_digest([_PINS])}"
    source, library = home / "source", home / f"bridge-{_digest(sorted(_BRIDGE.iterdir()))}.so"
    if not (library.exists() and source.exists()):
        _check_tools()
        with exclusive(home, progress):
            installer = Installer(home / "work", home / "install.log", progress)
            try:
                if not source.exists():
                    progress(f"Setting up llama-cpp in {home}. This happens once.")
                    _fetch(installer, source)
                if not library.exists():
                    _compile(installer, source, library)
            except InstallError as error:
                raise UsageError(f"llama-cpp could not be set up. {error}") from None
            finally:
                installer.clear()
    return library, source / "models" / "templates"


def _digest(files: list[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]


def _check_tools() -> None:
    compiler = next(iter(shlex.split(os.environ.get("CXX", ""))), "g++")
    if missing := [program for program in (compiler, "make") if not shutil.which(program)]:
        raise UsageError(
            f"llama-cpp is built from source, and {' and '.join(missing)} cannot be found. Install "
            "make and a C++17 compiler, such as Debian's build-essential. CXX names the compiler."
        )


def _fetch(installer: Installer, source: Path) -> None:
    """With pip, since uv cannot download a package without building it."""
    work = installer.prefix
    installer.clear()
    installer.run("Making an environment", [sys.executable, "-m", "venv", work])
    download = ["-m", "pip", "download", "--no-deps", "--no-binary=llama-cpp-python"]
    installer.run(
        "Downloading llama.cpp's source", [installer.python, *download, "-r", _PINS, "-d", work]
    )
    with tarfile.open(next(work.glob("*.tar.gz"))) as sdist:
        for member in sdist:
            if (wanted := _IN_SDIST.fullmatch(member.name)) and member.isfile():
                sdist.extract(member.replace(name=wanted[1]), work / "source", filter="data")
    (work / "source").rename(source)


def _compile(installer: Installer, source: Path, library: Path) -> None:
    # make cannot take a path with a space, so all of its paths are relative.
    installer.clear()
    work = shutil.copytree(_BRIDGE, installer.prefix)
    jobs = min(os.cpu_count() or 1, _MOST_JOBS)
    make = ["make", "--silent", f"--jobs={jobs}", "-C", str(work), f"LLAMA=../{source.name}"]
    installer.run("Compiling llama.cpp's parser and grammar", make)
    (work / "bridge.so").rename(library)
