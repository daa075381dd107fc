"""One turn that runs several tools, or several writes."""

import time

import pytest

from bot.llm.client import FAILURES_TO_REST
from bot.processor import process_now
from bot.store.messaging import leases
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import completion
from tests.tools.test_writes import REFERENCE

MAILING = """
bots: {soporte: {tools: [referencia, enviar], preapproved: [referencia, enviar]}}
tools:
  enviar:
    examples: [envíala por correo]
    integration: api
    requires: referencia
    request: {method: POST, url: /mail, body: {reference: "{{referencia.reference}}"}}
    reply: Enviada.
    direct: true
"""


@pytest.mark.parametrize("order", [1, -1])
def test_a_write_that_two_tools_stand_on_runs_once_a_turn(deploy, world, order):
    world.route("/api/mail", {"ok": True})
    ana = deploy(MAILING).customer()
    assert (
        ana.say(*["quiero pagar", "envíala por correo"][::order])
        == [REFERENCE, "Enviada."][::order]
    )
    assert (len(world.hits("/references")), len(world.hits("/mail"))) == (1, 1)


def test_one_tool_with_other_values_still_writes_twice(deploy, world):
    world.script["dos cosas"] = [("ticket", {"detalle": "tele"}), ("ticket", {"detalle": "red"})]
    ana = deploy(model=True).customer()
    assert ana.say("dos cosas") == ["Ticket T-501 abierto.", "Ticket T-502 abierto."]


def test_a_prerequisite_write_is_reported_when_the_rest_fails(deploy, world):
    world.route("/api/mail", 422)
    talcual = deploy(MAILING)
    heard = talcual.customer().say("envíala por correo")
    assert heard == ["Listo: Referencia de pago.", talcual.text("failed")]


def test_a_failed_request_does_not_lose_the_next_one(talcual, world):
    world.route("/api/customers/[^/]+/balance", 500)
    heard = talcual.customer().say("saldo", "quiero pagar", "quiero reportar una falla")
    assert heard == [talcual.text("failed"), "¿Qué pasa?"]


def test_a_look_up_on_the_way_to_a_direct_answer_says_nothing(deploy, world):
    talcual = deploy("tools: {plan: {reply: null}}", model=True)
    world.first("/completions", completion(("plan", {})), completion(("saldo", {})))
    assert talcual.customer().say("a ver, dime una cosa") == [BALANCE]


def test_a_write_is_reported_although_the_next_card_is_cancelled(deploy, world):
    talcual = deploy("tools: {ticket: {direct: false}}", model=True)
    moves = ("ticket", {"detalle": "x"}), ("cancelar", {})
    world.first("/completions", *map(completion, moves))
    ana = talcual.customer()
    ana.say("a ver, dime una cosa")
    ana.say("no")
    assert ana.heard.count("Ticket T-501 abierto.") == 1


@pytest.mark.parametrize(("status", "rests"), [(400, False), (413, False), (401, True)])
def test_prompts_that_the_model_refuses_do_not_rest_it_for_others(deploy, world, status, rests):
    talcual = deploy(model=True)
    world.first("/completions", *[status] * FAILURES_TO_REST)
    for _ in range(FAILURES_TO_REST):
        talcual.customer().say("a ver, dime una cosa")
    assert talcual.services.model.is_resting == rests


def test_a_command_keeps_its_lease_during_a_long_call(talcual, world, monkeypatch):
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.3)
    ana = talcual.customer()

    def slowly(request):
        began = time.time()
        until(lambda: ana.conversation.lease_until > began + 0.6, seconds=10)
        return {"amount": 1}

    world.route("/api/customers/[^/]+/balance", slowly)
    ana.post("saldo")
    process_now(talcual.services, ana.conversation.id)
    assert ana.heard == ["Ana, debes $1.00."]
