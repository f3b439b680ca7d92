"""The rules of mutation. Each gives code that compiles whatever the types are."""

import re
from collections.abc import Iterator
from typing import TypeAlias

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

# A rule's name, the code that it applies to, and what takes its place, as `planting.Edit` says.
Rewrite: TypeAlias = tuple[str, Node, str]

_BOUNDS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OTHER_METHOD = {
    "min": "max",
    "max": "min",
    "find": "rfind",
    "rfind": "find",
    "trim": "trim_start",
    "trim_start": "trim",
    "trim_end": "trim",
}
_LENGTH = re.compile(r"[1-9]\d*|[\w.]+\.len(_utf8)?\(\)")
_FIXED = re.compile(r"(pub\S* )?(const|static) |\w+\s*\.get_or_init\(")
_NEVER, _ALWAYS = "(($found) && !$on)", "(($found) || $on)"


def rewrites(source: bytes) -> Iterator[Rewrite]:
    for node in _code(_parsed(source)):
        yield from (rewrite for rewrite in _of_node(node) if _in_function(node))


def _parsed(source: bytes) -> Node:
    # The body of this macro is plain code, and holds v1's jail.
    plain = re.sub(rb"(async_stream::)?\bstream!", lambda macro: b" " * len(macro[0]), source)
    return Parser(Language(tree_sitter_rust.language())).parse(plain).root_node


def _code(node: Node) -> Iterator[Node]:
    """All that lies below the node, but for tests, the insides of macros and what runs once."""
    is_for_tests = False
    for child in node.named_children:
        if child.type == "attribute_item":
            is_for_tests |= bool(re.search(r"\btest\b", _text(child)))
        elif not child.type.endswith("comment"):
            if not (is_for_tests or _FIXED.match(_text(child)) or child.type == "token_tree"):
                yield child
                yield from _code(child)
            is_for_tests = False


def _in_function(node: Node | None) -> bool:
    return node is not None and (node.type == "function_item" or _in_function(node.parent))


def _of_node(node: Node) -> Iterator[Rewrite]:
    field = node.child_by_field_name
    match node.type:
        case "if_expression" | "match_pattern" if condition := field("condition"):
            if condition.type in ("let_condition", "let_chain"):
                yield "never", condition, "!$on && $found"
            else:
                yield "never", condition, _NEVER
                yield "always", condition, _ALWAYS
        case "let_chain":
            plain = (part for part in node.named_children if part.type.endswith("expression"))
            yield from (("drop-operand", part, _ALWAYS) for part in plain)
        case "binary_expression" | "compound_assignment_expr":
            yield from _of_operator(node, field("left"), _text(field("operator")), field("right"))
        case "boolean_literal" if "pattern" not in node.parent.type:
            yield "flip", node, "($found != $on)"
        case "expression_statement" if _only_has_effects(node.named_children[0]):
            yield "drop-statement", node, "if !$on { $found }"
        case "match_arm" if _falls_through(node) and not field("pattern").child_by_field_name(
            "condition"
        ):
            yield "drop-arm", field("pattern"), "$found if !$on"
        case "call_expression" if field("function").type == "field_expression":
            receiver, *_, method = map(_text, field("function").named_children)
            arguments = _text(field("arguments"))
            # With a closure, or nothing to compare with, it is an iterator's method.
            is_of_text = "|" not in arguments and not re.search("(?i)matcher|regex", receiver)
            if method in _OTHER_METHOD and (arguments == "()") == method.startswith("trim"):
                other = f"{receiver}.{_OTHER_METHOD[method]}{arguments}"
                if is_of_text and (arguments != "()" or receiver.isidentifier()):
                    yield "other-method", node, f"(if $on {{ {other} }} else {{ $found }})"


def _of_operator(node: Node, left: Node, operator: str, right: Node) -> Iterator[Rewrite]:
    if operator in ("&&", "||"):
        for operand in (left, right):
            inner = operand.child_by_field_name("operator")
            if not inner or _text(inner) != operator:
                yield "drop-operand", operand, _ALWAYS if operator == "&&" else _NEVER
    elif operator in ("==", "!="):
        yield "flip", node, "(($found) != $on)"
    elif operator in _BOUNDS:
        other = f"({_text(left)}) {_BOUNDS[operator]} {_text(right)}"
        yield "bound", node, f"(if $on {{ {other} }} else {{ $found }})"
    elif operator in ("+", "-", "+=", "-=") and _LENGTH.fullmatch(_text(right)):
        yield "off-by-one", right, "(if $on { $found - 1 } else { $found })"


def _only_has_effects(expression: Node) -> bool:
    if expression.type == "assignment_expression":  # A plain variable may have no value without.
        return expression.child_by_field_name("left").type != "identifier"
    return expression.type in ("call_expression", "compound_assignment_expr", "try_expression")


def _falls_through(arm: Node) -> bool:
    *_, last = (other for other in arm.parent.named_children if other.type == "match_arm")
    return arm != last and _text(last.child_by_field_name("pattern")) == "_"


def _text(node: Node) -> str:
    return node.text.decode()
