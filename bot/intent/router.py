"""The local router: which tool a message asks for, with no model call."""

import functools
from dataclasses import dataclass

from bot.definition.catalog import Release
from bot.definition.steps import Step
from bot.intent.commands import without_courtesies
from bot.intent.wording import plain


@dataclass(frozen=True)
class Match:
    tool: str
    exact: bool


class Router:
    def __init__(self, steps: list[Step]) -> None:
        owners: dict[str, set[str]] = {}
        for step in steps:
            for example in filter(None, map(plain, step.tool.examples)):
                for spelling in filter(None, {example, without_courtesies(example)}):
                    owners.setdefault(spelling, set()).add(step.name)
        # A title is as good as an example, since menus show it.
        self._exact = {plain(step.tool.title): step.name for step in steps if step.tool.title}
        for words, tools in owners.items():
            self._exact[words] = tools.pop() if len(tools) == 1 else ""

    @property
    def is_ready(self) -> bool:
        return True

    def exact(self, text: str) -> str | None:
        words = plain(text)
        return self._exact.get(words) or self._exact.get(without_courtesies(words)) or None

    def route(self, text: str) -> Match | None:
        """None unless it is sure."""
        tool = self.exact(text)
        return Match(tool, exact=True) if tool else None

    def near(self, text: str) -> list[str]:
        """Tools that the message may be about, likeliest first."""
        tool = self.exact(text)
        return [tool] if tool else []


@functools.lru_cache(maxsize=64)
def router_of(release: Release, bot: str) -> Router:
    return Router([release.steps[name] for name in release.definition.bots[bot].tools])
