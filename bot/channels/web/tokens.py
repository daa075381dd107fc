"""The JWT with which a portal signs its logged-in user in to the site chat."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from bot import clock, jsontext
from bot.text import phones

MAX_CHARACTERS = 4096
MAX_SECONDS = 3600
CLOCK_SKEW_SECONDS = 60  # by which the portal's clock may be ahead
# These describe the token, and change from one to the next. The rest describe the customer.
_OF_THE_TOKEN = ("exp", "nbf", "iat", "jti", "iss", "aud", "level")


class InvalidToken(Exception):
    """The message tells the portal's developer why."""


class Claims(Struct):
    sub: Annotated[str, Meta(pattern=r"\A[^\x00-\x1f]{1,200}\Z")] | int
    exp: float
    nbf: float = 0
    level: Literal["identified", "verified"] = "identified"
    name: str | None = None
    phone_number: str | None = None
    phone_number_verified: bool = False


class PortalUser(Struct):
    id: str
    level: Literal["identified", "verified"]
    name: str | None
    phone: str | None
    fields: dict[str, Any]
    expires: float


def user_in(token: str, secret: str) -> PortalUser:
    """Raises `InvalidToken`."""
    # Only a portal's sign-in needs them, and they take 3 MB.
    from joserfc import jws
    from joserfc.errors import JoseError
    from joserfc.jwk import OctKey

    if len(token) > MAX_CHARACTERS:
        raise InvalidToken(f"it has more than {MAX_CHARACTERS} characters")
    try:
        signed = jws.deserialize_compact(token, OctKey.import_key(secret), ["HS256"])
    except (JoseError, ValueError, TypeError, RecursionError):
        raise InvalidToken("it is not a JWT signed with HS256 and portal_secret") from None
    try:
        # Not the library's reader, which would pass amounts through floats.
        payload = jsontext.parse(signed.payload.decode())
        claims = msgspec.convert(payload, Claims)
    except (msgspec.ValidationError, ValueError) as error:
        raise InvalidToken(str(error)) from None
    now = clock.now()
    if claims.exp <= now:
        raise InvalidToken("it has expired")
    if claims.exp > now + MAX_SECONDS + CLOCK_SKEW_SECONDS:
        raise InvalidToken(f"exp must be in Unix seconds, and at most {MAX_SECONDS} from now")
    if claims.nbf > now + CLOCK_SKEW_SECONDS:
        raise InvalidToken("it is not valid yet")
    fields = {name: value for name, value in payload.items() if name not in _OF_THE_TOKEN}
    name = claims.name and claims.name.replace("\0", "")[:200]
    return PortalUser(str(claims.sub), claims.level, name, _phone(claims), fields, claims.exp)


def _phone(claims: Claims) -> str | None:
    """A number that users merely typed in their profile could be anyone's."""
    if not (claims.phone_number and claims.phone_number_verified):
        return None
    if not (
        claims.phone_number.startswith("+") and re.fullmatch(phones.TYPED, claims.phone_number)
    ):
        raise InvalidToken("phone_number must start with + and the country's code")
    return phones.normalised(claims.phone_number)
