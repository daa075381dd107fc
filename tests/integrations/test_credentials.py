import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.services import Services
from bot.store.accounts import users
from bot.store.content import oauth_tokens
from bot.store.content.vault import Vault, new_key
from bot.tools.http.oauth import CLAIM_SECONDS, OAuthConnection
from tests.support.businesses.integrations import definition
from tests.support.running.deployment import KEY
from tests.support.stand_ins.fake_services import DROP, Answer
from tests.support.stand_ins.oauth import CLIENT_SECRET, LIFETIME
from tests.support.users.console import logged_in

TOOLS = """
tools:
  eco: {integration: %s, request: {url: /echo}, reply: "{{result | list | join}}: {{heard}}", direct: true}
  pagar: {integration: banco, request: {method: POST, url: /pay}, reply: Pagado, direct: true}
bots: {clientes: {tools: [eco, pagar, pagos], preapproved: pagar}}
"""


@pytest.fixture
def using(closed_office, deploy, world):
    def guarded(answer):
        return lambda request: answer(request) if closed_office.provider.bearer(request) else 401

    def page(request):
        after = int(request.query.get("after", 0))
        return {"data": [after, after + 1], "cursor": after + 2 if after < 4 else None}

    world.route(".*/echo", lambda request: {"heard": f"{request.headers}{request.target}"})
    world.route("/v1/pay", guarded(lambda request: {}))
    world.route("/v1/payments", guarded(page))
    return lambda integration, more="": closed_office.open(deploy, TOOLS % integration + more)


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(
    ("integration", "more", "sent"),
    [
        ("erp", "", f"X-Api-Key: {CLIENT_SECRET}"),
        (
            "erp",
            "integrations: {erp: {auth: {header: Authorization}}}",
            f"Authorization: Bearer {CLIENT_SECRET}",
        ),
        ("erp", "integrations: {erp: {auth: {query: key}}}", f"/echo?key={CLIENT_SECRET}"),
        ("panel", "", "Basic " + base64.b64encode(f"talcual:{CLIENT_SECRET}".encode()).decode()),
        ("banco", "", "Authorization: Bearer at-"),
    ],
)
def test_credentials_are_sent_but_never_stored_or_shown(using, world, integration, more, sent):
    office = using(integration, more)
    reply = office.visitor("clientes").call("eco")
    (request,) = world.hits("/echo")
    assert sent in f"{request.headers}{request.target}"
    assert "••••••" in reply
    for secret in (CLIENT_SECRET, *office.provider.access, *sent.split("Basic ")[1:]):
        assert secret not in reply + office.talcual.dump() + "".join(world.prompts)


def test_a_token_serves_every_page_and_call_until_it_expires(using, world, clock):
    office = using("banco")
    assert [office.visitor("clientes").call("pagos") for _ in "12"] == ["Tienes 6 pagos."] * 2
    assert office.provider.grants == ["client_credentials"]
    assert b"scope=payments" in world.hits("/token")[0].body
    clock.skip(LIFETIME - 30)
    assert office.visitor("clientes").call("pagos") == "Tienes 6 pagos."
    assert (len(office.provider.grants), len(world.hits("/payments"))) == (2, 9)


@pytest.mark.parametrize("refusal", [401, {"status": "TOKEN_EXPIRED"}])
def test_a_write_that_was_refused_for_its_token_is_repeated_once(using, world, refusal):
    office = using("banco")
    world.first("/pay", refusal)
    assert office.visitor("clientes").call("pagar") == "Pagado"
    first, second = world.hits("/pay")
    assert first.headers["Idempotency-Key"] == second.headers["Idempotency-Key"]
    assert first.headers["Authorization"] != second.headers["Authorization"]

    world.first("/pay", refusal, refusal)
    assert office.visitor("clientes").call("pagar") == office.talcual.text("failed")
    assert len(world.hits("/pay")) == 4


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(
    "answer",
    [
        DROP,
        503,
        Answer(b"<html>"),
        {"access_token": "a\r\nb"},
        [1],
        Answer({"error": "invalid_client"}, 401),
    ],
)
def test_with_no_token_a_write_fails_and_is_not_in_doubt(using, world, answer):
    office = using("banco")
    world.first("/token", *[answer] * 3)
    assert office.visitor("clientes").call("pagar") == office.talcual.text("failed")
    assert [row.status for row in office.talcual.rows("writes")] == ["failed"]
    assert not world.hits("/pay")
    assert [row.claim for row in office.talcual.rows("connections")] == [None]


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(
    "second",
    [404, Answer(b"<html>"), {"data": [], "cursor": 2}, {"data": "x"}, [], Answer(b"", 204)],
)
def test_a_page_that_fails_gives_no_partial_answer(using, world, second):
    office = using("banco")
    world.first("/payments", {"data": [1], "cursor": 2}, second)
    said = office.visitor("clientes").call("pagos")
    assert said == office.talcual.text("not_found" if second == 404 else "failed")


