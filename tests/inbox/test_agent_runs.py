from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.businesses import sample
from tests.support.businesses.sample import BALANCE, PIN
from tests.support.stand_ins.fake_services import DROP
from tests.support.users.agents import Agent

REFERENCE = "Tu referencia es 93000012345678901234."


def actions(talcual):
    return [(one.person, one.action, one.subject, one.version) for one in talcual.rows("audit")][1:]


def test_a_result_is_seen_first_then_sent_unchanged_and_the_model_never_has_it(deploy, world):
    talcual = deploy(model=True)
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("hola")
    assert eva.run(ana, "saldo") == []
    assert BALANCE in eva.sees(ana) and ana.conversation.status == "bot"
    send = eva.card(ana, "send", text="Debes $1", value="Debes $1")
    assert eva.do(**send) == [BALANCE]
    assert eva.post(**send).status_code == 409
    eva.do(ana, "owner", move="return")
    ana.say("cuéntame algo del clima de marte")
    assert world.prompts and "249" not in str(world.prompts)
    assert [action for _, action, *_ in actions(talcual)] == [
        "tool.run", "conversation.take", "tool.send", "conversation.return",
    ]  # fmt: skip


def test_a_write_shows_its_values_and_many_clicks_run_it_once(talcual, world, eva, ana):
    eva.run(ana, "referencia")
    assert "Integración api" in (card := eva.sees(ana)) and "amount 1249.50" in card
    assert not world.hits("/references")
    click, tabs = eva.card(ana, "approve"), [Agent(talcual) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        statuses = sorted(pool.map(lambda tab: tab.post(**click).status_code, tabs))
    talcual.settle()
    assert statuses == [204, 409, 409, 409] and len(world.hits("/references")) == 1
    assert eva.answer(ana, "send") == [REFERENCE]


def test_a_second_click_does_not_confirm_the_next_write(deploy, world):
    talcual = deploy("tools: {referencia: {requires: [saldo, cancelar]}}")
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("asesor")
    eva.run(ana, "referencia")
    click = eva.card(ana, "approve")
    eva.do(**click)
    assert eva.post(**click).status_code == 409
    assert len(world.hits("/cancellation")) == 1 and not world.hits("/references")


@pytest.mark.parametrize("then", ["cancel", "wait"])
def test_a_card_that_is_cancelled_or_old_runs_nothing(talcual, world, clock, eva, ana, then):
    eva.run(ana, "ticket", detalle="luz roja")
    click = eva.card(ana, "approve")
    assert (eva.answer(ana, "reject") if then == "cancel" else clock.skip(3600) or []) == []
    assert eva.post(**click).status_code == 409 and not world.hits("/tickets")
    assert ("Cancelado" if then == "cancel" else "Caducó") in eva.sees(ana)


def test_a_level_that_falls_short_needs_the_agents_word(talcual, world, eva, ana):
    eva.run(ana, "contrato")
    assert "verificado" in eva.sees(ana) and not world.hits("/contract")
    assert eva.post(**eva.card(ana, "approve")).status_code == 409
    eva.answer(ana, "vouch")
    assert f"Contrato de C{ana.phone}" in eva.sees(ana)
    assert ("eva", "tool.vouch", "contrato", 1) in actions(talcual)
    assert "Verificado" not in eva.sees(ana, "customer")


def test_only_tools_for_agents_are_offered_or_run(eva, ana):
    tools = eva.sees(ana, "tools")
    assert "La falla *" in tools and "Cancelar el servicio" not in tools
    assert eva.post(ana, "tools/cancelar").status_code == 409


def test_a_run_asks_for_a_choice_and_a_secret_that_is_never_stored(deploy, world):
    talcual = deploy(
        "tools: {cliente: {response_path: results, choose: '{{id}}'}, contrato: {requires: [cliente, pin_correcto]}}"
    )
    world.route("/api/customers", {"results": [{"id": "C1"}, {"id": "C2"}]})
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("asesor")
    assert eva.post(ana, "tools/contrato", **{"input.pin": "x"}).json == {
        "error": "pin debe tener 6 dígitos."
    }
    eva.run(ana, "contrato")
    assert "C1 C2" in eva.sees(ana)
    eva.answer(ana, "choose", value="1")
    assert "¿Cuál es tu PIN?" in eva.sees(ana)
    eva.answer(ana, "supply", value=PIN)
    assert eva.answer(ana, "send") == ["Contrato de C2."]
    assert f'"{PIN}"' not in talcual.dump()


def test_a_failed_or_unknown_run_says_so_and_has_nothing_to_send(world, eva, ana):
    world.first("/balance", 400)
    eva.run(ana, "saldo")
    assert "Falló. HTTP 400" in eva.sees(ana)
    world.first("/tickets", DROP)
    eva.run(ana, "ticket", detalle="luz roja")
    assert eva.answer(ana, "approve") == []
    assert "No lo repitas" in eva.sees(ana)
    assert eva.post(**eva.card(ana, "send")).status_code == 409
    eva.run(ana, "ticket", detalle="otra luz")
    eva.answer(ana, "approve")
    assert "No se inició" in eva.sees(ana) and eva.sees(ana).count("No lo repitas") == 1


def test_a_run_is_answered_only_in_its_own_conversation(talcual, eva, ana):
    other = talcual.customer()
    other.say("asesor")
    eva.run(ana, "saldo")
    assert eva.post(**eva.card(ana, "send") | {"customer": other}).status_code == 404


@pytest.mark.parametrize("move", ["approve", "reject"])
def test_the_customer_hears_how_their_request_was_answered(deploy, world, move):
    talcual = deploy("tools: {referencia: {approval: agent}}")
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("quiero pagar")
    talcual.publish("tools: {referencia: {approval: agent, reply: Otra}}")
    assert eva.listed(view="approvals") == [ana.conversation.id]
    card = eva.sees(ana, "pending")
    assert all(part in card for part in ("Acción Referencia de pago", "Integración api", "1249.50"))
    click, rejection = eva.card(ana, move), talcual.text("rejected", action="Referencia de pago")
    assert eva.do(**click) == [REFERENCE if move == "approve" else rejection]
    for late in ("approve", "reject", "send"):
        assert eva.post(**eva.card(ana, late)).status_code == 409
    assert len(world.hits("/references")) == (move == "approve")
    assert actions(talcual) == [("eva", f"tool.{move}", "referencia", 1)]
    assert eva.listed(view="approvals") == [] and ana.say("saldo") == [BALANCE]


def test_a_tools_template_stands_in_for_its_words_only_outside_the_window(deploy, clock):
    talcual = deploy(
        "tools: {saldo: {reply: ['Debes {{amount}}', {template: aviso, values: ['{{amount}}']}]}}"
    )
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("asesor")
    for expected in ("Debes 1249.50", "aviso"):
        eva.run(ana, "saldo")
        assert eva.answer(ana, "send") == [expected]
        clock.skip(25 * 3600)


def test_an_agent_types_the_code_that_the_customer_was_sent(deploy, world):
    talcual = deploy("""
tools:
  codigo: {integration: api, requires: cliente, sends_code: true, grants: verified, effect: read, request: {method: POST, url: /sms, body: {code: "{{code}}"}}}
  contrato: {requires: [cliente, codigo]}
""")
    world.route("/api/sms", {"sent": True})
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("asesor")
    eva.run(ana, "contrato")
    eva.answer(ana, "supply", value="1")
    assert "Ese código no es" in eva.sees(ana)
    eva.answer(ana, "supply", value=world.hits("/sms")[0].json["code"])
    assert eva.answer(ana, "send") == [f"Contrato de C{ana.phone}."]


@pytest.mark.parametrize("by_phone", [["C1"], ["C0", "C1"], []], ids=len)
def test_a_customer_whom_the_bot_never_identified_is_looked_up_first(deploy, world, by_phone):
    talcual = deploy(sample.BY_CUSTOMER)
    world.route("/api/customers", {"results": [{"id": one} for one in by_phone]})
    world.route("/api/contracts/004417", {"id": "C1"})
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("asesor")
    eva.run(ana, "contrato")
    if len(by_phone) > 1:
        eva.answer(ana, "choose", value="1")
    elif not by_phone:
        assert "¿Tu número?" in eva.sees(ana)
        eva.answer(ana, "supply", value="004417")
    assert not world.hits("/customers/C1/contract")
    eva.answer(ana, "vouch")
    assert eva.answer(ana, "send") == ["Contrato de C1."]
    assert "Sin identificar" in eva.sees(ana, "customer")


def test_a_look_up_that_breaks_or_finds_nobody_says_so(deploy, world):
    talcual = deploy(sample.BY_CUSTOMER)
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("asesor")
    world.first("/customers", 429)
    eva.run(ana, "contrato")
    assert "HTTP 429" in eva.sees(ana)
    talcual.publish(sample.BY_CUSTOMER.replace("[cliente, por_numero]", "[]"))
    eva.run(ana, "contrato")
    assert "verify_with" in eva.sees(ana) and not world.hits("/contract")
