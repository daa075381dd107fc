"""Carries a request out with `requests`: its redirects, its connection and its answer's limit."""

import contextlib
import functools
import socket
import ssl
import time
from collections.abc import Iterator

import requests
import urllib3

from bot.outbound import redirects
from bot.outbound.addresses import AddressPolicy, origin_of
from bot.outbound.client import Request, Response, TransportError, Trouble
from bot.outbound.connections import Exchange, OriginAdapter, PrivateAddress, ProxyRefused, exchange

OWN_HEADERS = {"User-Agent": "talcual", "Accept": "application/json", "Accept-Encoding": "gzip"}
# The alerts with which a server turns down our certificate, or the lack of one.
_REFUSALS = ("CERTIFICATE", "UNKNOWN_CA", "HANDSHAKE_FAILURE")


class Transport:
    def __init__(self, policy: AddressPolicy) -> None:
        self._policy = policy
        self._adapter = functools.lru_cache(maxsize=256)(OriginAdapter)

    def send(self, request: Request) -> Response:
        current = Exchange(self._policy, time.monotonic() + request.timeout)
        exchange.set(current)
        first = request
        try:
            for _ in range(redirects.MAX_REDIRECTS + 1):
                response = self._send_once(request, current)
                if response.status not in redirects.REDIRECTS or "Location" not in response.headers:
                    is_second_hand = request.method != first.method and first.effect != "read"
                    if is_second_hand and response.status >= 300:
                        break  # this refusal is not the write's, which may be done
                    return response
                following = redirects.followed(
                    request, response.status, response.headers["Location"]
                )
                if not following:
                    break
                request = following
            raise TransportError("bad_redirect", may_have_been_sent=True)
        except PrivateAddress:
            raise TransportError("private_address", current.may_have_been_sent) from None
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            # Their messages quote the URL, which may hold a secret.
            kind = _trouble(error, current)
            # In TLS 1.3 the refusal comes after we have written, but the server has read nothing.
            is_unread = kind == "client_certificate" and request is first
            raise TransportError(kind, current.may_have_been_sent and not is_unread) from None

    def _send_once(self, request: Request, current: Exchange) -> Response:
        if not (origin := origin_of(request.url)):
            raise TransportError("bad_redirect", may_have_been_sent=True)
        if (route := request.route) and route.proxy:
            # The proxy may know a name that we do not, but only the definition may give one.
            with contextlib.suppress(*([] if route.is_foreign else [socket.gaierror])):
                current.addresses(*origin[1:])
        if not request.own_connection:
            return _exchange(self._adapter(*origin, route), request, current)
        with contextlib.closing(OriginAdapter(*origin, route)) as adapter:
            return _exchange(adapter, request, current)


def _exchange(adapter: OriginAdapter, request: Request, current: Exchange) -> Response:
    prepared = requests.PreparedRequest()
    prepared.method, prepared.url, prepared.body = request.method, request.url, request.body
    prepared.headers = requests.structures.CaseInsensitiveDict({**OWN_HEADERS, **request.headers})
    cookies = request.cookies
    if cookies and cookies.lines and (kept := cookies.header(request.url)):
        prepared.headers["Cookie"] = _with_cookies(prepared.headers.get("Cookie", ""), kept)
    prepared.prepare_content_length(request.body)
    answer = adapter.send(prepared, stream=True, timeout=current.seconds_left()).raw
    body = answer.read(request.max_bytes + 1, decode_content=True)
    if len(body) > request.max_bytes:
        answer.close()
        answer.release_conn()
        raise TransportError("too_large", may_have_been_sent=True)
    # Reading on to the end reports a body that was cut short, and frees the connection.
    answer.read(1, decode_content=True)
    if cookies and (lines := answer.headers.getlist("Set-Cookie")):
        cookies.take(request.url, lines)
    return Response(answer.status, answer.headers, body)


def _with_cookies(written: str, kept: str) -> str:
    """A cookie that the definition writes wins over a kept one of its name."""
    own = [pair.strip() for pair in written.split(";") if pair.strip()]
    names = {pair.partition("=")[0] for pair in own}
    return "; ".join(own + [one for one in kept.split("; ") if one.partition("=")[0] not in names])


def _trouble(error: BaseException, current: Exchange) -> Trouble:
    if time.monotonic() >= current.deadline - 0.01:
        return "timeout"
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return "certificate"
        if isinstance(cause, ProxyRefused):
            return "proxy"
        alert = str(getattr(cause, "reason", "")) if isinstance(cause, ssl.SSLError) else ""
        if "ALERT" in alert and any(word in alert for word in _REFUSALS):
            return "client_certificate"
    return "network"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
