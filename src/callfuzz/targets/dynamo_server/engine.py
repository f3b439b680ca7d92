import re
from dataclasses import replace
from pathlib import Path

from callfuzz.policy import EXACT, Policy
from callfuzz.targets.engine import BuiltIn
from callfuzz.targets.python_engines.environment import Environment
from callfuzz.targets.servers.engine import ServerEngine

# A request with any other name is refused.
TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,128}")

_PACKAGE = "ai-dynamo-runtime"
_SAME_NAME = ("deepseek_v41", "deepseek_v4", "kimi_k3", "gemma4", "muse_glimmer")
# v2's unified parsers, which keep prose as it is. The server starts no other family on them.
_V2_PARSERS = {
    **{family: f"{family}/{family}" for family in _SAME_NAME},
    "qwen3_coder": "qwen3_coder/qwen3",
    "glm47": "glm47/glm45",
    "kimi_k2": "kimi_k2/kimi_k25",
}
_V1_SAME_NAME = (
    *("deepseek_v3_2", "deepseek_v3_1", "deepseek_v3", "minimax_m2", "minimax_m3"),
    *("inkling", "nemotron_nano", "nemotron_deci"),
)
_PARSERS = {
    **_V2_PARSERS,
    **{family: f"{family}/{family}" for family in _V1_SAME_NAME},
    "nemotron3": "qwen3_coder/nemotron_v3",
    "hermes": "hermes/qwen3",
    **{name: name for name in ("qwen25", "llama3_json", "mistral", "phi4", "pythonic", "jamba")},
}

# The crates' own policies; see ../dynamo/engine.py.
_JAIL = Policy(trims_content=True)
_MUSE = Policy(drops_partial_marker=True)


def _targets(name: str, policy: Policy, **policies: Policy) -> dict[str, BuiltIn]:
    return {
        name: BuiltIn(
            _PACKAGE,
            "The OpenAI frontend",
            policy=policy,
            policies=policies,
            is_constrained=True,
            is_slow=True,
        ),
        f"{name}-grammar": BuiltIn(_PACKAGE, "The frontend's structural tag", is_grammar=True),
    }


DYNAMO_SERVER = ServerEngine(
    name="dynamo-server",
    targets=_targets(
        "dynamo-server",
        _JAIL,
        deepseek_v41=EXACT,
        muse_glimmer=_MUSE,
        gemma4=replace(_JAIL, drops_epilogue=True),
    ),
    environment=Environment("dynamo-server", Path(__file__).parent, worker="servers.worker"),
    parsers=_PARSERS,
    parser_options=("--dyn-tool-call-parser", "--dyn-reasoning-parser"),
    untagged=(
        *("deepseek_v41", "deepseek_v3_1", "deepseek_v3", "minimax_m2", "minimax_m3", "gemma4"),
        *("muse_glimmer", "nemotron_deci", "llama3_json", "mistral", "phi4", "pythonic", "jamba"),
    ),
    omit_strict=True,
    renderers={
        "deepseek_v41": "deepseek_v41",
        "deepseek_v4": "deepseek_v4",
        "deepseek_v3_2": "deepseek_v32",
    },
)
# It has faults of its own, and so a name of its own in findings and pins.
DYNAMO_SERVER_V2 = replace(
    DYNAMO_SERVER,
    name="dynamo-server-v2",
    targets=_targets("dynamo-server-v2", EXACT, muse_glimmer=_MUSE),
    parsers=_V2_PARSERS,
    variables={"DYN_PARSER_VERSION": "2"},
    variant_of=("dynamo-server", "2"),
)
