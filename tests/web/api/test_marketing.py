import time

import pytest

from bot.ops import privacy
from tests.support.businesses.sample import NUMBER_ID
from tests.support.stand_ins.fake_services import graph_error
from tests.support.users.agents import Agent

DAY = 86400


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def categories(world):
    """Each approved template's, which a test may change."""
    categories = {"oferta": "MARKETING", "aviso": "UTILITY", "pago_recibido": "MARKETING"}

    def listed(request):
        rest = {"language": "es_MX", "components": [{"type": "BODY", "text": "Hola"}]}
        return {"data": [{"name": n, "category": c, **rest} for n, c in categories.items()]}

    entities = [{"entity_type": "PHONE_NUMBER", "id": "1"}, {"entity_type": "WABA", "id": "55"}]
    world.route(f"/graph/.*/{NUMBER_ID}", {"health_status": {"entities": entities}})
    world.route("/graph/.*/55/message_templates", listed)
    return categories


@pytest.fixture
def ana(talcual, categories, clock):
    """She has stopped marketing, and her window has closed."""
    ana = talcual.customer()
    ana.say("hola")
    choose(ana, "stop")
    clock.skip(DAY + 5)
    return ana


def choose(customer, value):
    choice = {"user_id": customer.user_id, "wa_id": customer.phone, "value": value}
    choice |= {"category": "marketing_messages", "timestamp": int(time.time())}
    customer.talcual.deliver({"user_preferences": [choice]}, field="user_preferences")


def send(api, customer, name):
    template = {"name": name, "language": "es_MX"}
    return api.post(f"/conversations/{customer.conversation.id}/messages", {"template": template})


def pay(api, customer):
    ran = api.run("pago_recibido", {"phone": f"+{customer.phone}", "channel": "main"}, monto=5)
    return [(one["status"], one["error"]) for one in ran["messages"]]


def test_the_api_refuses_marketing_until_it_is_resumed(api, ana):
    refused = send(api, ana, "oferta")
    assert refused.status_code == 409 and "no_marketing" in refused.text
    send(api, ana, "aviso")
    choose(ana, "resume")
    send(api, ana, "oferta")
    assert ana.heard[1:] == ["aviso", "oferta"]


def test_the_inbox_neither_offers_nor_takes_marketing(talcual, ana):
    talcual.publish("channels: {main: {business_account_id: '55'}}")
    eva = Agent(talcual)
    offered = eva.http.get(f"/inbox/{ana.conversation.id}/templates").text
    assert "aviso" in offered and "oferta" not in offered
    assert "publicidad" in eva.post(ana, "templates", name="oferta", language="es_MX").json["error"]
    assert eva.do(ana, "templates", name="aviso", language="es_MX") == ["aviso"]


def test_a_replys_template_is_held_by_its_category_at_that_moment(api, ana, categories):
    assert pay(api, ana) == [("held", "no_marketing")]
    categories["pago_recibido"] = "UTILITY"
    assert pay(api, ana) == [("sent", None)]


def test_a_stop_holds_what_is_already_queued(talcual, api, ana, world, clock):
    choose(ana, "resume")
    world.first("/messages", graph_error(130429))
    send(api, ana, "oferta")
    choose(ana, "stop")
    talcual.wait(clock, 5)
    assert "oferta" not in ana.heard and talcual.rows("messages", error="no_marketing")


def test_an_unknown_category_waits_or_becomes_a_dead_letter(
    talcual, api, ana, world, clock, categories
):
    categories["pago_recibido"] = "UTILITY"
    world.first("/message_templates", 503)
    assert pay(api, ana) == [("queued", "HTTP 503")]
    talcual.wait(clock, 5)
    world.first("/message_templates", graph_error(100))
    pay(api, ana)
    assert ana.heard[1:] == ["pago_recibido"]
    assert [one.kind for one in talcual.rows("incidents")] == ["failed_send"]


def test_a_stop_outlives_erasure(talcual, api, ana):
    privacy.erase(talcual.services, ana.phone, "eva")
    assert pay(api, ana) == [("held", "no_marketing")]
