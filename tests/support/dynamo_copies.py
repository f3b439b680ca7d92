"""Copies of Dynamo's pinned crates, and cases that show their past faults."""

import json
import shutil
import subprocess

from callfuzz.targets.dynamo.build import write_project
from callfuzz.targets.dynamo.cargo import package_folders
from callfuzz.targets.dynamo.selection import pinned


def copy_crates(scratch, folders):
    """`folders` says by crate where its copy goes."""
    write_project(pinned(), scratch / "project", print)
    sources = package_folders(scratch / "project", print)
    for crate, folder in folders.items():
        shutil.copytree(sources[crate], folder)


def write_manifest(folder, crate):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Cargo.toml").write_text(f'[package]\nname = "{crate}"\n')


def edit(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), "utf-8")


def git(folder, *arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    command = ["git", "-C", folder, *identity, "-c", "commit.gpgSign=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(folder, subject):
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "-m", subject)
    return git(folder, "rev-parse", "HEAD")


def _case(family, text):
    parameters = {"type": "object", "properties": {"a": {"type": "string"}}}
    tools = [{"name": "f", "parameters": parameters}]
    return json.dumps({"family": family, "tools": tools, "chunks": [text]})


def dsml_case(value):
    return _case(
        "deepseek_v4",
        '\n\n<｜DSML｜tool_calls>\n<｜DSML｜invoke name="f">\n'
        f'<｜DSML｜parameter name="a" string="true">{value}</｜DSML｜parameter>\n'
        "</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
    )


def glm_case(value):
    text = f"<tool_call>f<arg_key>a</arg_key><arg_value>{value}</arg_value></tool_call>"
    return _case("glm47", text)
