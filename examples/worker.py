"""A callfuzz worker around a small parser of Qwen2.5's tool calls. See docs/own-parser.md.

The format is prose, then for each call:

    <tool_call>
    {"name": "f", "arguments": {"a": 1}}
    </tool_call>
"""

import json
import sys

OPENER, CLOSER = "<tool_call>", "</tool_call>"
TARGET = {"mode": "batch", "families": ["qwen25"], "engine": "example", "version": "1.0"}


def parse(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The content, and each call's name and arguments. What is no whole call stays content."""
    content, opener, rest = text.partition(OPENER)
    calls = []
    while opener:
        try:
            members, after = take_object(rest)
            after = take(after, CLOSER)
            calls.append((str(json.loads(members["name"])), members["arguments"]))
        except (KeyError, ValueError):
            content, after = content + OPENER, rest
        prose, opener, rest = after.partition(OPENER)
        content += prose
    return content, calls


def take_object(text: str) -> tuple[dict[str, str], str]:
    """Its members stay JSON text, since a float would round them."""
    members: dict[str, str] = {}
    while not (members and text.lstrip().startswith("}")):
        key, text = take_value(take(text, "," if members else "{"))
        members[str(json.loads(key))], text = take_value(take(text, ":"))
    return members, take(text, "}")


def take_value(text: str) -> tuple[str, str]:
    # JSON itself says where a value ends. A search for CLOSER could stop inside a string.
    text = text.lstrip()
    _, end = json.JSONDecoder().raw_decode(text)
    return text[:end], text[end:]


def take(text: str, token: str) -> str:
    if not text.lstrip().startswith(token):
        raise ValueError(f"expected {token}")
    return text.lstrip().removeprefix(token)


def main() -> None:
    print(json.dumps({"protocol": 1, "targets": {"example": TARGET}}), flush=True)
    for line in sys.stdin.buffer:
        content, calls = parse("".join(json.loads(line)["case"]["chunks"]))
        deltas = [
            {"call": {"index": index, "name": name, "arguments": arguments}}
            for index, (name, arguments) in enumerate(calls)
        ]
        print(json.dumps({"events": [{"content": content}, *deltas]}), flush=True)


if __name__ == "__main__":
    main()
