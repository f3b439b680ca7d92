"""Copies the pinned crates into the cache, with every fault in them behind its switch."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.faults import Fault
from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.dynamo.build import write_project
from callfuzz.targets.dynamo.cargo import package_folders
from callfuzz.targets.dynamo.selection import CRATES, pinned

_SWITCH = Path(__file__).with_name("switch.rs")


def switches(faults: Iterable[Fault]) -> dict[str, str]:
    """The environment under which the planted crates have just these faults."""
    return {"CALLFUZZ_FAULTS": ",".join(fault.id for fault in faults)}


def plant(faults: Sequence[Fault], progress: Progress) -> Path:
    """A folder for `--dynamo`."""
    home = cache_dir() / "benchmark"
    with exclusive(home, progress):
        write_project(pinned(), home / "project", progress)
        sources = package_folders(home / "project", progress)
        for stack, crate in CRATES.items():
            copy = home / "crates" / stack
            shutil.copytree(sources[crate], copy, dirs_exist_ok=True)
            by_file: dict[str, list[Fault]] = defaultdict(list)
            for fault in faults:
                if fault.stack == stack:
                    by_file[fault.file].append(fault)
            for name, planted in by_file.items():
                file = copy / "src" / name
                file.write_text(with_faults(file.read_text("utf-8"), planted), "utf-8")
            library = copy / "src" / "lib.rs"
            library.write_text(library.read_text("utf-8") + _SWITCH.read_text("utf-8"), "utf-8")
    return home / "crates"


def with_faults(source: str, faults: Sequence[Fault]) -> str:
    """Every place is found in the untouched source, so that no edit can land in another."""
    code = re.split(r"^mod \w*tests? \{", source, maxsplit=1, flags=re.MULTILINE)[0]
    edits = []
    for fault in faults:
        places = list(re.finditer(r"\s+".join(map(re.escape, fault.find.split())), code))
        if len(places) != 1:
            raise UsageError(f"{fault.id}: `find` occurs {len(places)} times in {fault.file}")
        text = fault.replace.replace("$on", f'crate::switched_on!("{fault.id}")')
        edits.append((*places[0].span(), text.replace("$found", places[0][0])))
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text + source[end:]
    return source
