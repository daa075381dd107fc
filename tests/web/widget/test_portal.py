import base64
import contextlib
import re
import time
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from joserfc import jws
from joserfc.jwk import OctKey

from bot.channels.web.tokens import InvalidToken, user_in
from bot.definition.models import yaml_io
from tests.support.businesses.integrations import DOCS, Office
from tests.support.businesses.sample import BALANCE
from tests.support.users.console import key_headers
from tests.support.users.site_chat import SECRET, Visitor, site, token

on_sqlite = pytest.mark.parametrize("database_url", [None])
PHONE = {"phone_number": "+52 55 1234 5678", "phone_number_verified": True}


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def test_a_portals_user_is_the_customer_on_any_device(deploy, world, clock):
    talcual = deploy(site())
    ana = Visitor(talcual, token())
    assert ana.say("saldo") == [BALANCE] and world.hits("/C7/balance")
    clock.skip(7200)
    assert ana.view()["messages"] == []
    later = Visitor(talcual, token())
    assert later.view()["messages"][-1]["text"] == BALANCE
    assert later.say("quiero pagar") == ["Tu referencia es 93000012345678901234."]
    assert Visitor(talcual, token(sub="u2")).view()["messages"] == []
    assert [row.name for row in talcual.rows("conversations")] == ["Ana"]


@on_sqlite
def test_the_level_and_the_account_are_those_of_the_last_token(deploy, world):
    talcual = deploy(site())
    ana = Visitor(talcual, token(level="verified"))
    assert ana.say("quiero ver mi contrato") == ["Contrato de C7."]
    ana.token = token(level="verified", id="C8")
    assert ana.say("quiero ver mi contrato") == ["Contrato de C8."]
    ana.token = token(id="C8")
    ana.say("quiero ver mi contrato")
    assert len(world.hits("/contract")) == 2


@on_sqlite
def test_being_verified_does_not_pass_to_an_account_that_is_typed(deploy, world):
    offered = site().replace("{verify_with:", "{tools: [contrato, por_numero], verify_with:")
    lookup = (
        "examples: [buscar por número]\n    reply: Es de {{name}}.\n    direct: true\n    grants:"
    )
    world.route("/api/contracts/4417", {"id": "4417", "name": "Otro"})
    ana = Visitor(deploy(offered.replace("grants:", lookup)), token(level="verified"))
    ana.say("buscar por número")
    assert ana.say("4417") == ["Es de Otro."]
    ana.say("quiero ver mi contrato")
    assert not world.hits("/4417/contract")


@on_sqlite
def test_the_token_stands_in_for_a_look_up_by_phone(deploy, world):
    ana = Visitor(deploy(site()), token())
    ana.say("quiero cancelar el servicio")
    assert ana.tap("Confirmar") == ["Servicio cancelado. Folio B-77."]
    assert world.hits("/C7/cancellation") and not world.hits("/customers")


@on_sqlite
def test_a_card_outlives_the_tokens_renewal_but_not_a_change_of_account(deploy, world):
    ana = Visitor(deploy(site()), token(id="C8"))
    ana.say("quiero cancelar el servicio")
    ana.token = token()
    ana.tap("Confirmar")
    assert not world.hits("/cancellation")
    ana.say("cancelar")
    ana.say("quiero cancelar el servicio")
    ana.token = token(seconds=900, jti="2")
    assert ana.tap("Confirmar") == ["Servicio cancelado. Folio B-77."]
    assert world.hits("/cancellation") == world.hits("/C7/cancellation")


@on_sqlite
def test_a_write_for_one_account_does_not_answer_for_the_next(deploy, world):
    ana = Visitor(deploy(site()), token())
    ana.say("quiero pagar")
    ana.token = token(id="C8")
    ana.say("quiero pagar")
    assert world.hits("/C7/references") and world.hits("/C8/references")


