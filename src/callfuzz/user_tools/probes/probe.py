"""A probe: one call of one tool, with the arguments that it puts to the test."""

from dataclasses import dataclass, field, replace

from callfuzz.exact_json import JsonObject


@dataclass(frozen=True)
class Probe:
    arguments: JsonObject
    # The arguments under test, and whether each has an everyday value. The rest are plain.
    varied: dict[str, bool] = field(default_factory=dict)
    # The least call, to which each of them can be added alone.
    base: JsonObject = field(default_factory=dict)
    # If it is not, a grammar is right to reject it.
    valid: bool = True
    drawn: bool = False

    def alone(self, key: str) -> "Probe":
        arguments = in_order(self.base | {key: self.arguments[key]}, self.arguments)
        return replace(self, arguments=arguments, varied={key: self.varied[key]})


def in_order(value: JsonObject, order: JsonObject) -> JsonObject:
    return {key: value[key] for key in order if key in value} | value
