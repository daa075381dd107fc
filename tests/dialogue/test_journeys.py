"""Tools that lead to tools: buttons, `next`, `handoff`, and values that are not typed."""

import base64
from datetime import datetime

import pytest

from bot.definition.models.errors import DefinitionError
from bot.runs import tool_runs
from bot.tools.run import Run
from tests.support.stand_ins.fake_services import Answer
from tests.support.users.agents import TEAMS

pytestmark = pytest.mark.parametrize("database_url", [None])
GYM = """
bots:
  soporte:
    tools: [clases, falla, queja, apartar, credencial, domicilio, seguro]
    preapproved: [inscribir, asistir, credencial]
    on_order: comprar
    on_form: apartar
tools:
  clases:
    examples: [clases]
    request: {url: "http://WORLD/gym/classes"}
    reply:
      - Hoy tenemos
      - each: result
        text: "{{item.name}}"
        buttons:
          - {title: Inscribirme, tool: inscribir, with: {id: "{{item.id}}"}, when: item.free}
          - {title: Ver más, url: "https://gym.example/c?name={{item.name}}"}
  inscribir: &write
    parameters: {id: {type: integer, required: true}}
    request: {method: POST, url: "http://WORLD/gym/write"}
    reply: "Hecho {{input.id}}."
    direct: true
  asistir: *write
  mover: *write
  recordatorio:
    parameters: {id: {required: true}}
    reply:
      text: "Te esperamos en la clase {{input.id}}."
      buttons:
        - {title: "Sí, ahí estaré", tool: asistir, with: {id: "{{input.id}}"}}
        - {title: Cambiarla, tool: mover, with: {id: "{{input.id}}"}}
  estado: {request: {url: "http://WORLD/gym/status"}}
  falla:
    examples: [no abre el torniquete]
    requires: estado
    next:
      - {when: estado.down, tool: aviso}
      - {tool: queja}
  aviso: {reply: Ya lo estamos arreglando., direct: true}
  queja:
    parameters: {detalle: {required: true, description: Qué pasó, ask: "¿Qué pasó?"}}
    reply: Te paso con Cobranza.
    handoff: cobranza
  apartar:
    examples: [apartar cancha]
    parameters:
      dia: {type: date, required: true, min: 0, max: 15, ask: "¿Día?"}
      hora: {type: time, required: true, min: "07:00", max: "21:00", ask: "¿Hora?"}
      personas: {type: integer, required: true, max: 4, ask: "¿Cuántos?"}
    request: {url: "http://WORLD/gym/court"}
    reply: "{{input.dia}} {{input.hora}} {{input.personas}}"
    direct: true
  seguro:
    examples: [seguro]
    parameters:
      lesion: {type: boolean, required: true, ask: "¿Lesión?"}
      cual: {when: lesion, ask: "¿Cuál?"}
    request: {url: "http://WORLD/gym/insurance"}
    reply: Listo.
    direct: true
  credencial:
    examples: [mi credencial]
    parameters: {foto: {type: file, accept: image, max_mb: 1, required: true, ask: "¿Tu foto?"}}
    request: {method: POST, url: "http://WORLD/gym/write", body: {photo: "{{foto | base64}}"}}
    reply: Recibida.
    direct: true
  domicilio:
    examples: [sede cercana]
    parameters: {donde: {type: location, required: true, ask: "¿Dónde?"}}
    reply: "{{input.donde.latitude | default('-', true)}} {{input.donde.address}}"
    direct: true
  comprar:
    title: Comprar
    parameters: {product_items: {type: list, items: {type: object}, required: true}}
    request: {method: POST, url: "http://WORLD/gym/write"}
    reply: Comprado.
    direct: true
"""
PHOTO = b"\xff\xd8\xff photo"


@pytest.fixture
def ana(deploy, world, clock):
    clock.set(datetime.fromisoformat("2027-01-04T10:00-06:00").timestamp())
    world.route("/gym/.*", {"down": False})
    classes = [{"id": 1, "name": "Yoga & Té", "free": True}, {"id": 2, "name": "Box", "free": True}]
    world.route("/gym/classes", [*classes, {"id": 3, "name": "Llena", "free": False}])
    ana = deploy(GYM + TEAMS).customer()
    ana.say("hola")
    return ana


