"""Reasoning and content, as models write them."""

from callfuzz.strategies.choices import between, chance, pick
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.text import draw_text, marker_prefix

_SENTENCES = (
    "Let me check.",
    "I'll look that up for you.",
    "The user wants the forecast, so I should call a tool.",
    "First, read the file:",
    'They said "urgent", which matters.',
    "Here's the plan:\n\n1. Search\n2. Summarize",
    "**Step 1** - list the files",
    "Run `ls -la` and see.",
    "```python\nif a < b:\n    print(items[0])\n```",
    'The panel is 27" wide.',
    "The users' settings look fine.",
    "Since x < 10 && y > 2, it holds.",
    "Use <b>bold</b> (see [the docs](docs.md)).",
    "A set is written {1, 2}.",
    "好的，我来查一下。",
    "Voilà — done ✅",
    "Path: C:\\temp\\new",
)
_JOINTS = (" ", "\n", "\n\n")
_ENDS = ("", "", "", "", "", " ", "\n", "\n\n", "\n\n\n", "\n\n\n\n")


def draw_prose(swarm: Swarm) -> str:
    draw = swarm.draw
    if swarm.plain:
        return _SENTENCES[0]
    text = pick(draw, _SENTENCES)
    for _ in range(between(draw, 0, 2) if chance(draw, 40) else 0):
        text += pick(draw, _JOINTS) + pick(draw, _SENTENCES)
    if swarm.uses("hostile-prose", 70):
        hazard = draw_text(swarm) if swarm.text_hazards else marker_prefix(swarm)
        return pick(draw, (f"{text} {hazard}", f"{hazard} {text}", f"{text} {hazard} ok", hazard))
    return pick(draw, ("", "", "", "\n")) + text + pick(draw, _ENDS)
