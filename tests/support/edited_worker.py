"""The example worker, with the edits that its arguments name. `command` starts it."""

import json
import runpy
import shlex
import sys
import uuid
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "worker.py"
# By edit, what it strips from both ends of a string argument.
_STRIPPED = {"trims": None, "trims-newlines": "\n"}


def command(*edits):
    return "mine=" + shlex.join([sys.executable, "-S", __file__, *edits])


def edited(example, text, edits):
    content, calls = example["parse"](text)
    if "forgives" in edits and len((closed := example["parse"](f"{text}</tool_call>"))[1]) > len(
        calls
    ):
        content, calls = closed
    if "one-call" in edits:
        calls = calls[:1]
    if "no-calls" in edits:
        calls = []
    for edit in _STRIPPED.keys() & edits:
        calls = [(name, stripped(example, given, _STRIPPED[edit])) for name, given in calls]
    return content, calls


def stripped(example, arguments, characters):
    try:
        members, _ = example["take_object"](arguments)
    except ValueError:
        return arguments
    for key, text in members.items():
        if text.startswith('"'):
            members[key] = json.dumps(json.loads(text).strip(characters))
    return "{" + ", ".join(f"{json.dumps(key)}: {text}" for key, text in members.items()) + "}"


def main(edits):
    example = runpy.run_path(str(EXAMPLE))
    print(json.dumps({"protocol": 1, "targets": {"mine": example["TARGET"]}}), flush=True)
    for line in sys.stdin.buffer:
        content, calls = edited(example, "".join(json.loads(line)["case"]["chunks"]), edits)
        deltas = [
            {"call": {"index": index, "id": uuid.uuid4().hex, "name": name, "arguments": given}}
            for index, (name, given) in enumerate(calls)
        ]
        delivery = {"delay": len(content) * (2 if "waits" in edits else 1)}
        reply = {"events": [{"content": content}, *deltas], "delivery": delivery}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(set(sys.argv[1:]))
