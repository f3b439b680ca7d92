"""Turns a case's chunks into the token ids that a model could have sampled."""

import json
from functools import cache
from itertools import accumulate
from typing import Any

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers

from callfuzz.targets.python_engines.pieces import any_of, pieces
from callfuzz.targets.python_engines.profile import Data, Profile, Unsupported

END_OF_OUTPUT = "<|callfuzz_end_of_output|>"

_BYTE_LEVEL = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)


class Vocabulary:
    """A real tokenizer or one of single bytes, with the family's special tokens added."""

    def __init__(self, profile: Profile, path: str | None) -> None:
        self._profile = profile
        self._ordinary = _without_added_tokens(path)
        self.tokenizer = _load(path)
        added = {token.content for token in self.tokenizer.get_added_tokens_decoder().values()}
        # A real tokenizer may know more of the markup as single tokens than the family lists.
        in_markers = {t for t in added if t.strip() and any(t in m for m in profile.markers)}
        self._unlisted = sorted(in_markers - set(profile.special_tokens))
        self._special = [*profile.special_tokens, *self._unlisted]
        missing = [
            token for token in (*profile.special_tokens, END_OF_OUTPUT) if token not in added
        ]
        self.tokenizer.add_tokens([AddedToken(token, normalized=False) for token in missing])
        self.end: int = self.tokenizer.token_to_id(END_OF_OUTPUT)

    def encode(self, chunks: list[str], tokenization: str = "canonical") -> list[list[int]]:
        """The ids of each chunk."""
        cuts = set(accumulate(map(len, chunks)))
        for token in any_of(self._unlisted).finditer("".join(chunks)):
            if not cuts.isdisjoint(range(token.start() + 1, token.end())):
                raise Unsupported(f"a chunk ends inside {token.group()}, which is one token")
        spelled_in = self._profile.value_pattern if tokenization == "spelled-out" else None
        return [
            [number for piece in chunk for number in self._ids(piece, tokenization == "bytes")]
            for chunk in pieces(chunks, self._special, spelled_in)
        ]

    def output(self, case: Data) -> list[list[int]]:
        return self.encode(case["chunks"], case.get("tokenization", "canonical"))

    def decode(self, ids: list[int], *, skip_special_tokens: bool = False) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=skip_special_tokens))

    def _ids(self, piece: str, finest: bool) -> list[int]:
        if piece in self._special:
            return [self.tokenizer.token_to_id(piece)]
        # A normalizer may change the text, and the model is not bound by it.
        if not finest and self.decode(ids := self._ordinary.encode(piece).ids) == piece:
            return list(ids)
        as_letters = "".join(word for word, _ in _BYTE_LEVEL.pre_tokenize_str(piece))
        for tokens in (as_letters, [f"<0x{byte:02X}>" for byte in piece.encode()]):
            ids = [self.tokenizer.token_to_id(token) for token in tokens]
            if None not in ids and self.decode(ids) == piece:
                return ids
        raise Unsupported("the tokenizer cannot spell this text")


def _load(path: str | None) -> Any:
    if path:
        tokenizer = Tokenizer.from_file(path)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: n for n, letter in enumerate(letters)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = _BYTE_LEVEL, decoders.ByteLevel()
    return tokenizer


@cache
def _without_added_tokens(path: str | None) -> Any:
    description = json.loads(_load(path).to_str()) | {"added_tokens": [], "post_processor": None}
    return Tokenizer.from_str(json.dumps(description))
