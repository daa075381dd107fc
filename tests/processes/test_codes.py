import pytest

from tests.support.businesses import accounts
from tests.support.businesses.accounts import ANA, last_code, other_than


@pytest.mark.parametrize("database_url", [None])
def test_killing_every_process_buys_no_more_tries_at_a_code(serve, world):
    accounts.serve_accounts(world)
    talcual = serve(accounts.DEFINITION % "codigo", workers=2)
    ana = talcual.customer(phone=ANA)
    assert ana.say("mis papelez") == [talcual.text("ask_code")]
    code = last_code(world)
    assert ana.say(other_than(code)) == ana.say(other_than(code, 2)) == [talcual.text("wrong_code")]
    talcual.program.kill()
    talcual.start()
    assert ana.say(other_than(code, 3)) == [talcual.text("not_verified")]
    assert ana.say(code) == [talcual.text("expired")] and not world.hits("/private")
