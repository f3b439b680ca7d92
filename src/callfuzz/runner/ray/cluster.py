"""Joins a Ray cluster, or starts one that reaches nothing beyond this machine."""

import logging
import os
import secrets
import signal
import site
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from callfuzz import files
from callfuzz.errors import UsageError
from callfuzz.extras import how_to_install
from callfuzz.targets.cache import cache_dir

LOCAL = "local"
# Ray reads these as it is imported.
LOOPBACK_ONLY = {
    # Despite its name, this binds every node to the loopback address on Linux too.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working directory and install it for each worker.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_OBJECT_STORE_BYTES = 256 * 2**20
_CONNECT_SECONDS = 5


@contextmanager
def without_cloud_detection() -> Iterator[dict[str, str]]:
    """For starting a head node. Yields the variables that give its workers the real home back.

    With the dashboard and usage statistics both off, Ray still starts the dashboard's process, and
    that asks three clouds' metadata services where it is running, unless its home folder holds a
    cluster's configuration. That process may look late, so the folder is never removed.
    """
    folder = cache_dir() / "ray-home"
    files.write_text(folder / "ray_bootstrap_config.yaml", "provider: {type: local}\n")
    real = {"HOME": str(Path.home())}
    os.environ.update(HOME=str(folder), PYTHONUSERBASE=site.getuserbase())
    try:
        yield real
    finally:
        os.environ.update(real)


@contextmanager
def connected(address: str, local_cpus: int | None) -> Iterator[Any]:
    """Yields the `ray` module. A cluster that this started ends with it."""
    if address == LOCAL:
        os.environ.update(LOOPBACK_ONLY)
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))  # Or Ray saves one.
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "2")  # Or a wrong port takes minutes.
    try:
        import ray
    except ImportError:
        raise UsageError(f"--ray needs Ray. {how_to_install('ray')}") from None
    on_sigterm = signal.getsignal(signal.SIGTERM)
    try:
        _init(ray, address, local_cpus)
        signal.signal(signal.SIGTERM, on_sigterm)  # Ray's handler would exit with no report.
        yield ray
    finally:
        ray.shutdown(wait_for_processes=True)


def _init(ray: Any, address: str, local_cpus: int | None) -> None:
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == LOCAL:
        sizes = {"num_cpus": local_cpus, "num_gpus": 0, "object_store_memory": _OBJECT_STORE_BYTES}
        with without_cloud_detection() as variables:
            workers = {"runtime_env": {"env_vars": variables}}
            try:
                ray.init(LOCAL, include_dashboard=False, **sizes, **workers, **quiet)
            except Exception as error:  # Ray raises the bare class when a node is slow to start.
                raise UsageError(
                    f"--ray {LOCAL}: Ray did not start, as happens on a busy machine: {error}"
                ) from None
        return
    try:
        if address != "auto":
            _check_port(address)
        ray.init(address, **quiet)
    except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
        raise UsageError(
            f"--ray: cannot reach a cluster at {address}. Give the HOST:PORT that "
            f"`ray start --head` prints, `auto` on one of its nodes, or `{LOCAL}`.\n{error}"
        ) from None


def _check_port(address: str) -> None:
    """Ray itself would go on trying a closed port."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not parts.hostname or not parts.port:
        raise ValueError("that is no HOST:PORT")
    socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
