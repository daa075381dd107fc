"""What an API's less usual answers mean."""

import pytest

from tests.support.businesses.sample import PIN
from tests.support.stand_ins.fake_services import Answer
from tests.tools.test_writes import report, unknown

pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.mark.parametrize("effect", ["read", "write"])
@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("valid", {"valid": False}),
        ("valid", {"valid": 0}),
        ("valid", {"valid": "false"}),
        ("valid", Answer(b"Wrong PIN")),
        ("results.0", {"results": []}),
        ("score > 1", {}),
        ("null", []),
    ],
)
def test_an_answer_that_finds_nobody_grants_nothing(deploy, world, effect, path, answer):
    talcual = deploy(f"""
bots: {{soporte: {{preapproved: [pin_correcto]}}}}
tools: {{pin_correcto: {{effect: {effect}, error_when: null, response_path: {path}}}}}
""")
    world.first("/pin", answer)
    ana = talcual.customer()
    ana.say("quiero ver mi contrato")
    ana.say("111111")
    assert (len(world.hits("/pin")), world.hits("/contract")) == (1, [])


def test_a_write_may_grant_by_its_status_alone(deploy, world):
    talcual = deploy("""
bots: {soporte: {preapproved: [pin_correcto]}}
tools: {pin_correcto: {effect: write, error_when: null}}
""")
    world.first("/pin", Answer(b"", 204))
    ana = talcual.customer()
    ana.say("quiero ver mi contrato")
    assert ana.say(PIN) == [f"Contrato de C{ana.phone}."]


def test_a_write_whose_303_leads_nowhere_is_unknown(talcual, world):
    world.first("/tickets", Answer(b"", 303, {"Location": "/api/not-there-yet"}))
    assert report(talcual.customer()) == [unknown(talcual)]


def test_a_write_answered_with_204_has_no_body_for_error_when(deploy, world):
    talcual = deploy("tools: {ticket: {error_when: \"status != 'ok'\"}}")
    world.first("/tickets", Answer(b"", 204))
    assert report(talcual.customer()) == ["Listo: Reportar una falla."]


@pytest.mark.parametrize("rule", ["error != null", "error != none", "error is not none"])
@pytest.mark.parametrize("rest", [{}, {"error": None}])
def test_null_and_absent_are_alike_in_a_test(deploy, world, rule, rest):
    talcual = deploy(f"tools: {{ticket: {{error_when: {rule}}}}}")
    world.first("/tickets", {"folio": "T-1", **rest}, {"error": "no"})
    assert report(talcual.customer()) == ["Ticket T-1 abierto."]
    assert report(talcual.customer()) == [talcual.text("failed")]


@pytest.mark.parametrize(
    "rule",
    [
        "saldo.amount == 0",
        "saldo.amount <= 0",
        "saldo.amount in [0, null]",
        "[saldo.billed, saldo.paid] | max == saldo.paid",
        "0 <= saldo.amount < 1",
        "saldo.paid >= saldo.billed",
        "[saldo] | selectattr('amount', 'eq', 0) | list",
    ],
)
def test_amounts_sent_as_text_are_compared_by_value(deploy, world, rule):
    talcual = deploy(f'tools: {{referencia: {{refuse: {{when: "{rule}", reply: No debes.}}}}}}')
    world.first("/balance", {"amount": "0.00", "paid": "1000.00", "billed": "999.00"})
    assert talcual.customer().say("quiero pagar") == ["No debes."]


def test_a_reference_that_holds_a_sensitive_number_keeps_its_digits(deploy, world):
    talcual = deploy("""
tools:
  referencia:
    parameters: {cedula: {required: true, sensitive: true, pattern: "[0-9]{8}"}}
    reply: "{{reference}} {{echo}}"
""")
    world.first("/references", {"reference": "930052123456017", "echo": "CC52123456"})
    ana = talcual.customer()
    ana.say("quiero pagar")
    assert ana.say("52123456") == ["930052123456017 CC••••••"]


@pytest.mark.parametrize("field", ["error_when: amount > 100", "response_path: amount | round"])
def test_thousands_in_an_answer_do_not_pass_for_units(deploy, world, field):
    saldo = f"{{{field}, reply: Al día.}}"
    talcual = deploy(f"bots: {{soporte: {{locale: es_CL}}}}\ntools: {{saldo: {saldo}}}")
    world.first("/balance", {"amount": "15.000"}, {"amount": "15"})
    assert talcual.customer().say("saldo") == [talcual.text("failed")]
    assert talcual.customer().say("saldo") == ["Al día."]
