import base64
import contextlib

import pytest

from bot.definition.models.errors import DefinitionError
from bot.tools.builtins.images import DAILY_IMAGES
from tests.support.stand_ins.fake_services import Answer, World

pytestmark = pytest.mark.parametrize("database_url", [None])
PDF = Answer(b"%PDF-1.7 recibo", headers={"Content-Type": "application/octet-stream"})
BY_AUTH = 'integrations: {api: {headers: null, auth: {type: api_key, key: "{{API_TOKEN}}", header: Authorization}}}\n'
JPEG = b"\xff\xd8\xff a cat"


def with_file(file, tool="saldo", before=""):
    return f'tools: {{{tool}: {{reply: [{before} {{file: "{file}", name: "recibo-{{{{cliente.name}}}}.pdf"}}]}}}}'


@pytest.fixture
def sent(world):
    """What each message to WhatsApp carried: its text, or its file's fields."""
    world.route("/graph/.*/media", {"id": "M1"})
    world.route("/graph/.*/messages", lambda _: {"messages": [{"id": f"wamid.{len(world.seen)}"}]})
    return lambda: [one.json[one.json["type"]] for one in world.hits("/messages")]


@pytest.mark.parametrize("credentials", ["", BY_AUTH])
def test_a_file_is_fetched_with_the_tools_credentials(deploy, world, sent, credentials):
    world.route("/api/invoices/.*", PDF)
    world.first(".pdf", 503)
    deploy(credentials + with_file("/invoices/{{cliente.id}}.pdf")).customer(
        phone="525511112222"
    ).say("saldo")
    assert sent() == [{"id": "M1", "filename": "recibo-Ana.pdf"}]
    fetch = world.hits("/api/invoices/C525511112222.pdf")[-1]
    assert fetch.headers["Authorization"] == "Bearer test-api-token-9f3c"
    assert PDF.body in world.hits("/media")[0].body


@pytest.mark.parametrize("credentials", ["", BY_AUTH])
@pytest.mark.parametrize("redirected", [False, True])
def test_credentials_do_not_follow_a_link_to_another_origin(
    deploy, world, sent, redirected, credentials
):
    with contextlib.closing(World()) as storage:
        storage.route("/a%20b.pdf", PDF)
        link = f"{storage.url}/a%20b.pdf?sig=x%2By"
        world.route("/api/go", Answer(status=302, headers={"Location": link}))
        world.route("/api/customers/.*/balance", {"link": "/api/go" if redirected else link})
        deploy(credentials + with_file("{{link}}")).customer().say("saldo")
        (fetch,) = storage.seen
    assert fetch.target == "/a%20b.pdf?sig=x%2By" and "Authorization" not in fetch.headers
    assert sent()[0]["id"] == "M1"


def test_a_tool_may_be_its_file_alone_and_still_needs_the_level(deploy, world, sent):
    world.route("/api/.*pdf", PDF)
    tool = '{title: Recibo, integration: api, reply: {file: "/{{customer.id}}.pdf"}, direct: true}'
    bot = "bots: {soporte: {tools: [recibo], verify_with: [cliente]}}"
    ana = deploy(f"{bot}\ntools: {{recibo: {tool}}}").customer()
    ana.say("recibo")
    assert sent() == [{"id": "M1", "filename": f"C{ana.phone}.pdf"}]
    assert "Authorization" in world.hits(".pdf")[0].headers


def test_a_customers_value_cannot_choose_the_host(deploy, world, sent):
    ana = deploy(with_file("{{input.detalle}}", "ticket")).customer()
    ana.say("quiero reportar una falla")
    ana.say(f"{world.url}/private")
    assert not world.hits("/private") and world.hits("%2Fprivate")


@pytest.mark.parametrize(
    "answer", [404, Answer(b"<html>Entrar", headers={"Content-Type": "text/html"})]
)
def test_a_missing_file_is_told_and_loses_no_reference(deploy, world, sent, answer):
    world.route("/api/slip", answer)
    talcual = deploy(with_file("/slip", "referencia", '"{{reference}}",'))
    talcual.customer().say("quiero pagar")
    notice = "No pude enviarte el archivo recibo-Ana.pdf."
    assert sent() == [{"body": "93000012345678901234"}, {"body": notice}]


@pytest.mark.parametrize(
    ("messages", "notice"),
    [
        ("{}", "No pude enviarte el archivo f.zip."),
        ("{file_not_sent: Sin archivo.}", "Sin archivo."),
    ],
)
def test_the_notice_stands_in_the_files_place(deploy, world, messages, notice):
    world.route("/api/f.zip", 404)
    tools = "tools: {saldo: {reply: [Antes, {file: /f.zip, text: Tu ZIP}, Después]}}"
    talcual = deploy(f"bots: {{soporte: {{messages: {messages}}}}}\n{tools}")
    assert talcual.customer().say("saldo") == ["Antes", notice, "Tu ZIP", "Después"]


def test_a_file_needs_a_direct_tool_and_a_fixed_host(deploy):
    with pytest.raises(DefinitionError, match="direct: true"):
        deploy(with_file("/a", "plan"))
    with pytest.raises(DefinitionError, match="host"):
        deploy(with_file("https://{{host}}/a"))


def test_an_image_is_made_sent_and_rationed(deploy, world, sent):
    def paint(request):
        assert (request.json["size"], request.json["output_format"]) == ("1536x1024", "jpeg")
        return {"data": [{"b64_json": base64.b64encode(JPEG).decode()}]}

    world.route("/model/images/generations", paint)
    world.first("/generations", Answer({"error": {"code": "moderation_blocked"}}, 400))
    world.script["un gato"] = ("dibujo", {"prompt": "a cat", "shape": "landscape"})
    bot = "bots: {soporte: {tools: [dibujo]}}\ntools: {dibujo: {uses: generate_image}}"
    ana = deploy(bot, model=True).customer()
    for _ in range(DAILY_IMAGES + 2):
        ana.say("un gato")
    refusal, *images, ration = sent()
    assert refusal["body"].startswith("No puedo crear") and "10 imágenes" in ration["body"]
    assert images == [{"id": "M1"}] * DAILY_IMAGES and JPEG in world.hits("/media")[0].body


def test_a_files_name_is_readable_and_has_an_extension(deploy, world, sent):
    world.route("/api/recibos/.*", PDF)
    deploy('tools: {saldo: {reply: {file: "/recibos/año 2027"}}}').customer().say("saldo")
    assert sent() == [{"id": "M1", "filename": "año 2027.pdf"}]
