"""The real frontends. The first use installs each one."""

import json
import subprocess
import sys
import threading
import time
from dataclasses import replace

import httpx2
import openai
import psutil
import pytest

from callfuzz.case import Case, Named, Tool
from callfuzz.corpus import store
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import split
from callfuzz.reports.bug_report import bug_report
from callfuzz.reports.engine_script import engine_script
from callfuzz.result import Call, Result, is_unsupported
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.runner.regression.replaying import replay
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import ENGINE_OF
from callfuzz.targets.servers import responses
from callfuzz.targets.servers.target import DOES_NOT_COMPILE
from callfuzz.triage.judge import Judge
from callfuzz.turn import Invocation, Turn

DYNAMO = "dynamo-server"
ELSEWHERE = [pytest.mark.slow, pytest.mark.peers]
SERVERS = [DYNAMO, pytest.param("vllm-server", marks=ELSEWHERE)]
TOOL = Tool("f", {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]})
ENTRIES = store.read_entries([store.SHIPPED])


def plain(family, value="x", thinks=False, **request):
    reasoning = FAMILIES[family].reasoning
    thinks = bool(reasoning and (reasoning.always or (thinks and reasoning.opened_by != "model")))
    turn = Turn((Invocation("f", {"a": value}),), reasoning="Hm" if thinks else None)
    text = FAMILIES[family].write(turn, in_reasoning=thinks)
    return Case(family, (TOOL,), (text,), starts_in_reasoning=thinks, **request)


def processes_of(engines):
    worker = psutil.Process(engines.workers[0]._process.pid)
    return [worker, *worker.children(recursive=True)]


@pytest.fixture(scope="module")
def running():
    started = {}

    def judge(server):
        if server not in started:
            started[server] = Engines(prepare([server]))
        return Judge(started[server])

    yield judge
    for engines in started.values():
        engines.close()


@pytest.mark.parametrize("server", [*SERVERS, f"{DYNAMO}-v2"])
def test_a_forced_call_arrives_in_every_family(server, running):
    judge = running(server)
    families = judge.engines.targets[server].about.families
    assert families == ENGINE_OF[server].parsers.keys()
    for case in (plain(family, thinks=True, tool_choice="required") for family in sorted(families)):
        result = judge.outcome(case, server)
        assert isinstance(result, Result), (case.family, result)
        assert (len(result.calls), result.finish_reason) == (1, "tool_calls"), case.family
        assert judge.mismatches(case, server) == []
        has_tag = isinstance(judge.engines.targets[server].tag(case.request), str)
        assert has_tag == bool(judge.engines.serving(case.family, [f"{server}-grammar"]))


@pytest.mark.parametrize(
    ("choice", "written"),
    [
        ("auto", ""),
        ("required", '[{"name": "f", "parameters": {"a": "x"}}]'),
        (Named("f"), '{"a": "x"}'),
    ],
)
def test_without_a_tag_the_model_writes_a_forced_call_as_bare_json(choice, written, running):
    result = running(DYNAMO).outcome(plain("deepseek_v41", tool_choice=choice), DYNAMO)
    assert (result.written, json.loads(result.calls[0].arguments)) == (written, {"a": "x"})


def test_the_gate_is_the_grammar_that_reaches_the_model(running):
    judge, wrong_type = running(DYNAMO), plain("hermes", 1)
    assert "grammar" in judge.outcome(wrong_type, DYNAMO).error
    lax = replace(wrong_type, tools=(replace(TOOL, strict=False),))
    assert judge.outcome(lax, DYNAMO).calls == (Call("f", '{"a": 1}'),)
    # A family without a tag is free, until a forced choice brings a schema.
    assert judge.outcome(plain("mistral", 1), DYNAMO).calls
    assert is_unsupported(judge.outcome(plain("mistral", 1, tool_choice="required"), DYNAMO))
    cut = replace(lax, chunks=(lax.text[:20],))
    assert is_unsupported(judge.outcome(cut, DYNAMO))
    assert judge.outcome(replace(cut, finish="length"), DYNAMO).finish_reason == "length"


def test_a_schema_that_does_not_compile_counts_only_if_the_server_broke_it(running):
    dangling = {"type": "object", "properties": {"a": {"$ref": "#/definitions/A"}}}
    sound = dangling | {"definitions": {"A": {"type": "string"}}}
    forced = plain("jamba", tool_choice="required")
    cases = [replace(forced, tools=(Tool("f", schema),)) for schema in (dangling, sound)]
    assert [o.kind for o in running(DYNAMO).outcomes(cases, DYNAMO)] == ["unsupported", "refused"]


def test_a_call_that_changes_on_its_way_back_is_a_finding(running):
    judge = running(DYNAMO)
    case = replace(plain("deepseek_v41", 10**29 + 1), tools=(Tool("f", {"type": "object"}),))
    found = judge.mismatches(replace(case, tool_choice=Named("f")), DYNAMO)
    assert [mismatch.property for mismatch in found] == ["history"]


