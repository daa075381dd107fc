"""A new chat brings no more guesses than its network has left."""

import pytest

from tests.support.businesses import accounts
from tests.support.businesses.accounts import PINS, account_of, last_code, other_than
from tests.support.users.site_chat import SECRET, Visitor, token

on_sqlite = pytest.mark.parametrize("database_url", [None])
CHANNEL = "channels: {sitio: {type: web, bot: soporte, sites: a.com, portal_secret: %s, %s}}"


@pytest.fixture
def business(deploy, world):
    accounts.serve_accounts(world)
    world.route("/accounts/001.+", lambda request: {"id": account_of(request)})

    def business(limits, way="nip", **settings):
        return deploy(accounts.DEFINITION % way + CHANNEL % (SECRET, limits), **settings)

    return business


def reaches(visitor, contract):
    visitor.post("saldo")
    return visitor.say(f"contrato {contract}")[-1] == f"Deuda de {contract}."


def test_the_chats_of_an_address_share_its_accounts(business, world, clock):
    talcual = business("accounts_per_address: 2")
    assert not reaches(Visitor(talcual), "009999")  # a miss takes no place
    world.first("/accounts/001009", *[503] * 5)
    assert not reaches(Visitor(talcual), "001009")  # nor does an outage
    tried = ["001001", "001002", "001003", "001001"]
    assert [reaches(Visitor(talcual), one) for one in tried] == [True, True, False, True]
    assert not world.hits("/accounts/001003")
    assert reaches(Visitor(talcual, address="192.0.2.2"), "001003")
    assert "192.0.2" not in talcual.dump()
    clock.skip(24 * 3600 + 1)
    assert reaches(Visitor(talcual), "001004")


@on_sqlite
def test_guesses_made_side_by_side_gain_nothing(business, world):
    talcual, contracts = business("accounts_per_address: 1"), ["001001", "001002"]
    late = Visitor(talcual)

    def while_the_first_is_looked_up(request):
        assert not reaches(late, contracts[1])
        return {"id": contracts[0]}

    world.first("/accounts/001001", while_the_first_is_looked_up)
    assert reaches(Visitor(talcual), contracts[0]) and not world.hits("/accounts/001002")
    assert late.view()["messages"][-1]["text"] == talcual.text("locked")


@on_sqlite
def test_no_address_that_a_visitor_can_choose_is_a_new_network(business):
    talcual = business("accounts_per_address: 1", trusted_proxies="10.0.0.1")
    contracts = (f"0010{number:02}" for number in range(99))

    def reached(*places):
        return [reaches(Visitor(talcual, "", *place), next(contracts)) for place in places]

    assert reached(["2001:db8::1"], ["2001:db8::2"]) == [True, False]
    assert reached(*([f"2001:db8:0:{n}::1"] for n in range(1, 5))) == [True] * 3 + [False]
    assert reached(["2001:db8:1::1"]) == [True]
    assert reached(["8.8.4.4", "192.0.2.1"], ["::ffff:8.8.4.4", "192.0.2.2"]) == [True, False]
    forwarded = ["192.0.2.3", "192.0.2.4, 192.0.2.3", "192.0.2.4"]
    assert reached(*(["10.0.0.1", one] for one in forwarded)) == [True, False, True]


@on_sqlite
def test_wrong_pins_count_for_the_address_and_right_ones_do_not(business, world, clock):
    talcual = business("strikes_per_address: 2")

    def types(pin, contract="004417", **who):
        visitor = Visitor(talcual, **who)
        visitor.say("mis papeles")
        visitor.say(contract)
        return visitor.say(pin) == [f"Papeles de {contract}."]

    assert [types(PINS["004417"]) for _ in range(3)] == [True] * 3
    assert not any(types("1112223", contract) for contract in PINS)
    assert len(world.hits("/nip")) == 3 + 2
    assert types(PINS["004417"], address="192.0.2.2")
    user = Visitor(talcual, token(id="004417"))
    user.say("mis papeles")
    assert user.say(PINS["004417"]) == ["Papeles de 004417."]
    clock.skip(3601)
    assert types(PINS["004417"])


@on_sqlite
def test_codes_sent_and_wrong_codes_count_for_the_address(business, world):
    talcual = business("strikes_per_address: 3", "codigo")

    def asks():
        visitor = Visitor(talcual)
        visitor.say("mis papeles")
        visitor.say("004417")
        return visitor

    for _ in range(3):
        assert asks().say(last_code(world)) == ["Papeles de 004417."]
    asks().say(other_than(last_code(world)))
    honest, _ = asks(), asks()
    assert len(world.hits("/sms")) == 3 + 2
    assert honest.say(last_code(world)) == ["Papeles de 004417."]


@on_sqlite
def test_a_list_to_choose_from_counts_as_an_account(deploy, world):
    talcual = deploy(
        CHANNEL
        % (SECRET, "accounts_per_address: 1")
        + "\ntools: {buscar: {parameters: {dni: {required: true, ask: '¿DNI?'}}, choose: '{{calle}}',"
        " request: {url: 'http://WORLD/people/{{dni}}'}, grants: identified}}"
        "\nbots: {soporte: {verify_with: [buscar]}}"
    )
    world.route("/people/.+", lambda request: [{"calle": "Olmo 1"}, {"calle": "Pino 2"}])
    for dni in ("111", "222"):
        visitor = Visitor(talcual)
        visitor.say("saldo")
        visitor.say(dni)
    assert len(world.hits("/people/111")) == 1 and not world.hits("/people/222")
