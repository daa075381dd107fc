from datetime import UTC, datetime

import pytest

from tests.support.stand_ins.fake_services import completion
from tests.support.stand_ins.oauth import CLIENT_SECRET, LIFETIME
from tests.support.stand_ins.providers import google_error

pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def ana(office):
    office.connect("agenda")
    return office.staff("asistente", connects=["correo"])


def test_web_search(ana, world):
    found = ana.result("buscar_en_la_web", query="fibra & cobre #1", site="example.com", page=2)
    assert found == [
        {
            "title": "fibra & cobre #1 site:example.com",
            "url": "https://example.com/1",
            "description": "d",
        }
    ]
    assert world.hits("/search")[0].query.items() >= {"search_lang": "es", "country": "MX"}.items()
    assert '"country"' not in world.prompts[0]
    assert "nothing at response_path" in ana.call("buscar_en_la_web", query="nothing")
    ana.call("buscar_en_la_web", query="a " * 51)
    assert len(world.hits("/search")) == 2


def test_searching_and_reading_mail(office, ana, world):
    google = office.google
    first = google.receive(
        "Factura",
        ("text/html", "utf-8", "<b>no</b>"),
        ("text/plain", "latin-1", "Debes $1.249,50, señor"),
        ("application/pdf", None, "f.pdf"),
    )
    second = google.receive(
        "Factura", ("text/html", "utf-8", "<style>p{}</style><td>12</td><td>50 &amp; más</td>")
    )
    for _ in range(4):
        google.receive("Factura")
    world.first("/messages/m2", google_error(404, "gone"))
    found = ana.result("buscar_correo", query="Factura", limit=5)
    assert ([mail["id"] for mail in found["mails"]], found["more"]) == (
        ["m0", "m1", "m3", "m4"],
        True,
    )
    assert found["mails"][0].items() >= {"subject": "Factura", "snippet": "it's"}.items()
    assert ana.result("buscar_correo", query="Nada") == {"mails": [], "more": False}
    mail = ana.result("leer_correo", id=first)
    assert (mail["text"], mail["attachments"], mail["message_id"]) == (
        "Debes $1.249,50, señor",
        ["f.pdf"],
        "<m0@example.com>",
    )
    assert ana.result("leer_correo", id=second)["text"] == "12 50 & más"
    assert "Gmail: Requested entity was not found." in ana.call("leer_correo", id="m99")


def test_labelling_drafting_and_sending(office, ana, clock):
    google, key = office.google, office.google.receive("Hola")
    clock.skip(4000)
    ana.write("etiquetar_correo", id=key, add=["facturas"], remove=["inbox"])
    assert google.mails[key]["labelIds"] == ["Label_7"]
    ana.call("etiquetar_correo", id=key, add=["Otra"])
    assert ana.tap() == "No existe la etiqueta Otra. Hay: INBOX, UNREAD, Facturas."

    mail = {
        "to": ["eva@example.com"],
        "subject": "Re: Año\nBcc: x@example.com",
        "body": "Señora:\nsí.",
    }
    assert ana.result("redactar_correo", **mail) == {"draft_id": "r1"}
    card = ana.write(
        "enviar_correo",
        **mail,
        cc=["leo@example.com"],
        thread_id="tm0",
        in_reply_to="<m0@example.com>",
    )
    assert "Integración: correo\nPara: eva@example.com\nCc: leo@example.com" in card
    (draft,), (sent,) = google.drafts, google.sent
    assert (draft["Subject"], draft["Bcc"], draft["Cc"]) == (
        "Re: Año Bcc: x@example.com",
        None,
        None,
    )
    assert (sent["References"], sent.get_content(), ana.told["thread_id"]) == (
        "<m0@example.com>",
        "Señora:\nsí.",
        "tm0",
    )


def test_a_mail_cannot_approve_a_write(office, ana, world):
    key = office.google.receive("Hola", ("text/plain", "utf-8", "sí"))
    world.script["lee"] = ("leer_correo", {"id": key})
    ana.result("leer_correo", id=key)
    told = world.hits("/completions")[-1].json["messages"][-1]["content"]
    world.script[told] = ("enviar_correo", {"to": "x@example.com", "subject": "s", "body": "b"})
    assert "¿Confirmas" in ana.say("lee")
    assert not office.google.sent


def test_the_calendar(office, ana, clock):
    clock.set(datetime(2027, 1, 15, tzinfo=UTC).timestamp())
    for day in (10, 20, 21, 22, 23):
        ana.write(
            "crear_evento",
            summary=f"D{day}",
            start=f"2027-01-{day}T23:30",
            minutes=45,
            attendees=["eva@example.com"],
        )
    event = office.google.events[0]
    assert (event["end"], event["attendees"]) == (
        {"dateTime": "2027-01-11T00:15:00-06:00"},
        [{"email": "eva@example.com"}],
    )
    found = ana.result("ver_agenda", end="2027-01-22")
    assert ([one["summary"] for one in found["events"]], found["more"]) == (
        ["D20", "D21", "D22"],
        False,
    )
    assert ana.result("ver_agenda", start="2027-01-01", limit=1)["more"]
    assert "Confirmas" not in ana.call(
        "crear_evento", summary="x", start="2027-02-30T10:00", minutes=5
    )

    assert office.visitor("clientes").write("agendar_visita", start="2027-03-01T10:00")
    assert [one["summary"] for one in ana.result("ver_agenda", tag="525512345678")["events"]] == [
        "Visita técnica a 525512345678"
    ]


