"""The example worker, with the ways of going wrong that its flags choose."""

import argparse
import json
import os
import re
import runpy
import signal
import threading
import time
from pathlib import Path

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "worker.py"))

flags = argparse.ArgumentParser()
flags.add_argument("--families", default="qwen25")
flags.add_argument("--notes", type=json.loads, default={})
flags.add_argument("--pids", type=Path, help="a folder in which to note each process")
flags.add_argument("--greet-after", type=Path, help="a file to wait for")
flags.add_argument("--hang", choices=["spin", "thread", "sleep", "deadlock"])
flags.add_argument("--stop", action="store_true", help="stop itself at its first request")
flags.add_argument("--drop", help="lose the calls of a text that matches this pattern")
flags.add_argument("--seconds", type=float, default=0, help="sleep before each reply")
flags.add_argument("--cpu", type=float, default=0, help="compute before each reply")
flags.add_argument("--trials", type=Path, help="sleep only for a lone request, if this exists")
options = flags.parse_args()


def spin():
    while True:
        pass


def hang():
    if options.hang == "spin":
        spin()
    elif options.hang == "thread":
        (thread := threading.Thread(target=spin)).start()
        thread.join()
    elif options.hang == "deadlock":
        threading.Event().wait()
    while options.hang == "sleep":
        time.sleep(0.01)


def requests():
    """Shrinking sends one at a time, and fuzzing many."""
    rest = b""
    while block := os.read(0, 2**20):
        *lines, rest = (rest + block).split(b"\n")
        yield from ((line, len(lines) == 1) for line in lines)


def note(stage):
    if options.pids:
        options.pids.mkdir(exist_ok=True)
        (options.pids / f"{os.getpid()}.{stage}").touch()


note("started")
while options.greet_after and not options.greet_after.exists():
    time.sleep(0.02)
target = EXAMPLE["TARGET"] | {"families": options.families.split(","), "notes": options.notes}
print(json.dumps({"protocol": 1, "targets": {"example": target}}), flush=True)
for number, (line, is_alone) in enumerate(requests()):
    if number == 0:
        note("asked")
        if options.stop:
            os.kill(os.getpid(), signal.SIGSTOP)
    hang()
    until = time.process_time() + options.cpu
    while time.process_time() < until:
        pass
    time.sleep(
        options.seconds if not options.trials or (is_alone and options.trials.exists()) else 0
    )
    text = "".join(json.loads(line)["case"]["chunks"])
    content, calls = EXAMPLE["parse"](text)
    deltas = [
        {"call": {"index": index, "name": name, "arguments": arguments}}
        for index, (name, arguments) in enumerate(calls)
        if options.drop is None or not re.search(options.drop, text)
    ]
    print(json.dumps({"events": [{"content": content}, *deltas]}), flush=True)
