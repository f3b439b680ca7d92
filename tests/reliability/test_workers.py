"""A worker answers for its own time alone, and nothing of it is left afterwards."""

import os
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing

import pytest

from callfuzz.targets import processes
from callfuzz.targets.cutoff import CutOff, cut_off_at
from callfuzz.targets.worker import Worker, WorkerCommand

REQUEST = '{"case": {"chunks": ["Hi"]}}'
ANSWER = [{"events": [{"content": "Hi"}]}]


def behind_shell(argv, prefix=""):
    return ("sh", "-c", f"{prefix} {shlex.join(argv)}; exit")


def running(argv, timeout=0.1):
    return closing(Worker(WorkerCommand("mine", argv, timeout)))


@pytest.mark.parametrize("how", ["spin", "thread", "sleep", "deadlock"])
def test_a_hang_behind_a_shell_is_a_timeout(worker, how):
    with running(behind_shell(worker("--hang", how)), timeout=0.05) as supervised:
        assert supervised.ask([REQUEST])[0]["kind"] == "timeout"


def test_a_stopped_worker_is_waited_for(worker, workers):
    argv = behind_shell(worker("--stop", workers.flag))
    with running(argv, timeout=0.3) as supervised, ThreadPoolExecutor() as pool:
        replies = pool.submit(supervised.ask, [REQUEST])
        while not wait([replies], timeout=1.5).done:
            for process in workers.alive():
                process.resume()
    assert replies.result() == ANSWER
    assert len(list(workers.folder.glob("*.started"))) == 1


@pytest.mark.slow
def test_a_starved_worker_is_waited_for(worker, workers):
    one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    argv = (*one_core, *worker("--cpu", 0.15, workers.flag))
    with running(argv, timeout=0.3) as supervised, ExitStack() as rivals:
        supervised.greeting()
        for _ in range(8):
            rivals.enter_context(processes.spawned((*one_core, "sh", "-c", "while :; do :; done")))
        assert supervised.ask([REQUEST]) == ANSWER


def test_cpu_time_is_counted_behind_a_shell(worker):
    with running(behind_shell(worker("--cpu", 0.05)), timeout=5) as supervised:
        supervised.greeting()
        before = supervised.cpu_seconds()
        supervised.ask([REQUEST])
        assert supervised.cpu_seconds() - before >= 0.05


# `timeout` moves its command to another process group, and `setsid` to another session.
WRAPPERS = ["", "timeout 600", "setsid -w"]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_closing_ends_what_a_wrapper_started(worker, workers, eventually, tmp_path, wrapper):
    argv = worker("--greet-after", tmp_path / "never", workers.flag)
    with running(behind_shell(argv, wrapper)) as supervised:
        supervised.start()
        eventually(workers.alive)
    eventually(lambda: not workers.alive(), seconds=10)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_nothing_outlives_kill_9(worker, workers, eventually, tmp_path, wrapper):
    argv = behind_shell(worker("--greet-after", tmp_path / "never", workers.flag), wrapper)
    script = (
        f"from callfuzz.targets import processes\nwith processes.spawned({argv}) as p: p.wait()"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as owner:
        eventually(workers.alive)
        owner.send_signal(signal.SIGKILL)
    eventually(lambda: not workers.alive(), seconds=10)


def test_a_cutoff_ends_the_wait_for_a_worker(worker):
    hung = running(worker("--hang", "deadlock"), timeout=5)
    with hung as supervised, pytest.raises(CutOff), cut_off_at(time.monotonic() + 0.2):
        supervised.ask([REQUEST])


@pytest.mark.parametrize(
    ("flags", "first"), [(("--hang", "deadlock"), "timeout"), (("--seconds", 0.1), None)]
)
def test_a_gentle_cutoff_settles_the_request_in_hand_alone(worker, flags, first):
    with running(worker(*flags), timeout=0.3) as supervised:
        supervised.greeting()
        with cut_off_at(time.monotonic(), allowance=0.08):
            replies = supervised.ask([REQUEST] * 50)
    assert (replies[0].get("kind"), replies[-1]["kind"], len(replies)) == (first, "unsupported", 50)
