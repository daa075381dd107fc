import base64
import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.campaigns import feeder
from bot.ops import privacy, replay
from bot.store.maintenance import restores
from bot.store.messaging import conversations, messages
from bot.triggers import periodic, starting
from tests.support.businesses.campaigns import REMINDERS, Sender, listed
from tests.support.businesses.triggers import (
    PHONE,
    SHIPPED,
    TOKEN,
    fire,
    letters,
    merged,
    order,
    replay_letter,
    standings,
    states,
    work,
)  # fmt: skip
from tests.support.stand_ins.fake_services import text_of
from tests.support.users.console import logged_in

sqlite_only = pytest.mark.parametrize("database_url", [None])


def test_an_event_is_stored_before_the_answer_and_a_repeat_does_nothing(deploy, world):
    talcual = deploy(SHIPPED)
    assert fire(talcual, "envio", order(status="paid")).json["status"] == "ignored"
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: fire(talcual, "envio", order()), range(4)))
    assert sorted(one.json["status"] for one in answers) == ["accepted"] + 3 * ["repeated"]
    assert not world.sent and "A-1001" not in talcual.dump() and TOKEN not in talcual.dump()
    work(talcual)
    assert fire(talcual, "envio", order(id="1001")).json == {"status": "repeated"}
    work(talcual)
    assert [(one["to"].lstrip("+"), text_of(one)) for one in world.sent] == [(PHONE, "enviado")]
    assert states(talcual) == ["ignored", "done"]


@sqlite_only
def test_a_customer_who_has_just_written_gets_words_and_one_who_opted_out_nothing(deploy):
    talcual = deploy(SHIPPED)
    ana = talcual.customer(phone=PHONE)
    ana.say("hola")
    fire(talcual, "envio", order())
    work(talcual)
    assert ana.heard[-1] == "Tu pedido A-1001 va en camino."
    ana.say("STOP")
    fire(talcual, "envio", order(1002))
    work(talcual)
    assert states(talcual) == ["done", "skipped"] and not letters(talcual)


@sqlite_only
def test_what_is_not_authentic_or_not_json_is_refused_and_not_stored(deploy):
    talcual = deploy(SHIPPED)
    for given in ("", "Bearer", "Bearer ñ", TOKEN, f"Bearer {TOKEN}x"):
        assert fire(talcual, "envio", order(), {"Authorization": given}).status_code == 401
    assert fire(talcual, "otro", order()).status_code == 404
    for body in (b"", b"a=1", b"\xff{", b"[" * 500 + b"]" * 500):
        assert fire(talcual, "envio", body).status_code == 400
    assert fire(talcual, "envio", b" " * 1_000_001).status_code == 413
    assert not talcual.rows("firings")


@sqlite_only
def test_a_signature_is_read_as_hex_or_base64_and_a_bearer_does_not_replace_it(deploy):
    talcual = deploy(merged(SHIPPED, "triggers: {envio: {signature: X-Shop-Hmac}}"))
    body = json.dumps(order()).encode()
    digest = hmac.digest(TOKEN.encode(), body, "sha256")
    for given in (
        digest.hex(),
        f"sha256={digest.hex().upper()}",
        base64.b64encode(digest).decode(),
    ):
        assert fire(talcual, "envio", body, {"x-shop-hmac": given}).status_code == 200
        assert fire(talcual, "envio", body + b" ", {"x-shop-hmac": given}).status_code == 401
    assert fire(talcual, "envio", body).status_code == 401


def hex_hmac(text):
    return hmac.digest(TOKEN.encode(), text.encode(), "sha256").hex()


@sqlite_only
def test_stripes_signature_holds_for_its_body_and_for_five_minutes(deploy, clock):
    talcual = deploy(merged(SHIPPED, "triggers: {envio: {signature: Stripe-Signature}}"))
    body, now = json.dumps(order()), int(clock())

    def status(sent, at, claimed=None):
        header = f"t={claimed or at},v1={'0' * 64},v1={hex_hmac(f'{at}.{body}')},v0=1"
        return fire(talcual, "envio", sent.encode(), {"Stripe-Signature": header}).status_code

    refused = [status(body + " ", now), status(body, now - 400), status(body, now - 400, now)]
    assert refused + [status(body, one) for one in ("x", "9" * 5000)] == 5 * [401]
    assert status(body, now - 200) == 200 and len(talcual.rows("firings")) == 1


@sqlite_only
def test_mercado_pagos_signature_holds_for_its_record(deploy):
    talcual = deploy(merged(SHIPPED, "triggers: {envio: {signature: X-Signature}}"))

    def status(data, manifest, **headers):
        headers["X-Signature"] = f"ts=17,v1={hex_hmac(manifest)}"
        return fire(talcual, "envio", order(data=data), headers).status_code

    assert status({"id": "55"}, "id:55;request-id:r1;ts:17;", **{"X-Request-Id": "r1"}) == 200
    assert status({"id": "ORD1"}, "id:ord1;ts:17;") == status({"id": 5}, "id:5;ts:17;") == 200
    assert status({"id": "56"}, "id:55;ts:17;") == status(None, "ts:17;") == 401


