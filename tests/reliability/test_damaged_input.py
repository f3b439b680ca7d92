"""No damage to a file or message that callfuzz reads passes for a fault in callfuzz.

CALLFUZZ_DAMAGED_COPIES=500 tries that many copies of each, in place of a few.
"""

import io
import json
import os
import re
import shlex
import shutil
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from random import Random

import pytest
from damaged_files import in_bytes, in_json, in_json_lines, in_toml

from callfuzz import cli
from callfuzz.targets import engines
from callfuzz.targets.worker import Worker
from callfuzz.targets.xgrammar.client import XGrammar

COPIES = int(os.environ.get("CALLFUZZ_DAMAGED_COPIES", "0"))

# A worker that says what is in two files, and so starts at once. It loses the call's argument.
MINE = "--parser-command=mine=sh worker.sh"
WORKER = """
printf '%s\\n' "$(cat greeting)"
reply=$(cat reply)
[ -n "$reply" ] && [ -n "$(cat greeting)" ] || exit
while read _; do printf '%s\\n' "$reply"; done
"""
TARGET = {"mode": "stream", "families": ["qwen25"], "engine": "e", "version": "1"}
GREETING = {"protocol": 1, "targets": {"t": TARGET | {"notes": {"qwen25": "a note"}}}}
CALL = {"index": 0, "name": "f", "arguments": "{}", "id": "1", "complete": True}
SCHEMA = {
    "type": "object",
    "properties": {
        "a": {"type": "string", "pattern": "^x", "maxLength": 9},
        "b": {"anyOf": [{"$ref": "#/$defs/b"}, {"type": "array", "items": {"enum": [1]}}]},
    },
    "required": ["a"],
    "additionalProperties": False,
    "$defs": {"b": {"type": "number", "minimum": 1, "multipleOf": 2}},
}
CASE = {
    "family": "qwen25",
    "tools": [{"name": "f", "parameters": SCHEMA, "strict": True}],
    "tool_choice": {"name": "f"},
    "parallel_tool_calls": True,
    "starts_in_reasoning": False,
    "finish": "stop",
    "chunks": ["<tool_call>\n", '{"name": "f", "arguments": {"a": "x", "b": 2}}\n</tool_call>'],
}
FUNCTION = {"name": "f", "description": "d", "parameters": SCHEMA, "strict": True}
LOGGED = {"type": "function", "function": {"name": "f", "arguments": '{"a": "x"}'}}
SETTINGS = """
[tool.callfuzz]
parser-command = ["mine=sh worker.sh"]
corpus = "corpus"
no-known = false
[tool.callfuzz.run]
time = "1s"
seed = 1
workers = 1
family = ["qwen25"]
shard = "1/1"
out = "out"
fuzzer = "hypothesis"
[tool.callfuzz.check]
target = ["mine"]
schema-mode = "strict"
"""
MCP_SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    head = b'{"jsonrpc": "2.0", "id": %s, "result": ' % json.dumps(request.get("id")).encode()
    if request["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
        about["protocolVersion"] = request["params"]["protocolVersion"]
        print(head.decode() + json.dumps(about) + "}", flush=True)
    elif "id" in request:
        sys.stdout.buffer.write(head + open("listing", "rb").read().strip() + b"}\\n")
        break
"""
FILES = {
    "greeting": GREETING,
    "reply": {"events": [{"reasoning": ""}, {"content": ""}, {"call": CALL}]},
    "error": {"error": "no", "kind": "refused"},
    "case.json": CASE,
    "tools.json": {"model": "m", "tools": [{"type": "function", "function": FUNCTION}]},
    "listing": {"tools": [{"name": "f", "description": "d", "inputSchema": SCHEMA}]},
    "tokenizer.json": {"added_tokens": [], "model": {"type": "BPE", "vocab": {}, "merges": []}},
}

CHECK = f"check case.json '{MINE}' --no-known"
OWN = f"--family qwen25 '{MINE}' --no-known"
CALLS = f"check --calls calls.jsonl {OWN}"
MCP = shlex.quote(f"{shlex.quote(sys.executable)} -S server.py")
SURVEY = f"run --tools tools.json {OWN} --workers 1"
REPORTS = ["report run", "report run --json", "report run --out again", "promote run"]
RESUME = "run --resume --out run --workers 1 --time 0.2s"
# For each input: where it is, how to change it, how many copies to try, and who reads it.
INPUTS = {
    "case": ("case.json", in_json, 12, [CHECK, f"{CHECK} --json", "grammar case.json"]),
    "finding": (
        "finding.json",
        in_json,
        30,
        [
            *(f"export finding.json --format {name}" for name in ("markdown", "rust", "python")),
            "promote finding.json --corpus corpus",
            f"check finding.json '{MINE}' --no-known",
        ],
    ),
    "finding in a run": ("run/*.json", in_json, 12, REPORTS),
    "corpus entry": (
        "corpus/entry.json",
        in_json,
        15,
        [
            *(f"replay corpus '{MINE}' {flag}" for flag in ("", "--json", "--update")),
            "export corpus/entry.json",
            "promote finding.json --corpus corpus --into entry",
            f"check case.json '{MINE}' --corpus corpus",
        ],
    ),
    "run.state": ("run/run.state", in_json, 25, REPORTS),
    "run.state, resumed": ("run/run.state", in_json, 14, [RESUME]),
    "merged.runs": ("merged/merged.runs", in_bytes, 4, ["report merged run --out merged"]),
    "unshrunk failure": ("run/unit0.unshrunk", in_json, 6, REPORTS),
    "unshrunk failure, resumed": ("run/unit0.unshrunk", in_json, 10, [RESUME]),
    "baseline": ("baseline.json", in_json, 2, [f"{SURVEY} --baseline baseline.json"]),
    "tools": ("tools.json", in_json, 10, [f"{CALLS} --tools tools.json"]),
    "calls": ("calls.jsonl", in_json_lines, 10, [f"{CALLS} --tools tools.json"]),
    "settings": ("pyproject.toml", in_toml, 12, ["check case.json"]),
    "tokenizer": ("tokenizer.json", in_json, 4, [f"{CHECK} --tokenizer tokenizer.json"]),
    "greeting": ("greeting", in_json, 15, [CHECK, f"{CHECK} --json", f"targets '{MINE}'"]),
    "reply": ("reply", in_json, 15, [CHECK, f"{CHECK} --json", f"{CALLS} --tools tools.json"]),
    "error reply": ("error", in_json, 5, [CHECK.replace("worker.sh", "failing.sh")]),
    "MCP listing": ("listing", in_json, 4, [f"{CALLS} --mcp {MCP}"]),
}


def call(line):
    """The exit code and all that was printed, in this process."""
    printed = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True)
    with redirect_stdout(printed), redirect_stderr(printed):
        code = cli.exit_code(shlex.split(line))
    return code, printed.buffer.getvalue().decode()


def stop_the_clock(*paths):
    """The same bytes get the same damage. And with a time budget, no resumed run is endless."""
    for path in paths:
        path.write_text(re.sub(r'(?<=seconds": )[\w.-]+', "0.2", path.read_text()))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A folder with every input undamaged. Its commands share one XGrammar, to save the time."""
    folder, xgrammar = tmp_path_factory.mktemp("whole"), XGrammar()
    xgrammar.worker.close = lambda: None
    with pytest.MonkeyPatch.context() as patch, chdir(folder):
        patch.setattr(engines, "XGrammar", lambda: xgrammar)
        for name, value in FILES.items():
            Path(name).write_text(json.dumps(value))
        Path("worker.sh").write_text(WORKER)
        Path("failing.sh").write_text(WORKER.replace("cat reply", "cat error"))
        Path("server.py").write_text(MCP_SERVER)
        calls = [{"name": "f", "arguments": {"a": "x"}}, {"tool_calls": [LOGGED]}]
        Path("calls.jsonl").write_text("".join(json.dumps(line) + "\n" for line in calls))
        assert call(f"{SURVEY} --out run --save-baseline baseline.json")[0] == 1
        shutil.rmtree("run")
        assert call(f"run '{MINE}' --out run --workers 1 --seed 1 --cases 60")[0] == 1
        first, *others = sorted(Path("run").glob("*.json"))
        for other in others:
            other.unlink()
        stop_the_clock(first, Path("run/run.state"))
        for name in ("finding.json", "run/unit0.unshrunk"):
            shutil.copy(first, name)
        assert call("promote finding.json --corpus corpus --into entry")[0] == 0
        assert call("report run --out merged")[0] == 1
        yield folder
    Worker.close(xgrammar.worker)


# Each copy of these costs a pool of processes, or an import of the MCP SDK.
SLOW = ("run.state, resumed", "unshrunk failure, resumed", "MCP listing")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in INPUTS]
)
def test_damaged_input_exits_0_1_or_2(whole, tmp_path, name):
    pattern, change, copies, commands = INPUTS[name]
    faults = {}
    for number in range(-1, COPIES or copies):
        random = Random(f"{name} {number}")
        with chdir(shutil.copytree(whole, tmp_path / "copy")):
            if name == "settings":
                Path(pattern).write_text(SETTINGS)
            (path,) = Path().glob(pattern)
            if number < 0:  # Damage shows nothing unless the whole file gets through.
                code, printed = call(commands[0])
                assert code in (0, 1), printed
            else:
                how = change if random.random() < 0.85 else in_bytes
                path.write_bytes(data := how(path.read_bytes(), random))
                code, printed = call(command := random.choice(commands))
                if code not in (0, 1, 2) or "Traceback" in printed:
                    faults[printed[-300:]] = f"copy {number}, {command}: {data!r}\n{printed}"
        shutil.rmtree(tmp_path / "copy")
    assert not faults, "\n\n".join(faults.values())
