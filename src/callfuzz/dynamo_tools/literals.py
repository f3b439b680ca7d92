"""The short strings in the crates' source. They name what a parser acts on, documented or not."""

import re
from collections.abc import Iterable, Iterator

from callfuzz.dynamo_tools.scope import families_running, why_apart
from callfuzz.dynamo_tools.source_diff import code_files, code_lines, folders_of
from callfuzz.formats import FAMILIES
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.selection import Selection

_LITERAL = re.compile(r"""r(#*)".*?"\1|"((?:[^"\\]|\\.)*)"|'([^'\\]|\\[^']+|\\')'|//.*""")
_ESCAPE = re.compile(r"\\(?:u\{([\da-fA-F]{1,5})\}|x([0-7][\da-fA-F])|(.))")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
# A message for people, or a template for `format!`.
_NOT_FOR_MATCHING = re.compile(r".{41}| .* |\{\w*[:}]|[a-z]_[a-z]+_[a-z]+_", re.DOTALL)


def literals_by_family(sides: Iterable[Selection], progress: Progress) -> dict[str, list[str]]:
    """Those of a family's own files stand twice, so that they are drawn more often."""
    by_file: dict[str, set[str]] = {}
    for side in dict.fromkeys(sides):
        for stack, crate in folders_of(side, progress).items():
            for path in code_files(crate):
                if not why_apart(file := f"{stack}/{path}", "", FAMILIES):
                    source = (crate / "src" / path).read_text("utf-8", "replace")
                    by_file.setdefault(file, set()).update(literals_in(source))
    owners = {file: families_running(file) or () for file in by_file}
    shared = {text for file, found in by_file.items() if not owners[file] for text in found}
    own = {
        family: {text for file in by_file if family in owners[file] for text in by_file[file]}
        for family in FAMILIES
    }
    return {family: sorted([*found, *found | shared]) for family, found in own.items()}


def literals_in(source: str) -> Iterator[str]:
    """Tests are left out, and so are raw strings, which are regular expressions."""
    lines = [line for _, line in code_lines(source)]
    for line in () if "#[test]" in lines else lines:
        for _, string, character in _LITERAL.findall(line) if '"' in line or "'" in line else ():
            text = _ESCAPE.sub(_unescaped, string or character)
            if text and not _NOT_FOR_MATCHING.search(text):
                yield text


def _unescaped(escape: re.Match[str]) -> str:
    number, letter = escape[1] or escape[2], escape[3]
    return chr(int(number, 16)) if number else _ESCAPED.get(letter, letter)
