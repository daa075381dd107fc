"""`/triggers/<name>`: verify, store, and only then answer 200."""

import re
from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, request

from bot import jsontext
from bot.services import Services
from bot.triggers import signatures, webhooks

MAX_BODY_BYTES = 1_000_000
# WooCommerce tries an address with this, unsigned, and takes any refusal for a broken webhook.
PING = re.compile(rb"webhook_id=[0-9]{1,20}")
UNREADABLE = object()


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("triggers", __name__)

    @routes.post("/triggers/<name>")
    def fire(name: str) -> Response:
        release = services.catalog.live()
        trigger = release.definition.triggers.get(name)
        if not trigger or trigger.type != "webhook":
            return _answer(404, error="There is no such webhook trigger.")
        request.max_content_length = request.max_form_memory_size = MAX_BODY_BYTES
        headers, data = {key.lower(): one for key, one in request.headers}, request.get_data()
        if PING.fullmatch(data):
            return _answer(200, status="ignored")
        body = _body(data)
        if not signatures.is_authentic(release, trigger, headers, data, body):
            return _answer(401, error="Wrong or missing secret or signature.")
        if body is UNREADABLE:
            return _answer(400, error="The body must be JSON or a form, in UTF-8.")
        receipt = webhooks.receive(services, release, name, webhooks.event_of(headers, body))
        return _answer(200, **{key: one for key, one in asdict(receipt).items() if one})

    return routes


def _body(data: bytes) -> Any:
    """JSON whatever type it claims, as `curl -d` calls it a form. A repeated field is a list."""
    try:
        if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")) or not request.form:
            return jsontext.parse(data.decode("utf-8-sig"))
        if list(request.form) == ["payload"]:  # as GitHub wraps its JSON
            return jsontext.parse(request.form["payload"])
    except (jsontext.NotJson, UnicodeDecodeError):
        return UNREADABLE
    return {name: given if len(given) > 1 else given[0] for name, given in request.form.lists()}


def _answer(code: int, **fields: object) -> Response:
    return Response(jsontext.dumps(fields), code, mimetype="application/json")