@sqlite_only
def test_forms_are_read_and_woocommerces_ping_is_answered(deploy, world):
    talcual = deploy(merged(SHIPPED, "triggers: {envio: {phone: '{{body.phone}}'}}"))
    urlencoded = "application/x-www-form-urlencoded"

    def post(data, kind=urlencoded, auth=("shop", TOKEN)):
        return talcual.http.post("/triggers/envio", data=data, content_type=kind, auth=auth)

    def form(number):
        return {"id": number, "number": f"00{number} ñ&", "status": "shipped", "phone": f"+{PHONE}"}

    assert post("webhook_id=12", auth=None).status_code == 200
    assert post(form(1), auth=("shop", "wrong")).status_code == 401
    assert post('{"id": 7').status_code == 400 and not talcual.rows("firings")
    post(form(1))
    post(form(2), "multipart/form-data")
    post({"payload": json.dumps(form(3))})
    post(json.dumps(form(4)))
    work(talcual)
    values = [one["template"]["components"][0]["parameters"][0]["text"] for one in world.sent]
    assert values == [f"00{number} ñ&" for number in (1, 2, 3, 4)]


@sqlite_only
@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"id": None}, "id is empty"),
        ({"number": ""}, "numero is empty"),
        ({"customer": {"phone": "+52 55"}}, "phone is not a phone"),
        ({"customer": None}, "phone"),
    ],
)
def test_an_event_that_cannot_be_used_is_one_dead_letter(deploy, world, changes, why):
    talcual = deploy(SHIPPED)
    for _ in range(2):
        assert fire(talcual, "envio", order(**changes)).status_code == 200
    fire(talcual, "envio", order(7))
    work(talcual)
    assert [str(one.detail.why).startswith(f"envio: {why}") for one in letters(talcual)] == [True]
    assert len(world.sent) == 1


def test_a_dead_letter_is_replayed_on_the_mended_definition(deploy, world):
    talcual = deploy(merged(SHIPPED, "triggers: {envio: {id: '{{body.uuid}}'}}"))
    fire(talcual, "envio", order())
    talcual.publish(SHIPPED)
    replay_letter(talcual)
    assert fire(talcual, "envio", order()).json["status"] == "repeated"
    assert len(world.sent) == 1 and states(talcual) == ["done"]


@sqlite_only
def test_with_no_id_only_an_idempotency_key_makes_a_repeat(deploy, world):
    talcual = deploy(merged(SHIPPED, "triggers: {envio: {id: null}}"))
    keyed = {"Authorization": f"Bearer {TOKEN}", "Idempotency-Key": "k1"}
    for headers in (None, None, keyed, keyed):
        fire(talcual, "envio", order(), headers)
    work(talcual)
    assert len(world.sent) == 3


@sqlite_only
def test_what_waited_in_a_restored_backup_is_left_to_a_person(deploy, world):
    talcual = deploy(SHIPPED)
    fire(talcual, "envio", order())
    talcual.database.write(restores.record)
    work(talcual)
    assert not world.sent and "backup" in str(standings(talcual)[0].why)
    replay_letter(talcual)
    assert len(world.sent) == 1


def test_erasure_dismissal_and_retention_leave_no_event(deploy, clock):
    talcual = deploy(SHIPPED)
    fire(talcual, "envio", order(id=None))
    fire(talcual, "envio", order(id=None, customer={"phone": "+525520000002"}))
    assert "A-1001" in privacy.export(talcual.services, PHONE, "eva")
    privacy.erase(talcual.services, PHONE, "eva")
    clock.skip(talcual.settings.retention_days * 86400 + 1)
    periodic.forget_old(talcual.services)
    assert len(talcual.rows("firings")) == 1
    replay.dismiss(talcual.services, letters(talcual)[0].id, "eva")
    assert [one.event for one in talcual.rows("firings")] == [None]


@sqlite_only
def test_a_burst_starts_in_order_at_half_the_channels_rate(deploy, clock):
    talcual = deploy(merged(SHIPPED, "channels: {main: {messages_per_second: 1}}"))
    for number in range(3):
        fire(talcual, "envio", order(number))
    for seconds, started in ((0, 1), (-60, 1), (62, 2)):
        clock.skip(seconds)
        starting.start_waiting(talcual.services)
        talcual.settle()
        assert states(talcual) == started * ["done"] + (3 - started) * ["waiting"]


@sqlite_only
def test_a_campaign_and_a_burst_share_the_channels_rate(deploy, clock):
    talcual = deploy(merged(SHIPPED, REMINDERS + "channels: {main: {messages_per_second: 4}}"))
    sender = Sender(talcual, listed(60, first=2)).start()
    for number in range(40):
        fire(talcual, "envio", order(number))
    began = clock()
    while clock() - began < 8:
        starting.start_waiting(talcual.services)
        feeder.feed(talcual.services)
        clock.skip(0.1)
        for row in talcual.rows("messages", status="ordered"):  # as a worker with no limit would
            talcual.database.write(messages.change, row.id, status="finished", due_at=None)
            talcual.database.write(conversations.change, row.conversation_id, due_at=None)
    fired = len(talcual.rows("firings", state="started"))
    fed = 60 - len(talcual.rows("campaign_rows", campaign_id=sender.id, state="waiting"))
    assert fired and fed and fired + fed <= 4 * (clock() - began) + 2


@sqlite_only
def test_a_dead_letter_says_why_in_the_consoles_language(deploy):
    talcual = deploy(SHIPPED)
    fire(talcual, "envio", order(id=None))
    assert "envio: id está vacío" in logged_in(talcual).get("/ops/letters").text
