"""Writes a user's files again with changed schemas, each in the shape in which it was read."""

import re
from collections.abc import Callable
from pathlib import Path

import yaml

from callfuzz import exact_json, files, schemas
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject, Number
from callfuzz.user_tools.reading.documents import JSON_SUFFIXES, YAML_SUFFIXES, Source, yaml_scalar
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.shapes import Declaration, read_schema, tools_in
from callfuzz.user_tools.reading.toolbox import Toolbox

# A tool's new schema, in plain JSON Schema. None if it stays as it is.
NewSchema = Callable[[OwnTool], JsonObject | None]


def destinations(toolbox: Toolbox, path: Path, *, as_folder: bool) -> list[tuple[Path, Source]]:
    """Raises if writing there would lose anything."""
    if path == files.STANDARD_INPUT:
        raise UsageError("--fix-to takes a file or a folder, as the report goes to standard output")
    if not (as_folder or path.is_dir() or len(toolbox.sources) > 1):
        found = [(path, toolbox.sources[0][1])]
    elif path.exists() and not path.is_dir():
        raise UsageError(f"--fix-to: {path} is a file, and these tools need a folder")
    else:
        found = [(path / name, source) for name, source in toolbox.sources]
    read = {Path(source.name).resolve() for _, source in toolbox.sources}
    written: set[Path] = set()
    for file, _ in found:
        if file.resolve() in read:
            raise UsageError(f"--fix-to would overwrite {file}, which is read; choose another path")
        if file in written:
            raise UsageError(f"--fix-to would write {file} twice; give --tools their common folder")
        written.add(file)
    return found


def write_tools(found: list[tuple[Path, Source]], new_schema: NewSchema) -> None:
    for path, source in found:
        files.write_text(path, _text(source, new_schema, path.suffix.lower()))


def _text(source: Source, new_schema: NewSchema, suffix: str) -> str:
    replaced: dict[int, JsonObject] = {}
    for item in tools_in(source.documents, source.name):
        if isinstance(item, Declaration) and item.key and (new := new_schema(item.own)):
            replaced[id(item.holder)] = {item.key: _written_like(item, item.holder[item.key], new)}
    as_yaml = suffix in YAML_SUFFIXES or (source.is_yaml and suffix not in JSON_SUFFIXES)
    if not replaced and as_yaml == source.is_yaml:
        return source.text
    documents = [_with(document, replaced) for _, document in source.documents]
    if as_yaml:
        text = yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    else:
        margin = re.search(r"\n([ \t]+)\S", source.text)
        indent = max(len(margin[1]), 2) if margin else None
        text = "".join(exact_json.dumps(document, indent=indent) + "\n" for document in documents)
    return text.replace("\n", "\r\n") if "\r\n" in source.text else text


def _with(value: Json, replaced: dict[int, JsonObject]) -> Json:
    if isinstance(value, dict):
        return {k: _with(v, replaced) for k, v in value.items()} | replaced.get(id(value), {})
    return [_with(item, replaced) for item in value] if isinstance(value, list) else value


def _written_like(declaration: Declaration, written: Json, new: JsonObject) -> Json:
    """What has not changed keeps its spelling, and the rest takes on the same dialect."""
    if isinstance(written, str):
        return exact_json.dumps(_written_like(declaration, files.parse_json(written), new))
    old = read_schema(written, gemini=declaration.gemini)
    spelled = _in_dialect(new, written)
    for key in spelled.keys() & written.keys() & old.keys():
        if key == "properties":
            kept = (n for n, sub in old[key].items() if exact_json.same(sub, new[key].get(n)))
            spelled[key] = spelled[key] | {name: written[key][name] for name in kept}
        elif exact_json.same(old[key], new[key]):
            spelled[key] = written[key]
    return spelled


def _in_dialect(new: JsonObject, written: JsonObject) -> JsonObject:
    """Gemini's own schemas have types in capitals, no `$`, and enums of strings only."""
    types = [sub.get("type") for sub in schemas.subschemas(written)]
    shouts = any(isinstance(name, str) and name.isupper() for name in types)
    has_no_dollar = "defs" in written

    def respell(schema: JsonObject) -> JsonObject:
        if shouts and isinstance(name := schema.get("type"), str):
            if name in ("integer", "number") and "enum" in schema:
                schema |= {"format": "enum", "enum": list(map(exact_json.dumps, schema["enum"]))}
            schema |= {"type": name.upper()}
        if has_no_dollar and str(schema.get("$ref")).startswith("#/$defs/"):
            schema["ref"] = schema.pop("$ref").replace("$", "", 1)
        if has_no_dollar and "$defs" in schema:
            schema["defs"] = schema.pop("$defs")
        return schema

    return dict(schemas.rewrite(new, respell))


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def _string(dumper: _Dumper, text: str) -> yaml.Node:
    style = '"' if yaml_scalar(text) is not text else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _number(dumper: _Dumper, number: Number) -> yaml.Node:
    """Under whichever tag lets its own spelling stand without quotes."""
    tag = dumper.resolve(yaml.ScalarNode, number.spelling, (True, False))
    return dumper.represent_scalar(tag, number.spelling)


_Dumper.add_representer(str, _string)
_Dumper.add_representer(Number, _number)
