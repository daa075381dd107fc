"""What a sample leaves in a tool that is valid, and most likely wrong for a customer."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from bot.text import field_names, samples
from bot.text.i18n import Text, phrase
from bot.text.samples import Sample

LONGEST_NATIONAL, LEAD_CHARACTERS = 10, 80
# Where a tool holds what it sends.
PINS = ("auto_parameters",)
SENT = (*(("request", key) for key in ("url", "headers", "body", "form")), PINS)
_PLACEHOLDER = re.compile(r"\{\{[^{}]*+\}\}|\{%[^{}]*+\}")
_ORIGIN = re.compile(r"^https?://[^/?#]*")
_ABOUT_THE_CALLER = ("user-agent", "from")  # headers


class Caution(NamedTuple):
    message: Text
    sample: str = ""  # a phone, for `with_phone`
    offer: str = ""  # and the placeholder that takes its place


def of_tool(tool: dict[str, Any]) -> Iterator[Caution]:
    found: list[Sample] = []
    for path in SENT:
        _rewritten(tool, path, found.append)
    yield from map(_about, {(one.kind, one.text): one for one in found}.values())
    if not tool.get("grants") and not tool.get("any_account"):
        for name in filter(field_names.is_phone, tool.get("parameters") or {}):
            yield Caution(
                phrase(
                    "With the parameter {name}, a customer can type anyone's number. For their "
                    "own, remove it and write {{{{phone}}}}.",
                    name=name,
                )
            )


def with_phone(tool: dict[str, Any], path: tuple[str, ...], sample: str) -> Any:
    """That part of the tool, with the sender's phone wherever the sample's stood as a phone."""

    def offer(one: Sample) -> str | None:
        return _phone_like(sample) if (one.kind, one.text) == ("phone", sample) else None

    return _rewritten(tool, path, offer)


def _rewritten(
    tool: dict[str, Any], path: tuple[str, ...], replace: Callable[[Sample], str | None]
) -> Any:
    """That part of the tool, with each sample as `replace` gives it, unless that is None."""

    def within(data: Any, lead: str) -> Any:
        if isinstance(data, list):
            return [within(item, lead) for item in data]
        if isinstance(data, dict):
            made = {}
            for key, item in data.items():
                lead = f"{lead} {key}"[-LEAD_CHARACTERS:]
                is_ours = path[-1] == "headers" and str(key).lower() in _ABOUT_THE_CALLER
                made[key] = item if is_ours else within(item, lead)
                # In {field: phone, value: …}, a value names the next one.
                lead += f" {item}" if isinstance(item, str) else ""
            return made
        if type(data) not in (str, int):
            return data
        text, pieces, done = str(data), [], 0
        literal = _PLACEHOLDER.sub(_blank, _ORIGIN.sub(_blank, text))
        for one in samples.in_text(literal, lead, is_url=path[-1] == "url"):
            # An address or an id that is pinned is usually the business's own.
            if (path != PINS or one.kind == "phone") and (new := replace(one)):
                pieces += [text[done : one.start], new]
                done = one.end
        return "".join(pieces) + text[done:] if pieces else data

    part: Any = tool
    for key in path:
        part = part.get(key) if isinstance(part, dict) else None
    return within(part, "")


def _blank(found: re.Match[str]) -> str:
    return samples.BLANK * len(found[0])


def _about(sample: Sample) -> Caution:
    shown = sample.text[:80]
    match sample.kind:
        case "phone":
            message = phrase(
                "{value} looks like a sample's phone: every customer would get that person's "
                "data. Write {offer} in its place.",
                value=shown,
                offer=(offer := _phone_like(sample.text)),
            )
            return Caution(message, sample.text, offer)
        case "id":
            return Caution(
                phrase(
                    "{value} looks like a sample's id, and would be sent for every customer. "
                    "Take it from a prerequisite or a parameter.",
                    value=shown,
                )
            )
    return Caution(
        phrase(
            "The date {value} would be sent every day. Use a parameter or {{{{now}}}}.", value=shown
        )
    )


def _phone_like(sample: str) -> str:
    """The placeholder that writes the sender's number as the sample writes its own."""
    if "+" in sample:
        return "{{phone | e164}}"
    number = re.sub(r"\D", "", sample)
    is_national = len(number) <= LONGEST_NATIONAL
    is_brazilian = len(number) == LONGEST_NATIONAL + 1 and number[2] == "9" and number[0] != "5"
    return "{{phone | national}}" if is_national or is_brazilian else "{{phone}}"
