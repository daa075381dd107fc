"""Bubbles as the Cloud API wants them."""

import re
from typing import Any

from msgspec.structs import replace

from bot.channels.base import Approved, Bubble, Option
from bot.channels.splitting import shortened, split, width

TEXT_LIMIT = 4096
INTERACTIVE_LIMIT = 1024
MAX_BUTTONS, BUTTON_LIMIT = 3, 20
ROW_LIMIT, DESCRIPTION_LIMIT = 24, 72
MARKDOWN = [
    (re.compile(r"\*\*(.+?)\*\*"), r"*\1*"),
    (re.compile(r"^#{1,6} +\*?(.+?)\*?$", re.MULTILINE), r"*\1*"),
    (re.compile(r"\[([^\]\[\n]+)\]\((https?://[^\s()]+)\)"), r"\1: \2"),
]


def fit(bubble: Bubble) -> list[Bubble]:
    if bubble.template:
        return [bubble]
    text = bubble.text
    if bubble.markdown:
        for pattern, replacement in MARKDOWN:
            text = pattern.sub(replacement, text)
    if any(width(option.title) > DESCRIPTION_LIMIT for option in bubble.options):
        text += "\n" + "".join(f"\n{n}. {one.title}" for n, one in enumerate(bubble.options, 1))
    parts = split(text, TEXT_LIMIT)
    if parts and (bubble.options or bubble.asks_phone):
        parts += split(parts.pop(), INTERACTIVE_LIMIT)
    last = [replace(bubble, text=part, markdown=False) for part in parts[-1:]]
    return [Bubble(part) for part in parts[:-1]] + last


def render(bubble: Bubble) -> dict[str, Any]:
    if bubble.template:
        return {"type": "template", "template": _template(bubble.template)}
    action: dict[str, Any]
    titles = [option.title for option in bubble.options]
    if bubble.asks_phone:
        kind, action = "request_contact_info", {"name": "request_contact_info"}
    elif not titles:
        return {"type": "text", "text": {"body": bubble.text}}
    elif len(set(titles)) == len(titles) <= MAX_BUTTONS and max(map(width, titles)) <= BUTTON_LIMIT:
        buttons = [{"id": option.id, "title": option.title} for option in bubble.options]
        kind, action = "button", {"buttons": [{"type": "reply", "reply": one} for one in buttons]}
    else:
        rows = [_row(number, option) for number, option in enumerate(bubble.options, 1)]
        label = shortened(bubble.options_label or "…", BUTTON_LIMIT)
        kind, action = "list", {"button": label, "sections": [{"rows": rows}]}
    interactive = {"type": kind, "body": {"text": bubble.text}, "action": action}
    return {"type": "interactive", "interactive": interactive}


def _row(number: int, option: Option) -> dict[str, str]:
    if width(option.title) <= ROW_LIMIT:
        return {"id": option.id, "title": option.title}
    return {
        "id": option.id,
        "title": shortened(f"{number}. {option.title}", ROW_LIMIT),
        "description": shortened(option.title, DESCRIPTION_LIMIT),
    }


def _template(template: Approved) -> dict[str, Any]:
    values = template.values
    named = values.items() if isinstance(values, dict) else [(None, value) for value in values]
    parameters = [
        # Meta refuses a value that is empty or holds a line break, a tab or a run of spaces.
        {"type": "text", "text": " ".join(value.split()) or "-"}
        | ({"parameter_name": name} if name else {})
        for name, value in named
    ]
    components = [{"type": "body", "parameters": parameters}] if parameters else []
    return {
        "name": template.name,
        "language": {"code": template.language},
        "components": components,
    }
