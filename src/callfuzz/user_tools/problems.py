"""A problem: one argument of one tool that does not get through one target."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from callfuzz.case import Case
from callfuzz.exact_json import Json, JsonObject
from callfuzz.user_tools.causes import CAUSES, Cause
from callfuzz.user_tools.probes.probe import Probe

# What the tool's owner gets to see, the worst first.
Effect: TypeAlias = Literal["silent", "invalid", "no-call", "forbidden"]
EFFECTS: dict[Effect, str] = {
    "silent": "silent: what arrives is valid for the schema",
    "invalid": "validation would catch it",
    "no-call": "the call is lost",
    "forbidden": "the model cannot write it",
}


@dataclass(frozen=True)
class Problem:
    probe: Probe
    # None if it is the call as a whole.
    argument: str | None
    cause: str
    effect: Effect
    everyday: bool
    sent: Json
    # The argument's value. None too if there is no value, and then `instead` says what happened.
    arrived: Json = None
    instead: str = ""
    # The call as the target got it, if it got one.
    case: Case | None = None
    # The deployment's, if the value fares no better under the plainest schema for it.
    scope: Literal["tool", "deployment"] = "tool"

    @classmethod
    def of(cls, probe: Probe, cause: str, effect: Effect) -> "Problem":
        """Of the probe's one argument under test, or else of its whole call."""
        key = next(iter(probe.varied)) if len(probe.varied) == 1 else None
        sent = probe.arguments if key is None else probe.arguments[key]
        return cls(probe, key, cause, effect, all(probe.varied.values()), sent)

    @property
    def alone(self) -> Probe:
        """The least call that has its value."""
        key = self.argument
        return self.probe.alone(key) if key is not None and key in self.probe.varied else self.probe

    @property
    def drawn(self) -> bool:
        return self.probe.drawn

    @property
    def about(self) -> Cause:
        return CAUSES[self.cause]

    @property
    def counts(self) -> bool:
        """Whether it bears on a verdict.

        Every format has some hostile value that it cannot carry, so that says nothing of a tool.
        """
        return self.everyday or not self.about.unsendable

    def rank(self) -> tuple[bool, int, bool]:
        """The most harmful first."""
        return not self.everyday, list(EFFECTS).index(self.effect), self.drawn

    def to_json(self) -> JsonObject:
        return {
            "argument": self.argument,
            "sent": self.sent,
            "arrived": self.arrived,
            **({"instead": self.instead} if self.instead else {}),
            "cause": self.cause,
            "blame": self.about.blame,
            "scope": self.scope,
            "effect": self.effect,
            "everyday": self.everyday,
            "drawn": self.drawn,
        }
