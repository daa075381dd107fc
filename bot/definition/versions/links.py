"""How entries, as they are written, name one another: to follow those names, or change them."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from bot.definition.checks.triggers import TASK
from bot.definition.versions.drafts import Key, listed

# The fields of a bot, and of a trigger, that name one tool.
SUBMISSIONS = ("on_order", "on_form")
TRIGGERED = ("tool", "each")


def buttons_of(tool: Any) -> list[dict[str, Any]]:
    return [one for bubble in _mappings(tool, "reply") for one in _mappings(bubble, "buttons")]


def rules_of(tool: Any) -> list[dict[str, Any]]:
    return _mappings(tool, "next")


def _mappings(holder: Any, key: str) -> list[dict[str, Any]]:
    """An unsaved form may hold anything."""
    found = listed(holder.get(key)) if isinstance(holder, dict) else []
    return [one for one in found if isinstance(one, dict)]


def targets_of(tool: Any) -> list[str]:
    """The tools that its buttons and `next` rules lead to."""
    return [str(link["tool"]) for link in buttons_of(tool) + rules_of(tool) if link.get("tool")]


def wired_to(tool: Mapping[str, Any]) -> list[str]:
    """The tools that a `model.task` may call."""
    return [str(name) for one in _pins(tool, TASK) for name in listed(one.get("tools"))]


def _pins(tool: Mapping[str, Any], builtin: str) -> list[dict[str, Any]]:
    return _mappings(tool, "auto_parameters") if tool.get("uses") == builtin else []


def triggered(entries: Mapping[Key, Any]) -> list[str]:
    """The tools that triggers run."""
    triggers = [one for (section, _), one in entries.items() if section == "triggers"]
    return [name for one in triggers for field in TRIGGERED for name in listed(one.get(field))]


def starts_of(bot: Mapping[str, Any]) -> list[str]:
    """The tools that a customer can start."""
    return [name for field in ("tools", *SUBMISSIONS) for name in listed(bot.get(field))]


def reached(entries: Mapping[Key, Any], names: Iterable[str]) -> dict[Key, Any]:
    """These tools, and all that they require or lead to."""
    found: dict[Key, Any] = {}
    waiting = list(names)
    for name in waiting:
        key = ("tools", str(name))
        if key not in found and isinstance(tool := entries.get(key), dict):
            found[key] = tool
            waiting += listed(tool.get("requires")) + targets_of(tool) + wired_to(tool)
    return found


def leading_to(entries: Mapping[Key, Any], target: Key) -> list[Key]:
    """The other entries that cannot do without it. A bot that only offers a tool can."""
    others = (key for key in entries if key != target)
    return [key for key in others if any(_mentions(key, entries[key], target))]


def renaming(entries: Mapping[Key, Any], old: Key, name: str) -> dict[Key, Any]:
    """The edits that keep those entries leading to it under its new name."""
    edits = {
        key: copy.deepcopy(entry)
        for key, entry in entries.items()
        if any(_mentions(key, entry, old))
    }
    for key, entry in edits.items():
        for holder, field in _mentions(key, entry, old):
            was = holder[field]
            names = [name if one == old[1] else one for one in listed(was)]
            holder[field] = names if isinstance(was, list) else name
    return edits


def _mentions(key: Key, entry: Any, target: Key) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields each mapping and field in which the entry names the target."""
    places: list[tuple[dict[str, Any], str]] = []
    match key[0], target[0], entry:
        case "tools", "tools", dict():
            leads = buttons_of(entry) + rules_of(entry) + _pins(entry, "schedule_action")
            places = [(entry, "requires"), *((link, "tool") for link in leads)]
            places += [(pins, "tools") for pins in _pins(entry, TASK)]
        case "bots", "tools", dict():
            places = [(entry, field) for field in (*SUBMISSIONS, "verify_with")]
        case "triggers", "tools", dict():
            places = [(entry, field) for field in TRIGGERED]
        case "triggers", "channels", dict():
            places = [(entry, "channel")]
        case "tools", "teams", dict():
            places = [(entry, "handoff")]
        case "tools", "integrations", dict():
            places = [(entry, "integration")]
        case "channels", "bots", dict():
            places = [(entry, "bot")]
    return ((holder, field) for holder, field in places if target[1] in listed(holder.get(field)))
