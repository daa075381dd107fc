import datetime
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bot.outbound import routes
from bot.outbound.client import Client, Request
from tests.outbound.test_client import trouble
from tests.support.stand_ins.fake_services import drip


def make_certificate(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(1)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem, path = serialization.Encoding.PEM, tmp_path / "localhost.pem"
    path.write_bytes(
        made.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return str(path)


@pytest.fixture
def certificate(world, tmp_path):
    """Puts the world behind TLS as `localhost`."""
    path = make_certificate(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    world.use_tls(context)
    world.route("/there", {"ok": True})
    routes.tls_context.cache_clear()
    yield str(path)
    routes.tls_context.cache_clear()


def test_a_trusted_certificate_serves_its_own_name_alone(world, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    client, url = Client(["127.0.0.1"]), f"https://localhost:{world.port}/there"
    for request in (Request("GET", url), Request("POST", url, body=b"{}", own_connection=True)) * 2:
        assert client.send(request).json() == {"ok": True}
    world.first("/there", drip())
    assert trouble(client, Request("GET", url, timeout=1)) == ("timeout", True)
    other_name = Request("POST", url.replace("localhost", "127.0.0.1"))
    assert trouble(client, other_name) == ("certificate", False)


def test_an_unknown_certificate_gets_no_request(world, certificate):
    request = Request("POST", f"https://localhost:{world.port}/there")
    assert trouble(Client(["127.0.0.1"]), request) == ("certificate", False)
    assert not world.seen
