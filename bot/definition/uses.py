"""Fills in what `uses:` stands for, so that all that follows sees ordinary tools."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from bot.definition import builtins
from bot.definition.tools import Integration, Tool

if TYPE_CHECKING:
    from bot.definition.document import Bot, Definition


def resolve(definition: "Definition") -> None:
    """What names no built-in is left as it is, for the checks to report."""
    for name, integration in definition.integrations.items():
        if integration.uses and (preset := builtins.preset(integration.uses)):
            definition.integrations[name] = _integration(integration, preset)
    reaches = [(bot, reach(definition, bot)) for bot in definition.bots.values()]
    for name, tool in definition.tools.items():
        if tool.uses and builtins.find(tool.uses):
            bots = [bot for bot, names in reaches if name in names]
            definition.tools[name] = _tool(definition, tool, bots)


def reach(definition: "Definition", bot: "Bot") -> set[str]:
    """Every tool that a conversation with the bot can cause to run."""
    found: set[str] = set()
    waiting = [*bot.tools, *bot.verify_with]
    while waiting:
        if (name := waiting.pop()) not in found and name in definition.tools:
            found.add(name)
            waiting += definition.tools[name].requires
    return found


def is_personal(integration: Integration) -> bool:
    """Whether staff must use the service with their own rights."""
    return bool((builtins.preset(integration.uses or "") or {}).get("personal_for_staff"))


def _integration(integration: Integration, preset: dict[str, Any]) -> Integration:
    """The preset's first type of `auth` is the default one."""
    written = integration.model_dump(exclude_unset=True)
    auth = written.get("auth") or {}
    kind = auth.get("type") or next(iter(preset["auth"]))
    written["auth"] = builtins.merged({"type": kind, **preset["auth"].get(kind, {})}, auth)
    url = written["base_url"] = integration.base_url or preset.get("base_url")
    if url and not urlsplit(url).path.strip("/"):
        written["base_url"] = url.rstrip("/") + preset.get("path", "")
    return Integration.model_validate(written)


def _tool(definition: "Definition", tool: Tool, bots: list["Bot"]) -> Tool:
    assert tool.uses
    builtin = builtins.find(tool.uses, _language([*bots, *definition.bots.values()]))
    assert builtin
    base = dict(builtin.tool)
    arguments = base.get("parameters", {})
    pins = base.get("auto_parameters", {}) | tool.auto_parameters
    base["parameters"] = {name: one for name, one in arguments.items() if name not in pins}
    if all(bot.staff for bot in bots):
        base["on_error"] = base.get("on_error", {}) | builtin.explains
    family = builtins.family_of(tool.uses)
    fitting = [name for name, one in definition.integrations.items() if one.uses == family]
    if len(fitting) == 1:
        base["integration"] = fitting[0]
    written: dict[str, Any] = tool.model_dump(exclude_unset=True)
    resolved = Tool.model_validate(builtins.merged(base, written))
    resolved._pinned = Tool.model_validate(
        {"parameters": {name: arguments[name] for name in pins if name in arguments}}
    ).parameters
    return resolved


def _language(bots: Iterable["Bot"]) -> str:
    return next((bot.locale.partition("_")[0] for bot in bots), "es")
