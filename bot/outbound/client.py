"""The one HTTP client: addresses guarded, credentials kept on their origin, answers capped."""

import functools
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from typing import TYPE_CHECKING, Any, Literal

from bot import jsontext
from bot.outbound.addresses import AddressPolicy
from bot.outbound.cookies import Cookies
from bot.outbound.routes import Route

if TYPE_CHECKING:
    from bot.outbound.transport import Transport

MAX_ANSWER_BYTES = 5_000_000

Trouble = Literal[
    "network",
    "timeout",
    "private_address",
    "certificate",
    "client_certificate",
    "proxy",
    "too_large",
    "bad_redirect",
    "unavailable",
]


@dataclass(slots=True)
class Request:
    method: str
    url: str  # already escaped
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | None = None
    timeout: float = 15
    max_bytes: int = MAX_ANSWER_BYTES
    # A kept connection may be closing as we write, which would leave a write in doubt for nothing.
    own_connection: bool = False
    route: Route | None = None
    cookies: Cookies | None = None  # is sent from, and added to
    effect: Literal["read", "write"] | None = None  # a POST follows a 302 only if this is known


@dataclass(slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def media_type(self) -> str:
        return content_type(self.headers.get("Content-Type", ""))[0]

    @property
    def charset(self) -> str | None:
        return content_type(self.headers.get("Content-Type", ""))[1]

    def json(self) -> Any:
        try:
            text = self.body.decode(self.charset or "utf-8")
        except (ValueError, LookupError) as error:
            raise jsontext.NotJson(type(error).__name__) from None
        return jsontext.parse(text.removeprefix("\ufeff"))


class TransportError(Exception):
    """The exchange ended without a whole response."""

    def __init__(self, kind: Trouble, may_have_been_sent: bool) -> None:
        super().__init__(kind)
        self.kind = kind
        self.may_have_been_sent = may_have_been_sent


class Client:
    def __init__(self, private_hosts: Iterable[str] = ()) -> None:
        self._policy = AddressPolicy(private_hosts)

    def pause(self, seconds: float) -> None:
        """Waits between attempts."""
        time.sleep(seconds)

    def send(self, request: Request) -> Response:
        return self.transport.send(request)

    @functools.cached_property
    def transport(self) -> "Transport":
        from bot.outbound.transport import Transport  # 5 MB, which a web process rarely needs

        return Transport(self._policy)


@functools.lru_cache(maxsize=64)
def content_type(value: str) -> tuple[str, str | None]:
    """The media type, which is text/plain if there is none, and the charset."""
    header = Message()
    header["Content-Type"] = value
    return header.get_content_type(), header.get_content_charset()
