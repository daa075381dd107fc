"""A bot's map: which tool leads to which, and which tools nothing reaches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from flask import abort, render_template
from flask.typing import ResponseReturnValue

from bot.definition.versions import links
from bot.definition.versions.drafts import chain_of, listed
from bot.web.console.base import allow
from bot.web.console.studio import section
from bot.web.console.studio.common import draft
from bot.web.console.studio.summaries import summaries

MAX_DEPTH = 3  # a longer journey goes on in a tree of its own, so that it fits a phone


@dataclass
class Node:
    """A tool, a web address or a team, with the way that leads to it."""

    way: str  # a bot's field, or trigger, button, link, next, task, handoff, none or continued
    name: str
    label: str = ""
    when: Any = None
    is_drawn_here: bool = False  # a tool's branches are drawn once
    before: list[str] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)


class Drawing:
    def __init__(self) -> None:
        self.tools = draft().section("tools")
        self.drawn: set[str] = set()
        self.required: set[str] = set()

    def trees(self, roots: Iterable[Node]) -> list[Node]:
        """Draws each tool's branches at its first place, nearest to the roots."""
        trees = list(roots)
        waiting = [(root, 0) for root in trees]
        for node, depth in waiting:
            is_tool = node.way not in ("link", "handoff") and node.name in self.tools
            if not is_tool or node.name in self.drawn:
                continue
            self.drawn.add(node.name)
            branches = list(_branches(self.tools[node.name]))
            if branches and depth == MAX_DEPTH:
                node, depth = Node("continued", node.name), 0
                trees.append(node)
            node.is_drawn_here, node.children = True, branches
            node.before = [name for _, name in chain_of(draft().entries, node.name)][:0:-1]
            self.required.update(node.before)
            waiting += [(child, depth + 1) for child in branches]
        return trees


def _branches(tool: dict[str, Any]) -> Iterator[Node]:
    seen = set()  # a template repeats the buttons of the text that it stands in for
    for button in links.buttons_of(tool):
        way = "button" if button.get("tool") else "link"
        target = button.get("tool") or button.get("url")
        if target and (mark := (button.get("title"), target)) not in seen:
            seen.add(mark)
            yield Node(way, target, button.get("title", ""), button.get("when"))
    for rule in links.rules_of(tool):
        yield Node("next", rule["tool"], when=rule.get("when"))
    yield from (Node("task", name) for name in links.wired_to(tool))
    if team := tool.get("handoff"):
        yield Node("handoff", team if team in draft().section("teams") else "")


def _roots(bot: dict[str, Any]) -> list[Node]:
    ways = ("tools", *links.SUBMISSIONS, "verify_with")
    return [Node(way, name) for way in ways for name in listed(bot.get(way))]


def _triggered() -> Iterator[Node]:
    for name, trigger in draft().section("triggers").items():
        if trigger.get("each"):
            yield Node("each", trigger["each"], name)
        yield Node("trigger", trigger["tool"], name, trigger.get("when"))


@section.get("/bots/<name>/map")
@allow("admin")
def bot_map(name: str) -> ResponseReturnValue:
    bots = draft().section("bots")
    if name not in bots:
        abort(404)
    drawing, anyone = Drawing(), Drawing()
    trees = drawing.trees(_roots(bots[name]))
    triggered = drawing.trees(_triggered())
    anyone.trees(root for bot in bots.values() for root in _roots(bot))
    reached = anyone.drawn | anyone.required | drawing.drawn | drawing.required
    left = {key: tool for key, tool in drawing.tools.items() if key not in reached}
    inner = {
        target
        for tool in left.values()
        for target in links.targets_of(tool) + links.wired_to(tool) + listed(tool.get("requires"))
    }
    unreached: list[Node] = []
    # Those that nothing leads to come first. What remains after them is a circle.
    for key in sorted(left, key=inner.__contains__):
        if key not in drawing.drawn and key not in drawing.required:
            unreached += drawing.trees([Node("none", key)])
    return render_template(
        "studio/bots/map.html",
        part="bots",
        name=name,
        trees=trees,
        triggered=triggered,
        unreached=unreached,
        tools=drawing.tools,
        summaries=summaries(),
    )