def test_an_exported_request_is_one_that_the_server_accepts(running):
    (entry,) = (entry for entry in ENTRIES if entry.id == "v1-dsml-trims-strings")
    finding = pinned_finding(entry, *next(pin for pin in open_pins(entry) if pin[1] == "v1-stream"))
    server = running(DYNAMO).engines.targets[DYNAMO]
    assert "additionalProperties" in server.rejection(finding.case)
    request = json.loads(bug_report(finding).split("```json\n")[1].split("```")[0])
    body = json.dumps(request | {"model": finding.case.family})
    assert server._ask(finding.case.family, [body], [[256]], "stop")[0]["status"] == 200


@pytest.mark.parametrize("server", SERVERS)
def test_the_official_client_folds_each_stream_as_we_do(server, running, monkeypatch):
    streams, read_stream = [], responses.read_stream
    monkeypatch.setattr(
        responses,
        "read_stream",
        lambda case, text: streams.append((case, text)) or read_stream(case, text),
    )
    for family in ("deepseek_v41", "qwen3_coder", "kimi_k2"):
        batches = examples(sample_batches(FAMILIES[family], size=2), "folding", attempts=12)
        cases = [sample.case for batch in batches for sample in batch]
        forced = plain(family, tool_choice="required")
        finest = split(forced.text, FAMILIES[family].legal_cuts(forced.text))
        running(server).outcomes([*cases, replace(forced, chunks=finest)], server)
    with_calls = 0
    for case, text in streams:
        ours = read_stream(case, text)
        reply = httpx2.Response(200, text=text, headers={"content-type": "text/event-stream"})
        transport = httpx2.MockTransport(lambda _, reply=reply: reply)
        client = openai.OpenAI(
            api_key="none",
            base_url="http://127.0.0.1",
            http_client=httpx2.Client(transport=transport),
        )
        with client, client.chat.completions.stream(model="m", messages=[]) as stream:
            if not isinstance(ours, Result):
                with pytest.raises(openai.APIError):
                    stream.get_final_completion()
                continue
            (choice,) = stream.get_final_completion().choices
        message, extra = choice.message, choice.message.model_extra
        functions = [call.function for call in message.tool_calls or ()]
        calls = tuple(Call(function.name, function.arguments or "") for function in functions)
        reasoning = extra.get("reasoning_content") or extra.get("reasoning") or ""
        assert (ours.reasoning, ours.content, ours.calls, ours.finish_reason) == (
            (reasoning, message.content or "", calls, choice.finish_reason)
        )
        with_calls += bool(calls)
    assert with_calls >= 20


@pytest.mark.parametrize("server", SERVERS)
def test_every_socket_is_on_loopback_whatever_the_shell_says(server, monkeypatch):
    monkeypatch.setenv("DYN_SYSTEM_PORT", "0")
    monkeypatch.setenv("DYN_SYSTEM_HOST", "127.0.0.2")
    with Engines(prepare([server])) as engines:
        assert engines.targets[server].run([plain("deepseek_v4")])[0].calls
        sockets = [s for process in processes_of(engines) for s in process.net_connections("inet")]
    assert sum(socket.status == psutil.CONN_LISTEN for socket in sockets) >= 3
    hosts = {
        address.ip for socket in sockets for address in (socket.laddr, socket.raddr) if address
    }
    assert hosts == {"127.0.0.1"}


