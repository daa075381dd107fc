"""What each recipe's business starts, against its sample API."""

from datetime import datetime

import pytest

from bot import jsontext
from tests.support.businesses.recipes import TOKEN, install, serve_sample_api
from tests.support.businesses.triggers import (
    FINISH,
    fire,
    letters,
    replay_letter,
    serve_complaints,
    work,
)

pytestmark = pytest.mark.parametrize("database_url", [None])
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def start(deploy, world, clock):
    def start(name, has_channel=True, **settings):
        go_to(clock, "09:00")
        talcual = deploy(**settings)
        serve_sample_api(world, name)
        install(talcual, name, has_channel)
        work(talcual)
        return talcual

    return start


def go_to(clock, hour):
    clock.set(datetime.fromisoformat(f"2027-01-04T{hour}-06:00").timestamp())


def values(sent):
    (body,) = [one for one in sent["template"]["components"] if one["type"] == "body"]
    return [one["text"] for one in body["parameters"]]


def test_the_clinic_reminds_each_of_tomorrows_patients(start, world, clock):
    talcual = start("clinic")
    go_to(clock, "18:00")
    work(talcual)
    clock.skip(10)
    work(talcual)
    assert sorted(map(values, world.sent)) == [
        ["Mateo", "martes 5 de enero, 11:00"],
        ["Sofía", "martes 5 de enero, 10:00"],
    ]


def test_the_shop_says_once_that_an_order_has_left(start, world):
    talcual = start("shop")
    event = {"id": "e1", "status": "shipped", "number": "P-1042", "tracking": "G77"}
    for _ in range(2):
        fire(talcual, "pedido_enviado", event | {"customer": {"phone": "525500000101"}}, BEARER)
    work(talcual)
    (sent,) = world.sent
    assert values(sent) == ["P-1042"] and '"G77"' in jsontext.dumps(sent)


def test_the_provider_reminds_those_who_owe(start, world, clock):
    talcual = start("isp")
    go_to(clock, "10:00")
    work(talcual)
    assert {one["to"]: values(one)[:2] for one in world.sent} == {
        "+525500000101": ["004417", "$1,249.50"],
        "+525500000102": ["007310", "$549.00"],
    }


def test_a_complaint_is_classified_and_filed(start, world):
    serve_complaints(world, ("crear_incidencia", {"resumen": "Sin red"}), FINISH)
    talcual = start("isp", model=True)
    fire(talcual, "queja", {"id": "q1", "text": "Tres días sin red"}, BEARER)
    work(talcual)
    assert [one.json for one in world.hits("/incidents")] == [{"resumen": "Sin red"}]
    assert world.hits("/complaints")[0].json == {"area": "red", "texto": "Tres días sin red"}
    assert not letters(talcual)


def test_before_there_is_a_channel_an_event_is_kept_as_a_dead_letter(start, world):
    talcual = start("shop", has_channel=False)
    event = {"id": "e1", "status": "shipped", "number": "P-1042", "tracking": "G77"}
    fire(talcual, "pedido_enviado", event | {"customer": {"phone": "525500000101"}}, BEARER)
    work(talcual)
    assert "No channel" in str(letters(talcual)[0].detail.why)
    install(talcual, "shop")
    replay_letter(talcual)
    assert len(world.sent) == 1
