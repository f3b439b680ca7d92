"""Names the item that each line of a Rust file lies in, going by rustfmt's indentation."""

import re
from collections.abc import Sequence

_FUNCTION = re.compile(r"(?:pub(?:\([^)]*\))? )?(?:(?:const|async|unsafe) )*fn (\w+)")
_BLOCK = re.compile(
    r"(?:pub(?:\([^)]*\))? )?(?:unsafe )?(?:impl(?:<.*?>)? (?:.* for )?|trait )(\w+)"
)


def outline(source: Sequence[str]) -> list[str]:
    """For each line a name such as `Scanner::push`, which is empty outside every item."""
    names = []
    enclosing: list[tuple[int, str]] = []
    for line in source:
        code = line.lstrip()
        indent = len(line) - len(code)
        if header := _FUNCTION.match(code) or _BLOCK.match(code):
            enclosing = [*(item for item in enclosing if item[0] < indent), (indent, header[1])]
        names.append("::".join(name for _, name in enclosing))
        if enclosing and enclosing[-1][0] == indent and code.rstrip().endswith(("}", ";")):
            enclosing.pop()
    return names