def test_many_workers_renew_a_rotating_token_once(office, clock):
    office.connect("archivo")
    talcual, stale = office.talcual, office.connection("archivo").token()
    workers = [Services(talcual.settings) for _ in range(3)]
    together = threading.Barrier(9)

    def token(services, rejected):
        mine = OAuthConnection(
            services.catalog.live(),
            "archivo",
            "",
            services.database,
            services.vault,
            services.client,
        )
        together.wait()
        return mine.token(rejected)

    with ThreadPoolExecutor(9) as pool:
        (renewed,) = set(pool.map(token, workers * 3, [stale] * 9))
        clock.skip(LIFETIME)
        (again,) = set(pool.map(token, workers * 3, [None] * 9))
    for services in workers:
        services.database.close()
    assert len({stale, renewed, again}) == 3
    assert office.provider.grants == ["authorization_code", "refresh_token", "refresh_token"]


def test_a_dead_workers_claim_runs_out(office, clock):
    connection = office.connection("banco")
    assert office.talcual.database.write(
        oauth_tokens.claim, connection.key, None, "dead", CLAIM_SECONDS
    )
    clock.skip(CLAIM_SECONDS + 1)
    assert connection.token() in office.provider.access


def test_a_renewal_does_not_undo_a_disconnection(office, world):
    office.connect("archivo")
    connection = office.connection("archivo")

    def disconnected_meanwhile(request):
        office.talcual.database.write(oauth_tokens.remove, "archivo", "")
        return office.provider.token(request)

    world.first("/token", disconnected_meanwhile)
    connection.token(connection.token())
    assert not connection.is_connected


def test_tokens_survive_a_new_key_and_not_a_new_address(office):
    office.connect("archivo")
    talcual, key = office.talcual, new_key()
    both, new = (
        Vault(type(talcual.settings)(_env_file=None, secret_key=keys))
        for keys in (f"{key},{KEY}", key)
    )
    talcual.database.write(both.rotate)
    assert "refresh_token" in new.unseal(talcual.rows("connections")[0].sealed)

    before = talcual.rows("connections")[0].fingerprint
    release = talcual.services.catalog.live()
    release.definition.integrations["archivo"].base_url = "http://127.0.0.1:9"
    assert office.connection("archivo").key.fingerprint != before
    assert not office.connection("archivo").is_connected


def test_a_revoked_grant_asks_its_person_to_connect_again(office, clock):
    ana = office.staff("asistente", connects=["correo"])
    office.provider.refresh.clear()
    clock.skip(LIFETIME)
    assert [ana.call("buscar_correo") for _ in "12"] == [office.talcual.text("not_connected")] * 2
    assert office.provider.grants.count("refresh_token") == 1


def test_connect_and_disconnect(office):
    ana, eva = (logged_in(office.talcual, "agent", name) for name in ("ana", "eva"))
    assert "archivo" not in ana.get("/connections/").text
    assert ana.post("/connections/archivo/connect").status_code == 404
    back = office.consent(
        ana.post("/connections/crm/connect").headers["Refresh"].partition("url=")[2]
    )
    assert eva.get(back).status_code == ana.get(back + "x").status_code == 400
    assert "crm quedó conectada" in ana.get(back, follow_redirects=True).text
    assert ana.get(back).status_code == 400
    assert [office.connection("crm", name).is_connected for name in ("ana", "eva")] == [True, False]

    eva.post("/connections/crm/disconnect")
    assert office.connection("crm", "ana").is_connected
    ana.post("/connections/crm/disconnect")
    assert not office.talcual.rows("connections")
    assert {"connection.connect", "connection.disconnect"} <= {
        row.action for row in office.talcual.rows("audit")
    }


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("spoil", ["error=access_denied&c=", "code=wrong&c="])
def test_a_refused_consent_is_explained(office, spoil):
    admin = logged_in(office.talcual)
    back = office.consent(
        admin.post("/connections/archivo/connect").headers["Refresh"].partition("url=")[2]
    )
    assert (
        "archivo no se conectó"
        in admin.get(back.replace("code=", spoil), follow_redirects=True).text
    )
    assert not office.connection("archivo").is_connected


def test_a_removed_person_takes_their_tokens_along(office):
    office.staff("ventas", connects=["crm"])
    office.talcual.database.write(users.remove, "ana")
    assert not office.talcual.rows("connections")


@pytest.mark.parametrize("database_url", [None])
def test_a_next_address_that_echoes_the_key_still_works(using, world):
    changes = """
integrations: {erp: {auth: {query: key}}}
tools: {pagos: {integration: erp, request: {url: /list, pages: {items: data, next: link, parameter: null}}}}
"""
    office = using("erp")
    office.talcual.publish(definition(changes))
    world.first("/list", {"data": [1], "link": f"list?key={CLIENT_SECRET}&page=2"}, {"data": [2]})
    assert office.visitor("clientes").call("pagos") == "Tienes 2 pagos."
    assert world.hits("/list")[1].target == f"/api/list?page=2&key={CLIENT_SECRET}"
