"""Renders the templates of exported tests and scripts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from callfuzz.reports.evidence import printable_json


@dataclass(frozen=True)
class Code:
    """Text that goes into the source as it is."""

    text: str


def source_code(
    folders: Sequence[Path], name: str, literal: Callable[[object], str], /, **values: object
) -> str:
    """Every value but `Code` goes through `literal`, so that fuzzed text can never become code."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        finalize=lambda value: value.text if isinstance(value, Code) else literal(value),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["json"] = printable_json
    return environment.get_template(name).render(values)
