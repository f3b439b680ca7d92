import json
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from callfuzz.errors import UsageError
from callfuzz.user_tools.reading import mcp_server
from callfuzz.user_tools.reading.calls import read_calls
from callfuzz.user_tools.reading.toolbox import load_tools

EXAMPLE = Path(__file__).parents[2] / "examples" / "tools.json"
LISTED = json.loads(EXAMPLE.read_text())["tools"]


def declared(key):
    return [{"name": tool["name"], key: tool["inputSchema"]} for tool in LISTED]


def shouting(text):
    for name in ("object", "string", "integer", "boolean", "array", "null"):
        text = text.replace(f'"type": "{name}"', f'"type": "{name.upper()}"')
    return text


CHAT = [{"type": "function", "function": function} for function in declared("parameters")]
PRETTY = json.dumps({"tools": LISTED}, indent=2)
SPELLINGS = {
    "chat-request.json": json.dumps({"model": "m", "messages": [], "tools": CHAT}),
    "chat-list.json": json.dumps(CHAT),
    "legacy-functions.json": json.dumps({"functions": declared("parameters")}),
    "responses.json": json.dumps([{"type": "function", **f} for f in declared("parameters")]),
    "anthropic.json": json.dumps({"tools": declared("input_schema")}),
    "json-rpc.json": json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": LISTED}}),
    "gemini.json": shouting(
        json.dumps({"tools": [{"functionDeclarations": declared("parameters")}]})
    ),
    "gemini-sdk.json": json.dumps({"function_declarations": declared("parameters_json_schema")}),
    "bedrock.json": json.dumps(
        {
            "toolConfig": {
                "tools": [
                    {"toolSpec": {"name": t["name"], "inputSchema": {"json": t["inputSchema"]}}}
                    for t in LISTED
                ]
            }
        }
    ),
    "lines.jsonl": "\n" + "\n\n".join(map(json.dumps, LISTED)) + "\n\n",
    "log.jsonl": "\n".join(map(json.dumps, [{"body": {"tools": CHAT}}, {"n": 1}] * 2)),
    "tools.yaml": yaml.safe_dump({"tools": LISTED}, sort_keys=False),
    "documents.yml": yaml.safe_dump_all(LISTED, sort_keys=False),
    "yaml-without-suffix": yaml.safe_dump(LISTED, sort_keys=False),
    "upper-case.json": shouting(PRETTY),
    "bom.json": PRETTY.encode("utf-8-sig"),
    "crlf.json": PRETTY.replace("\n", "\r\n"),
    "utf-16.json": PRETTY.encode("utf-16"),
    "utf-16-crlf.yaml": yaml.safe_dump(LISTED, sort_keys=False)
    .replace("\n", "\r\n")
    .encode("utf-16"),
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (path := tmp_path / name).write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return path

    return save


def tools_of(*paths):
    return [own.tool for own in load_tools(paths).tools]


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_shape_and_encoding_gives_the_same_tools(saved, name):
    assert tools_of(saved(name, SPELLINGS[name])) == tools_of(EXAMPLE)


def test_each_tool_keeps_what_it_says_of_strictness_and_harm(saved):
    listed = [
        {"type": "function", "function": {"name": "a", "strict": True}},
        {"type": "function", "name": "b", "strict": False},
        {"name": "c", "inputSchema": {}, "annotations": {"destructiveHint": True}},
        {"type": "web_search"},
    ]
    toolbox = load_tools([saved("t.json", {"tools": listed})])
    assert [own.tool.strict for own in toolbox.tools] == [True, False, None]
    assert [own.destructive for own in toolbox.tools] == [False, False, True]
    assert "web_search" in toolbox.notes[0]


def test_geminis_dialect_becomes_json_schema(saved):
    member = {"type": "ARRAY", "nullable": True, "max_items": "2", "items": None}
    function = {"name": "f", "parameters": {"type": "OBJECT", "properties": {"type": member}}}
    (tool,) = tools_of(saved("t.json", {"functionDeclarations": [function]}))
    expected = {"anyOf": [{"type": "array", "maxItems": 2}, {"type": "null"}]}
    assert tool.parameters == {"type": "object", "properties": {"type": expected}}


def function(name, **properties):
    return {"type": "function", "name": name, "parameters": {"properties": properties}}


AGENTS_TOOLS = [
    function("shell", command={}),
    {"type": "tool_search", "execution": "client", "parameters": {"properties": {"query": {}}}},
    {"type": "web_search"},
    {"type": "custom", "name": "apply_patch", "format": {"type": "grammar", "syntax": "lark"}},
    {"type": "custom", "custom": {"name": "run_js"}},
    {"type": "namespace", "name": "crm", "tools": [function("find", who={}), function("add")]},
    {"type": "namespace", "name": "wiki", "tools": [function("find", what={})]},
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"model": "m", "input": "Hi", "tools": AGENTS_TOOLS}),
        json.dumps({"tools": AGENTS_TOOLS[:5], "input": [{"tools": AGENTS_TOOLS[5:]}]}),
        json.dumps(AGENTS_TOOLS),
        "\n".join(map(json.dumps, AGENTS_TOOLS)),
    ],
    ids=["request", "loaded-by-a-search", "list", "lines"],
)
def test_a_coding_agents_request_is_read_and_the_rest_is_named(saved, text):
    toolbox = load_tools([saved("t.json", text)])
    assert [own.label for own in toolbox.tools] == ["shell", "crm/find", "add", "wiki/find"]
    assert toolbox.notes == (
        "tool_search was not tried: it is a provider's own tool",
        "web_search was not tried: it is a provider's own tool",
        "apply_patch was not tried: a custom tool takes free text, not arguments",
        "run_js was not tried: a custom tool takes free text, not arguments",
    )


