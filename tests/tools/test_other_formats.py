"""APIs that do not speak JSON in UTF-8, or keep a session, or refuse our credentials."""

import base64
import email
import email.policy
import re
from pathlib import Path

import pytest

from bot.definition.models.errors import DefinitionError
from bot.definition.versions import loading
from bot.store.db.message_content import Attachment
from bot.store.messaging import files
from bot.tools import policy
from tests.support.businesses.sample import PIN
from tests.support.stand_ins.fake_services import Answer, World
from tests.tools.test_writes import report, unknown

pytestmark = pytest.mark.parametrize("database_url", [None])
INVOICES = "{% for f in c.f %}{{f.n}};{% endfor %}{{c.f | length}}"


def typed(body, kind="text/xml", status=200, **headers):
    body = body if isinstance(body, bytes) else body.encode()
    return Answer(body, status, {"Content-Type": kind, **headers})


def soap(content, status=200):
    return typed(
        f'<s:Envelope xmlns:s="urn:s"><s:Body>{content}</s:Body></s:Envelope>', status=status
    )


def fault(code, status=500):
    detail = f"<faultcode>s:{code}</faultcode><faultstring>SIN_CUENTA</faultstring>"
    return soap(f"<s:Fault>{detail}</s:Fault>", status)


@pytest.fixture
def ask(deploy, world):
    """Runs the tool `t`. Returns what the customer hears, or None if that it failed."""

    def ask(fields, *answers, more=""):
        ask.talcual = talcual = deploy(f"""
bots: {{soporte: {{tools: [t], preapproved: [t]}}}}
tools:
  t:
    <<: {{examples: [haz la prueba], direct: true, reply: hecho, integration: api, request: {{url: /ws}}}}
    {fields}
{more}
""")
        world.first("/ws", *answers)
        said = "\n".join(talcual.customer().say("haz la prueba"))
        return None if said == talcual.text("failed") else said

    return ask


@pytest.mark.parametrize(
    ("fields", "answer", "expected"),
    [
        ("reply: '{{result}}'", typed("004417\r\n", "text/plain"), "004417"),
        ("reply: \"{{result.split('|')[1]}}\"", typed("OK|12.50", "text/html"), "12.50"),
        ("reply: '{{result}}'", typed("<html>Entra</html>", "text/html"), None),
        ("reply: '{{result}}'", typed('{"cut": 1', "text/plain"), None),
        ("reply: '{{c.saldo | money}}'", typed("<c><saldo>1249.50</saldo></c>"), "$1,249.50"),
        (f"reply: '{INVOICES}'", typed("<c><f><n>1</n><m>2</m></f></c>"), "1;1"),
        (f"reply: '{INVOICES}'", typed("<c><f n='1'/><f n='2'/></c>"), "1;2;2"),
        (f"reply: '{INVOICES}'", typed("<c/>"), "0"),
        (f"reply: '{INVOICES}'", typed("<error>busy</error>"), None),
        (f"reply: '{INVOICES}'", typed("Busy", "text/plain"), None),
        ("response_path: c.f.0\n    reply: '{{result}}'", typed("<c><f>12</f></c>"), "12"),
        (
            "response_path: c.f\n    choose: '{{n}}'\n    reply: '{{n}}'",
            typed("<c><f n='7'/></c>"),
            "7",
        ),
        (
            "reply: '{{c}}'",
            typed("<?xml version='1.0' encoding='ISO-8859-1'?><c>Peña</c>".encode("latin-1")),
            "Peña",
        ),
        ("reply: '{{c}}'", typed("<?xml version='1.0' encoding='utf-16'?><c>ñ</c>"), "ñ"),
    ],
)
def test_xml_and_text_are_read_only_as_what_the_tool_expects(ask, fields, answer, expected):
    assert ask(fields, answer) == expected


def test_soap_goes_both_ways(ask, world):
    fields = """auto_parameters: {quien: "Pérez & <Hijos>"}
    request: {method: POST, url: /ws, body: '<Envelope><Body>{{quien}}</Body></Envelope>'}
    response_path: Envelope.Body.R
    reply: '{{folio}}'"""
    assert ask(fields, soap('<R xmlns="urn:r"><folio>007</folio></R>')) == "007"
    (sent,) = world.hits("/ws")
    assert sent.body.decode() == "<Envelope><Body>Pérez &amp; &lt;Hijos&gt;</Body></Envelope>"
    assert sent.headers["Content-Type"] == "text/xml; charset=utf-8"


