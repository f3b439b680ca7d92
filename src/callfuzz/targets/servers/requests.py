"""A case as a server meets it: the body of a request, and the tokens that the model writes."""

from callfuzz import exact_json
from callfuzz.case import Case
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
    request = profile.request(as_sent(case, omit_strict=omit_strict))
    request["model"] = profile.family
    request["chat_template_kwargs"][PROMPT_ENDING] = profile.prompts[thinking(case, profile)]
    return exact_json.dumps(request, compact=True)


def as_sent(case: Case, *, omit_strict: bool) -> JsonObject:
    """Its tools say whether they are strict, or with `omit_strict` only that they are not."""
    tools = [
        tool.to_json() | {"strict": None if tool.strict and omit_strict else tool.strict}
        for tool in case.tools
    ]
    return case.to_json() | {"tools": tools}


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
