"""Changed and truncated copies of a file."""

import json
import re

VALUES = [
    *("null", "true", "0", "-1", "1.5", "1e999", "9" * 30),
    *('""', '"x"', '"\\u0000"', '"\\ud800"', '"../x"', json.dumps("y" * 300)),
    *("[]", "[[]]", "[null]", "[1]", '["x"]', "[0, 0]", "{}", '{"x": 1}', '{"x": []}', "[{}]"),
]
TOML_VALUES = [
    *("true", "0", "-1", "1.5", "inf", "nan", "1979-05-27", "9" * 30),
    *('""', '"x"', '"\\u0000"', '"~nobody-at-all/x"', '"x=\'"', json.dumps("y" * 300)),
    *("[]", "[[]]", "[1]", '["x"]', "{}", "{x = 1}", "[" * 2000 + "]" * 2000),
]
BYTES = [b"\0", b"\xff", b"\xef\xbb\xbf", b"\n", b'"', b"{", b"]", b"\\", b"[" * 2000]
_HOLE = "<the changed value>"


def in_bytes(data, random):
    at = random.randrange(len(data))
    return random.choice([data[:at], data[:at] + random.choice(BYTES) + data[at + 1 :]])


def in_json(data, random):
    """One member is dropped, renamed or given another value. Each shape of path is as likely."""
    top = [json.loads(data)]
    by_shape = {}
    for shape, place in _places(top, ()):
        by_shape.setdefault(shape, []).append(place)
    holder, key = random.choice(random.choice(list(by_shape.values())))
    how = random.random()
    if how < 0.15 and holder is not top:
        del holder[key]
    elif how < 0.25 and isinstance(holder, dict):
        holder[random.choice(["", "x", "\0", "\ud800"])] = holder.pop(key)
    else:
        holder[key] = _HOLE
    return json.dumps(top[0]).replace(json.dumps(_HOLE), random.choice(VALUES)).encode() + b"\n"


def _places(holder, shape):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        here = (*shape, key if isinstance(key, str) else 0)
        yield here, (holder, key)
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key], here)


def in_json_lines(data, random):
    lines = data.splitlines(keepends=True)
    at = random.randrange(len(lines))
    return b"".join([*lines[:at], in_json(lines[at], random), *lines[at + 1 :]])


def in_toml(data, random):
    value = random.choice(list(re.finditer(rb"(?<= = ).*", data)))
    return data[: value.start()] + random.choice(TOML_VALUES).encode() + data[value.end() :]