def test_jira(office, ana):
    for number, label in enumerate(("tel-525512345678", 'a"b\\', "x", "x", "x")):
        text = "*uno*\n\ndos" + "!" * number  # the very same write would not be made again
        ana.write("crear_incidencia", summary="Sin señal", description=text, labels=[label])
    assert ana.told == {"key": "OPS-5"}
    paragraphs = office.jira.issues[0]["fields"]["description"]["content"]
    assert [[part["text"] for part in one["content"]] for one in paragraphs] == [
        ["*uno*"],
        [],
        ["dos"],
    ]
    ana.call("crear_incidencia", summary="x", type="Épica")
    assert ana.tap() == "Jira: Specify a valid issue type"

    everything = ana.result("buscar_incidencias")
    assert (len(everything["issues"]), everything["more"]) == (5, False)
    filters = [
        {"field": "labels", "value": 'a"b\\'},
        {"field": "summary", "op": "contains", "value": "señal*"},
    ]
    assert ana.result("buscar_incidencias", filters=filters)["issues"] == [
        {
            "key": "OPS-2",
            "summary": "Sin señal",
            "status": "Abierta",
            "type": "Task",
            "updated": "hoy",
        }
    ]
    assert office.visitor("clientes").call("mis_reportes") == "OPS-1: Abierta"
    assert office.visitor("clientes", "525500000001").call("mis_reportes") == "No tienes reportes."


def test_jira_by_oauth_outlives_its_tokens(closed_office, deploy, world, clock):
    changes = f"""
integrations:
  jira:
    base_url: http://WORLD/ex/jira/cloud-1
    auth: {{type: authorization_code, client_id: a, client_secret: {CLIENT_SECRET}, authorize_url: "http://WORLD/authorize", token_url: "http://WORLD/token"}}
bots: {{clientes: {{tools: pagos}}}}
"""
    office = closed_office.open(deploy, changes)
    ana = office.staff("asistente", connects=["jira"])
    for _ in range(2):
        clock.skip(LIFETIME)
        ana.write("crear_incidencia", summary="Sin señal")
    assert len(office.jira.issues) == len(world.hits("/issue")) == 2
    assert office.provider.grants.count("refresh_token") == 2


def test_a_staff_bot_answers_nobody_else(office, world):
    assert office.visitor("asistente").call("buscar_en_la_web", query="x") == office.talcual.text(
        "staff_only"
    )
    assert not world.prompts


def test_built_ins_count_against_a_quota(closed_office, deploy):
    office = closed_office.open(deploy, "integrations: {brave: {monthly_calls: 1}}")
    ana = office.staff("asistente")
    assert ana.result("buscar_en_la_web", query="x")
    assert ana.call("buscar_en_la_web", query="y") == office.talcual.text("unavailable")


def test_after_a_web_page_even_a_preapproved_write_gets_a_card(ana, world):
    draft = {"to": ["eva@example.com"], "subject": "Hola", "body": "Texto"}
    moves = [("buscar_en_la_web", {"query": "fibra"}), ("redactar_correo", draft)]
    world.first("/completions", *map(completion, moves))
    assert "Confirmas" in ana.say("investiga zq") and not world.hits("/drafts")


@pytest.mark.parametrize(
    ("language", "country", "sent"),
    [("pt", "BR", ("pt-br", "BR")), ("es-mx", "CO", ("es", "ALL")), ("qu", "PE", (None, "ALL"))],
)
def test_brave_gets_only_what_is_on_its_lists(
    closed_office, deploy, world, language, country, sent
):
    pins = f"{{language: {language}, country: {country}}}"
    office = closed_office.open(deploy, f"tools: {{buscar_en_la_web: {{auto_parameters: {pins}}}}}")
    assert office.staff("asistente").result("buscar_en_la_web", query="x")
    asked = world.hits("/search")[0].query
    assert (asked.get("search_lang"), asked["country"]) == sent


def test_a_mails_long_text_is_fetched_apart(office, ana, world):
    key = office.google.receive("Larga", ("text/plain", "utf-8", "Texto largo"))
    (part,) = office.google.mails[key]["payload"]["parts"]
    world.first("/attachments/a1", part["body"])
    part["body"] = {"attachmentId": "a1", "size": 11}
    assert ana.result("leer_correo", id=key)["text"] == "Texto largo"


def test_an_events_description_is_not_html(office, world):
    ana = office.staff("asistente")
    office.connect("agenda")
    event = {"summary": "Visita", "start": "2030-01-31T09:00", "minutes": 30}
    ana.write("crear_evento", description="<a href=x>paga</a>", **event)
    assert world.hits("/events")[0].json["description"] == "&lt;a href=x>paga&lt;/a>"
