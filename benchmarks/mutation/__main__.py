"""`python -m benchmarks.mutation FOLDER`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from callfuzz import files


def kept(file: Path, measure: Callable[[], Any]) -> Any:
    if not file.exists():
        files.write_text(file, json.dumps(measure(), indent=1, default=sorted) + "\n")
    return json.loads(file.read_text())
