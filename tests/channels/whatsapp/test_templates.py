import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.channels import templates
from bot.channels.base import OutboundMessage
from bot.store.db.message_content import Option, TemplateMessage
from bot.store.messaging.files import File
from tests.support.stand_ins.fake_services import Answer, graph_error
from tests.support.stand_ins.whatsapp_templates import ACCOUNT, serve_templates
from tests.support.users.channel_drivers import send_as_agent

PDF, PNG = File("f.pdf", "application/pdf", b"%PDF"), File("o.png", "image/png", b"png")
PAY = Option("", "Paga aquí", url="https://pay.example/f/0042?k=a%20b")


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def ana(deploy, world):
    serve_templates(world)
    ana = deploy(ACCOUNT).customer()
    ana.say("hola")
    return ana


def bubble(name, *options, header=None):
    values = {"nombre": "Ana"} if name == "cita" else ["Ana"]
    return OutboundMessage("", [*options], template=TemplateMessage(name, "es_MX", values, header))


def parameters(ana):
    """What the last template gave each part but its body."""
    parts = ana.received[-1]["template"]["components"]
    return {
        part.get("index", part["type"]): (first := part["parameters"][0])[first["type"]]
        for part in parts
        if part["type"] != "body"
    }


def test_a_document_a_link_and_a_quick_reply_each_reach_their_place(ana):
    send_as_agent(ana, bubble("factura", Option("b1", "Listo"), PAY), PDF)
    document = {"id": "M1", "filename": "f.pdf"}
    assert parameters(ana) == {"header": document, "2": "0042?k=a%20b", "3": "b1"}
    ana.say({"type": "button", "button": {"payload": "b1", "text": "Ya pagué"}})
    assert ana.talcual.rows("messages", kind="tap")[0].content.button_id == "b1"


def test_a_picture_and_a_code(ana):
    send_as_agent(ana, bubble("oferta", Option("", "Copiar", code="007A")), PNG)
    assert parameters(ana) == {"header": {"id": "M1"}, "0": "007A"}


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (["Sí", "No"], {"0": "Sí", "1": "No"}),
        (["cancelar", "Sí"], {"0": "Sí", "1": "cancelar"}),
        (["Cancelar"], {"1": "Cancelar"}),
    ],
)
def test_quick_replies_go_by_title_and_then_in_order(ana, titles, expected):
    send_as_agent(ana, bubble("cita", *(Option(one, one) for one in titles), header="8\nde enero"))
    assert parameters(ana) == {"header": "8 de enero", **expected}


@pytest.mark.parametrize(
    ("message", "file", "why"),
    [
        (bubble("factura", Option("", "Pagar", url="https://x.example/1")), PDF, "example/f/{{1}}"),
        (bubble("factura"), PDF, "“Pagar” was given no value"),
        (bubble("factura", PAY), None, "takes a document"),
        (bubble("oferta", Option("", "Copiar", code="A")), PDF, "JPEG or PNG"),
        (bubble("cita", *(Option(one, one) for one in "abc"), header="8"), None, "button for “c”"),
    ],
)
def test_one_that_does_not_fit_is_not_sent_and_says_why(ana, world, message, file, why):
    (stored,) = send_as_agent(ana, message, file)
    assert stored.status == "failed" and why in stored.error
    assert len(ana.received) == 1 and not world.hits("/media")


def test_its_definition_is_asked_for_once_and_waited_for_in_an_outage(ana, world, clock):
    world.first("/message_templates", 500)
    (stored,) = send_as_agent(ana, bubble("factura", PAY), PDF)
    assert stored.status == "queued"
    ana.talcual.wait(clock, 5)
    send_as_agent(ana, bubble("factura", PAY), PDF)
    assert ana.heard[1:] == ["factura"] * 2 and len(world.hits("/message_templates")) == 2


def test_without_its_definition_all_goes_but_a_link(ana, world):
    world.route("/graph/.*/message_templates", graph_error(200, 403))
    send_as_agent(ana, bubble("oferta", Option("", "Copiar", code="A")), PNG)
    assert parameters(ana) == {"header": {"id": "M1"}, "0": "A"}
    assert "whatsapp_business_management" in send_as_agent(ana, bubble("factura", PAY))[0].error


def test_those_that_can_be_filled_are_listed_from_every_page(ana):
    listed = ana.talcual.services.channels()["main"].templates()
    assert [one.name for one in listed] == ["factura", "oferta", "cita"]


@given(st.text("ab/?=", max_size=8), st.text(min_size=1), st.text("ab/.", max_size=3))
def test_a_links_variable_gives_back_the_whole_address(before, value, after):
    assert templates.part_of(before + value + after, before + "{{1}}" + after) == value


REMINDER = """
tools:
  saldo:
    reply:
      - template: factura
        values: ["{{cliente.name}}"]
        header: {file: "http://WORLD/invoice", name: enero.pdf}
        buttons:
          - {title: Pagar, url: "https://pay.example/f/{{cliente.name}} 1"}
          - {title: Ya pagué, tool: referencia}
"""


def test_a_definitions_template_goes_whole_and_its_tap_runs_the_tool_days_later(ana, world, clock):
    world.route("/invoice", Answer(PDF.data, headers={"Content-Type": PDF.mime_type}))
    ana.talcual.publish(ACCOUNT + REMINDER)
    assert ana.say("saldo") == ["factura"]
    sent = parameters(ana)
    assert (sent["header"]["filename"], sent["2"]) == ("enero.pdf", "Ana%201")
    clock.skip(3 * 86400)
    ana.say({"type": "button", "button": {"payload": sent["3"], "text": "Ya pagué"}})
    assert len(world.hits("/references")) == 1
