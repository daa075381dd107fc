"""Results and verdicts that come late, fail, or are for another account."""

from typing import get_args, get_type_hints

import pytest

from bot.inbox import agent_runs, routing
from bot.runs import tool_runs
from bot.store.messaging import messages
from bot.tools.outcomes import Declined
from bot.web.console.inbox.values import shape_of
from tests.support.businesses import sample
from tests.support.businesses.sample import BALANCE
from tests.support.stand_ins.fake_services import graph_error
from tests.support.users.agents import Agent
from tests.support.users.customers import receipt

APPROVAL = "tools: {cancelar: {approval: agent}}"


def last(talcual, **equal):
    return max(talcual.rows("messages", **equal))


def test_an_agent_runs_a_tool_on_the_customers_other_contract(deploy, world):
    talcual = deploy("tools: {cliente: {response_path: results, choose: '{{id}}'}}")
    world.route("/api/customers", {"results": [{"id": one, "name": one} for one in ("C1", "C2")]})
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("saldo")
    ana.tap("C1")
    assert "El cliente eligió C1" in eva.sees(ana, "customer")
    eva.do(ana, "tools/referencia", other_account="yes")
    eva.answer(ana, "choose", value="1")
    assert "Su cuenta C2" in eva.sees(ana)
    eva.answer(ana, "approve")
    assert world.hits("/C2/references") and not world.hits("/C1/references")
    eva.run(ana, "saldo")
    assert eva.answer(ana, "send")[0].startswith("C1,")


def test_an_account_that_the_phone_does_not_find_is_typed(deploy, world):
    talcual = deploy(sample.BY_CUSTOMER)
    world.route("/api/contracts/004417", {"id": "C9"})
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("saldo")
    eva.do(ana, "tools/contrato", other_account="yes")
    eva.answer(ana, "supply", value="004417")
    eva.answer(ana, "vouch")
    assert eva.answer(ana, "send") == ["Contrato de C9."]


def test_an_old_result_must_be_run_again(talcual, world, clock, eva, ana):
    eva.run(ana, "saldo")
    click = eva.card(ana, "send")
    clock.skip(3600)
    world.first("/balance", {"amount": 0})
    assert "antiguo" in eva.post(**click).json["error"]
    assert "Volver a ejecutar" in (thread := eva.sees(ana)) and "Enviar tal cual" not in thread
    eva.do(ana, f"{click['path']}/again")
    assert "$0.00" in eva.answer(ana, "send")[0]


def test_a_writes_result_lasts_a_day_and_is_not_offered_again(clock, eva, ana):
    eva.run(ana, "referencia")
    eva.answer(ana, "approve")
    clock.skip(3600)
    assert "Enviar tal cual" in eva.sees(ana)
    clock.skip(24 * 3600)
    assert "antiguo" in (thread := eva.sees(ana)) and "Volver a ejecutar" not in thread


@pytest.mark.parametrize("closes", [True, False])
def test_a_failed_send_comes_back_and_is_sent_again_once(talcual, world, eva, ana, closes):
    eva.run(ana, "saldo")
    eva.answer(ana, "send")
    if closes:
        eva.do(ana, "owner", move="close")
    talcual.deliver(receipt(ana.received[-1], "failed", errors=[{"code": 131026}]))
    routing.route(talcual.services)
    listed = eva.look(view="mine")["parts"]["list"]
    assert all(part in listed for part in ("No entregado", "hourglass", "Sin leer"))
    assert "Reenviar" in (thread := eva.sees(ana)) and "Enviado tal cual" not in thread
    path = f"resend/{last(talcual, status='failed').id}"
    assert eva.do(ana, path) == [BALANCE] and eva.post(ana, path).status_code == 409
    routing.route(talcual.services)
    assert "Enviado tal cual" in eva.sees(ana) and eva.look()["owed"] == 0


def test_a_failed_send_comes_back_once_and_an_old_result_is_not_resent(
    talcual, world, clock, eva, ana
):
    eva.run(ana, "saldo")
    world.first("/messages", graph_error(131026))
    assert eva.answer(ana, "send") == []
    routing.route(talcual.services)
    clock.skip(3600)
    assert "antiguo" in eva.post(ana, f"resend/{last(talcual, status='failed').id}").json["error"]
    eva.do(ana, "owner", move="close")
    routing.route(talcual.services)
    assert ana.conversation.status == "closed"


@pytest.mark.parametrize("move", ["approve", "reject"])
def test_a_verdict_asks_about_a_colleague_and_warns_of_a_closed_window(deploy, clock, move):
    talcual = deploy(APPROVAL)
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("quiero cancelar el servicio")
    Agent(talcual, "leo").do(ana, "owner", move="take")
    assert "ventana" not in eva.sees(ana, "pending")
    clock.skip(3 * 24 * 3600)
    assert "hasta que vuelva a escribir" in eva.sees(ana, "pending")
    assert eva.post(**eva.card(ana, move)).json["holder"] == "leo"
    eva.answer(ana, move, overrules="leo")
    assert ana.conversation.assignee == "leo" and eva.listed(view="approvals") == []


@pytest.mark.skipif(
    "withdrawn" not in get_args(get_type_hints(Declined)["why"]), reason="nothing withdraws one"
)
@pytest.mark.parametrize("move", ["approve", "reject"])
@pytest.mark.parametrize("during_the_click", [True, False])
def test_a_withdrawn_request_is_not_decided(deploy, world, monkeypatch, move, during_the_click):
    talcual = deploy(APPROVAL)
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("quiero cancelar el servicio")
    click, row, decide = (
        eva.card(ana, move),
        last(talcual, kind="run"),
        agent_runs.PendingRun._decide,
    )

    def withdraw(db):
        tool_run = tool_runs.tool_run_of(row)
        tool_run.outcome = Declined("cancelar", "withdrawn")
        messages.change(db, row.id, payload=tool_run, status="finished")

    if during_the_click:
        monkeypatch.setattr(
            agent_runs.PendingRun,
            "_decide",
            lambda run, to: withdraw(run.agent.db) or decide(run, to),
        )
    else:
        talcual.database.write(withdraw)
        assert "El cliente retiró" in eva.sees(ana)
    assert "El cliente retiró" in eva.post(**click).json["error"]
    talcual.settle()
    assert not world.hits("/cancellation")


@pytest.mark.parametrize("database_url", [None])
def test_a_pattern_is_put_into_words_or_left_out(talcual):
    shapes = {
        r"^\d{8,10}$": "de 8 a 10 dígitos",
        r"F\.-[A-Z][0-9]+": "“F.-” + una mayúscula + 1 o más dígitos",
        r"[A-Z]{4}\d{6}": "4 mayúsculas + 6 dígitos",
    } | dict.fromkeys((r"A?\d", r"AB{2}", r"\d|x", r"[^@]+@.+", r"\d{2,}", r"\s\d", r"\d+?"))
    with talcual.app.extensions["apps"].named("console").test_request_context("/inbox/"):
        assert {pattern: shape_of(pattern) for pattern in shapes} == shapes
