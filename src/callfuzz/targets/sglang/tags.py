"""The structural tag that SGLang's server hands to XGrammar for a request."""

import json
from typing import Any

from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.function_call.utils import strip_structural_tag_excludes
from sglang.srt.parser.reasoning_parser import ReasoningParser
from xgrammar import StructuralTag, StructuralTagItem

from callfuzz.targets.python_engines.profile import Data, Profile, Unsupported


def structural_tag(request: Any, profile: Profile, tokenizer: Any) -> str | None:
    """Mistral's detector picks its format by the tokenizer's special tokens."""
    if not request.tools:
        return None
    parser = FunctionCallParser(request.tools, profile.tool_parser, tokenizer=tokenizer)
    if request.tool_choice == "none":
        if profile.tool_parser != "kimi_k3":
            return None
        tag = parser.detector.get_structural_tag(
            request.tools, tool_choice="none", thinking_mode=False
        )
    else:
        kind, tag = parser.get_structure_constraint(
            request.tool_choice, parallel_tool_calls=request.parallel_tool_calls
        ) or (None, None)
        if kind != "structural_tag":
            return None
        if profile.reasoning_parser:
            think = ReasoningParser(profile.reasoning_parser).detector
            strip_structural_tag_excludes(tag, (think.think_start_token, think.think_end_token))
    data = tag.model_dump(by_alias=True)
    if _names_a_token(data):
        raise Unsupported("the tag names tokens of the model, and tags are matched on bytes here")
    return _from_legacy(data) if "structures" in data else json.dumps(data)


def _names_a_token(node: Any) -> bool:
    """As Kimi K3's tag does for tools that are not strict. A schema is the user's, not a format."""
    if isinstance(node, dict):
        parts = [part for key, part in node.items() if key not in ("json_schema", "schema")]
        return node.get("type") == "token" or _names_a_token(parts)
    return isinstance(node, list) and any(map(_names_a_token, node))


def _from_legacy(data: Data) -> str:
    """As in `srt/constrained/xgrammar_backend.py`."""
    items = [
        StructuralTagItem(begin=s["begin"], schema=json.dumps(s["schema"] or {}), end=s["end"])
        for s in data["structures"]
    ]
    tag = StructuralTag.from_legacy_structural_tag(items, data["triggers"])
    tag.format.at_least_one = data.get("at_least_one", False)
    return str(tag.model_dump_json())
