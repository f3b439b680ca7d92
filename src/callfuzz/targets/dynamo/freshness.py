"""Makes Cargo rebuild a crate from a folder whenever its source has changed.

Cargo goes by the files' times. It would miss an older copy that `cp -p`, `rsync` or `tar` put in
a crate's place, and the run would silently test the code that was there before.
"""

import hashlib
import json
from pathlib import Path

from callfuzz import files
from callfuzz.targets.dynamo.selection import Selection


def discard_stale(selection: Selection, target: Path) -> None:
    """Removes each library in Cargo's target folder that was built from a file since changed."""
    record = target / "sources.json"
    before = json.loads(record.read_text()) if record.exists() else {}
    now = {str(file): hashlib.sha256(file.read_bytes()).hexdigest() for file in selection.sources()}
    # Spelled as in rustc's lists of each library's inputs, which are Makefile rules.
    changed = {file.replace(" ", "\\ ") + ":" for file in now if now[file] != before.get(file)}
    if not changed:
        return
    for inputs in target.glob("*/deps/*.d"):
        if not changed.isdisjoint(inputs.read_text("utf-8", "replace").splitlines()):
            inputs.with_name(f"lib{inputs.stem}.rlib").unlink(missing_ok=True)
    files.write_json(record, before | now)
