import base64
from decimal import Decimal

import pytest

from bot.store.messaging.files import File
from tests.support.stand_ins.fake_services import DROP, Answer

pytestmark = pytest.mark.parametrize("database_url", [None])
NASTY = "O'Neil \\ \"x\" 100%_ ' OR Name != '"


@pytest.fixture
def ana(office):
    return office.staff("ventas", connects=["crm"])


@pytest.fixture
def crm(office):
    return office.salesforce


def test_a_query_is_filtered_escaped_and_paged(ana, crm, world):
    for number in range(9):
        crm.add(
            "Opportunity",
            Name=NASTY if number else "Otra",
            Amount=Decimal(f"{number}249.50"),
            CloseDate="2027-01-31",
        )
    filters = [
        {"field": "Name", "value": NASTY},
        {"field": "Name", "op": "contains", "value": "%_"},
        {"field": "Amount", "op": ">", "value": 2000},
        {"field": "CloseDate", "op": "in", "value": ["2027-01-31"]},
        {"field": "StageName", "op": "is_null", "value": True},
    ]
    asked = {
        "object": "Opportunity",
        "fields": ["Amount"],
        "filters": filters,
        "order_by": "Amount DESC",
    }
    found = ana.result("consultar", **asked)
    assert [str(one["Amount"]) for one in found["records"]] == [
        f"{n}249.50" for n in range(8, 1, -1)
    ]
    assert (found["more"], found["records"][0].keys()) == (False, {"Amount"})
    assert sum("/query" in one.path for one in world.seen) == 3
    assert [ana.result("consultar", **asked, limit=n)["more"] for n in (6, 7)] == [True, False]
    assert ana.result("contar", object="Opportunity", filters=filters) == {"count": 7}
    assert ana.result("contar", object="Case") == {"count": 0}


@pytest.mark.parametrize(
    "wrong",
    [
        {"object": "Case WHERE Id != null"},
        {"fields": ["Id FROM User"]},
        {"order_by": "Id LIMIT 9"},
        {"filters": [{"field": "Id != null OR Id", "value": "x"}]},
        {"filters": [{"field": "Subject", "op": "= 'x' OR", "value": "x"}]},
        {"filters": [{"field": "Subject"}]},
        {"filters": [{"field": "Subject", "value": " "}]},
        {"filters": [{"field": "Subject", "value": {"a": 1}}]},
        {"filters": [{"field": "Subject", "op": "is_null", "value": "quizá"}]},
        {"filters": "Subject = 'x'"},
    ],
)
def test_a_wrong_query_is_never_sent(ana, world, wrong):
    assert ana.call("consultar", **{"object": "Case", "fields": ["Id"]} | wrong)
    assert not world.hits("/query")


def test_the_next_page_is_never_on_another_origin(ana, world):
    world.first(
        "/query",
        {"records": [{"Id": "1"}], "nextRecordsUrl": f"http://localhost:{world.port}/next"},
    )
    assert "another host" in ana.call("consultar", object="Case", fields=["Id"])
    assert not world.hits("/next")


def test_describing(ana):
    described = ana.result("describir", object="Opportunity")
    assert described["required"] == ["Name"]
    assert {"name": "Amount", "label": "Amount", "type": "currency"} in described["fields"]
    assert ana.result("opciones", object="Opportunity", field="StageName") == [
        {"value": "Won", "label": "Ganada"}
    ]
    assert "No existe" in ana.call("opciones", object="Opportunity", field="Etapa")
    assert ana.result("tipos", object="Case") == [
        {"name": "Master", "id": "012000000000000AAA", "default": True}
    ]


def test_a_record_from_creation_to_deletion(ana, crm):
    card = ana.call(
        "crear",
        object="Opportunity",
        values={"Name": "Fibra; Amount = 1", "Amount": Decimal("1249.50")},
    )
    assert card.splitlines()[1:] == [
        "*Crear un registro en Salesforce*",
        "Integración: crm",
        "Objeto: Opportunity",
        'Valores: Name = "Fibra; Amount = 1"; Amount = 1249.50',
    ]
    assert not crm.all("Opportunity")
    ana.tap()
    which = {"object": "Opportunity", "id": ana.told["id"]}
    assert str(ana.result("ver_registro", **which)["Amount"]) == "1249.50"
    assert "Amount = ∅" in ana.write("modificar", **which, values={"Amount": None})
    assert ana.told == {"updated": which["id"]}
    assert ana.result("ver_registro", **which, fields=["Amount"]) == {"Amount": None}
    ana.call("eliminar", **which)
    ana.tap(1)
    assert crm.all("Opportunity")
    ana.write("eliminar", **which)
    assert "No existe" in ana.call("ver_registro", **which)


