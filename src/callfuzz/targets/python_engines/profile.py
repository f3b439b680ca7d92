"""What a worker knows of a family, and the request that a case stands for."""

from dataclasses import dataclass
from typing import Any, Literal

Data = dict[str, Any]
# Who opens reasoning in a response: the prompt, the model, or nobody.
Thinking = Literal["prompt", "model", "off"]


class Unsupported(Exception):
    """The engine would never be given this output for this request."""


class Refused(Exception):
    """The engine answers with an error on purpose."""


@dataclass(frozen=True)
class Profile:
    family: str
    # The engine's names for its parsers. A family without reasoning has an empty one.
    tool_parser: str
    reasoning_parser: str
    special_tokens: list[str]
    markers: list[str]
    # Its group 1 matches text that can only lie within a call's argument values.
    value_pattern: str | None
    # How the prompt ends, for each state of thinking that the family has.
    prompts: dict[str, str]
    # The tokens that output starts with when the prompt leaves reasoning to the model.
    model_openers: list[str]

    @property
    def flags(self) -> str:
        """The server's options, which vLLM and SGLang spell alike."""
        reasoning = self.reasoning_parser and f" --reasoning-parser {self.reasoning_parser}"
        return f"--tool-call-parser {self.tool_parser}{reasoning}"

    def thinking(self, case: Data) -> Thinking:
        state: Thinking = "off"
        if case["starts_in_reasoning"]:
            state = "prompt"
        elif "".join(case["chunks"]).startswith(tuple(self.model_openers)):
            state = "model"
        if state not in self.prompts:
            where = "inside" if state == "prompt" else "outside"
            raise Unsupported(f"no {self.family} prompt ends {where} reasoning")
        return state

    def forces_reasoning(self, case: Data) -> bool:
        """SGLang's `force_reasoning`. Only for MiniMax M3 does it matter who opens reasoning."""
        state = self.thinking(case)
        return state == "prompt" or (state == "model" and self.reasoning_parser != "minimax-m3")

    def request(self, case: Data) -> Data:
        return chat_request(case, self.thinking(case))


def chat_request(case: Data, state: Thinking) -> Data:
    """The body of the chat completion request."""
    mode = {"prompt": "enabled", "model": "adaptive", "off": "disabled"}[state]
    # Each template reads one of these three switches.
    switches = {"thinking": state != "off", "enable_thinking": state != "off"}
    return {
        "model": "model",
        "messages": [{"role": "user", "content": "Hello"}],
        "chat_template_kwargs": {**switches, "thinking_mode": mode},
        **tool_fields(case),
    }


def tool_fields(case: Data) -> Data:
    """A server refuses an empty list of tools, and a choice without one."""
    if not case["tools"]:
        return {}
    choice = case["tool_choice"]
    named = {"type": "function", "function": choice}
    functions = ({k: v for k, v in tool.items() if v is not None} for tool in case["tools"])
    return {
        "tools": [{"type": "function", "function": function} for function in functions],
        "tool_choice": choice if isinstance(choice, str) else named,
        "parallel_tool_calls": case["parallel_tool_calls"],
    }


def forces_call(case: Data) -> bool:
    return case["tool_choice"] not in ("auto", "none")
