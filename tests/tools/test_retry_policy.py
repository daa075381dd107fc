"""The HTTP tool's requests and retries, seen at the `requests` library with no socket."""

import pytest
import requests
import responses
from responses import matchers

from tests.support.businesses.integrations import Talker

TOOLS = """
bots: {soporte: {tools: [leer, escribir, repetible], preapproved: [escribir, repetible]}}
tools:
  leer:
    examples: [leer]
    request:
      url: "https://api.example.com/things?phone={{phone}}"
      headers: {Authorization: "Bearer {{API_TOKEN}}"}
      retries: 2
    reply: "Vale {{amount}}."
    direct: true
  escribir: &write
    examples: [escribir]
    request: {method: POST, url: "https://api.example.com/things", body: {phone: "{{phone}}"}}
    reply: "Vale {{amount}}."
    direct: true
  repetible: {<<: *write, examples: [repetible], idempotent: true}
"""
URL, DONE = "https://api.example.com/things", "Vale 10.50."
OK = {"body": '{"amount": 10.50}'}
pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def api():
    adapter = "bot.outbound.connections.OriginAdapter.send"
    with responses.RequestsMock(target=adapter) as api:
        yield api


@pytest.fixture
def ana(deploy):
    return Talker(deploy(TOOLS), "soporte", "ana", "525512345678")


def calls_to(api):
    return [call.request for call in api.calls if call.request.url.startswith(URL)]


def test_a_read_carries_its_query_and_its_secret(api, ana):
    expected = [
        matchers.query_param_matcher({"phone": "525512345678"}),
        matchers.header_matcher({"Authorization": "Bearer test-api-token-9f3c"}),
    ]
    api.get(URL, match=expected, **OK)
    assert ana.say("leer") == DONE


def test_a_write_carries_its_body(api, ana):
    api.post(URL, match=[matchers.json_params_matcher({"phone": "525512345678"})], **OK)
    assert ana.say("escribir") == DONE


@pytest.mark.parametrize("failure", [{"status": 503}, {"body": requests.ConnectionError()}])
def test_a_read_is_retried_after_a_5xx_or_a_network_error(api, ana, failure):
    api.get(URL, **failure)
    api.get(URL, **OK)
    assert ana.say("leer") == DONE and len(calls_to(api)) == 2


@pytest.mark.parametrize(("status", "attempts"), [(400, 1), (404, 1), (429, 1), (500, 3)])
def test_only_a_5xx_uses_up_the_retries(api, ana, status, attempts):
    api.get(URL, status=status)
    assert ana.say("leer") != DONE and len(calls_to(api)) == attempts


def test_an_idempotent_write_is_retried_under_one_key(api, ana):
    api.post(URL, status=502)
    api.post(URL, **OK)
    assert ana.say("repetible") == DONE
    first, second = (request.headers["Idempotency-Key"] for request in calls_to(api))
    assert first == second


def test_any_other_write_is_tried_once_and_goes_to_a_person(api, ana):
    api.post(URL, status=502)
    ana.say("escribir")
    assert len(calls_to(api)) == 1 and ana.chat.view()["status"] == "waiting"
