"""A level opens the customer's own account, and typing opens only a few."""

import pytest

from bot.definition.models.errors import DefinitionError
from bot.definition.versions import loading
from bot.definition.versions.publish import publish
from tests.support.businesses import accounts, sample
from tests.support.businesses.accounts import ANA, PINS
from tests.support.users.studio import Editor

pytestmark = pytest.mark.parametrize("database_url", [None])

INVOICE = (
    (accounts.DEFINITION % "nip").replace("[deuda,", "[factura, deuda,")
    + """
  duenio:
    verification: none
    parameters: {numero: {required: true}}
    request: {url: "http://WORLD/accounts/{{numero}}"}
  factura:
    examples: [mi factura]
    verification: verified
    parameters: {numero: {required: true, ask: "¿Cuál?"}}
    reply: "Factura de {{id}}."
    direct: true
    %s
"""
)
READ = 'request: {url: "http://WORLD/accounts/{{numero}}/invoice"}'
WRITE = READ.replace("{url", "{method: POST, url")
SAME_OWNER = "error_when: id != customer.id"


def invoice(*lines):
    return INVOICE % "\n    ".join(lines)


@pytest.fixture(autouse=True)
def api(world):
    accounts.serve_accounts(world)


def verified(talcual):
    ana = talcual.customer(phone=ANA)
    ana.say("mis papeles", PINS["004417"])
    return ana


@pytest.mark.parametrize(
    "lines",
    [
        [READ],
        [WRITE],
        ['request: {url: "http://WORLD/invoices"}'],  # the value goes in the query
        [READ, "requires: por_telefono"],
        [READ, "refuse: {when: customer.blocked, reply: x}"],
        [READ, "error_when: not customer"],
        [READ, "error_when: customer.phone != phone"],
        [WRITE, SAME_OWNER],
        ["requires: duenio", 'request: {url: "http://WORLD/invoices/{{duenio.id}}"}'],
    ],
)
def test_check_refuses_a_tool_that_nothing_ties_to_the_account(deploy, lines):
    with pytest.raises(DefinitionError, match=r"factura\.any_account: With numero, a customer"):
        deploy(invoice(*lines))


def test_nor_may_a_file_be_fetched_by_the_value_alone(deploy):
    file = 'reply: {file: "http://WORLD/accounts/{{input.numero}}/pdf"}'
    with pytest.raises(DefinitionError, match="any_account"):
        deploy(invoice().replace('reply: "Factura de {{id}}."', file))


@pytest.mark.parametrize(
    "lines",
    [
        [READ, SAME_OWNER],
        [READ, "refuse: {when: numero != customer.id, reply: No es tuya.}"],
        [READ, "requires: duenio", "refuse: {when: duenio.id != customer.id, reply: No es tuya.}"],
    ],
)
def test_a_tied_tool_serves_only_the_customers_own(deploy, lines):
    ana = verified(deploy(invoice(*lines)))
    ana.say("mi factura")
    (refusal,) = ana.say("007310")
    assert "007310" not in refusal
    ana.say("mi factura")
    assert ana.say("004417") == ["Factura de 004417."]


def test_any_account_says_that_it_is_meant(deploy):
    ana = verified(deploy(invoice(READ, "any_account: true")))
    ana.say("mi factura")
    assert ana.say("007310") == ["Factura de 007310."]


def test_a_look_ups_parameter_is_not_free_when_the_phone_stands_in_for_it(deploy, world):
    changes = invoice(READ.replace("numero", "contrato"), "requires: por_contrato")
    changes = changes.replace('parameters: {numero: {required: true, ask: "¿Cuál?"}}', "")
    world.script["la otra"] = ("factura", {"contrato": "007310"})
    talcual = deploy(changes, model=True)
    assert verified(talcual).say("la otra") == [talcual.text("other_account")]
    assert not world.hits("/invoice")


@pytest.mark.parametrize("request_", [READ, WRITE])
def test_one_that_was_published_before_is_declined_with_an_alarm(talcual, world, request_):
    data = sample.document(world, invoice(request_))
    how = {"source": "file", "author": "test", "environment": sample.SECRETS}
    talcual.database.write(publish, talcual.services.vault, data, loading.parsed(data), **how)
    talcual.services.catalog.refresh()
    ana = verified(talcual)
    assert ana.say("mi factura") == ana.say("mi factura") == [talcual.text("unavailable")]
    assert [(one.kind, one.reference) for one in talcual.rows("incidents")] == [
        ("untied_tool", "factura")
    ]
    assert ana.say("saldo") == ["Deuda de 004417."] and not world.hits("/invoice")


def test_the_studio_asks_for_it_beside_its_input(talcual):
    page = Editor(talcual).open("/tools/ticket")
    untied = {"entry.request.url": "/tickets/{{detalle}}"}
    assert "cuenta ajena" in page.save(untied).beside("entry.any_account")
    page.save(untied | {"entry.any_account": "true"})
    assert "any_account" in talcual.dump()


def test_a_stranger_reaches_three_accounts_a_day(deploy, world, clock):
    world.route("/accounts/001.+", lambda request: {"id": accounts.account_of(request)})
    talcual = deploy(accounts.DEFINITION % "nip")
    stranger = talcual.customer()

    def reads(contract):
        stranger.say("otro contrato")
        return stranger.say(contract)

    stranger.say("saldo")
    stranger.say("009999")  # a slip costs none
    assert stranger.say("001001") == ["Deuda de 001001."]
    assert reads("001002") + reads("001003") == ["Deuda de 001002.", "Deuda de 001003."]
    assert reads("001004") == [talcual.text("locked")] and not world.hits("/001004")
    assert reads("001001") == ["Deuda de 001001."]
    clock.skip(23 * 3600)
    assert stranger.say("saldo", "001004") == [talcual.text("locked")]
    clock.skip(3601)
    assert stranger.say("saldo", "001004") == ["Deuda de 001004."]


def test_the_limit_leaves_the_account_that_the_phone_finds(deploy, world):
    world.route("/accounts/001.+", lambda request: {"id": accounts.account_of(request)})
    talcual = deploy(accounts.DEFINITION % "nip", model=True)
    ana = talcual.customer(phone=ANA)
    ana.say("saldo")
    for number in range(1001, 1005):
        world.script[words := f"qué debe el contrato 00{number}"] = ("deuda", {})
        heard = ana.say(words)
    assert heard == [talcual.text("locked")] and ana.say("saldo") == ["Deuda de 004417."]
