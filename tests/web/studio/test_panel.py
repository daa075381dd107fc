import io

from bot.store.maintenance import retention
from tests.support.businesses import sample
from tests.support.stand_ins.fake_services import Answer
from tests.support.users.studio import Editor

PHONE = {"phone": "+52 55 1234 5678"}


def finished(editor, url):
    assert editor.client.get(url).json == {"busy": True}
    editor.talcual.settle()
    return editor.client.get(url).json


def test_it_runs_the_unsaved_form_and_shows_every_step_digit_for_digit(editor, world):
    world.first("/balance", 503, Answer(b'{"amount": 93000012345678901234.50}'))
    started = editor.open("/tools/saldo").ask(
        "test", PHONE | {"entry.reply.0.text": "Son {{amount}}"}
    )
    assert not world.hits("/customers")
    run = finished(editor, started["url"])
    first, second = run["steps"]
    assert "phone=525512345678" in first["request"] and "Bearer ••••••" in first["request"]
    assert (second["attempts"], second["response"]) == (
        ["503", "200"],
        [["amount", "93000012345678901234.50"]],
    )
    assert run["bubbles"] == ["Son 93000012345678901234.50"]
    assert sample.SECRETS["API_TOKEN"] not in str(run)
    assert not editor.draft.changes and not world.sent


def test_a_write_warns_first_and_a_double_click_runs_it_once(editor, world):
    url = editor.open("/tools/ticket").ask("test", PHONE | {"value.detalle": "sin señal"})["url"]
    run = finished(editor, url)
    assert ["detalle", "sin señal"] in run["values"] and not world.hits("/tickets")
    for _ in range(3):
        editor.client.post(url, data={"approve": run["approve"]})
        editor.client.post(url, data={"approve": run["approve"]})
        editor.talcual.settle()
    assert len(world.hits("/tickets")) == 1
    assert editor.client.get(url).json["bubbles"][0].startswith("Ticket")


def test_a_tool_that_uses_the_customer_is_tested_after_identifying_them(deploy, world):
    editor = Editor(deploy("bots: {soporte: {verify_with: [cliente]}}"))
    typed = {"entry.requires": "", "entry.request.url": "/customers/{{customer.id}}/plan"}
    run = finished(editor, editor.open("/tools/plan").ask("test", PHONE | typed)["url"])
    assert run["bubbles"][0].startswith("Plan")


def test_the_customer_may_be_found_by_a_value_instead(deploy, world):
    world.route("/api/contracts/004417", {"id": "C1"})
    editor = Editor(deploy(sample.BY_CUSTOMER))
    page = editor.open("/tools/contrato")
    assert [one["name"] for one in page.ask("insight")["parameters"]] == ["numero"]
    run = finished(editor, page.ask("test", {"phone": "", "value.numero": "004417"})["url"])
    assert run["bubbles"] == ["Contrato de C1."]
    assert [step["root"] for step in run["steps"]] == ["customer", "result"]


def test_a_file_and_a_place_can_be_given(deploy, world):
    talcual = deploy(
        """
        tools:
          reportar:
            integration: api
            effect: read
            parameters:
              foto: {type: file, accept: pdf, required: true}
              lugar: {type: location}
              piso: {type: integer}
            request: {method: POST, url: /reports, body: {pdf: "{{foto | base64}}", at: "{{lugar.latitude}}"}}
        """
    )
    editor = Editor(talcual)

    def start(data, **more):
        given = {"value.foto": (io.BytesIO(data), "a.pdf"), "value.lugar": "19.43, -99.13"}
        return editor.open("/tools/reportar").ask("test", PHONE | given | more)

    assert "PDF" in start(b"hola")["issues"]["value.foto"][0]
    assert "value.piso" in start(b"%PDF-1", **{"value.piso": "x"})["issues"]
    assert not talcual.rows("files") and not talcual.rows("conversations")
    finished(editor, start(b"%PDF-1")["url"])
    assert world.hits("/reports")[0].body == b'{"pdf":"JVBERi0x","at":19.43}'


def test_wrong_values_are_named_and_nothing_runs(editor):
    page = editor.open("/tools/pin_correcto")
    assert "el patrón" in page.ask("test", PHONE | {"value.pin": "12"})["issues"]["value.pin"][0]
    assert set(
        page.ask("test", {"phone": "55 1234 5678", "entry.request.retries": "11"})["issues"]
    ) == {
        "phone",
        "entry.request.retries",
    }
    assert not editor.talcual.rows("messages")


def test_a_tested_draft_is_kept_only_as_long_as_its_run(editor, clock):
    def sources():
        while retention.forget_old(editor.talcual.database, days=8):
            pass
        return [one.source for one in editor.talcual.rows("versions")]

    url = editor.open("/tools/ticket").ask("test", PHONE | {"value.detalle": "luz"})["url"]
    finished(editor, url)
    clock.skip(9 * 86400)
    editor.client.post(url, data={"approve": "ticket"})
    assert sources() == ["file", "draft"]
    editor.talcual.settle()
    clock.skip(9 * 86400)
    sources()
    assert sources() == ["file"]
