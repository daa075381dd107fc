"""Messages whose webhook never came are fetched from Twilio's list."""

import time
from datetime import UTC, datetime

import pytest

from bot.inbound import catch_up
from bot.store.ops import incidents
from tests.support.businesses.sample import BALANCE
from tests.support.users.channel_drivers import AUTH_TOKEN, NUMBER, SID, Twilio, twilio_request

sqlite_only = pytest.mark.parametrize("database_url", [None])


def fetch(talcual):
    while catch_up.fetch_missed(talcual.services):
        pass
    talcual.settle()


@pytest.fixture
def ana(talcual, clock):
    """A customer whose first message came through the webhook."""
    ana = Twilio(talcual)
    ana.say("hola")
    fetch(talcual)
    clock.skip(10)
    return ana


def test_what_was_missed_is_answered_once(talcual, world, clock, ana):
    others = [Twilio(talcual) for _ in range(5)]
    world.twilio_log += [one.missed("saldo", time.time()) for one in others]
    world.twilio_log += [{**ana.missed("?", time.time()), "from": None}]
    form = ana.form("saldo")
    ana.send(twilio_request(ana.path, form))
    world.twilio_log += [ana.missed("saldo", time.time(), sid=form["MessageSid"])]
    fetch(talcual)
    assert not others[0].heard  # its webhook may yet come
    for seconds in (30, 3 * 3600):
        clock.skip(seconds)
        fetch(talcual)
        assert [one.heard for one in others] == [[BALANCE]] * 5
    assert ana.heard[1:] == [BALANCE]


@sqlite_only
def test_nothing_from_before_the_first_webhook_is_ours(talcual, world, clock):
    ana = Twilio(talcual)
    world.twilio_log.append(ana.missed("saldo", time.time()))
    clock.skip(30)
    fetch(talcual)
    assert not world.seen
    Twilio(talcual).say("hola")
    for _ in range(2):
        clock.skip(30)
        fetch(talcual)
    assert not ana.heard


@sqlite_only
def test_a_missed_number_approves_no_card_that_came_after_it(talcual, world, clock, ana):
    world.twilio_log.append(ana.missed("1", time.time()))
    clock.skip(30)
    ana.say("quiero cancelar el servicio")
    clock.skip(30)
    fetch(talcual)
    assert talcual.rows("messages", text="1") and not world.hits("/cancellation")


@sqlite_only
def test_a_missed_file_is_kept(talcual, world, clock, ana):
    world.route(".*/Media.json", {"media_list": [{"sid": "ME1", "content_type": "image/png"}]})
    world.twilio_log.append(ana.missed("mira", time.time(), num_media="1", sid="MM1"))
    clock.skip(30)
    catch_up.fetch_missed(talcual.services)
    (image,) = talcual.rows("messages", kind="image")
    assert image.content.media.id.endswith(f"/Accounts/{SID}/Messages/MM1/Media/ME1")


@sqlite_only
def test_a_list_that_is_down_loses_nothing_and_raises_an_alarm(talcual, world, clock, ana):
    world.twilio_log.append(ana.missed("saldo", time.time()))
    world.first("/Messages.json", 503)
    clock.skip(3600)
    fetch(talcual)
    assert [one.kind for one in talcual.database.read(incidents.unsettled)] == ["catch_up_failing"]
    fetch(talcual)
    assert ana.heard[1:] == [BALANCE] and not talcual.database.read(incidents.unsettled)


@sqlite_only
def test_twilios_own_sdk_asks_and_reads_as_we_do(talcual, world):
    from twilio.rest import Client

    ana, now = Twilio(talcual), int(time.time())
    world.twilio_log += [ana.missed(str(number), now - 9 + number) for number in range(3)]
    ours = talcual.services.channels()["twilio"].received_between(now - 60, now)
    sdk = Client(SID, AUTH_TOKEN)
    sdk.api.base_url = f"{world.url}/twilio"
    start, end = (datetime.fromtimestamp(at, UTC) for at in (now - 60, now))
    theirs = sdk.messages.list(
        to=f"whatsapp:{NUMBER}", date_sent_after=start, date_sent_before=end, page_size=1000
    )
    assert [(one.provider_id, one.text, one.sent_at) for one in ours] == [
        (one.sid, one.body, one.date_sent.timestamp()) for one in reversed(theirs)
    ]
    assert len(ours) == 3 and world.seen[0].query == world.seen[2].query
