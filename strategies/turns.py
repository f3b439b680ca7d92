"""Requests, and turns that obey them."""

from callfuzz.case import Case, Named, Tool, ToolChoice
from callfuzz.strategies.choices import chance, pick
from callfuzz.strategies.prose import draw_prose
from callfuzz.strategies.sizes import MOST_CALLS, draw_size
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.values import Unbuildable, draw_arguments
from callfuzz.turn import Invocation, Turn

# At drawing a call that the format can write. The last one stands either way.
_ATTEMPTS = 3


def draw_request(swarm: Swarm, tools: tuple[Tool, ...]) -> Case:
    draw, reasoning = swarm.draw, swarm.family.reasoning
    choices: list[ToolChoice] = ["auto"] * 11
    choices += ["required", "required", Named(tools[0].name), Named(tools[-1].name), "none"]
    by_prompt = reasoning is not None and reasoning.opened_by != "model"
    always = reasoning is not None and reasoning.always
    return Case(
        family=swarm.family.name,
        tools=tools,
        tool_choice="auto" if swarm.free else pick(draw, choices),
        parallel_tool_calls=swarm.free or not chance(draw, 15),
        starts_in_reasoning=always or (by_prompt and chance(draw, 30)),
    )


def draw_turn(swarm: Swarm, request: Case) -> Turn:
    draw, family = swarm.draw, swarm.family
    calls = tuple(filter(None, (draw_call(swarm, request) for _ in range(_count(swarm, request)))))
    speaks = not calls or (family.allows_content and not request.forces_call and chance(draw, 40))
    model_opens = family.reasoning is not None and family.reasoning.opened_by != "prompt"
    reasoning = None
    if request.starts_in_reasoning or (model_opens and chance(draw, 20)):
        reasoning = "" if chance(draw, 10) else draw_prose(swarm)
    goes_on = bool(calls) and family.allows_epilogue and swarm.uses("epilogue", 70)
    content, epilogue = (draw_prose(swarm) if wanted else "" for wanted in (speaks, goes_on))
    return Turn(calls, content, reasoning, epilogue)


def draw_call(swarm: Swarm, request: Case) -> Invocation | None:
    """None if no arguments could be built, which only a user's schema brings about."""
    choice = request.tool_choice
    named = request.tool(choice.name) if isinstance(choice, Named) else None
    tool = named or pick(swarm.draw, request.tools)
    try:
        for _ in range(_ATTEMPTS):
            call = Invocation(tool.name, draw_arguments(swarm, tool))
            if swarm.family.can_write(call):
                break
    except Unbuildable:
        return None
    return call


def _count(swarm: Swarm, request: Case) -> int:
    if request.tool_choice == "none":
        return 0
    count = pick(swarm.draw, (1, 2, 2, 3) if swarm.free else (1,) * 10 + (2, 2, 2, 3, 4, 0))
    if swarm.uses("many-calls", 40):
        count = draw_size(swarm.draw, 5, MOST_CALLS)
    several = request.parallel_tool_calls and swarm.family.allows_parallel
    if not several or isinstance(request.tool_choice, Named):
        count = min(count, 1)
    return max(count, request.forces_call)
