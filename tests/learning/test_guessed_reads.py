import pytest

from tests.support.businesses.sample import BALANCE

pytestmark = pytest.mark.parametrize("database_url", [None])
LIKELY_WORDS = "me dices mi saldo"


def test_with_no_model_a_likely_read_is_answered_with_the_menu_beside_it(talcual):
    ana = talcual.customer()
    assert ana.say(LIKELY_WORDS) == [BALANCE] and ana.options == ["Otra cosa"]
    ana.tap("Otra cosa")
    assert "Referencia de pago" in ana.options
    assert ana.say("saldo") == [BALANCE] and not ana.options


def test_a_read_that_costs_money_is_only_suggested(deploy, world):
    ana = deploy("tools: {saldo: {cost: 0.5}}").customer()
    ana.say(LIKELY_WORDS)
    assert "Consultar saldo" in ana.options and not world.hits("/balance")
