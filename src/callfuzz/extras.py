"""How to get one of the package's optional extras."""

import os


def how_to_install(extra: str) -> str:
    advice = f"Install callfuzz with its `{extra}` extra"
    # Only a checkout's `./dev` sets this.
    if dev := os.environ.get("CALLFUZZ_COMMAND"):
        return f"{advice}: {dev} uv sync --inexact --extra {extra}"
    return f"{advice}, as 'callfuzz[{extra}]'"
