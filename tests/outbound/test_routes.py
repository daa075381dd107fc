"""Client certificates, private authorities, proxies and cookies."""

import base64
import select
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import pkcs12
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.outbound.client import Client, Request
from bot.outbound.cookies import MAX_COOKIES, Cookies
from bot.outbound.routes import BadRoute, Identity, Proxy, Route, tls_context
from tests.outbound.test_client import trouble
from tests.outbound.test_tls import make_certificate
from tests.support.stand_ins.fake_services import Answer, World

LOGIN = "Basic " + base64.b64encode(b"ana:p@ss/#1").decode()


@pytest.fixture
def pem(tmp_path):
    return Path(make_certificate(tmp_path))


@pytest.fixture
def bank(pem):
    """Starts servers that want a client certificate."""
    started = []

    def start():
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
        context.load_cert_chain(pem)
        context.verify_mode = ssl.CERT_REQUIRED
        started.append(server := World())
        server.use_tls(context)
        server.route("/there", {"ok": True})
        server.url = f"https://localhost:{server.port}"
        return server

    yield start
    for server in started:
        server.close()


@pytest.fixture
def proxy():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.path)
            self.send_response(200 if self.headers["Proxy-Authorization"] == LOGIN else 407)
            self.end_headers()

        def do_CONNECT(self):
            self.do_GET()
            if self.headers["Proxy-Authorization"] != LOGIN:
                return
            with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
                ends = {self.connection: far, far: self.connection}
                while ready := select.select(list(ends), [], [], 2)[0]:
                    if not (data := ready[0].recv(65536)):
                        return
                    ends[ready[0]].sendall(data)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.seen = []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def as_pkcs12(text):
    key = serialization.load_pem_private_key(text.encode(), None)
    own = x509.load_pem_x509_certificate(text.encode())
    locked = serialization.BestAvailableEncryption(b"clave")
    return base64.b64encode(
        pkcs12.serialize_key_and_certificates(b"", key, own, None, locked)
    ).decode()


def test_a_certificate_is_shown_to_its_own_origin_alone(bank, pem):
    client, text, own, other = Client(["127.0.0.1"]), pem.read_text(), bank(), bank()
    for identity in (Identity(text), Identity(pkcs12=as_pkcs12(text), password="clave")):
        route = Route(identity, text)
        assert client.send(Request("GET", f"{own.url}/there", route=route)).json()["ok"]
    own.route("/away", Answer({}, 302, {"Location": f"{other.url}/there"}))
    trouble(client, Request("GET", f"{own.url}/away", route=route))
    assert not other.seen
    without = Request("GET", f"{own.url}/there", route=Route(None, text))
    assert trouble(client, without)[0] in ("client_certificate", "network")
    with pytest.raises(BadRoute):
        tls_context(Identity(pkcs12=as_pkcs12(text), password="otra"), "")


def test_https_goes_through_a_tunnel(bank, pem, proxy):
    client, text, server = Client(["127.0.0.1"]), pem.read_text(), bank()

    def request(password):
        through = Proxy.parse(f"http://ana:{password}@127.0.0.1:{proxy.server_port}")
        return Request("POST", f"{server.url}/there", route=Route(Identity(text), text, through))

    assert client.send(request("p%40ss%2F%231")).json()["ok"]
    assert proxy.seen == [f"localhost:{server.port}"]
    assert "Proxy-Authorization" not in server.seen[0].headers
    assert trouble(client, request("wrong")) == ("proxy", False)
    guarded = Client([f"127.0.0.1:{proxy.server_port}"])
    assert trouble(guarded, request("p%40ss%2F%231")) == ("private_address", False)


def test_an_integration_has_its_proxy_and_certificates(deploy, bank, pem, proxy):
    one_line, server = pem.read_text().replace("\n", "\\n"), bank()
    through = f"http://ana:{{{{ 'p@ss/#1' }}}}@127.0.0.1:{proxy.server_port}"
    talcual = deploy(f"""
bots: {{soporte: {{tools: [t]}}}}
integrations:
  banco: {{proxy: "{through}", tls: {{certificate: '{one_line}', authority: '{one_line}'}}}}
tools:
  t: {{examples: [haz la prueba], integration: banco, request: {{url: "{server.url}/there"}},
       reply: "{{{{ok}}}}", direct: true}}
""")
    assert talcual.customer().say("haz la prueba") == ["sí"]
    assert proxy.seen == [f"localhost:{server.port}"]


def test_plain_http_is_forwarded(world, proxy):
    route = Route(proxy=Proxy("127.0.0.1", proxy.server_port, LOGIN))
    assert (
        Client(["127.0.0.1"]).send(Request("GET", f"{world.url}/x?a=1", route=route)).status == 200
    )
    assert (proxy.seen, world.seen) == ([f"{world.url}/x?a=1"], [])


def test_a_cookie_keeps_to_its_origin_and_path():
    cookies = Cookies()
    cookies.take("https://a.test/login", ["S=1; Domain=a.test", "P=2; Path=/admin", "G=3"])
    cookies.take("https://a.test/next", ["G=; Max-Age=0"])
    assert cookies.header("https://a.test/me") == "S=1"
    for url in ("https://a.test:8443/me", "http://a.test/me", "https://b.a.test/me"):
        assert cookies.header(url) is None


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.text('aS1=;, "\\$', max_size=12) | st.just("x=1; Expires=0; Max-Age=z"), max_size=60
    )
)
def test_any_cookies_are_bounded_and_stay_home(lines):
    cookies = Cookies()
    cookies.take("https://a.test/", lines)
    assert len(cookies.lines) <= MAX_COOKIES
    assert "\n" not in (cookies.header("https://a.test/") or "")
    assert cookies.header("https://b.test/") is None
