"""A business with triggers, and a worker's part in running them."""

import json
import time

from bot.campaigns import feeder
from bot.definition.models import yaml_io
from bot.ops import replay
from bot.store.triggers import firings
from bot.triggers import history, lists, periodic, starting
from tests.support.businesses.sample import _merged
from tests.support.stand_ins.fake_services import completion

TOKEN = "shop-secret-0123456789"
PHONE = "525520000001"
SHIPPED = f"""
bots: {{soporte: {{locale: es_MX, timezone: America/Mexico_City}}}}
tools:
  enviado:
    parameters: {{numero: {{required: true}}, nota: {{}}}}
    reply:
      - text: "Tu pedido {{{{input.numero}}}} va en camino."
      - {{template: enviado, values: ["{{{{input.numero}}}}"]}}
    direct: true
triggers:
  envio:
    type: webhook
    secret: {TOKEN}
    id: "{{{{body.id}}}}"
    when: body.status == 'shipped'
    tool: enviado
    phone: "{{{{body.customer.phone}}}}"
    with: {{numero: "{{{{body.number}}}}", nota: "{{{{body.note}}}}"}}
"""
COMPLAINTS = """
tools:
  clasificar:
    uses: model.task
    parameters: {texto: {required: true}}
    auto_parameters:
      prompt: "Clasifica: {{texto}}"
      tools: [incidencia]
      returns: {area: {enum: [cobros, red]}, urgente: {type: boolean}}
    next:
      - {when: "area == 'red'", tool: archivar, with: {area: "{{area}}", folio: "{{calls.incidencia.folio}}"}}
      - {tool: archivar, with: {area: "{{area}}"}}
  incidencia:
    integration: api
    parameters: {resumen: {required: true, description: Resumen}}
    request: {method: POST, url: /incidents}
  archivar:
    integration: api
    parameters: {area: {required: true}, folio: {}}
    request: {method: POST, url: /archive}
triggers:
  queja:
    type: webhook
    secret: shop-secret-0123456789
    tool: clasificar
    with: {texto: "{{body.text}}"}
"""
OPEN = ("incidencia", {"resumen": "Sin red"})
FINISH = ("finish_task", {"area": "red", "urgente": True})


def merged(base, changes):
    """Two YAML texts as one."""
    return yaml_io.dump(_merged(*(yaml_io.Document(one).data for one in (base, changes))))


def order(number=1001, /, **changes):
    body = {"id": number, "number": f"A-{number}", "status": "shipped"}
    return body | {"customer": {"phone": f"+{PHONE}"}} | changes


def fire(talcual, name, body, headers=None):
    headers = {"Authorization": f"Bearer {TOKEN}"} if headers is None else headers
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return talcual.app.test_client().post(f"/triggers/{name}", data=data, headers=headers)


def work(talcual):
    """Does what a worker would, until no trigger or campaign has more to do."""
    services = talcual.services
    periodic.fire_due(services)
    for _ in range(200):
        has_more = starting.start_waiting(services)
        talcual.settle()
        lists.send_listed(services)
        if not (feeder.feed(services) or has_more):
            return talcual.settle()
        time.sleep(feeder.STEP_SECONDS)
    raise AssertionError("the work never ends")


def standings(talcual):
    read = talcual.database.read
    return read(history.standings, read(firings.latest, 100, None, None))[::-1]


def states(talcual):
    return [one.state for one in standings(talcual)]


def letters(talcual, kind="failed_trigger"):
    return talcual.rows("incidents", kind=kind, settled_at=None)


def replay_letter(talcual):
    (letter,) = letters(talcual)
    replay.replay(talcual.services, letter.id, "eva")
    work(talcual)


def serve_complaints(world, *moves):
    """The model makes these moves, by how many it has made in the talk so far."""

    def model(request):
        world.prompts.append(request.body.decode())
        made = sum(one["role"] == "assistant" for one in request.json["messages"])
        return completion(moves[min(made, len(moves) - 1)])

    world.route("/model/chat/completions", model)
    world.route("/api/incidents", {"folio": "I-93000012345678901234"})
    world.route("/api/archive", {"ok": True})