@pytest.mark.parametrize("server", SERVERS)
def test_the_server_ends_with_a_run_that_is_killed(server):
    code = (
        "from callfuzz.targets.engines import Engines, prepare\n"
        f"engines = Engines(prepare([{server!r}])); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as run:
        run.stdout.readline()
        started = psutil.Process(run.pid).children(recursive=True)
        assert any(process.net_connections("tcp") for process in started)
        run.kill()
    _, alive = psutil.wait_procs(started, timeout=20)
    assert [process for process in alive if process.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.slow
@pytest.mark.peers
@pytest.mark.parametrize("server", [DYNAMO, "vllm-server"])
def test_a_server_that_is_killed_mid_stream_gives_an_outcome_and_starts_again(server, running):
    judge, long = running(server), plain("qwen25", "x" * 8000)
    long = replace(long, chunks=split(long.text, FAMILIES["qwen25"].legal_cuts(long.text)))
    assert judge.outcome(plain("qwen25"), server).calls
    victim = max(processes_of(judge.engines), key=lambda p: ("qwen25" in p.cmdline(), -p.pid))
    threading.Timer(0.2, victim.kill).start()
    while (outcome := judge.engines.targets[server].run([long])[0]) and victim.is_running():
        time.sleep(0.01)
    assert isinstance(outcome, Result) or outcome.kind == "crash"
    assert judge.outcome(plain("qwen25", "y"), server).calls


@pytest.mark.slow
@pytest.mark.peers
def test_a_server_that_waits_for_ever_is_a_timeout(tmp_path, monkeypatch):
    # The model's last message gets lost, so the frontend never answers.
    (tmp_path / "sitecustomize.py").write_text(
        "import zmq\nsend = zmq.Socket.send\n"
        "zmq.Socket.send = lambda self, data: b'HANG' in data or send(self, data)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Engines(prepare(["vllm-server"])) as engines:
        server = engines.targets["vllm-server"]
        assert server.run([plain("qwen25", "HANG", finish="length")], 1)[0].kind == "timeout"
        assert server.run([plain("qwen25")])[0].calls


def test_a_panic_is_a_finding_that_names_its_place(running):
    (entry,) = (entry for entry in ENTRIES if entry.id == "v1-xml-panics-on-lone-quote")
    case = next(saved.case for saved, target in open_pins(entry) if target == DYNAMO)
    found = running(DYNAMO).mismatches(case, DYNAMO)
    assert [(m.property, m.symptom) for m in found] == [("no-crash", "crash-in-parser")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pythons": (f"{DYNAMO}={sys.executable}",)}, "sent no greeting.*\n?.*No module named"),
        ({"releases": (f"{DYNAMO}=--index-url",)}, "is not a version"),
        ({"releases": ("sglang=1.0",)}, "unknown engine"),
        ({"releases": (f"{DYNAMO}=1",), "pythons": (f"{DYNAMO}={sys.executable}",)}, "give one"),
        ({"parser_version": "3"}, "unknown parser version"),
        ({"parser_version": "2", "targets": ("xgrammar",)}, "is for --target dynamo-server"),
    ],
)
def test_a_server_that_cannot_start_is_a_clear_error(options, message):
    with pytest.raises(UsageError, match=message):
        Engines(prepare(EngineOptions(**{"targets": (DYNAMO,)} | options)))


def test_the_parser_version_chooses_a_target_of_its_own():
    setup = prepare(EngineOptions((DYNAMO, "xgrammar"), parser_version="2"))
    assert setup.named == (f"{DYNAMO}-v2", "xgrammar")


@pytest.mark.slow
@pytest.mark.peers
@pytest.mark.parametrize("server", [DYNAMO, f"{DYNAMO}-v2", "vllm-server"])
def test_the_shipped_pins_hold(server):
    with Engines(prepare(list(ENGINE_OF[server].targets))) as engines:
        faults = [entry for entry in ENTRIES if not entry.suite]
        replays = list(replay(faults, Judge(engines)))
    assert len(replays) > 20
    assert [(r.entry.id, r.target, r.standing) for r in replays if r.standing != "open"] == []


def test_a_fault_that_a_server_shows_says_that_it_is_served():
    words = {DYNAMO: ("by default",), f"{DYNAMO}-v2": ("by default", "with DYN_PARSER_VERSION=2")}
    words["vllm-server"] = (*words[f"{DYNAMO}-v2"], "with VLLM_USE_RUST_FRONTEND=1")
    for entry in (entry for entry in ENTRIES if not entry.suite):
        for server in words.keys() & {ENGINE_OF[target].name for _, target in open_pins(entry)}:
            assert entry.served in words[server], entry.id


def scripts_of(server, most):
    """One finding for each way in which a script shows a fault."""
    ways = {}
    for entry in ENTRIES:
        for saved, target in open_pins(entry):
            given = saved.pins[target].result.to_json()
            # A script about a grammar needs XGrammar too.
            if target == server and DOES_NOT_COMPILE not in given.get("error", ""):
                ways.setdefault(frozenset(given), pinned_finding(entry, saved, target))
    return list(ways.values())[:most]


@pytest.mark.parametrize(
    ("server", "most"),
    [
        (DYNAMO, 1),
        *(pytest.param(s, 20, marks=ELSEWHERE) for s in (DYNAMO, f"{DYNAMO}-v2", "vllm-server")),
    ],
)
def test_an_exported_script_shows_the_fault_with_nothing_but_the_server(server, most, tmp_path):
    def run(finding):
        (tmp_path / "bug.py").write_text(engine_script(finding), encoding="utf-8")
        python = ENGINE_OF[server].environment.python(print)
        done = subprocess.run(
            [python, "-I", "bug.py"], cwd=tmp_path, capture_output=True, text=True
        )
        return done.returncode, done.stdout.splitlines()[-1:] or done.stderr

    findings = scripts_of(server, most)
    for finding in findings:
        assert run(finding) == (1, ["The fault is still there."]), finding.fault
    hostile = Result(content='"\'\'\'\\\n{{ 1 }}"""; raise SystemExit(7) #\u2028')
    assert run(replace(findings[0], observed=hostile, summary=hostile.content))[0] == 0