def written(world):
    return [one.json for one in world.hits("/write")]


def remind(customer, number):
    talcual = customer.talcual
    run = tool_runs.ToolRun(1, Run("recordatorio", {"id": number}), "api", deliver=True)
    talcual.database.write(tool_runs.enqueue, customer.conversation, run, None)
    talcual.settle()
    return customer.received[-1]


def file(world, kind, data):
    number = str(len(world._routes))
    world.route(f"/graph/[^/]+/{number}", {"url": f"{world.url}/blob/{number}"})
    world.route(f"/blob/{number}", Answer(data))
    return {"type": kind, kind: {"id": number, "mime_type": "image/jpeg"}}


def test_each_item_has_its_own_buttons_and_a_double_tap_writes_once(ana, world):
    ana.say("clases")
    box = [one for one in ana.received if "Inscribirme" in str(one)][1]
    tap = ana.tapping("Inscribirme", box)
    assert ana.say(tap, tap) == ["Hecho 2."] and written(world) == [{"id": 2}]
    assert "https://gym.example/c?name=Yoga%20%26%20T%C3%A9" in str(ana.received)
    assert str(ana.received).count("Inscribirme") == 2


def test_a_tap_with_an_unknown_id_or_anothers_runs_nothing(ana, world):
    tap = ana.tapping("Cambiarla", remind(ana, "7"))
    assert ana.talcual.customer().say(tap) == [ana.talcual.text("expired")]
    tap["interactive"]["button_reply"]["id"] += "9"
    assert ana.say(tap) == [ana.talcual.text("expired")] and not written(world)


def test_a_tool_behind_a_button_cannot_be_asked_for(deploy, world):
    world.script["inscríbeme en la 1"] = ("inscribir", {"id": 1})
    deploy(GYM + TEAMS, model=True).customer().say("inscríbeme en la 1")
    assert not written(world)


def test_a_reminders_button_reaches_its_own_appointment_days_later(ana, world, clock):
    first, _ = remind(ana, "7"), remind(ana, "8")
    clock.skip(3 * 86400)
    assert ana.tap("Sí, ahí estaré", first) == ["Hecho 7."]


@pytest.mark.parametrize("words", ["sí", "ahí estaré", "1"])
def test_a_reply_that_follows_it_is_read_against_its_buttons(ana, world, words):
    remind(ana, "7")
    assert ana.say(words) == ["Hecho 7."]


def test_after_two_it_must_quote_one_or_is_asked_which(ana, world):
    first, _ = remind(ana, "7"), remind(ana, "8")
    assert ana.say("sí") == [ana.talcual.text("which_message")] and not written(world)
    assert ana.say("2") == ["Hecho 8."]
    ana.post("sí", context={"id": first["id"]})
    ana.talcual.settle()
    assert ana.heard[-1] == "Hecho 7."


def test_a_bound_value_is_neither_shown_nor_corrected(ana, world):
    assert "7" not in ana.tap("Cambiarla", remind(ana, "7"))[0]
    ana.say("no, es 12")
    ana.say("sí")
    assert written(world) == [{"id": 7}]


def test_next_branches_and_handoff_takes_the_values_along(ana, world):
    world.first("/status", {"down": True})
    assert ana.say("no abre el torniquete") == ["Ya lo estamos arreglando."]
    assert ana.say("no abre el torniquete") == ["¿Qué pasó?"]
    assert ana.say("me cobraron doble") == ["Te paso con Cobranza."]
    assert (ana.conversation.status, ana.conversation.team) == ("waiting", "cobranza")
    assert ana.talcual.rows("handoffs")[0].summary.collected == {"Qué pasó": "me cobraron doble"}


def test_a_tool_that_the_business_runs_may_lead_to_a_question(ana):
    run = tool_runs.ToolRun(1, Run("falla"), "api", deliver=True)
    ana.talcual.database.write(tool_runs.enqueue, ana.conversation, run, None)
    ana.talcual.settle()
    assert ana.heard[-1] == "¿Qué pasó?" and ana.say("nada grave") == ["Te paso con Cobranza."]