def test_activities_files_and_actions(ana, crm):
    who, file = crm.add("Contact"), "069000000000001AAA"
    ana.call("crear_tarea", subject="Llamar", due_date="2027-02-01", who_id=who)  # preapproved
    assert crm.all("Task") == [{"Subject": "Llamar", "ActivityDate": "2027-02-01", "WhoId": who}]
    ana.write("crear_cita", subject="Demo", start="2027-02-01T09:30", minutes=45)
    assert crm.all("Event") == [
        {"Subject": "Demo", "StartDateTime": "2027-02-01T09:30:00-06:00", "DurationInMinutes": 45}
    ]
    ana.write("vincular", file_id=file, id=who)
    assert crm.all("ContentDocumentLink") == [
        {"ContentDocumentId": file, "LinkedEntityId": who, "ShareType": "V"}
    ]
    ana.write("escribir", to=["a@example.com", "b@example.com"], subject="Hola", body="Texto")
    assert "Tipo: 0ML" in ana.write("avisar", recipient_ids=[who], title="Aviso", body="Texto")
    assert ana.told == {"sent": True}
    mail, notice = crm.actions
    assert mail == {
        "recipientAddresses": "a@example.com,b@example.com",
        "emailSubject": "Hola",
        "emailBody": "Texto",
    }
    assert (notice["recipientIds"], notice["targetId"]) == ([who], "000000000000000AAA")


def test_an_action_that_fails_with_http_200_is_a_failure(ana, world, office):
    world.first(
        "/emailSimple",
        [{"isSuccess": False, "errors": [{"statusCode": "X", "message": "Sender not verified"}]}],
    )
    ana.call("escribir", to="a@example.com", subject="Hola", body="Texto")
    assert ana.tap() == "Salesforce: Sender not verified"
    assert [row.status for row in office.talcual.rows("writes")] == ["failed"]


def test_each_person_has_their_own_rights_and_a_refusal_ends_nothing(office, ana, crm):
    eva, leo = office.staff("ventas", "eva", connects=["crm"]), office.staff("ventas", "leo")
    crm.add("Opportunity", only_for="ana", Name="Secreta")
    crm.read_only.add("eva")
    crm.hidden_fields.add(("eva", "Amount"))
    assert leo.call("contar", object="Opportunity") == office.talcual.text("not_connected")
    for _ in range(4):
        eva.call("crear", object="Case", values={"Subject": "x"})
        assert "no tiene permiso" in eva.tap()
    assert "no tiene permiso" in eva.call("consultar", object="Opportunity", fields=["Amount"])
    assert [one.result("contar", object="Opportunity")["count"] for one in (ana, eva)] == [1, 0]


def test_a_session_that_ends_unannounced_is_renewed(office, ana, crm):
    office.provider.access.clear()
    ana.call("crear_tarea", subject="Llamar")
    assert (len(crm.all("Task")), office.provider.grants[-1]) == (1, "refresh_token")


def test_a_write_with_no_answer_is_unknown_and_stays_out_of_the_inbox(office, ana, world):
    world.first("/Task", DROP)
    assert ana.call("crear_tarea", subject="Llamar") == office.talcual.text("unknown_outcome")
    assert [row.kind for row in office.talcual.rows("incidents")] == ["unknown_write"]
    assert ana.result("contar", object="Task") == {"count": 0}
    assert (len(world.hits("/Task")), ana.chat.view()["status"]) == (1, "bot")


def test_custom_tools(ana, crm):
    for account in (f"Grupo {NASTY}", "Otra"):
        crm.add(
            "Opportunity", Name=account[:5], CloseDate="2027-01-31", **{"Account.Name": account}
        )
    assert ana.result("por_cerrar", cuenta=NASTY, fecha="2027-02-01")["records"] == [
        {"Name": "Grupo", "Amount": None}
    ]
    assert len(ana.result("por_cerrar", cuenta="%", fecha="2027-02-01")["records"]) == 1
    assert str(ana.result("cotizar", plan="Fibra", meses=3)["total"]) == "1648.50"


def test_a_customer_reaches_only_their_own_records(office, crm, world):
    for name, phone in (
        ("Ana", "+525512345678"),
        ("Eva", "+525500000001"),
        ("Twin", "+525500000002"),
        ("Twin", "+525500000002"),
    ):
        crm.add(
            "Case",
            Subject=f"De {name}",
            Status="New",
            ContactId=crm.add("Contact", FirstName=name, MobilePhone=phone),
        )
    ana = office.visitor("atencion")
    assert ana.write("abrir_caso", asunto="Sin señal") == "¿Abro el caso, Ana?\nAsunto: Sin señal"
    assert ana.call("mis_casos") == "De Ana: New\nSin señal: New"
    assert "De " not in office.visitor("atencion", "525500000002").call("mis_casos")
    crm.hidden_fields.add(("integration", "Status"))
    assert ana.call("mis_casos") == office.talcual.text("failed")


def attach(talker, text, encoding="utf-8"):
    talker.chat.attach(File("ventas.csv", "text/csv", text.encode(encoding)))
    talker.talcual.settle()


