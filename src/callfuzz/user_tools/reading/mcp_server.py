"""Lists the tools of an MCP server on standard input and output. No tool is ever called."""

import asyncio
import logging
import os
import shlex
import tempfile
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Any, TextIO, cast

import psutil

from callfuzz import exact_json, files
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json
from callfuzz.extras import how_to_install
from callfuzz.targets.processes import guarded

SECONDS = 60.0
_MOST_PAGES = 1000
_LAST_WORDS = 600


def list_tools(command: str, seconds: float = SECONDS) -> Json:
    """The `tools/list` result, with its pages joined."""
    try:
        argv = shlex.split(command)
    except ValueError as error:
        raise UsageError(str(error)) from None
    if not argv:
        raise UsageError("the command is empty")
    if find_spec("mcp") is None:
        raise UsageError(f"needs the MCP SDK. {how_to_install('mcp')}")
    # The SDK would log a server's stray output to the terminal as it is.
    logging.disable()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            tools = asyncio.run(asyncio.wait_for(_list(argv, cast(TextIO, log)), seconds))
        except Exception as error:
            log.seek(0)
            said = log.read(files.MAX_BYTES).strip()[-_LAST_WORDS:]
            problem = _problem(error, argv[0], seconds)
            raise UsageError(f"{problem}. It said:\n{said}" if said else problem) from None
        finally:
            logging.disable(logging.NOTSET)
    # Through text, so that its floats become exact numbers and the limit of depth holds.
    return files.parse_json(exact_json.dumps({"tools": tools}))


async def _list(argv: list[str], log: TextIO) -> list[Json]:
    from mcp import ClientSession, StdioServerParameters, stdio_client

    # Servers take their settings from the environment, which the SDK would withhold.
    server = StdioServerParameters(command=argv[0], args=argv[1:], env=dict(os.environ))
    others = set(psutil.Process().children())
    with ExitStack() as guards:
        async with stdio_client(server, errlog=log) as streams, ClientSession(*streams) as session:
            for child in set(psutil.Process().children()) - others:
                guards.enter_context(guarded(child.pid))
            await session.initialize()
            return await _pages(session)


async def _pages(session: Any) -> list[Json]:
    from mcp import MCPError, types

    tools: list[Json] = []
    cursor: str | None = None
    seen = set()
    for _ in range(_MOST_PAGES):
        page = None if cursor is None else types.PaginatedRequestParams(cursor=cursor)
        try:
            result = await session.list_tools(params=page)
        except MCPError:
            if cursor == "":
                return tools
            raise
        # An empty cursor is a valid one. Older servers mean the end by it, and answer it with
        # an error or with their first page.
        listed = result.model_dump(mode="json", by_alias=True, exclude_unset=True)
        cursor = listed.get("nextCursor")
        if (contents := repr(listed["tools"] or cursor)) in seen:
            return tools
        seen.add(contents)
        tools += listed["tools"]
        if cursor is None:
            return tools
    raise UsageError(f"its list goes on past the limit of {_MOST_PAGES:,} pages")


def _problem(error: BaseException, program: str, seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"listed no tools within {seconds:g} s; is it an MCP server on stdio?"
    if isinstance(error, OSError) and error.strerror:
        return f"{program} cannot be started: {error.strerror}"
    return f"listed no tools: {str(error)[:_LAST_WORDS] or type(error).__name__}"
