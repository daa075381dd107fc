import html
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from werkzeug.datastructures import MultiDict

from bot import jsontext
from bot.definition.models.tools import HttpRequest, Parameter, Tool
from bot.web.console.studio.forms.form import Form, schema_of
from tests.support.users.studio import Editor

pytestmark = pytest.mark.parametrize("database_url", [None])
ODD = """
bots: {soporte: {hours: {weekdays: 9-18, mon: []}, messages: {thanks: " ¡A ti!\\n"}, preapproved: ticket}}
tools:
  raro:
    description: "</textarea><script>alert(1)</script>"
    examples: ["dos\\nlíneas", 004417]
    parameters: {a: , b: {type: INTEGER, enum: [1, 2]}, c: {type: list, items: {type: date}}}
    auto_parameters: {n: 1.50}
    request: {method: post, url: "https://a.example", body: {x: null, y: [1.0]}, retries: 3}
    refuse: {when: true, reply: "No"}
    on_error: {404: "a\\nb"}
    reply: [Hola, {template: aviso, values: ["{{x}}"]}]
    cost: 0.10
"""


def test_saving_an_untouched_form_changes_nothing(deploy):
    editor = Editor(deploy(ODD))
    for part, name in editor.draft.entries:
        for view in ("", "?yaml") if part != "secrets" else ():
            assert editor.open(f"/{part}/{name}{view}").save().status == 200
            assert not editor.draft.changes, (name, view)


def test_one_edit_leaves_every_other_field_as_it_was_written(deploy):
    editor = Editor(deploy(ODD))
    page = editor.open("/tools/raro")
    assert "<script>alert" not in page.html
    page.save({"entry.title": "Raro", "entry.cost": "0.20"})
    expected = editor.draft.live["tools", "raro"] | {"cost": Decimal("0.20"), "title": "Raro"}
    assert jsontext.dumps(editor.draft.entries["tools", "raro"]) == jsontext.dumps(expected)


def test_every_field_of_the_models_has_an_input(editor):
    page = editor.open("/tools/ticket").html
    for prefix, model in (("", Tool), ("request.", HttpRequest), ("parameters.0.", Parameter)):
        for field in model.model_fields.keys() - {"uses"}:
            assert f'name="entry.{prefix}{field}' in page


@given(st.text(st.characters(codec="utf-8", min_codepoint=32)).map(str.strip).filter(bool))
def test_typed_text_is_stored_as_typed(database_url, text):
    typed = MultiDict({"entry.title": text, "entry.request.headers": f"X: {text}"})
    expected = {"title": text, "request": {"headers": {"X": text}}}
    assert Form(schema_of("tools"), {}, typed).value == expected


def test_issues_stand_beside_their_fields_and_the_input_is_kept(editor):
    page = editor.open("/tools/ticket")
    for name, text, cause in [
        ("entry.request.timeout_ms", "5", "1000"),
        ("entry.request.url", "/a/{{detale}}", "¿Quisiste decir detalle?"),
        ("entry.request.headers", "sin dos puntos", "nombre: valor"),
        ("entry.parameters.0.pattern", "([", "expresión regular"),
        ("entry.parameters.0", "mal nombre", "Un nombre empieza"),
        ("entry.auto_parameters:yaml", "a: {{phone}}", "comillas"),
        ("entry.reply.0.text", "{{API_TOKEN}}", "en la petición"),
    ]:
        refused = page.save({name: text, "entry.title": "Nuevo"})
        assert cause in refused.beside(name.removesuffix(":yaml")), name
        assert (refused.status, refused.input(name), refused.input("entry.title")) == (
            400,
            text,
            "Nuevo",
        )
    assert not editor.draft.changes


def test_a_name_is_fixed_once_published_and_bots_follow_it_until_then(editor):
    new = editor.open("/tools/_new")
    assert "ya existe" in new.save({"name": "saldo", "entry.reply.0.text": "Hola"}).beside("name")
    assert "Un nombre empieza" in new.save({"name": "a b", "entry.reply.0.text": "Hola"}).beside(
        "name"
    )
    bubbles = {"entry.reply": [0, 1], "entry.reply.0.text": "Hola", "entry.reply.1.text": "Adiós"}
    page = new.save({"name": "hola", "bots": "soporte"} | bubbles)
    page.save({"name": "saludo"})
    assert editor.draft.entries["tools", "saludo"] == {"reply": ["Hola", "Adiós"]}
    assert editor.draft.entries["bots", "soporte"]["tools"][-2:] == ["contrato", "saludo"]
    editor.publish()
    editor.open("/tools/saludo").save({"name": "otro"})
    assert not editor.draft.changes


