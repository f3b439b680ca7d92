"""Serves a case as llama-server would, had its model written the case's output."""

import json
import re
from functools import cache, lru_cache
from pathlib import Path

from callfuzz.formats import FAMILIES
from callfuzz.formats.family import Family, any_of
from callfuzz.targets.llama_cpp.binding import Bridge, Request, Thrown
from callfuzz.targets.llama_cpp.models import MODELS
from callfuzz.targets.python_engines.profile import (
    Data,
    Refused,
    Thinking,
    Unsupported,
    chat_request,
)

_PREAMBLE = re.compile(
    r"^(Unable to generate parser.*?: )?(JSON schema error at #.*?: )?", re.DOTALL
)


class Generation:
    """The output of one response, under the request's grammar. A request has one at a time."""

    def __init__(self, request: Request, family: Family, lead: str) -> None:
        self.request, self._family = request, family
        self._lead = lead
        self._model = MODELS[family.name]
        self._end_tokens = self._model.end_tokens
        self._end = any_of(self._end_tokens)
        self._taken, self._has_ended = bytearray(), False
        if request.grammar:
            request.restart()
        self._can_start = self._takes(lead.encode())

    def accept(self, data: bytes) -> bool:
        """Takes all of the data, or none. An end token must come alone."""
        if self._has_ended or not self._can_start:
            return not data
        if data.decode(errors="replace") in self._end_tokens:
            self._has_ended = self._may_stop()
            return self._has_ended
        return self._takes(data)

    def accept_text(self, text: str) -> bool:
        start, end = found.span() if (found := self._end.search(text)) else (len(text),) * 2
        if text[end:]:
            raise Unsupported(f"generation would end at {text[start:end]}")
        return self.accept(text[:start].encode()) and self.accept(text[start:].encode())

    def can_end(self) -> bool:
        """A call's closer that is an end token is part of the text, unlike other end tokens."""
        markers = self._family.markers
        closer_is_due = (
            markers.get("invoke-closer") in self._end_tokens
            and markers["invoke-opener"].encode() in self._taken
        )
        return self._has_ended or (self._may_stop() and not closer_is_due)

    def is_stuck(self) -> bool:
        return not self._may_stop() and not any(self.accept(bytes([b])) for b in range(256))

    def parse(self, chunks: list[str], finish: str) -> list[Data]:
        controls = {*self._end_tokens, *self._model.control_tokens}
        hidden = any_of(list(controls.difference(self.request.preserved_tokens)))
        steps = [self._lead, *self._model.ended(chunks, finish)]
        steps = [hidden.sub("", step) for step in steps if step]
        streamed = len(chunks) > 1
        return list(self.request.parse(steps if streamed else ["".join(steps)], streamed=streamed))

    def _takes(self, data: bytes) -> bool:
        if taken := not self.request.grammar or self.request.accept(data):
            self._taken += data
        return taken

    def _may_stop(self) -> bool:
        return not self.request.grammar or self.request.can_end()


class Server:
    def __init__(self, library: Path, templates: Path) -> None:
        self._bridge, self._folder = Bridge(library), templates
        self._template = cache(self._load_template)
        self._request = lru_cache(maxsize=32)(self._build_request)

    def start(self, case: Data, text: str) -> Generation:
        """Raises `Refused` if the server answers with an error before the model runs."""
        family, (state, template, body) = FAMILIES[case["family"]], request_for(case, text)
        request = self._request(template, MODELS[family.name].eos, json.dumps(body))
        if isinstance(request, str):
            # The reason comes first, since it names the fault and the place in the schema does not.
            reason = _PREAMBLE.sub("", request).partition(" #")[0]
            raise Refused(request if reason == request else f"{reason}: {request}")
        return Generation(request, family, _lead(family, state, request.generation_prompt))

    def _load_template(self, name: str, eos: str) -> int:
        source = (self._folder / f"{name}.jinja").read_bytes()
        return int(self._bridge.call("template", source, eos.encode()))

    def _build_request(self, name: str, eos: str, body: str) -> Request | str:
        """Or the error, which is as slow to come by."""
        template = self._template(name, eos)
        try:
            return Request(self._bridge, template, body)
        except Thrown as error:
            return str(error)


def request_for(case: Data, text: str) -> tuple[Thinking, str, Data]:
    """Who opens reasoning, the template and the body. It asks for thinking if the text has any."""
    model, state = MODELS[case["family"]], _thinking(FAMILIES[case["family"]], case, text)
    body = chat_request(case, state)
    body["messages"][0]["content"] += model.no_thinking if state == "off" else ""
    return state, (state == "prompt" and model.reasoning_template) or model.template, body


def _thinking(family: Family, case: Data, text: str) -> Thinking:
    if case["starts_in_reasoning"]:
        return "prompt"
    if not (reasoning := family.reasoning) or reasoning.opened_by == "prompt":
        return "off"
    openers = reasoning.opener, *[reasoning.closer] * reasoning.bare_when_empty
    return "model" if text.startswith(openers) else "off"


def _lead(family: Family, state: Thinking, prompt: str) -> str:
    """What the model must write to get from the end of the prompt to the start of the case."""
    if not (tags := family.reasoning):
        return ""
    is_open = bool(tags.opener) and prompt.rstrip().endswith(tags.opener.rstrip())
    if is_open == (state == "prompt"):
        return ""
    if is_open and (state == "model" or tags.always):
        raise Unsupported("the prompt would open reasoning")
    return tags.closer if is_open else tags.opener
