"""Tasks for a pool's processes, which must be able to import them."""

import os


def die_at_first(_pipeline, _unit, *, deaths, log):
    with log.open("a") as file:
        file.write("x")
    if len(log.read_text()) <= deaths:
        os._exit(1)
    return "lived"
