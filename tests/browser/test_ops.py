import json

import pytest

from bot.ops import outgoing_webhooks
from bot.store.ops import incidents, metrics_rollup
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import DROP, graph_error
from tests.support.users.console import log_in, logged_in

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.mark.parametrize("database_url", [None])
def test_the_person_on_call_settles_a_write_and_replays_dead_letters(serve, world, page):
    from playwright.sync_api import expect

    server = serve()
    ana, *others = (server.customer() for _ in range(4))
    ana.say("quiero reportar una falla")
    world.first("/tickets", DROP)
    ana.say(MARKUP)
    for customer in others:
        world.first("/messages", graph_error(131009))
        customer.say("saldo")
    page.on("dialog", lambda question: question.accept())
    log_in(page, server, "/ops", "ops")
    expect(page.locator(".headline")).to_contain_text("Hay fallos por resolver")
    expect(page.locator(".chart.messages rect").first).to_be_attached(timeout=60_000)
    page.locator("#letters").click()

    write = page.get_by_role("row").filter(has_text="Escritura en duda: Reportar una falla")
    expect(write).to_contain_text(ana.phone)
    expect(write).to_contain_text(MARKUP)
    write.get_by_role("button", name="Sí se hizo").click()
    page.get_by_label("folio").fill("T-0042")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Ticket T-0042 abierto.")).to_be_visible()
    page.get_by_role("button", name="Enviar y resolver").click()
    until(lambda: ana.heard[-1] == "Ticket T-0042 abierto.")
    page.get_by_role("row").filter(has_text=others[0].phone).get_by_role("button").click()
    expect(page.get_by_role("alert")).to_have_text("Reintentados: 1.")
    page.get_by_label("Elegir todos").check()
    page.get_by_role("button", name="Reintentar los elegidos").click()
    expect(page.get_by_text("No hay fallos por resolver.")).to_be_visible()
    server.settle()
    assert [one.heard for one in others] == [[BALANCE]] * 3 and len(world.hits("/tickets")) == 1

    page.get_by_role("link", name="Controles").click()
    page.get_by_role("button", name="Detener saldo").click()
    expect(page.get_by_role("button", name="Reanudar saldo")).to_be_visible()
    until(lambda: server.customer().say("saldo") == [server.text("unavailable")])


def test_the_overview_says_who_waits_and_why(talcual, world, clock):
    world.first("/messages", graph_error(190, 401))
    ana, luis = talcual.customer(), talcual.customer()
    ana.say("saldo")
    luis.post("saldo")
    metrics_rollup.roll_up(talcual.database)
    client = logged_in(talcual, "ops")
    for query in ("", "?span=day", "?span=month&tool=saldo"):
        text = client.get(f"/ops{query}").text
        assert (
            text.index(ana.phone)
            < text.index("190: refused", text.index(ana.phone))
            < text.index(luis.phone)
        )
        assert "El canal main necesita atención" in text and "tool=saldo" in text
    client.post("/ops/outbox")
    talcual.settle()
    assert ana.heard == luis.heard == [BALANCE]
    (alarm,) = talcual.database.read(incidents.unsettled)
    answer = client.post("/ops/letters/dismiss", data={"id": [alarm.id, 999, "x", 10**30]})
    assert "Sin cambios (1): ya estaba resuelto." in client.get(answer.location).text
    assert "El canal main" not in client.get("/ops").text


def test_a_turn_is_found_by_whatever_is_at_hand(talcual, world):
    talcual.customer().say("hola")
    world.first("/balance", 503)
    ana = talcual.customer(phone="5215512345678")
    ana.say("quiero pagar")
    client, asked = logged_in(talcual, "ops"), talcual.rows("messages", author="customer")[-1]
    clues = ["+52 55 1234 5678", ana.user_id, asked.provider_id, world.sent[-1]["id"], "#2"]
    clues += [f"{ana.conversation.id}-{asked.id}", talcual.rows("writes")[0].key]
    for query in (*({"q": clue} for clue in clues), {"tool": "referencia", "outcome": "done"}):
        text = client.get("/ops/turns", query_string=query).text
        assert "/ops/turns/2" in text and "/ops/turns/1" not in text, query
    assert (
        "Ningún turno"
        in client.get("/ops/turns", query_string={"q": "9" * 40, "before": "-1"}).text
    )
    trace = client.get("/ops/turns/2").text
    assert "503 → 200" in trace and "quiero pagar" not in trace


def test_only_an_admin_exports_and_erases(talcual):
    ana = talcual.customer()
    ana.say("saldo")
    who, admin = {"who": ana.phone}, logged_in(talcual)
    assert logged_in(talcual, "ops").post("/ops/data/erase", data=who).status_code == 403
    assert BALANCE in admin.post("/ops/data/export", data=who).text
    assert "borradas: 1" in admin.post("/ops/data/erase", data=who, follow_redirects=True).text
    assert ana.phone not in talcual.dump()


def test_alerts_name_no_customer_and_a_flood_makes_one(deploy, world):
    talcual = deploy(
        alerts_url=f"{world.url}/alerts",
        webhook_secret="whsec_dGFsY3VhbC10ZXN0LXNlY3JldC0wMDAwMDAwMA==",
    )
    world.route("/alerts", {})
    world.route("/graph/.*/messages", graph_error(131042))
    customers = [talcual.customer() for _ in range(3)]
    for customer in customers:
        customer.say("saldo")
    outgoing_webhooks.send_due(talcual.services, "alerts")
    alerts = [json.loads(hit.body) for hit in world.hits("/alerts")]
    assert sorted(alert["text"] for alert in alerts) == [
        "talcual: channel alarm (main:131042). See /ops.",
        "talcual: failed send. See /ops.",
    ]
    assert customers[0].phone not in repr(alerts)
