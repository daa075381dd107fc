from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.ops import replay
from bot.runs import tool_runs
from bot.store.accounts import idempotency_keys
from tests.support.stand_ins.fake_services import DROP
from tests.support.users.channel_drivers import Sms, Telegram


def of(customer, **more):
    return {"phone": f"+{customer.phone}", **more}


def test_a_payment_notice_is_text_within_the_window_and_the_template_after(api, talcual, clock):
    ana = talcual.customer()
    ana.say("saldo")
    ran = api.run("pago_recibido", of(ana), monto="1249.50")
    assert (ran["outcome"], [one["status"] for one in ran["messages"]]) == ("done", ["sent"])
    assert ran["reply"] == ["Recibimos $1249.50."]
    clock.skip(25 * 3600)
    api.run("pago_recibido", {"conversation_id": ana.conversation.id}, monto="10.00")
    assert ana.heard[1:] == ["Recibimos $1249.50.", "pago_recibido"]


def test_a_reply_that_may_not_leave_is_reported_as_held(api, talcual, clock):
    ana, beto = talcual.customer(phone="5215512345678"), talcual.customer()
    ana.say("stop"), beto.say("saldo")
    (notice,) = api.run("pago_recibido", {"phone": "+52 55 1234 5678"}, monto=1)["messages"]
    clock.skip(25 * 3600)
    (balance,) = api.run("saldo", of(beto))["messages"]
    assert [(one["status"], one["error"]) for one in (notice, balance)] == [
        ("held", "opted_out"),
        ("held", "window_closed"),
    ]
    assert len(ana.heard) == len(beto.heard) == 1


def test_a_customer_who_never_wrote_answers_in_the_same_conversation(api, talcual):
    stranger = {"phone": "+525512345678"}
    assert api.run("saldo", stranger | {"deliver": False})["outcome"] == "done"
    assert api.get("/conversations").json["data"] == []
    refused = api.post(
        "/tools/pago_recibido/run", {"parameters": {"monto": 1}, "customer": stranger}
    )
    assert refused.json["error"]["field"] == "customer.channel"
    ran = api.run("pago_recibido", stranger | {"channel": "main"}, monto=1)
    assert [(one["to"], one["type"]) for one in talcual.world.sent] == [
        ("+525512345678", "template")
    ]
    ana = talcual.customer(phone="5215512345678")
    assert ana.say("saldo") and ana.conversation.id == ran["conversation_id"]


@pytest.mark.parametrize("door", [Sms, Telegram])
def test_a_customer_is_reached_where_they_last_wrote(api, talcual, clock, door):
    ana = door(talcual)
    ana.arrive(), ana.say("saldo")
    clock.skip(25 * 3600)
    api.run("pago_recibido", of(ana), monto=5)
    assert ana.heard[-1] == "Recibimos $5." and not talcual.rows("incidents")


def test_the_call_consents_to_a_write_but_proves_no_level(api, talcual, world):
    ana = talcual.customer()
    ana.say("saldo")
    assert api.run("cancelar", of(ana, deliver=False))["reply"] == [
        "Servicio cancelado. Folio B-77."
    ]
    assert api.run("contrato", of(ana))["outcome"] == api.run("saldo")["outcome"] == "incomplete"
    assert len(ana.heard) == 1
    assert api.run("contrato", of(ana, verified=True))["outcome"] == "done"
    assert {one.person for one in talcual.rows("audit", action="tool.run")} == {"key:script"}


def test_a_key_runs_and_reads_only_its_own(api, talcual, script):
    other = script(talcual, name="other", tools=["saldo"])
    assert other.post("/tools/facturar/run").status_code == 403
    assert api.post("/tools/retirada/run").status_code == 404
    assert other.get(f"/runs/{api.run('facturar', cuenta='A')['id']}").status_code == 404


def test_an_unknown_write_blocks_only_the_same_write(api, world, talcual):
    world.first("/invoices", DROP)
    runs = [("A", "738291"), ("A", "738291"), ("A", "111222"), ("B", "738291")]
    ran = [api.run("facturar", cuenta=account, pin=pin) for account, pin in runs]
    assert [one["outcome"] for one in ran] == ["unknown", "blocked", "done", "done"]
    assert ran[-1]["result"] == {"folio": 93000012345678901234}
    assert len(world.hits("/invoices")) == 3 and "738291" not in talcual.dump()


@pytest.mark.parametrize(
    ("tool", "was_done", "outcome"),
    [("cancelar", True, "done"), ("cancelar", False, "failed"), ("despedir", True, "incomplete")],
)
def test_an_unknown_run_reports_how_it_was_settled(
    deploy, definition, script, world, tool, was_done, outcome
):
    talcual = deploy(definition + "  despedir: {requires: cancelar, reply: Adiós}")
    api, ana = script(talcual, tools=[tool]), {"phone": "+525512345678", "deliver": False}
    world.first("/cancellation", DROP)
    runs = [api.run(tool, ana), api.run(tool, ana)]
    assert [one["outcome"] for one in runs] == ["unknown", "blocked"]
    (letter,) = talcual.rows("incidents")
    replay.settle_write(talcual.services, letter.id, "eva", was_done, tell=False)
    assert [api.get(f"/runs/{one['id']}").json["outcome"] for one in runs] == [outcome, "blocked"]
    assert len(world.hits("/cancellation")) == 1


def test_twin_requests_make_one_write(api, talcual, world):
    def call(_):
        headers, body = api.key | {"Idempotency-Key": "k"}, {"parameters": {"cuenta": "A"}}
        client = talcual.app.test_client()
        return client.post("/api/v1/tools/facturar/run?wait=0", headers=headers, json=body).json[
            "id"
        ]

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(call, range(6)))) == 1
    assert api.run("facturar", once="k", cuenta="A")["outcome"] == "done"
    reused = api.post("/tools/facturar/run", {"parameters": {"cuenta": "B"}}, once="k")
    assert (reused.status_code, reused.json["error"]["code"]) == (409, "key_reused")
    assert len(world.hits("/invoices")) == 1


def test_a_key_is_kept_only_with_its_effect_and_only_for_a_week(api, talcual, monkeypatch, clock):
    def fail(*_):
        raise talcual.database.errors[-1]("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(tool_runs, "enqueue", fail)
        failed = api.post("/tools/facturar/run", {"parameters": {"cuenta": "A"}}, once="k")
    assert failed.json["error"]["code"] == "service_unavailable"
    assert api.run("facturar", once="k", cuenta="A")["outcome"] == "done"
    for days, left in ((6, 1), (2, 0)):
        clock.skip(days * 86400)
        talcual.database.write(idempotency_keys.forget_old)
        assert len(talcual.rows("api_requests")) == left