def test_any_of_geminis_own_tools_is_named(saved):
    tools = [{"enterpriseWebSearch": {}}, {"functionDeclarations": [{"name": "f"}], "maps": {}}]
    toolbox = load_tools([saved("t.json", {"tools": tools})])
    assert [own.label for own in toolbox.tools] == ["f"]
    assert [note.split()[0] for note in toolbox.notes] == ["enterpriseWebSearch", "maps"]


def test_a_folders_snapshots_are_read_and_its_other_files_named(saved, tmp_path):
    saved("get_me.snap", {"name": "get_me", "inputSchema": {}})
    saved("page.snap", "exports[`a`] = `: {`;\n: -")
    saved("tools.ts", "export {}")
    toolbox = load_tools([tmp_path])
    assert [own.label for own in toolbox.tools] == ["get_me"]
    assert toolbox.notes[0].startswith("page.snap, tools.ts in ")


def test_geminis_references_and_enums_of_numbers_are_followed(saved):
    schema = {
        "properties": {
            "ref": {"ref": "#/defs/person"},
            "room": {"type": "INTEGER", "format": "enum", "enum": ["101", "201"]},
        },
        "defs": {"person": {"type": "OBJECT"}},
    }
    declarations = {"functionDeclarations": [{"name": "f", "parameters": schema}]}
    assert tools_of(saved("t.json", declarations))[0].parameters == {
        "properties": {
            "ref": {"$ref": "#/$defs/person"},
            "room": {"type": "integer", "enum": [101, 201]},
        },
        "$defs": {"person": {"type": "object"}},
    }


def test_yaml_keeps_words_that_yaml_1_1_would_convert(saved):
    text = """
        name: f
        parameters:
          properties:
            on: &mode {enum: [no, 007, 2024-02-29, 1.10]}
            null: {<<: *mode, title: "1"}
    """
    (tool,) = tools_of(saved("t.yaml", textwrap.dedent(text)))
    members = '"enum":["no","007","2024-02-29",1.10]'
    assert f'{{"on":{{{members}}},"null":{{{members},"title":"1"}}}}' in tool.key


