"""A stand-in for a model's files: a tokenizer of single bytes, with the family's special tokens."""

import json
from collections.abc import Sequence

END_OF_OUTPUT = "<|callfuzz_end_of_output|>"
END_ID = 256
CONTEXT_LENGTH = 2**23
# Parsers read only the end of the prompt, which the request supplies.
PROMPT_ENDING = "prompt_ending"
# The real tokenizers flag these as special, and the servers then hide them from the parser.
_HIDDEN = (END_OF_OUTPUT, "<|python_tag|>", "[TOOL_CALLS]")
_TEMPLATE = "{{ '+' if enable_thinking else '-' }}{{ " + PROMPT_ENDING + " }}"


def model_files(special_tokens: Sequence[str], model_type: str) -> dict[str, str]:
    """By file name. Token `n` is the byte `n`, and after the end token come the special ones."""
    tokens = [END_OF_OUTPUT, *special_tokens]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
    level["use_regex"] = False
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": END_ID + n, "content": token, "special": token in _HIDDEN, **flags}
            for n, token in enumerate(tokens)
        ],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {"type": "BPE", "vocab": _byte_letters(), "merges": []},
    }
    config = {
        "model_type": model_type,
        "architectures": ["ScriptedModel"],
        "eos_token_id": END_ID,
        "vocab_size": END_ID + len(tokens),
        "max_position_embeddings": CONTEXT_LENGTH,
    }
    files = {
        "tokenizer.json": tokenizer,
        "tokenizer_config.json": {"chat_template": _TEMPLATE, "eos_token": END_OF_OUTPUT},
        "config.json": config,
    }
    return {name: json.dumps(content) for name, content in files.items()}


def token_ids(pieces: Sequence[str], special_tokens: Sequence[str]) -> list[int]:
    """A piece that equals a special token stands for that token."""
    ids: list[int] = []
    for piece in pieces:
        special = piece in special_tokens
        ids += [END_ID + 1 + special_tokens.index(piece)] if special else piece.encode()
    return ids


def thinks(prompt: Sequence[int]) -> bool:
    """Whether the template was told to think. A server may overrule the request."""
    return prompt[0] == ord("+")


def text_of(ids: Sequence[int], special_tokens: Sequence[str]) -> str:
    tokens = [token.encode() for token in (END_OF_OUTPUT, *special_tokens)]
    return b"".join(bytes([n]) if n < END_ID else tokens[n - END_ID] for n in ids).decode()


def _byte_letters() -> dict[str, int]:
    """Byte-level BPE spells a printable byte as itself, and the others from U+0100 on."""
    printable = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
    others = [byte for byte in range(256) if byte not in printable]
    return {chr(b): b for b in printable} | {chr(256 + n): b for n, b in enumerate(others)}
