"""Renders the templates of exported Python files."""

from collections.abc import Mapping, Sequence
from pathlib import Path


def python_source(
    folders: Sequence[Path], name: str, parts: Mapping[str, str] | None = None, /, **values: object
) -> str:
    """`parts` are further templates that it may include, by name."""
    import jinja2

    loaders = jinja2.DictLoader(parts or {}), jinja2.FileSystemLoader(folders)
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
        # Every value becomes a Python literal, so that fuzzed text can never become code.
        finalize=repr,
    )
    return environment.get_template(name).render(values)
