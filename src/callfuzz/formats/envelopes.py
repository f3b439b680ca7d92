"""Formats in which a call is a JSON envelope: an object with the name and the arguments.

Sources: as each family names them. All but Jamba and Phi-4 come from their chat templates.
"""

from collections.abc import Sequence

from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import NATIVE, Family, Reasoning, Spelling, Writer
from callfuzz.turn import Invocation

# Parsers take an envelope for a call even without the markers around it.
_BARE_ENVELOPE = r'"name"\s*:'
_DRIFTS = (*drift.OF_ENVELOPES, drift.UNCLOSED_ENVELOPE)
_ENVELOPE = '{{"name": "{name}", "arguments": {arguments}}}'


def templated(call: str, between: str, block: str = "{calls}") -> Writer:
    """A writer for calls whose arguments are JSON. Each template may name markers by role."""

    def write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
        written = (
            call.format(
                name=c.name, arguments=spelling.json(c.arguments), index=i, **family.markers
            )
            for i, c in enumerate(calls)
        )
        return block.format(calls=between.join(written), **family.markers)

    return write


def _fits(_family: Family, call: Invocation) -> bool:
    # The templates put the name between quotes without escaping it.
    return NATIVE.json(call.name) == f'"{call.name}"'


QWEN25 = Family(
    name="qwen25",
    source="the Qwen2.5-7B-Instruct chat template",
    verified=True,
    markers={"invoke-opener": "<tool_call>", "invoke-closer": "</tool_call>"},
    special_tokens=("<tool_call>", "</tool_call>"),
    writer=templated("{invoke-opener}\n" + _ENVELOPE + "\n{invoke-closer}", "\n"),
    reader="envelopes:read_wrapped",
    fits=_fits,
    lead="\n",
    drifts=(*_DRIFTS, drift.rarely("extra-fence", "…", "```json\n…\n```", r"\{.*?\}")),
    siblings=("qwen3_coder",),
    foreign_markup=_BARE_ENVELOPE,
)
HERMES = QWEN25.variant(
    "hermes",
    source="the Qwen3 and Hermes-3 chat templates",
    verified=True,
    reasoning=Reasoning(gap="\n\n", opened_by="either"),
)
LLAMA3_JSON = Family(
    name="llama3_json",
    source="the Llama-3.1-8B-Instruct chat template",
    verified=True,
    # The template writes none, but the model may put this one before a call.
    markers={"block-opener": "<|python_tag|>"},
    special_tokens=("<|python_tag|>",),
    writer=templated('{{"name": "{name}", "parameters": {arguments}}}', ""),
    reader="envelopes:read_llama",
    fits=_fits,
    allows_content=False,
    allows_epilogue=False,
    allows_parallel=False,
    drifts=(
        *drift.OF_JSON,
        drift.arguments_as_string('"parameters": '),
        Drift("renamed-member", '"parameters":', '"arguments":'),
    ),
    # A message that is only the start of an envelope may be a call that was never finished.
    foreign_markup=_BARE_ENVELOPE + r'|\A\s*\{\s*(?:"(?:n|na|nam|name)?)?\Z',
)
MISTRAL = Family(
    name="mistral",
    source="the Mistral-Nemo-Instruct-2407 chat template",
    verified=True,
    markers={"block-opener": "[TOOL_CALLS]"},
    special_tokens=("[TOOL_CALLS]",),
    writer=templated(
        '{{"name": "{name}", "arguments": {arguments}, "id": "call{index:05}"}}',
        ", ",
        "{block-opener}[{calls}]",
    ),
    reader="envelopes:read_listed",
    fits=_fits,
    allows_content=False,
    allows_epilogue=False,
    foreign_markup=rf"{_BARE_ENVELOPE}|\[/TOOL_CALLS\]",
    drifts=(
        *drift.OF_ENVELOPES,
        Drift("missing-bracket", "}]", "}", after=r"\Z"),
        drift.rarely("missing-bracket", "{block-opener}[…]", "{block-opener}…", r"\{.*\}"),
    ),
    siblings=("mistral_args",),
)
MISTRAL_ARGS = Family(
    name="mistral_args",
    source="Mistral's encoder, mistral-common, for its tokenizer 13",
    verified=True,
    markers={"invoke-opener": "[TOOL_CALLS]", "separator": "[ARGS]"},
    special_tokens=("[TOOL_CALLS]", "[ARGS]", "[CALL_ID]"),
    writer=templated("{invoke-opener}{name}{separator}{arguments}", ""),
    reader="sections:read_mistral_args",
    fits=lambda _, call: call.name != "" and not {"<", "[", "\n"} & set(call.name),
    allows_epilogue=False,
    drifts=(*drift.OF_JSON, drift.arguments_as_string("{separator}")),
)
PHI4 = MISTRAL.variant(
    "phi4",
    source="the instructions in vLLM's tool template for Phi-4-mini",
    markers={"block-opener": "functools"},
    special_tokens=(),
    drifts=_DRIFTS,
    siblings=(),
    writer=templated(_ENVELOPE, ", ", "{block-opener}[{calls}]"),
    foreign_markup=_BARE_ENVELOPE,
)
JAMBA = Family(
    name="jamba",
    source="the Jamba outputs in vLLM's tests",
    markers={"block-opener": "<tool_calls>", "block-closer": "</tool_calls>"},
    special_tokens=("<tool_calls>", "</tool_calls>"),
    drifts=_DRIFTS,
    writer=templated(_ENVELOPE, ",\n    ", "{block-opener}[\n    {calls}\n]{block-closer}"),
    reader="envelopes:read_listed",
    fits=_fits,
    allows_epilogue=False,
    foreign_markup=_BARE_ENVELOPE,
)
NEMOTRON_DECI = JAMBA.variant(
    "nemotron_deci",
    source="the Nemotron-Nano-v2 chat template",
    verified=True,
    markers={"block-opener": "<TOOLCALL>", "block-closer": "</TOOLCALL>"},
    special_tokens=("<think>", "</think>"),
    writer=templated(_ENVELOPE, ", ", "{block-opener}[{calls}]{block-closer}"),
    reasoning=Reasoning(gap="\n\n", opened_by="either"),
    # The template gives content and calls a message each.
    allows_content=False,
)
