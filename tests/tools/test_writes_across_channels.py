import threading
import time

import pytest

from bot.ops import replay
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import DROP
from tests.support.users import channel_drivers


@pytest.fixture
def talcual(deploy, world):
    channel_drivers.serve_providers(world)
    return deploy(channel_drivers.CHANNELS + "tools: {referencia: {idempotent: false}}")


@pytest.fixture
def ana(talcual):
    return talcual.customer(phone="5215512345678")


@pytest.fixture
def by_sms(talcual):
    return channel_drivers.Sms(talcual, "+525512345678")


def test_an_unknown_write_blocks_its_phone_on_every_channel(talcual, world, ana, by_sms):
    world.first("/references", DROP)
    ana.say("quiero pagar")
    by_sms.say("quiero pagar")
    assert len(world.hits("/references")) == 1
    talcual.customer().say("quiero pagar")
    assert len(world.hits("/references")) == 2
    (incident,) = talcual.rows("incidents")
    replay.settle_write(talcual.services, incident.id, "eva", done=False, tell=False)
    channel_drivers.Twilio(talcual, "+525512345678").say("quiero pagar")
    assert len(world.hits("/references")) == 3


@pytest.mark.parametrize(("answer", "calls"), [(DROP, 1), (400, 2)])
def test_a_write_waits_for_one_under_way_on_another_channel(
    talcual, world, ana, by_sms, answer, calls
):
    def slowly(request):
        until(lambda: talcual.rows("conversations", channel="sms", claims=1), seconds=2)
        time.sleep(0.3)
        return answer

    world.first("/references", slowly)
    first = threading.Thread(target=ana.say, args=["quiero pagar"])
    first.start()
    until(lambda: world.hits("/references"))
    by_sms.say("quiero pagar")
    first.join()
    assert len(world.hits("/references")) == calls
