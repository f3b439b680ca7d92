"""Dynamo's two parser stacks, which the bridge serves."""

from dataclasses import replace

from callfuzz.policy import EXACT, LENIENT, Policy
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import CRATES, Selection, select
from callfuzz.targets.dynamo.vocabulary import vocabulary
from callfuzz.targets.engine import BuiltIn, Engine
from callfuzz.targets.worker import WorkerCommand

# The jail hands what it has held back to the batch parsers, which trim it.
_JAIL = Policy(trims_content=True, idle_under_none=True)
# `flush_open_text` in v2's muse_glimmer.rs drops a marker that the output's end has cut short.
_MUSE = Policy(drops_partial_marker=True)
_MUSE_FAMILIES = ("muse_glimmer", "muse_spark")

_TARGETS = {
    "v1-batch": BuiltIn(
        CRATES["v1"],
        "The batch parser, `try_tool_call_parse_aggregate_finalize`,",
        # reasoning/base_parser.rs trims both parts, and the parsers in tool_calling/ trim the
        # message and return only the text before the first call.
        policy=replace(LENIENT, idle_under_none=True),
        stack="v1",
    ),
    "v1-stream": BuiltIn(
        CRATES["v1"],
        "The streaming parser, `JailedStream`,",
        policy=_JAIL,
        # `try_tool_call_parse_gemma4` drops text between calls that reach it together.
        policies={"gemma4": replace(_JAIL, drops_epilogue=True)},
        stack="v1",
    ),
    "v2-tool": BuiltIn(
        CRATES["v2"],
        "The tool parser from `create_tool_parser_for_family`",
        policy=Policy(idle_under_none=True),
        # v2's tool parsers leave reasoning to v1, which has no reasoning parser for these.
        policies=dict.fromkeys(
            _MUSE_FAMILIES, replace(_MUSE, lacks_reasoning=True, idle_under_none=True)
        ),
        stack="v2",
    ),
    "v2-unified": BuiltIn(
        CRATES["v2"],
        "The unified parser from `create_unified_parser_for_family`",
        # README.md, goal 6: text around calls is kept verbatim.
        policy=EXACT,
        # unified/blank_tool_turn.rs drops content that is only whitespace from a turn with calls.
        policies={"nemotron3": Policy(trims_content=True)} | dict.fromkeys(_MUSE_FAMILIES, _MUSE),
        stack="v2",
    ),
    "v1-grammar": BuiltIn(
        CRATES["v1"], "The structural tag from `build_tool_call_format`", is_grammar=True
    ),
    "v2-grammar": BuiltIn(
        CRATES["v2"], "The structural tag from `structural_tag_builder_for_family`", is_grammar=True
    ),
}
DYNAMO_PARSERS = tuple(name for name, target in _TARGETS.items() if not target.is_grammar)


def bridge_command(selection: Selection, progress: Progress) -> WorkerCommand:
    program = bridge(selection, progress)
    env = {"TIKTOKEN_ENCODINGS_BASE": str(vocabulary(progress))}
    return WorkerCommand(DYNAMO.name, (str(program),), env=env)


DYNAMO: Engine = Engine(
    name="Dynamo",
    targets=_TARGETS,
    command=lambda options, progress: bridge_command(select(options.dynamo), progress),
    options=("dynamo",),
    check=lambda options: select(options.dynamo),
    is_default=True,
    is_portable=True,
)
