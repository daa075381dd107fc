import pytest

from tests.support.businesses.triggers import letters, states, work
from tests.support.users.agents import Agent

SURVEY = """
tools:
  calificar:
    parameters: {nota: {type: integer, required: true, ask: "¿Del 1 al 5?"}}
    reply: "Gracias por tu {{input.nota}}."
    direct: true
  anotar: {integration: api, parameters: {agente: {}}, request: {method: POST, url: /closings}}
triggers:
  encuesta: {type: closed, tool: calificar}
  registro: {type: closed, tool: anotar, with: {agente: "{{conversation.agent}}"}}
"""


def close(talcual, customer):
    eva = Agent(talcual)
    eva.do(customer, "owner", move="take")
    eva.do(customer, "owner", move="close")


def test_each_closing_asks_once_and_earlier_ones_are_left_alone(deploy, world):
    world.route("/api/closings", {})
    talcual = deploy()
    ana = talcual.customer()
    ana.say("hola")
    close(talcual, ana)
    talcual.publish(SURVEY)
    work(talcual)
    assert not talcual.rows("firings")
    close(talcual, ana)
    work(talcual)
    work(talcual)
    assert ana.heard[1:] == ["¿Del 1 al 5?"] and ana.say("5") == ["Gracias por tu 5."]
    assert [bool(one.json["agente"]) for one in world.hits("/closings")] == [True]


@pytest.mark.parametrize("database_url", [None])
def test_a_customer_who_has_written_again_is_not_asked_but_a_silent_tool_runs(deploy, world):
    world.route("/api/closings", {})
    talcual = deploy(SURVEY)
    ana = talcual.customer()
    ana.say("hola")
    close(talcual, ana)
    ana.say("saldo")
    work(talcual)
    assert states(talcual) == ["skipped", "done"] and not letters(talcual)
