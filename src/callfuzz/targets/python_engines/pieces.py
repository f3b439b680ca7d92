"""Decides which stretches of the output are special tokens, and which are ordinary text."""

import re
from collections.abc import Sequence


def pieces(
    chunks: Sequence[str], special_tokens: Sequence[str], spelled_in: str | None = None
) -> list[list[str]]:
    """Each chunk in pieces. A piece that equals a special token stands for that token.

    Within group 1 of the pattern `spelled_in`, special tokens are ordinary text.
    """
    text = "".join(chunks)
    values = [m.span(1) for m in re.finditer(spelled_in, text, re.DOTALL)] if spelled_in else []
    special = any_of(special_tokens)
    result, start = [], 0
    for chunk in chunks:
        end, parts = start + len(chunk), []
        for token in special.finditer(text, start, end):
            if not any(left <= token.start() and token.end() <= right for left, right in values):
                parts += [*_ordinary(text[start : token.start()], special_tokens), token.group()]
                start = token.end()
        result.append(parts + _ordinary(text[start:end], special_tokens))
        start = end
    return result


def any_of(tokens: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))) or "(?!)")


def _ordinary(text: str, special_tokens: Sequence[str]) -> list[str]:
    parts = [text[0], text[1:]] if text in special_tokens else [text]
    return [part for part in parts if part]
