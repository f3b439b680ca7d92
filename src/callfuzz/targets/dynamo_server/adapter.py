"""Dynamo's frontend and a scripted worker for each model, all in this process."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator, Coroutine
from typing import Any

from callfuzz.targets.servers.scripted import LOOPBACK, Script, free_port, wait_for_model

PACKAGE = "ai-dynamo-runtime"


class Frontend:
    def __init__(self, script: Script, home: str, variables: dict[str, str]) -> None:
        # A deployment's settings in the user's shell would open sockets and change results.
        for name in [n for n in os.environ if n.startswith(("DYN_", "NATS_", "ETCD_", "OTEL_"))]:
            del os.environ[name]
        os.environ.update(
            variables,
            HOME=home,  # It keeps a copy of each model's files there.
            HF_HUB_OFFLINE="1",
            NO_COLOR="1",
            DYN_LOG="error",
            DYN_RUNTIME_NUM_WORKER_THREADS="1",
            # By default these two bind the host's address.
            DYN_TCP_RPC_HOST=LOOPBACK,
            DYN_TCP_RESPONSE_STREAM_HOST="lo",  # Release 1.5 takes only an interface.
        )
        # Only now, because Dynamo reads its variables on import.
        import uvloop
        from dynamo import _core

        self._dynamo, self._script, self._port = _core, script, free_port()
        self._registered: set[str] = set()
        self._running: list[asyncio.Future[None]] = []
        self._loop = uvloop.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._wait(self._start())

    def knows(self, model: dict[str, str]) -> bool:
        reasoning = ("", *self._dynamo.get_reasoning_parser_names())
        tools = self._dynamo.get_tool_parser_names()
        return model["tool_parser"] in tools and model["reasoning_parser"] in reasoning

    def port(self, model: dict[str, str]) -> int:
        if model["name"] not in self._registered:
            self._wait(self._register(model))
            wait_for_model(self._port, model["name"], self._check_alive)
            self._registered.add(model["name"])
        return self._port

    def _wait(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _check_alive(self) -> None:
        for future in self._running:
            if future.done():
                raise RuntimeError(f"the frontend stopped: {future.exception()}")

    async def _start(self) -> None:
        dynamo = self._dynamo
        self._runtime = dynamo.DistributedRuntime(self._loop, "mem", "tcp")
        http = {"http_host": LOOPBACK, "http_port": self._port}
        engine = await dynamo.make_engine(
            self._runtime, dynamo.EntrypointArgs(dynamo.EngineType.Dynamic, **http)
        )
        self._running.append(dynamo.run_input(self._runtime, "http", engine))

    async def _register(self, model: dict[str, str]) -> None:
        dynamo = self._dynamo
        endpoint = self._runtime.endpoint(f"{model['name']}.script.generate")
        self._running.append(endpoint.serve_endpoint(self._generate))
        config = dynamo.ModelRuntimeConfig()
        config.tool_call_parser = model["tool_parser"]
        config.reasoning_parser = model["reasoning_parser"] or None
        # Real workers turn tags on by default, since the release that brought this method.
        if hasattr(config, "set_structural_tag"):
            config.set_structural_tag({"scope": "always", "schema": "auto"})
        await dynamo.register_model(
            dynamo.ModelInput.Tokens,
            dynamo.ModelType.Chat,
            endpoint,
            model["folder"],
            model["name"],
            worker_type=dynamo.WorkerType.Aggregated,
            runtime_config=config,
        )

    async def _generate(self, request: dict[str, Any]) -> AsyncIterator[dict[str, Any]]:
        script = self._script
        script.prompt = request["token_ids"]
        script.constraint = request["sampling_options"].get("guided_decoding") or {}
        script.covers_reasoning = "structural_tag" in script.constraint
        outputs: list[dict[str, Any]] = [{"token_ids": step} for step in script.steps]
        outputs[-1]["finish_reason"] = script.finish
        for output in outputs:
            yield output
