"""Renders a chat template, which is a stranger's code, in Jinja's sandbox and within limits."""

import copy
import json
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, ClassVar, NoReturn

import jinja2
import jinja2.ext
import psutil
from jinja2.sandbox import SandboxedEnvironment

from callfuzz.cpu_limit import TooSlow, cpu_limit
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject

_SECONDS = 3.0
_MOST_BYTES = 256 * 2**20


class Refused(UsageError):
    """The template does not take this conversation. It may take another."""


class _Generation(jinja2.ext.Extension):
    """`{% generation %}` marks the assistant's text for training, and changes no output."""

    tags: ClassVar[set[str]] = {"generation"}  # type: ignore[misc]

    def parse(self, parser: jinja2.parser.Parser) -> list[jinja2.nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _to_json(value: Json, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def compiled(text: str) -> jinja2.Template:
    """With the settings and helpers that model servers give a template."""
    environment = SandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, jinja2.ext.loopcontrols]
    )
    environment.filters |= {"tojson": _to_json, "from_json": json.loads}
    environment.globals |= {
        "raise_exception": _raise_exception,
        "strftime_now": datetime(2025, 1, 1).strftime,
    }
    with _guarded():
        return environment.from_string(text)


def render(template: jinja2.Template, messages: list[JsonObject], tools: list[JsonObject]) -> str:
    messages, tools = copy.deepcopy((messages, tools))  # Some templates change them.
    with _guarded():
        return template.render(
            messages=messages, tools=tools, add_generation_prompt=False, bos_token="", eos_token=""
        )


@contextmanager
def _guarded() -> Iterator[None]:
    limits = resource.getrlimit(resource.RLIMIT_AS)
    try:
        try:
            with suppress(ValueError):  # The process has a lower limit already.
                most = psutil.Process().memory_info().vms + _MOST_BYTES
                resource.setrlimit(resource.RLIMIT_AS, (most, limits[1]))
            with cpu_limit(_SECONDS):
                yield
        finally:
            resource.setrlimit(resource.RLIMIT_AS, limits)
    except (TooSlow, MemoryError):
        raise UsageError(
            f"its chat template takes more than the limit of {_SECONDS:g} s or "
            f"{_MOST_BYTES // 2**20} MiB"
        ) from None
    except Exception as error:  # A template can raise anything.
        raise Refused(f"its chat template fails: {str(error)[:200]}") from None