def test_the_chats_file_is_uploaded_to_a_record(office, ana, crm):
    case, data = crm.add("Case"), bytes(range(256)) * 60_000
    assert ana.call("vincular", id=case) == "Adjunta primero el archivo."
    ana.chat.attach(File("cotización.pdf", "application/pdf", data))
    office.talcual.settle()
    assert f"Archivo: cotización.pdf\nRegistro: {case}" in ana.write("vincular", id=case)
    (version,) = crm.all("ContentVersion")
    assert (version["PathOnClient"], version["FirstPublishLocationId"]) == ("cotización.pdf", case)
    assert base64.b64decode(version["VersionData"]) == data
    assert version["VersionData"][:100] not in office.talcual.dump()


def test_a_customers_photo_goes_on_their_own_record(closed_office, deploy, world):
    changes = """
bots: {soporte: {tools: [adjuntar]}}
tools:
  adjuntar:
    uses: salesforce.link_file_to_record
    integration: crm_clientes
    examples: [es mi comprobante]
    requires: mi_contacto
    auto_parameters: {id: "{{mi_contacto.Id}}", file_id: null}
    reply: Recibido.
    direct: true
"""
    office = closed_office.open(deploy, changes, model=False)
    ana, crm = office.talcual.customer(), office.salesforce
    own = crm.add("Contact", MobilePhone=f"+{ana.phone}")
    world.route("/graph/[^/]+/77", {"url": f"{world.url}/blob"})
    world.route("/blob", Answer(b"photo"))
    photo = {"type": "image", "image": {"id": "77", "mime_type": "image/png"}}
    assert ana.say(photo) == [office.talcual.text("file_received")]
    ana.say("es mi comprobante")
    assert ana.tap("Confirmar") == ["Recibido."]
    (version,) = crm.all("ContentVersion")
    assert list(version.values()) == ["file.png", "file.png", "cGhvdG8=", own]


def test_a_csv_becomes_records_in_batches(ana, crm, world):
    assert ana.call("importar") == "Adjunta primero el archivo."
    attach(ana, "Nombre;Fecha de cierre\nA;2027-01-01")
    assert "una sola columna «Monto»" in ana.call("importar")
    rows = [f"Añil {n};x;1.249,50;31/01/2027" for n in range(250)]
    rows[7] = ";x;$5;5 de ene de 2027"
    attach(
        ana,
        "\n".join(
            ["Ventas de enero", "", "NOMBRE;Nota;monto;Fecha de Cierre", *rows, ";Sin IVA;;"]
        ),
        "cp1252",
    )
    card = ana.call("importar")
    assert "CSV: ventas.csv\nObjeto: 250 × Opportunity" in card
    approve = ana.chat.view()["messages"][-1]["options"][0]
    attach(ana, "Nombre,Monto,Fecha de cierre\nOtro,1,2027-01-01")
    assert (
        ana.say(approve.title, approve.id)
        == "Registros creados: 249 de 250.\nLínea 11: Required fields are missing: [Name]"
    )
    assert crm.all("Opportunity")[0] == {
        "Name": "Añil 0",
        "Amount": Decimal("1249.50"),
        "CloseDate": "2027-01-31",
    }
    assert len(world.hits("/composite/sobjects")) == 2


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("A;1;2027-01-01\nB;1,250;2027-01-01", "«1,250» (Monto, línea 3) se lee de dos"),
        ("A;$85.000;2027-01-01", "se lee de dos"),
        ("A;1;03/04/2027", "se lee de dos"),
        ("A;mucho;2027-01-01", "no encaja en su columna. Escríbelo como 1250.50."),
        ("A;$5;2027-01-01\nB;US$5;2027-01-01", "«US$5» (Monto, línea 3) no encaja"),
        ("A;1;2027-01-01\nTotal;1;", "la línea 3 es un total"),
        ("5.25512E+11;1;2027-01-01", "perdió dígitos"),
        ("", "1 to 2,000 rows"),
    ],
)
def test_a_doubtful_csv_imports_nothing(ana, crm, text, why):
    attach(ana, f"Nombre;Monto;Fecha de cierre\n{text}")
    reply = ana.call("importar")
    assert why in (ana.tap() if "Confirmas" in reply else reply)
    assert not crm.all("Opportunity")


@pytest.mark.parametrize(
    ("answer", "status", "said"),
    [(400, "done", "200 de 201.\nLínea 202-202"), (DROP, "unknown", "No pude confirmar")],
)
def test_a_later_batch_that_fails_does_not_hide_the_first(
    office, ana, crm, world, answer, status, said
):
    attach(ana, "Nombre,Monto,Fecha de cierre\n" + "A,1,2027-01-01\n" * 201)
    world.first("/composite/sobjects", crm.answer, answer)
    ana.call("importar")
    assert said in ana.tap()
    assert [row.status for row in office.talcual.rows("writes")] == [status]
