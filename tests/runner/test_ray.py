"""Runs on Ray. Every cluster here is on the loopback address."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import psutil
import pytest

from callfuzz.runner.directory import RunDirectory, finding_files
from callfuzz.runner.ray.cluster import LOOPBACK_ONLY, without_cloud_detection
from callfuzz.runner.record import merge

needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="needs the extra [ray]")
RUN = ("run", "--no-known", "--seed=3", "--family=deepseek_v41", "--family=qwen25")
FIXED = (*RUN, "--target=v1-batch", "--target=v2-unified", "--cases=1200")
# Each node has a cache of its own, and no Rust. A line of input ends the second node.
CLUSTER = """
import os, sys
from ray.cluster_utils import Cluster
from callfuzz.runner.ray.cluster import without_cloud_detection

cluster = Cluster(enable_token_auth=False)
with without_cloud_detection():
    for cache in sys.argv[1:]:
        os.environ.update(CALLFUZZ_CACHE=cache, PATH=os.defpath)
        node = cluster.add_node(num_cpus=1, include_dashboard=False)
print(cluster.address, flush=True)
for _ in sys.stdin:
    cluster.remove_node(node, allow_graceful=False)
cluster.shutdown()
"""


@pytest.fixture
def env():
    """Marks every process that the test starts, so that any left behind are found."""
    mark = uuid.uuid4().hex
    yield os.environ | LOOPBACK_ONLY | {"CALLFUZZ_TEST": mark}
    try:
        wait_until(lambda: not marked(mark))
    finally:
        for process in marked(mark):
            process.kill()


def marked(mark):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("CALLFUZZ_TEST") == mark:
                found.append(process)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def await_a_finding(run, folder):
    """It must reach the disk while the run goes on."""
    wait_until(lambda: finding_files(folder) or run.poll() is not None)
    assert run.poll() is None, run.stderr.read()


@contextmanager
def started(arguments, folder, env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=folder, env=env, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def outcome(*folders):
    record = merge(RunDirectory(folder).load() for folder in folders)
    assert record.finished
    assert record.findings
    assert not record.own_faults
    found = (*record.findings, *record.divergences)
    return record.tally.judged, [(f.signature(), f.case, f.observed) for f in found]


@needs_ray
@pytest.mark.slow
def test_one_machine_shards_and_two_nodes_find_the_same_even_if_one_is_lost(
    callfuzz, tmp_path, env
):
    callfuzz(*FIXED, "--out=local")
    for shard in (1, 2):
        callfuzz(*FIXED, f"--shard={shard}/2", f"--out=shard{shard}")
    expected = outcome(tmp_path / "local")
    assert outcome(tmp_path / "shard1", tmp_path / "shard2") == expected

    env = env | {"RAY_AUTH_MODE": "disabled"}
    caches = tmp_path / "node1", tmp_path / "node2"
    with started(["-c", CLUSTER, *caches], tmp_path, env) as cluster:
        on_ray = (*FIXED, f"--ray={cluster.stdout.readline().strip()}")
        callfuzz(*on_ray, "--out=ray", env=env)
        assert outcome(tmp_path / "ray") == expected
        assert all(list(cache.glob("shipped/*/callfuzz-bridge")) for cache in caches)

        with started(["-m", "callfuzz", *on_ray, "--out=lost"], tmp_path, env) as run:
            await_a_finding(run, tmp_path / "lost")
            print(file=cluster.stdin, flush=True)
            assert "Lost a worker" in run.communicate()[1]
        assert outcome(tmp_path / "lost") == expected
        cluster.communicate()


@needs_ray
@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_a_local_cluster_stays_on_loopback_and_ends_with_the_run(tmp_path, env, ending):
    plain = {name: value for name, value in env.items() if name not in LOOPBACK_ONLY}
    flags = ("--ray=local", "--workers=1", "--time=10m", "--out=run", "--json")
    with started(["-m", "callfuzz", *RUN, *flags], tmp_path, plain) as run:
        await_a_finding(run, tmp_path / "run")
        family = psutil.Process(run.pid).children(recursive=True)
        hosts = {c.laddr.ip for process in family for c in process.net_connections()}
        assert {host.removeprefix("::ffff:") for host in hosts} - {"::1"} == {"127.0.0.1"}
        homes = {" ".join(process.cmdline()): process.environ().get("HOME") for process in family}
        (of_head,) = {home for line, home in homes.items() if "dashboard.py" in line}
        assert Path(of_head, "ray_bootstrap_config.yaml").is_file()
        assert {home for line, home in homes.items() if "xgrammar" in line} == {str(Path.home())}
        run.send_signal(ending)
        output, _ = run.communicate()
    if ending == signal.SIGTERM:
        assert run.returncode == 130
        assert json.loads(output)["findings"]
    # Ray renames its workers, which hides the mark in their environment.
    wait_until(lambda: not any(map(is_alive, family)))


@needs_ray
@pytest.mark.slow
def test_rays_head_asks_no_cloud_where_it_is_running(monkeypatch, tmp_path):
    monkeypatch.setattr("requests.get", recorder := Mock())
    from ray.dashboard.modules.usage_stats.usage_stats_head import UsageStatsHead

    def start_usage_module():
        asyncio.run(UsageStatsHead.run(AsyncMock(usage_stats_enabled=False)))

    for name in ("HOME", "PYTHONUSERBASE"):
        monkeypatch.setenv(name, str(tmp_path))
    with without_cloud_detection():
        start_usage_module()
    assert not recorder.called
    start_usage_module()
    assert recorder.called, "Ray no longer asks, so the scratch home can go"


@needs_ray
@pytest.mark.slow
def test_tools_get_the_same_verdicts_on_ray(callfuzz, env):
    tools = Path(__file__).parents[2] / "examples" / "tools.json"
    flags = ("run", "--tools", tools, "--tool=commit", "--family=qwen3_coder", "--json")
    here, on_ray = callfuzz(*flags), callfuzz(*flags, "--ray=local", "--workers=1", env=env)
    assert (on_ray.returncode, on_ray.json["tools"]) == (1, here.json["tools"])
    assert on_ray.json["findings"]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


@needs_ray
@pytest.mark.slow
def test_a_cluster_that_is_not_there_is_a_usage_error(callfuzz, env):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{ours.getsockname()[1]}", "127.0.0.1"):
            done = callfuzz("run", "--target=xgrammar", f"--ray={address}", env=env)
            assert done.returncode == 2
            assert f"cannot reach a cluster at {address}" in done.stderr


def test_without_ray_the_extra_is_named(callfuzz, tmp_path):
    (tmp_path / "ray.py").write_text("raise ImportError")
    done = callfuzz("run", "--target=xgrammar", "--ray=local", fresh=True)
    assert done.returncode == 2
    assert "`ray` extra" in done.stderr