def test_bounds_settle_a_reading_and_ask_again(ana):
    ana.say("apartar cancha")
    assert "19 de enero de 2027. ¿Día?" in ana.say("el 28 de enero")[0]
    assert ana.say("el 15") == ["¿Hora?"] and ana.say("a las 5") == ["¿Cuántos?"]
    assert ana.say("6") == ["Debe ser hasta 4. ¿Cuántos?"]
    assert ana.say("cuatro") == ["2027-01-15 17:00 4"]


@pytest.mark.parametrize(("answer", "heard"), [("sí", "¿Cuál?"), ("no", "Listo.")])
def test_a_parameter_is_asked_only_when_it_applies(ana, answer, heard):
    ana.say("seguro")
    assert ana.say(answer) == [heard]


def test_a_file_of_the_wrong_kind_or_size_is_asked_for_again(ana, world):
    ana.say("mi credencial")
    assert ana.say(file(world, "document", b"%PDF")) == ["Necesito una foto. ¿Tu foto?"]
    assert "demasiado grande" in ana.say(file(world, "image", PHOTO * 200_000))[0]
    assert ana.say(file(world, "image", PHOTO)) == ["Recibida."]
    assert written(world) == [{"photo": base64.b64encode(PHOTO).decode()}]


def test_a_photo_whose_caption_is_the_request_is_its_answer(ana, world):
    photo = file(world, "image", PHOTO)
    photo["image"]["caption"] = "mi credencial"
    assert ana.say(photo) == ["Recibida."]


@pytest.mark.parametrize(
    ("given", "heard"),
    [
        (
            {
                "type": "location",
                "location": {"latitude": 4.5, "longitude": -74.25, "address": "Cra 7"},
            },
            "4.5 Cra 7",
        ),
        ("Calle 9 #4-20", "- Calle 9 #4-20"),
    ],
)
def test_a_place_is_shared_or_typed(ana, given, heard):
    ana.say("sede cercana")
    assert ana.say(given) == [heard]


def test_a_cart_and_a_form_start_the_tools_that_the_bot_names(ana, world):
    items = [{"product_retailer_id": "toalla", "quantity": 2}]
    assert "toalla" in ana.say({"type": "order", "order": {"product_items": items}})[0]
    assert ana.say("sí") == ["Comprado."] and written(world) == [{"product_items": items}]
    answers = {"response_json": '{"dia": "2027-01-05", "hora": "9:00", "personas": "x"}'}
    form = {"type": "interactive", "interactive": {"type": "nfm_reply", "nfm_reply": answers}}
    assert ana.say(form) == ["¿Cuántos?"]


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("tool: aviso}", "tool: avis}", "There is no tool avis"),
        ("mover, with: {id:", "mover, with: {di:", "mover has no such parameter"),
        ("Cambiarla", "Cambiarla para otro día mejor", "A title has from 1 to 20"),
        ("arreglando., direct: true", "arreglando., next: {tool: falla}", "leads back to itself"),
        ("handoff: cobranza", "handoff: cobranzas", "no such team"),
        ("max: 4", "max: cuatro", "must be a whole number"),
        ("when: lesion", "when: lesionado", "lesionado"),
    ],
)
def test_check_finds_what_is_wrong(deploy, old, new, problem):
    with pytest.raises(DefinitionError, match=problem):
        deploy(GYM.replace(old, new) + TEAMS)


@pytest.mark.parametrize("texts", [["el martes a las 18"], ["mañana", "el miércoles a las 18"]])
def test_a_day_and_an_hour_may_come_together(ana, texts):
    for text in ("apartar cancha", *texts):
        ana.say(text)
    assert ana.say("2") == [f"2027-01-0{4 + len(texts)} 18:00 2"]


def test_a_photo_sent_before_its_request_is_taken_and_can_be_replaced(ana, world):
    assert ana.say(file(world, "image", PHOTO)) == [ana.talcual.text("did_you_mean")]
    ana.say("sí")
    ana.say(file(world, "image", PHOTO + b"2"))
    assert ana.options == ["Confirmar", "No"] and ana.say("sí") == ["Recibida."]
    assert written(world) == [{"photo": base64.b64encode(PHOTO + b"2").decode()}]
