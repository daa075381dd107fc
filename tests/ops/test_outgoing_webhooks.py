import hmac

import pytest
from pydantic import ValidationError

from bot.ops.outgoing_webhooks import send_due
from config.settings import Settings
from tests.support.stand_ins.fake_services import DROP

SECRET = "test-webhook-secret"


@pytest.fixture
def talcual(deploy, world):
    world.route("/events", {})
    return deploy(events_url=f"{world.url}/events", webhook_secret=SECRET)


def events(talcual):
    send_due(talcual.services, "events")
    return {request.json["type"]: request.json for request in talcual.world.hits("/events")}


def test_a_handoff_and_a_finished_write_are_posted_signed(talcual, world):
    ana = talcual.customer()
    ana.say("quiero pagar"), ana.say("agente")
    posted = events(talcual)
    assert posted["handoff"]["reason"] == "asked"
    assert posted["handoff"]["conversation"]["phone"] == f"+{ana.phone}"
    write = posted["write_finished"]
    assert (write["tool"], write["status"]) == ("referencia", "done")
    assert write["result"] == {"reference": 93000012345678901234}
    for request in world.hits("/events"):
        parts = dict(one.split("=") for one in request.headers["Talcual-Signature"].split(","))
        signed = f"{parts['t']}.".encode() + request.body
        assert parts["v1"] == hmac.new(SECRET.encode(), signed, "sha256").hexdigest()
    assert not talcual.rows("callouts")


def test_a_dead_letter_is_posted(talcual, world):
    world.first("/tickets", DROP)
    talcual.customer().say("quiero reportar una falla", "no hay señal")
    posted = events(talcual)
    assert posted.keys() == {"dead_letter", "handoff"}
    assert posted["dead_letter"]["kind"] == "unknown_write"


def test_an_alert_does_not_wait_for_the_events_before_it(deploy, world):
    urls = {"events_url": f"{world.url}/events", "alerts_url": f"{world.url}/alerts"}
    talcual = deploy(**urls, webhook_secret=SECRET)
    world.first("/tickets", DROP)
    talcual.customer().say("quiero reportar una falla", "no hay señal")
    send_due(talcual.services, "alerts")
    assert (len(world.hits("/alerts")), len(world.hits("/events"))) == (1, 0)


def test_an_event_is_retried_under_one_id_and_raises_an_alarm_meanwhile(talcual, world, clock):
    world.first("/events", 500, DROP, 404, 503, 500)
    talcual.customer().say("agente")
    for _ in range(8):
        send_due(talcual.services, "events")
        clock.skip(100)
    assert len(world.hits("/events")) == 6
    assert len({request.body for request in world.hits("/events")}) == 1
    assert [one.reference for one in talcual.rows("incidents")] == ["webhook:events"]


@pytest.mark.parametrize("database_url", [None])
def test_nothing_is_stored_when_nobody_listens(deploy):
    talcual = deploy()
    talcual.customer().say("quiero pagar", "agente")
    assert not talcual.rows("callouts")


def test_events_are_never_sent_unsigned():
    with pytest.raises(ValidationError, match="webhook_secret"):
        Settings(_env_file=None, events_url="https://desk.example.test")
