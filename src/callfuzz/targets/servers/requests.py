"""A case as a server meets it: the body of a request, and the tokens that the model writes."""

from dataclasses import replace

from callfuzz import exact_json
from callfuzz.case import Case, Named, Tool
from callfuzz.exact_json import JsonObject
from callfuzz.targets.python_engines.pieces import pieces
from callfuzz.targets.python_engines.profile import Profile, Thinking
from callfuzz.targets.servers.model_folder import END_ID, PROMPT_ENDING, token_ids


def thinking(case: Case, profile: Profile) -> Thinking:
    """Raises `Unsupported` if no prompt of the family leads to the case's output."""
    return profile.thinking(
        {"starts_in_reasoning": case.starts_in_reasoning, "chunks": [case.text]}
    )


def body(case: Case, profile: Profile, *, omit_strict: bool) -> str:
    request = profile.request(replace(case, tools=()).to_json())
    request["model"] = profile.family
    request["chat_template_kwargs"][PROMPT_ENDING] = profile.prompts[thinking(case, profile)]
    return exact_json.dumps(request | tool_fields(case, omit_strict=omit_strict), compact=True)


def tool_fields(case: Case, *, omit_strict: bool) -> JsonObject:
    """A server refuses an empty list of tools, and a choice without one."""
    if not case.tools:
        return {}
    choice = case.tool_choice
    named = isinstance(choice, Named) and {"type": "function", "function": {"name": choice.name}}
    return {
        "tools": [{"type": "function", "function": _function(t, omit_strict)} for t in case.tools],
        "tool_choice": named or choice,
        "parallel_tool_calls": case.parallel_tool_calls,
    }


def _function(tool: Tool, omit_strict: bool) -> JsonObject:
    strict = None if tool.strict and omit_strict else tool.strict
    return {k: v for k, v in (tool.to_json() | {"strict": strict}).items() if v is not None}


def streamed(body: str) -> str:
    return '{"stream":true,' + body[1:]


def token_pieces(case: Case, profile: Profile) -> list[list[str]]:
    spelled_in = profile.value_pattern if case.tokenization == "spelled-out" else None
    return pieces(case.chunks, profile.special_tokens, spelled_in)


def steps(case: Case, profile: Profile) -> list[list[int]]:
    """The end token is a step of its own, whereas the token limit falls on a step with text."""
    chunks = token_pieces(case, profile)
    written = [token_ids(chunk, profile.special_tokens) for chunk in chunks if chunk]
    return [*written, [END_ID]] if case.finish == "stop" else written or [[]]
