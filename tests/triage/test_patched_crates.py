"""A fault patched into a copy of each real crate is new, though the corpus knows its neighbours."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from callfuzz.targets.dynamo.selection import BRIDGE

# Each crate's own DSML code, made to turn a tab in a string into a space.
PATCHES = {
    "dynamo-parsers": (
        "src/tool_calling/dsml/parser.rs",
        "serde_json::Value::String(param_value.to_string())\n            } else",
        "serde_json::Value::String(param_value.replace('\\t', \" \"))\n            } else",
    ),
    "dynamo-parsers-v2": (
        "src/tool_calling/dsml.rs",
        "{\n            ParsedValue::from(Value::String(raw_value.to_string()))",
        "{\n            ParsedValue::from(Value::String(raw_value.replace('\\t', \" \")))",
    ),
}


@pytest.mark.slow
def test_a_fault_patched_into_each_crate_is_new(callfuzz, tmp_path):
    command = ["cargo", "metadata", "--format-version=1", "--locked"]
    metadata = json.loads(
        subprocess.run(command, cwd=BRIDGE, capture_output=True, check=True).stdout
    )
    for package in metadata["packages"]:
        if package["name"] in PATCHES:
            file, old, new = PATCHES[package["name"]]
            copy = tmp_path / "crates" / package["name"]
            shutil.copytree(Path(package["manifest_path"]).parent, copy)
            source = (copy / file).read_text()
            assert source.count(old) == 1
            (copy / file).write_text(source.replace(old, new))
    flags = ("--family", "deepseek_v4", "--target", "v1-batch", "--target", "v2-unified")
    run = callfuzz("run", *flags, "--dynamo", "crates", "--cases", 3000, "--seed", 1, "--json")
    new = {finding["signature"] for finding in run.json["findings"] if not finding["fault"]}
    assert new == {f"deepseek_v4/{t}/arguments/control" for t in ("v1-batch", "v2-unified")}
    assert run.json["engines"]["dynamo-parsers"] == "11.0.1+local"
