"""Wrote stored/, surface.json and ids.txt. It is run by the Python of an install of cfdb134:

PYTHONPATH=tests/support OLD/bin/python tests/released/write.py
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from public_surface import FUZZING, JSON_COMMANDS, ONE_TOOL, fields, flags

from callfuzz.corpus import store
from callfuzz.runner.cli import callfuzz as commands

HERE = Path(__file__).resolve().parent
STORED = HERE / "stored"
COMMAND = [sys.executable, "-m", "callfuzz"]
FRESH = ("--no-known", "--workers", "1", "--seed", "1")


def run(*arguments, folder=STORED):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, stdout=subprocess.PIPE).stdout


def leaves(paths):
    inner = {path[: step.start()] for path in paths for step in re.finditer(r"[.:[]", path)}
    return sorted(paths - inner)


def interrupt():
    command = [*COMMAND, "run", *FUZZING, *FRESH, "--time", "3s", "--out", "interrupted"]
    while not list(STORED.glob("interrupted/*.unshrunk")):
        shutil.rmtree(STORED / "interrupted", ignore_errors=True)
        with subprocess.Popen(command, cwd=STORED) as process:
            while process.poll() is None:
                if all(list(STORED.glob(f"interrupted/*.{end}")) for end in ("json", "unshrunk")):
                    process.kill()


for name in ("finished", "interrupted", "tools-run", "corpus"):
    shutil.rmtree(STORED / name, ignore_errors=True)
run("run", *FUZZING, *FRESH, "--cases", "100", "--out", "finished")
run("promote", "finished", "--corpus", "corpus")
run("run", *ONE_TOOL, *FRESH, "--out", "tools-run", "--save-baseline", "baseline.json")
interrupt()
# Nothing reads these, and they are written anew.
for pattern in ("report.*", "junit.xml", ".*"):
    for path in STORED.glob(f"*/{pattern}"):
        path.unlink()

with tempfile.TemporaryDirectory() as scratch:
    shutil.copytree(STORED, scratch, dirs_exist_ok=True)
    printed = {
        name: leaves(fields(json.loads(run(*words, "--json", folder=scratch))))
        for name, words in JSON_COMMANDS.items()
    }
surface = {"flags": {k: " | ".join(v) for k, v in flags(commands).items()}, "json": printed}
(HERE / "surface.json").write_text(json.dumps(surface, indent=1) + "\n")
(HERE / "ids.txt").write_text("".join(sorted(f"{entry.id}\n" for entry in store.shipped())))
