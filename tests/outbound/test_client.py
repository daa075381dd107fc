import gzip
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.outbound.addresses import AddressPolicy
from bot.outbound.client import Client, Request, TransportError
from bot.outbound.retry import with_retries
from tests.support.stand_ins.fake_services import Answer, World, drip

CREDENTIAL = {"X-Api-Key": "k"}


def trouble(client, request):
    with pytest.raises(TransportError) as caught:
        client.send(request)
    return caught.value.kind, caught.value.may_have_been_sent


@pytest.fixture
def other():
    other = World()
    other.route("/there", {"ok": True})
    yield other
    other.close()


@pytest.mark.parametrize(
    "address",
    "127.0.0.1 10.1.2.3 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1 "
    "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::".split(),
)
def test_the_policy_refuses_what_is_not_public(address):
    assert not AddressPolicy([]).allows("api.test", 443, address)


@pytest.mark.parametrize(
    ("listed", "allowed"),
    [("10.0.0.0/8", True), ("API.test", True), ("api.test:443", True), ("api.test:80", False)],
)
def test_the_policy_allows_what_is_listed(listed, allowed):
    assert AddressPolicy([listed]).allows("api.test", 443, "10.1.2.3") == allowed


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_an_unlisted_private_host_is_never_reached(world, host):
    request = Request("GET", f"http://{host}:{world.port}/x")
    assert trouble(Client(), request) == ("private_address", False)
    assert not world.seen


def test_a_redirect_is_checked_too(world, other):
    world.route("/here", Answer({}, 302, {"Location": f"{other.url}/there"}))
    client = Client([f"127.0.0.1:{world.port}"])
    assert trouble(client, Request("GET", f"{world.url}/here"))[0] == "private_address"
    assert not other.seen


def test_credentials_stay_on_their_origin(world, other):
    world.route("/here", Answer({}, 301, {"Location": "/next"}))
    world.route("/next", Answer({}, 307, {"Location": f"{other.url}/there"}))
    assert Client(["127.0.0.1"]).send(Request("GET", f"{world.url}/here", CREDENTIAL)).json()["ok"]
    assert [one.headers["X-Api-Key"] for one in world.seen + other.seen] == ["k", "k", None]


def test_what_is_accepted_is_kept_on_another_origin(world, other):
    world.route("/here", Answer({}, 302, {"Location": f"{other.url}/there"}))
    Client(["127.0.0.1"]).send(Request("GET", f"{world.url}/here", {"Accept": "*/*"}))
    assert other.seen[0].headers["Accept"] == "*/*"


@pytest.mark.parametrize("status", [301, 307])
def test_a_write_is_not_redirected_elsewhere(world, other, status):
    world.route("/here", Answer({}, status, {"Location": f"{other.url}/there"}))
    request = Request("POST", f"{world.url}/here", body=b"{}")
    assert trouble(Client(["127.0.0.1"]), request)[0] == "bad_redirect"
    assert not other.seen


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (lambda _: drip(), "timeout"),
        (
            Answer(gzip.compress(b"0" * 20_000_000), headers={"Content-Encoding": "gzip"}),
            "too_large",
        ),
        (Answer(iter([b"12"]), headers={"Content-Length": "9"}), "network"),
        (Answer({}, 302, {"Location": "/x"}), "bad_redirect"),
    ],
)
def test_size_and_time_are_capped(world, answer, expected):
    world.route("/x", answer)
    request = Request("GET", f"{world.url}/x", timeout=2)
    assert trouble(Client(["127.0.0.1"]), request) == (expected, True)


def test_a_connection_is_kept_until_the_server_closes_it():
    def answer(connection, times):
        for _ in range(times):
            connection.recv(65536)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
        connection.close()

    client = Client(["127.0.0.1"])
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as pool:
        server.settimeout(5)
        request = Request("GET", f"http://127.0.0.1:{server.getsockname()[1]}/", timeout=5)
        for _ in range(2):
            served = pool.submit(lambda: answer(server.accept()[0], 3))
            assert [client.send(request).status for _ in range(3)] == [200] * 3
            served.result()


def test_the_declared_charset_is_used(world):
    headers = {"Content-Type": "application/json; charset=ISO-8859-1"}
    world.route("/x", Answer('"Peña"'.encode("latin-1"), headers=headers))
    assert Client(["127.0.0.1"]).send(Request("GET", f"{world.url}/x")).json() == "Peña"


def test_retry_after_is_obeyed(world):
    pauses = []
    world.first("/x", Answer({}, 503, {"Retry-After": "7"}), {})
    client = Client(["127.0.0.1"])
    attempts = with_retries(
        lambda: client.send(Request("GET", f"{world.url}/x")), 3, 15, True, pauses.append
    )
    assert attempts.log == ["503", "200"] and 7 in pauses