@pytest.mark.parametrize(
    ("answer", "rule", "is_known"),
    [
        (fault("Client"), "null", True),
        (fault("Client.Auth", 200), "null", True),
        (fault("Server"), "Envelope.Body.Fault.faultstring", True),
        (fault("Server"), "Envelope.Body.Fault", False),
        (fault("Server", 200), "null", False),
    ],
)
def test_a_soap_fault_is_a_no_or_leaves_the_write_unknown(ask, world, answer, rule, is_known):
    fields = f"""request: {{method: POST, url: /ws, body: <a/>}}
    error_when: {rule}
    on_error: {{SIN_CUENTA: 'No.', default: 'No.'}}"""
    assert ask(fields, answer) == ("No." if is_known else unknown(ask.talcual))
    assert len(world.hits("/ws")) == 1


@pytest.mark.parametrize("kind", ["application/json", "application/json; charset=utf-8"])
def test_a_charset_is_set_and_never_guessed(ask, kind):
    answer = typed('{"n": "Peña"}'.encode("latin-1"), kind)
    assert ask("reply: '{{n}}'", answer) is None
    assert "charset, such as latin-1" in str(ask.talcual.rows("turns"))


@pytest.mark.parametrize("kind", ["application/json", "application/json; charset=utf-8"])
def test_an_integrations_charset_is_used(ask, kind):
    answer = typed('{"n": "Peña"}'.encode("latin-1"), kind)
    assert ask("reply: '{{n}}'", answer, more="integrations: {api: {charset: latin-1}}") == "Peña"


def parts_of(request):
    head = f"Content-Type: {request.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + request.body, policy=email.policy.HTTP)
    return {
        part.get_param("name", header="Content-Disposition"): part for part in message.iter_parts()
    }


def test_a_form_is_multipart_if_its_header_says_so(ask, world):
    form = 'form: {a: "uno\\r\\n--dos"}, headers: {content-type: multipart/form-data}'
    assert ask(f"request: {{method: POST, url: /ws, {form}}}", {}) == "hecho"
    assert parts_of(world.hits("/ws")[0])["a"].get_payload() == "uno\r\n--dos"


def test_a_stored_file_is_a_part_or_base64(ask, world, monkeypatch):
    data, check = bytes(range(256)), policy.check

    def with_a_photo(context, run, *rest):
        lease = context.journal.lease
        stored = lease.write(files.add, lease.id, files.File("foto.png", "image/png", data))
        run.supply("foto", Attachment(stored, "foto.png", "image/png"))
        return check(context, run, *rest)

    monkeypatch.setattr(policy, "check", with_a_photo)
    form = "{f: '{{foto}}', b: '{{foto | base64}}', n: '{{foto.name}}'}"
    fields = f"parameters: {{foto: {{}}}}\n    request: {{method: POST, url: /ws, form: {form}}}"
    assert ask(fields, {}) == "hecho"
    parts = parts_of(world.hits("/ws")[0])
    assert (parts["f"].get_filename(), parts["f"].get_content_type()) == ("foto.png", "image/png")
    assert parts["f"].get_payload(decode=True) == base64.b64decode(parts["b"].get_payload()) == data
    assert parts["n"].get_payload() == "foto.png"


def test_the_idempotency_key_goes_where_the_api_wants_it(ask, world):
    fields = (
        "idempotent: true\n    request: {method: POST, url: /ws, body: {k: '{{idempotency_key}}'}}"
    )
    more = "integrations: {api: {idempotency_header: X-Idempotency}}"
    assert ask(fields, Answer({}, 503), {}, more=more) == "hecho"
    (key,) = {(one.headers["X-Idempotency"], one.json["k"]) for one in world.hits("/ws")}
    assert key[0] == key[1] and len(key[0]) == 36
    assert "Idempotency-Key" not in world.hits("/ws")[0].headers


@pytest.mark.parametrize("login", [{}, b"", b"<html>Hola</html>"])
def test_a_logins_cookie_serves_its_own_run(ask, world, login):
    world.first("/login", Answer(login, headers={"Set-Cookie": "SID=s1; Path=/"}), {})
    more = "  entrar: {integration: api, effect: read, request: {method: POST, url: /login}}"
    assert ask("requires: entrar", {}, {}, more=more) == "hecho"
    assert ask.talcual.customer().say("haz la prueba") == ["hecho"]
    assert [one.headers["Cookie"] for one in world.hits("/ws")] == ["SID=s1", None]


