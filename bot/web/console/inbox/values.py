"""Reads the values that an agent gives a tool, and says in plain words why one is refused."""

import re
from collections.abc import Mapping
from typing import Any

from flask import abort, request

from bot.channels import media
from bot.definition.models.tools import Parameter
from bot.dialogue.understanding.shared import SIGNATURES
from bot.inbox.actions import AgentActions
from bot.store.messaging.files import MAX_FILE_BYTES, File
from bot.text.i18n import Phrase, Text
from bot.web.console.base import number_in, t
from bot.web.console.i18n import translate
from bot.web.console.inbox import files
from bot.web.console.inbox.thread import Opened

_KINDS = {
    r"\d": "digits",
    "[0-9]": "digits",
    "[A-Z]": "capitals",
    "[A-Za-z]": "letters",
    "[a-zA-Z]": "letters",
    "[A-Z0-9]": "capitals_or_digits",
    "[0-9A-Z]": "capitals_or_digits",
    "[A-Za-z0-9]": "letters_or_digits",
    "[a-zA-Z0-9]": "letters_or_digits",
}
_PART = re.compile(
    rf"(?P<kind>{'|'.join(map(re.escape, _KINDS))})"
    r"(?:\{(?P<least>\d{1,3})(?:,(?P<most>\d{1,3}))?\}|(?P<any>\+))?"
    r"|(?P<literal>(?:[\w /#@:-]|\\\W){1,40})"
)
_COORDINATES = re.compile(r"(-?\d{1,3}\.\d{1,20}) ?[, ] ?(-?\d{1,3}\.\d{1,20})")


def typed(field: str) -> str:
    """Normalizes the CR LF with which a form sends each line break."""
    return request.form.get(field, "").replace("\r\n", "\n").strip()


def entered(opened: Opened, field: str, parameter: Parameter | None) -> Any:
    """A field's value. A file or a place may be that of a message, picked in `field.message`."""
    if not parameter or parameter.type not in ("file", "location"):
        return typed(field)
    picked = number_in(request.form, f"{field}.message")
    message = files.message_in(opened, picked) if picked else None
    label = parameter.description.rstrip(".") or field.removeprefix("input.")
    if message and (typed(field) or request.files.get(field)):
        abort(400, t("one_source", label=label))
    if parameter.type == "location":
        return (message.content.location or abort(404)) if message else typed_place(field)
    file = files.file_of(opened, message) if message else files.uploaded(field)
    if file and (refusal := file_refusal(file, parameter, label)):
        abort(400, refusal)
    return file


def typed_place(field: str) -> dict[str, str] | str:
    """Coordinates, or else an address."""
    found = _COORDINATES.fullmatch(typed(field))
    return {"latitude": found[1], "longitude": found[2]} if found else typed(field)


def kept(agent: AgentActions, value: Any) -> Any:
    """Stores a file with the conversation. Any other value stays as it is."""
    is_file = isinstance(value, File)
    return media.attach(agent.db, agent.conversation_id, value) if is_file else value


def file_refusal(file: File, parameter: Parameter, label: str) -> str | None:
    kinds, megabytes = parameter.accept or ["document"], parameter.max_mb or MAX_FILE_BYTES // 10**6
    is_of_kind = any(file.data.startswith(SIGNATURES.get(kind, b"")) for kind in kinds)
    if is_of_kind and len(file.data) <= megabytes * 10**6:
        return None
    wanted = " / ".join(t(f"inbox.accept_{kind}") for kind in kinds)
    return t("inbox.wrong_file", label=label, kinds=wanted, megabytes=megabytes)


def explain(reasons: Mapping[str, Text], parameters: Mapping[str, Parameter]) -> str:
    return " ".join(_explain(name, why, parameters.get(name)) for name, why in reasons.items())


def _explain(name: str, reason: Text, parameter: Parameter | None) -> str:
    label = (parameter and parameter.description.rstrip(".")) or name
    pattern = isinstance(reason, Phrase) and dict(reason.values).get("pattern")
    if not pattern:
        return f"{label} {translate(reason)}."
    if shape := shape_of(str(pattern)):
        return t("must_be", label=label, shape=shape)
    return t("wrong_shape", label=label)


def shape_of(pattern: str) -> str | None:
    """Puts a pattern into words, if it is a plain row of letters and digits."""
    pattern, words, at = pattern.removeprefix("^").removesuffix("$"), [], 0
    while at < len(pattern):
        if not (part := _PART.match(pattern, at)):
            return None
        at = part.end()
        if part["literal"]:
            words.append("“" + re.sub(r"\\(.)", r"\1", part["literal"]) + "”")
            continue
        kind, count = _KINDS[part["kind"]], part["least"] or "1"
        if part["most"]:
            count = t("from_to", least=count, most=part["most"])
        elif part["any"]:
            count = t("one_or_more")
        words.append(t(f"shape_{kind}_one") if count == "1" else t(f"shape_{kind}", count=count))
    return " + ".join(words)
