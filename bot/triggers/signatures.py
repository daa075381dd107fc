"""Whether a request to a `webhook` trigger comes from somebody who has its secret."""

import base64
import contextlib
import hmac
from collections.abc import Mapping
from typing import Any

from bot import clock
from bot.definition.models.triggers import Trigger
from bot.definition.templating.templates import template
from bot.definition.versions.catalog import Release

STRIPE_SECONDS = 300  # for which its signature holds; each retry has a new one


def is_authentic(
    release: Release, trigger: Trigger, headers: Mapping[str, str], data: bytes, body: Any
) -> bool:
    """`headers` have lower-case names, and `body` is what was read from `data`."""
    secret = template(trigger.secret or "").text(release.secrets).strip().encode()
    if trigger.signature:
        header = headers.get(trigger.signature.lower(), "").strip()
        given, signed = _signed(header, headers, data, body)
        digests = [hmac.digest(secret, one, "sha256") for one in signed]
        hexes = [one.hex().encode() for one in digests]
        right = [*hexes, *map(bytes.upper, hexes), *map(base64.b64encode, digests)]
    else:
        given, right = _tokens(headers.get("authorization", "")), [secret]
    return bool(secret) and any(
        hmac.compare_digest(one.encode("latin-1", "replace"), other)
        for one in given
        for other in right
    )


def _tokens(authorization: str) -> list[str]:
    """A bearer token, or the password of a sender that can only put one in the address."""
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() == "basic":
        with contextlib.suppress(ValueError):
            return [base64.b64decode(token).decode("latin-1").partition(":")[2]]
    return [token.strip()] if scheme.lower() == "bearer" else []


def _signed(
    header: str, headers: Mapping[str, str], data: bytes, body: Any
) -> tuple[list[str], list[bytes]]:
    """The signatures in the header, and what they may be of. Its form tells whose scheme it is."""
    pairs = [part.strip().partition("=")[::2] for part in header.split(",")]
    fields, given = dict(pairs), [value for name, value in pairs if name == "v1"]
    if time := fields.get("t"):  # Stripe
        is_fresh = time.isdecimal() and abs(clock.now() - float(time)) <= STRIPE_SECONDS
        return given, [f"{time}.".encode() + data] if is_fresh else []
    if time := fields.get("ts"):  # Mercado Pago, which signs of the body only the record's id
        record = body.get("data") if isinstance(body, dict) else None
        if not isinstance(record, dict) or "id" not in record:
            return given, []
        request = f"request-id:{sent};" if (sent := headers.get("x-request-id")) else ""
        spellings = {str(record["id"]), str(record["id"]).lower()}
        return given, [
            f"id:{one};{request}ts:{time};".encode(errors="replace") for one in spellings
        ]
    return [header.removeprefix("sha256=")], [data]