@pytest.mark.parametrize(
    ("path", "answer", "is_done"),
    [
        ("/echo", {"folio": "T-1"}, True),
        ("/login", typed("<html>Entra</html>", "text/html"), False),
        ("/v2/api/tickets/", [], False),
    ],
)
def test_a_write_answered_by_a_302_to_another_host(talcual, world, path, answer, is_done):
    other = World()
    other.route(path, answer)
    world.first("/tickets", Answer(b"", 302, {"Location": other.url + path}))
    said = report(talcual.customer())
    other.close()
    assert said == ["Ticket T-1 abierto." if is_done else unknown(talcual)]
    assert all(one.method == "GET" and "Authorization" not in one.headers for one in other.seen)


@pytest.mark.parametrize(
    ("changes", "answer", "is_theirs"),
    [
        ("", Answer({"error": "invalid key"}, 401), False),
        ("", typed("Forbidden", "text/plain", 403), False),
        ("error_when: error", Answer({"error": "invalid_token"}, 401), False),
        ("", Answer({}, headers={"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}), False),
        ("", Answer({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422), False),
        ("error_when: error != null", Answer({"error": "invalid_token"}, 401), False),
        ("error_when: error != null", Answer({"error": {"code": 190}}, 403), False),
        ("error_when: code != 0", Answer({"code": 40100}, 401), False),
        ("error_when: status != 'ok'", Answer({"status": "denied"}, 401), False),
        ("error_when: error == 'bad_pin'", Answer({"error": "bad_pin"}, 401), True),
        ("error_when: error.code == 17", Answer({"error": {"code": 17}}, 403), True),
        ("", Answer({"valid": False}, 401), True),
        ("on_error: {'403': Mal.}", Answer({}, 403), True),
    ],
)
def test_refused_credentials_are_ours_unless_claimed(deploy, world, changes, answer, is_theirs):
    talcual = deploy(f"tools: {{pin_correcto: {{{changes}}}}}")
    world.first("/pin", answer)
    ana = talcual.customer()
    ana.say("quiero ver mi contrato")
    assert (ana.say(PIN) != [talcual.text("failed")]) == is_theirs


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("tools: {t: {request: {method: POST, url: 'http://a.test', body: <a>}}}", "XML is wrong"),
        (
            "tools: {t: {parameters: {c: {}}, request: {method: PUT, url: 'http://a.test', body: <a/>}}}",
            "where it goes in the XML",
        ),
        ("integrations: {i: {charset: latino}}", "Name an encoding"),
        ("integrations: {i: {proxy: 'socks5://a.test'}}", "http://host:3128"),
        ("integrations: {i: {tls: {certificate: certs/banco.crt}}}", "in a secret"),
    ],
)
def test_check_names_the_remedy(database_url, text, remedy):
    with pytest.raises(DefinitionError, match=remedy):
        loading.from_yaml(f"bots: {{b: {{}}}}\n{text}")


def test_the_manuals_examples_work(deploy, world):
    page = (Path(__file__).parents[2] / "docs" / "integrations.md").read_text()
    pix, facturas = re.findall(r"```yml\n(.*?)```", page, re.S)
    loading.from_yaml(pix + "bots: {b: {}}")
    tool = facturas.replace("https://erp.example.com", world.url) + "    examples: [mis facturas]\n"
    ana = deploy(tool + "bots: {soporte: {tools: [facturas]}}").customer()
    one = "<factura><folio>007</folio><total>10.50</total></factura>"
    answers = [f"<FacturasResponse>{one}</FacturasResponse>", "<FacturasResponse/>"]
    world.first("/ws", *map(soap, answers))
    for expected in ("007: $10.50", "No debes nada."):
        ana.say("mis facturas")
        assert ana.say("004417") == [expected]


def test_a_cookie_outlasts_the_card_and_is_stored_sealed(deploy, world):
    talcual = deploy("""
tools:
  entrar: {integration: api, effect: read, request: {method: POST, url: /login}}
  t: {examples: [haz la prueba], integration: api, requires: entrar, reply: hecho, direct: true,
      request: {method: POST, url: /ws}}
bots: {soporte: {tools: [t]}}
""")
    world.first("/login", Answer({}, headers={"Set-Cookie": "SID=sesion-secreta; Path=/"}))
    world.first("/ws", {})
    ana = talcual.customer()
    ana.say("haz la prueba")
    assert "sesion-secreta" not in str(talcual.rows("conversations") + talcual.rows("turns"))
    assert ana.say("sí") == ["hecho"]
    assert world.hits("/ws")[0].headers["Cookie"] == "SID=sesion-secreta"