@on_sqlite
def test_a_token_that_does_not_hold_makes_an_anonymous_visitor(deploy, world):
    talcual = deploy(site())
    Visitor(talcual, token()).say("saldo")
    head, claims, signature = token().split(".")
    for wrong in (
        token(secret="x" * 64),
        token(seconds=-1),
        token(seconds=86400),
        token(exp=None),
        token(exp="never"),
        token(sub=None),
        token(sub=""),
        token(level="admin"),
        token(nbf=int(time.time()) + 500),
        token(notes="x" * 4000),
        token(phone_number="5512345678", phone_number_verified=True),
        f"{head}.{token(id='C9').split('.')[1]}.{signature}",
        encoded('{"alg":"none"}') + f".{claims}.",
        "undefined",
    ):
        stranger = Visitor(talcual, wrong)
        assert stranger.view()["messages"] == [] and stranger.view()["token_error"]
        assert stranger.say("saldo") == ["¿Tu número?"]
    assert len(world.hits("/balance")) == 1


@on_sqlite
@pytest.mark.filterwarnings("ignore:Key size")
@pytest.mark.parametrize("secret", ["null", "short"])
def test_no_token_holds_without_a_strong_secret(deploy, secret):
    talcual = deploy(site().replace(SECRET, "null") if secret == "null" else site())
    talcual.database.write(talcual.services.vault.store, {"SITIO_PORTAL_SECRET": secret})
    talcual.services.catalog.refresh()
    assert "32 random" in Visitor(talcual, token(secret)).view()["token_error"]


@on_sqlite
def test_a_run_by_phone_is_not_sent_to_a_chat_that_nobody_has_open(deploy):
    talcual = deploy(site())
    talcual.customer(phone="525512345678").say("hola")
    Visitor(talcual, token(**PHONE)).say("hola")
    body = {"customer": {"phone": "+525512345678", "deliver": True}}
    headers = key_headers(talcual, "tools", tools=["plan"])
    answer = talcual.http.post("/api/v1/tools/plan/run?wait=0", json=body, headers=headers)
    assert [row.channel for row in talcual.rows("messages", kind="run")] == ["main"], answer.text


@on_sqlite
def test_the_manuals_salesforce_tool_reads_only_the_users_cases(deploy, world):
    block = re.findall(r"```yaml\n(.*?)```", (DOCS / "site-chat.md").read_text(), re.S)[-1]
    changes = yaml_io.Document(block).data | {
        "channels": yaml_io.Document(site()).data["channels"],
        "bots": {"soporte": {"tools": ["casos_del_usuario"]}},
    }
    office = Office(world).open(deploy, yaml_io.dump(changes))
    world.script["mis casos"] = ("casos_del_usuario", {})
    Visitor(office.talcual).say("mis casos")
    Visitor(office.talcual, token(contact_id="003A' OR x")).say("mis casos")
    (asked,) = world.hits("/query")
    assert r"ContactId = '003A\' OR x'" in asked.query["q"]


def test_claims_are_exact_and_an_unverified_phone_is_not_theirs():
    claims = f'{{"sub":7,"exp":{time.time() + 60},"due":1249.50,"phone_number":"+525512345678"}}'
    user = user_in(
        jws.serialize_compact({"alg": "HS256"}, claims, OctKey.import_key(SECRET)), SECRET
    )
    assert (user.id, user.phone, str(user.fields["due"])) == ("7", None, "1249.50")
    assert isinstance(user.fields["due"], Decimal) and "exp" not in user.fields


VALUES = st.sampled_from(["null", "1", "true", '"HS256"', '"none"', "[]", '["b64"]', "[[]]", "{}"])
HEADS = st.dictionaries(st.sampled_from(["alg", "crit", "b64", "kid", "jwk", "typ"]), VALUES).map(
    lambda head: "{" + ",".join(f'"{name}":{value}' for name, value in head.items()) + "}"
)


@given(HEADS | VALUES | st.text(), st.text())
def test_nothing_unsigned_is_taken_or_crashes(head, rest):
    for text in (rest, f"{encoded(head)}.{encoded(rest)}.AAAA"):
        with contextlib.suppress(InvalidToken):
            assert not user_in(text, SECRET)