def test_a_folder_tells_apart_tools_of_one_name(saved, tmp_path):
    saved("jira.json", [{"name": "search", "parameters": {"properties": {"jql": {}}}}])
    saved("wiki.yaml", "- {name: search, parameters: {properties: {cql: {}}}}")
    saved("package.json", {"name": "app", "version": "1"})
    toolbox = load_tools([tmp_path])
    assert [own.label for own in toolbox.tools] == ["jira/search", "wiki/search"]
    assert "package.json holds no tools" in toolbox.notes[0]
    assert [own.label for own in toolbox.select(["w*"]).tools] == ["wiki/search"]
    with pytest.raises(UsageError, match="Did you mean 'jira/search'"):
        toolbox.select(["jira/serch"])


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.json", '{"tools": [\n  {"name": "f",}]}', "line 2, column 16: not valid JSON"),
        ("t.jsonl", '{"name": "f"}\n\n  {"name": ', "line 3, column 12: not valid JSON"),
        ("t.jsonl", '{"name": "f"}\n{"parameters": {}}', 'line 2: "name" is missing'),
        ("t.yaml", "tools:\n  - name: [f\n", "line 3, column 1: not valid YAML"),
        ("t.json", '{"tools": [{"name": "f"}, 3]}', r"tools\[1\]: a tool must be an object"),
        ("t.json", '{"tools": [{"name": "f", "args": {"a": 1}}]}', ".*no JSON Schema under"),
        ("t.json", '[{"name": "f", "parameters": []}]', ".*its schema must be an object"),
        ("t.json", '[{"name": "\\ud800"}]', ".*lone surrogate"),
        ("t.json", '{"messages": []}', "holds no tools"),
        ("t.json", " \n", "empty"),
        ("t.json", '{"name": "NaN \\"",\n"x":\nNaN}', "line 3: not valid JSON: NaN"),
        ("t.json", "[" * 100_000, "nested deeper than the limit"),
        ("t.yaml", "[" * 200 + "]" * 200, "line 1: nested deeper than the limit"),
        ("t.yaml", BOMB, r"line \d+: with its aliases written out, larger than the limit"),
        ("t.yaml", "a: &a [*a]", r"line 1: the alias \*a"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_its_path_position_and_cause(saved, name, content, message):
    with pytest.raises(UsageError, match=f"{name}: {message}"):
        load_tools([saved(name, content)])


def test_calls_are_found_in_each_kind_of_log(saved):
    arguments = {"a": {"name": "not a call", "input": {}}}
    function = {"name": "f", "arguments": json.dumps(arguments)}
    lines = [
        {"name": "f", "arguments": arguments},
        {"role": "user", "name": "ada", "content": "no call here"},
        {"choices": [{"message": {"tool_calls": [{"id": "1", "function": function}]}}]},
        {"content": [{"type": "tool_use", "name": "f", "input": arguments}]},
        {"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "f", "arguments": arguments}},
        {"jsonrpc": "2.0", "method": "prompts/get", "params": {"name": "p", "arguments": {}}},
        {"parts": [{"functionCall": {"name": "f", "args": arguments}}]},
    ]
    calls = read_calls(saved("log.jsonl", "\n".join(map(json.dumps, lines))))
    assert [place[-1] for place, _ in calls] == ["1", "3", "4", "5", "7"]
    assert all((call.name, call.arguments) == ("f", arguments) for _, call in calls)


SERVER = """
import json, sys
tools = json.load(open(sys.argv[1]))["tools"]
pages = json.loads(sys.argv[3])
for line in sys.stdin:
    request = json.loads(line)
    print(request["method"], file=open(sys.argv[2], "a"), flush=True)
    params = request.get("params") or {}
    if request["method"] == "initialize":
        about = {"name": "test", "version": "1"}
        version = params["protocolVersion"]
        result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
    elif page := pages.get(params.get("cursor", "first")):
        result = {"tools": tools[page[0] : page[1]], "nextCursor": page[2]}
    else:
        result = None
    reply = {"result": result} if result else {"error": {"code": -32602, "message": "bad cursor"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


class TestMcp:
    @pytest.fixture(autouse=True)
    def sdk(self):
        pytest.importorskip("mcp")

    @pytest.mark.parametrize(
        "pages",
        [
            {"first": [0, 2, "more"], "more": [2, None, None]},
            {"first": [0, 2, ""], "": [2, None, None]},
            {"first": [0, 2, "more"], "more": [2, None, ""], "": [0, 2, "more"]},
            {"first": [0, None, ""]},
        ],
        ids=["plain", "empty-cursor", "starts-over", "refuses-the-empty-cursor"],
    )
    def test_every_page_is_listed_and_no_tool_is_called(self, saved, tmp_path, pages):
        log = tmp_path / "methods"
        command = f"'{sys.executable}' '{saved('server.py', SERVER)}' '{EXAMPLE}' '{log}'"
        tools = load_tools([], [f"{command} '{json.dumps(pages)}'"]).tools
        assert [own.tool for own in tools] == tools_of(EXAMPLE)
        assert tools[0].destructive
        assert set(log.read_text().split()) == {
            "initialize",
            "notifications/initialized",
            "tools/list",
        }

    def test_a_server_that_dies_is_quoted(self):
        with pytest.raises(UsageError, match=r"(?s)--mcp: listed no tools.*set API_URL"):
            load_tools([], [f"'{sys.executable}' -c 'raise SystemExit(\"set API_URL\")'"])

    def test_a_silent_server_is_given_up(self):
        with pytest.raises(UsageError, match=r"listed no tools within 0\.3 s"):
            mcp_server.list_tools(f"'{sys.executable}' -c 'import sys; sys.stdin.read()'", 0.3)