def test_a_tool_that_another_requires_is_not_deleted(editor):
    assert "saldo se usa en referencia" in editor.open("/tools/saldo").press("Eliminar").text
    editor.open("/tools/ticket").press("Eliminar")
    assert set(editor.draft.changes) == {("tools", "ticket"), ("bots", "soporte")}
    assert "publicada" in editor.publish().text


def test_it_explains_placeholders_the_chain_and_retries(editor):
    found = editor.open("/tools/ticket").ask(
        "insight", {"entry.request.url": "/{{cliente.id}}/{{folio2}}?k={{API_TOKEN}}"}
    )
    words = html.unescape(found["html"])
    assert (
        'data-parameter="folio2"' in words and "folio2" in found["issues"]["entry.request.url"][0]
    )
    assert "<code>API_TOKEN</code> secreto" in words
    assert words.index("<strong>cliente") < words.index("<strong>ticket")
    assert "solo se reintenta si la petición no llegó a salir" in words
    assert "misma Idempotency-Key" in editor.open("/tools/referencia").ask("insight")["html"]


def test_a_salesforce_query_is_made_in_the_form_and_its_request_is_not_editable(editor):
    auth = {
        "type": "client_credentials",
        "client_id": "app",
        "client_secret": "sf-secret-value",
        "per_person": "false",
    }
    typed = {f"entry.auth.{key}": value for key, value in auth.items()}
    made = editor.open("/integrations/_new?uses=salesforce").save(
        typed | {"name": "crm", "entry.base_url": "https://acme.example"}
    )
    assert made.status == 200 and "sf-secret-value" not in made.html + editor.talcual.dump()
    page = editor.open("/tools/_new?uses=salesforce.soql_template")
    assert 'name="entry.request.url"' not in page.html and "/query?q=" in page.text
    assert "necesita `soql`" in page.save({"name": "casos"}).beside("entry.auto_parameters")
    soql = "SELECT Id FROM Case WHERE ContactPhone = {{phone}}"
    assert page.save({"name": "casos", "entry.auto_parameters:yaml": f"soql: {soql}"}).status == 200
    assert editor.draft.entries["tools", "casos"] == {
        "uses": "salesforce.soql_template",
        "auto_parameters": {"soql": soql},
    }


def test_an_oauth_integration_can_be_connected_once_published(editor):
    typed = {"name": "crm", "entry.base_url": "https://acme.example", "entry.auth.client_id": "app"}
    page = editor.open("/integrations/_new?uses=salesforce").save(typed)
    assert page.soup.find("button", string="Conectar").has_attr("disabled")
    editor.publish()
    assert (
        "acme.example/services/oauth2/authorize"
        in editor.open("/integrations/crm").press("Conectar").html
    )


def test_a_bot_gets_hours_texts_and_preapprovals(editor):
    assert "Herramientas: 6" in editor.open("/bots").text
    page = editor.open("/bots/soporte")
    assert int(page.soup.select_one("[value=saldo][data-tokens]")["data-tokens"]) > 20
    assert "24 horas" in page.save({"entry.hours.sat": "9am"}).beside("entry.hours.sat")
    page.save(
        {
            "entry.hours.sat": "9-14",
            "entry.messages.thanks": "¡Va!",
            "entry.preapproved": ["", "cancelar", "ticket"],
        }
    )
    bot = editor.draft.entries["bots", "soporte"]
    assert (bot["hours"], bot["messages"], bot["preapproved"]) == (
        {"sat": ["9-14"]},
        {"thanks": "¡Va!"},
        ["ticket", "cancelar"],
    )


def test_a_limit_of_zero_stays_zero(editor):
    editor.open("/model/-").save({"entry.monthly_calls": "0"})
    editor.publish()
    editor.open("/tools/saldo").save({"entry.title": "Saldo"})
    editor.publish()
    assert editor.talcual.services.catalog.live().definition.model.monthly_calls == 0
