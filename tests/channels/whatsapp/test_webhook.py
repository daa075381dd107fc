import json
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.businesses.sample import BALANCE, SECRETS
from tests.support.users.customers import envelope, signed

SECOND_NUMBER = """
channels:
  other:
    type: whatsapp
    bot: soporte
    phone_number_id: "2"
    access_token: "{{GRAPH_TOKEN}}"
    app_secret: "{{%s}}"
    verify_token: "{{VERIFY_TOKEN}}"
    api_url: http://WORLD/graph
"""


@pytest.mark.parametrize(("token", "status"), [(SECRETS["VERIFY_TOKEN"], 200), ("ñ", 403)])
def test_handshake(talcual, token, status):
    query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "<b>1"}
    answer = talcual.http.get("/webhooks/main", query_string=query)
    assert (answer.status_code, answer.mimetype) == (status, "text/plain")
    assert (answer.text == "<b>1") == (status == 200)


def test_a_bad_signature_stores_nothing(talcual):
    body = envelope(talcual.customer().message("saldo"))
    for headers in ({}, signed(body, "wrong"), {"X-Hub-Signature-256": "sha256=ñ"}):
        assert talcual.post(body, headers) == 403
    assert talcual.post(body, path="/webhooks/chat:soporte") == 403
    assert talcual.post(body, path="/webhooks/nobody") == 404
    assert not talcual.rows("messages")


def test_a_body_over_four_megabytes_is_refused(talcual):
    assert talcual.post(b" " * 4_000_001) == 413


@pytest.mark.parametrize(
    "broken", [{"id": None}, {"timestamp": "soon"}, {"text": {"body": 7}}, {"text": "hi"}]
)
def test_a_malformed_item_is_kept_and_does_not_sink_its_batch(talcual, broken):
    first, second = talcual.customer(), talcual.customer()
    value = first.message("la pregunta rota", **broken)
    value["messages"] += second.message("saldo")["messages"]
    talcual.deliver(value)
    talcual.settle()
    assert second.heard == [BALANCE]
    (incident,) = talcual.rows("incidents", kind="unreadable_item")
    assert first.user_id in incident.detail.item


@pytest.mark.parametrize("body", [b"<html>", b"\xff\0", b"[]", b'{"entry": 5}', b"[" * 100_000])
def test_a_signed_body_that_is_not_a_webhook_is_kept(talcual, body):
    assert talcual.post(body) == 200
    assert len(talcual.rows("incidents", kind="unreadable_item")) == 1


def test_no_mutation_of_a_sample_body_is_a_server_error(talcual):
    dice = random.Random(1)
    samples = sorted((Path(__file__).parent / "payloads").glob("*.json"))

    def mutated(value):
        if dice.random() < 0.04:
            return dice.choice([None, 7, -1, 10**30, "", "x\0\ud83d", [], {}, [None], True, 1e300])
        if isinstance(value, dict):
            return {key: mutated(item) for key, item in value.items() if dice.random() > 0.02}
        return [mutated(item) for item in value] if isinstance(value, list) else value

    for number in range(400):
        text = dice.choice(samples).read_text().replace("wamid.TEST", f"wamid.{number}")
        body = json.dumps(mutated(json.loads(text))).encode()
        assert talcual.post(body) == 200, body
    talcual.settle()
    assert not talcual.rows("messages", status="new")


def test_half_an_emoji_and_nul_do_not_lose_the_message(talcual):
    talcual.customer().say("ho\0la \ud83d 😀")
    assert talcual.rows("messages", author="customer")[0].text == "ho\ufffdla \ufffd 😀"


def test_twenty_deliveries_at_once_are_one_message(talcual, world):
    ana = talcual.customer()
    body = envelope(ana.message("¿cuánto debo?"))
    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(talcual.post, [body] * 20)) == {200}
    talcual.settle()
    assert (ana.heard, len(world.hits("/balance"))) == ([BALANCE], 1)


def test_several_numbers_share_one_webhook(deploy, world):
    talcual = deploy(SECOND_NUMBER % "APP_SECRET")
    talcual.deliver(talcual.customer().message("saldo"), number_id="2")
    talcual.settle()
    assert [request.path for request in world.hits("/messages")] == ["/graph/v26.0/2/messages"]


@pytest.mark.parametrize("number_id", ["2", "3"])
def test_a_signature_speaks_only_for_its_own_apps_numbers(deploy, number_id):
    talcual = deploy(SECOND_NUMBER % "API_TOKEN")
    talcual.deliver(talcual.customer().message("saldo"), number_id=number_id)
    assert not talcual.rows("messages")
    assert "saldo" in talcual.rows("incidents")[0].detail.item


def test_a_phone_only_contact_is_the_same_person_once_they_have_a_user_id(talcual):
    ana = talcual.customer()
    ana.post("hola", from_user_id=None)
    ana.post("hola")
    ana.post("hola", **{"from": None})
    ana.post("hola", from_user_id=None)
    assert [(c.address, c.phone) for c in talcual.rows("conversations")] == [
        (ana.user_id, ana.phone)
    ]


def test_a_number_with_a_new_owner_starts_a_new_conversation(talcual):
    old = talcual.customer()
    new = talcual.customer(phone=old.phone)
    old.say("saldo")
    new.say("hola")
    assert (old.conversation.phone, new.conversation.phone) == (None, new.phone)


def test_when_the_database_is_down_the_webhook_says_so(talcual):
    talcual.database.write(lambda db: db.exec_driver_sql("ALTER TABLE messages RENAME TO gone"))
    assert talcual.post(envelope(talcual.customer().message("saldo"))) == 503
