"""One `vllm-rs` for each model, with a thread that stands in for its engine core.

The messages are those of `vllm/v1/engine/__init__.py`, in msgpack over ZeroMQ.
"""

import ctypes
import os
import signal
import subprocess
import threading
from array import array
from importlib.metadata import distribution, version
from typing import Any

import msgspec
import zmq

from callfuzz.targets.servers.scripted import LOOPBACK, Script, free_port, wait_for_model

PACKAGE = "vllm"
_ADD_REQUEST = b"\0"
_FINISH_REASONS = {"stop": 0, "length": 1}
# Places in an `EngineCoreRequest`.
_ID, _PROMPT, _SAMPLING, _REASONING_ENDED = 0, 1, 3, 17
_PR_SET_PDEATHSIG = 1
_ENGINE = {
    "max_model_len": 2**23,
    "num_gpu_blocks": 1,
    "block_size": 16,
    "dp_stats_address": None,
    "dtype": "float32",
    "data_parallel_rank": 0,
    "instance_id": "scripted",
    "supports_lora": False,
    "max_loras": 0,
    "max_num_batched_tokens": 2**23,
    **dict.fromkeys(("world_size", "max_num_seqs", "decode_context_parallel_size"), 1),
    **dict.fromkeys(("data_parallel_size", "tensor_parallel_size", "pipeline_parallel_size"), 1),
}


class Frontend:
    def __init__(self, script: Script, home: str, variables: dict[str, str]) -> None:
        self._script, self._context = script, zmq.Context()
        self._program = str(distribution(PACKAGE).locate_file("vllm/vllm-rs"))
        # A deployment's settings in the user's shell would open sockets and change results.
        own = {k: v for k, v in os.environ.items() if not k.startswith(("VLLM_", "OTEL_"))}
        quiet = dict.fromkeys(("HF_HUB_OFFLINE", "VLLM_NO_USAGE_STATS", "NO_COLOR"), "1")
        self._variables = own | quiet | variables | {"HOME": home, "TOKIO_WORKER_THREADS": "1"}
        self._servers: dict[str, tuple[subprocess.Popen[bytes], int]] = {}

    def knows(self, model: dict[str, str]) -> bool:
        return True  # The program does not list its parsers. It names an unknown one as it starts.

    def port(self, model: dict[str, str]) -> int:
        name = model["name"]
        if name not in self._servers or self._servers[name][0].poll() is not None:
            self._servers[name] = self._start(model)
        return self._servers[name][1]

    def _start(self, model: dict[str, str]) -> "tuple[subprocess.Popen[bytes], int]":
        port, handshake = free_port(), free_port()
        flags = {
            "--served-model-name": model["name"],
            "--tool-call-parser": model["tool_parser"],
            "--reasoning-parser": model["reasoning_parser"] or "none",
            "--host": LOOPBACK,
            "--port": port,
            "--data-parallel-size-local": 0,
            "--data-parallel-address": LOOPBACK,
            "--data-parallel-rpc-port": handshake,
            "--log-level": "ERROR",
            "--language-model-only": "true",
        }
        words = (str(word) for flag in flags.items() for word in flag)
        prctl = ctypes.CDLL(None).prctl
        process = subprocess.Popen(
            [self._program, "serve", model["folder"], "--disable-log-stats", *words],
            stdin=subprocess.DEVNULL,
            env=self._variables,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
        )

        def check_alive() -> None:
            if process.poll() is not None:
                raise RuntimeError(f"vllm-rs exited with code {process.returncode}")

        threading.Thread(target=self._be_engine, args=(handshake,), daemon=True).start()
        wait_for_model(port, model["name"], check_alive)
        return process, port

    def _connect(self, kind: int, address: str) -> Any:
        socket = self._context.socket(kind)
        socket.identity = b"\0\0"  # The engine's rank.
        socket.reconnect_ivl = 10
        socket.connect(address)
        return socket

    def _be_engine(self, handshake_port: int) -> None:
        encode, decode = msgspec.msgpack.encode, msgspec.msgpack.decode
        handshake = self._connect(zmq.DEALER, f"tcp://{LOOPBACK}:{handshake_port}")
        handshake.send(encode({"status": "HELLO", "local": False, "headless": True}))
        addresses = decode(handshake.recv())["addresses"]
        handshake.send(encode({"status": "READY", "local": False, "headless": True}))
        handshake.close()
        inputs = self._connect(zmq.DEALER, addresses["inputs"][0])
        outputs = self._connect(zmq.PUSH, addresses["outputs"][0])
        inputs.send(encode(_ENGINE | {"vllm_version": version(PACKAGE)}))
        while True:
            kind, *frames = inputs.recv_multipart()
            if kind == _ADD_REQUEST:
                for message in self._generate(decode(frames[0]), frames):
                    outputs.send(encode(message))

    def _generate(self, request: list[Any], frames: list[bytes]) -> list[list[Any]]:
        script, request_id = self._script, request[_ID]
        _, _, ids = request[_PROMPT]  # Inline, or the number of a frame.
        script.prompt = array(
            "I", frames[ids] if isinstance(ids, int) else bytes(ids.data)
        ).tolist()
        script.constraint = request[_SAMPLING].get("structured_outputs") or {}
        script.covers_reasoning = bool(request[_REASONING_ENDED])
        *steps, last = script.steps
        final = [request_id, last, None, None, None, _FINISH_REASONS[script.finish]]
        messages: list[list[Any]] = [[0, [[request_id, step]]] for step in steps]
        return [*messages, [0, [final], None, 0.0, None, [request_id]]]
