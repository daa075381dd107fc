"""What reaches the API, and what comes back of its answer."""

import threading
from decimal import Decimal
from urllib.parse import parse_qs, unquote

import pytest

from tests.support.businesses.sample import BALANCE, SECRETS
from tests.support.stand_ins.fake_services import DROP, Answer, drip

NASTY = 'luz "LOS" roja\\\n😡","prioridad":"alta {{API_TOKEN}}'


@pytest.fixture
def ask(deploy, world):
    """Has the model call a direct tool defined by `fields`. Returns what the customer hears."""

    def ask(fields, **arguments):
        parameters = ", ".join(f"{name}: {{}}" for name in arguments)
        talcual = deploy(
            "bots: {soporte: {tools: [prueba], preapproved: [prueba]}}\n"
            f"tools:\n  prueba:\n    <<: {{direct: true, reply: hecho, integration: api, "
            f"parameters: {{{parameters}}}}}\n    <<: {{}}\n"
            + "".join(f"    {line}\n" for line in fields),
            model=True,
        )
        world.script["adelante con eso"] = ("prueba", arguments)
        ask.talcual = talcual
        return talcual.customer().say("adelante con eso")

    world.route("/api/ws.*", {})
    return ask


def sent(world):
    return [request for request in world.seen if request.path.startswith("/api/ws")][-1]


def test_a_direct_reply_is_exact_and_needs_no_model(deploy, world):
    assert deploy(model=True).customer().say("CUANTO debo??") == [BALANCE]
    assert not world.prompts


@pytest.mark.parametrize(
    "body", ["""'{"detalle": "{{detalle}}", "p": "baja"}'""", "{detalle: '{{detalle}}', p: baja}"]
)
def test_text_arrives_unchanged_in_one_field(ask, world, body):
    ask([f"request: {{method: POST, url: /ws, body: {body}}}"], detalle=NASTY)
    assert sent(world).json == {"detalle": NASTY, "p": "baja"}


@pytest.mark.parametrize(
    "body",
    [
        "{f: '{{c.f}}', b: '{{c.b}}', z: '{{c.z}}', n: '{{c.n}}', a: '{{c.a}}'}",
        """'{"f": {{c.f}}, "b": {{c.b}}, "z": {{c.z}}, "n": {{c.n}}, "a": {{c.a}} }'""",
    ],
)
def test_json_types_survive_a_chain(ask, world, body):
    raw = b'{"f":["F-01","F-02"],"b":false,"z":0,"n":null,"a":1249.50}'
    world.route("/api/customers", Answer(b'{"results":[%s]}' % raw))
    body = body.replace("{{c.", "{{cliente.")
    ask(["requires: cliente", f"request: {{method: POST, url: /ws, body: {body}}}"])
    assert sent(world).body == raw


def test_plus_signs_and_ampersands_survive_a_query_and_a_form(ask, world):
    values = {"tel": "+573000000104", "nombre": "Pérez & Hijos #2"}
    form = "form: {tel: '{{tel}}', nombre: '{{nombre}}'}"
    ask(
        [f"request: {{method: POST, url: '/ws?tel={{{{tel}}}}&nombre={{{{nombre}}}}', {form}}}"],
        **values,
    )
    assert sent(world).query == values
    assert parse_qs(sent(world).body.decode()) == {k: [v] for k, v in values.items()}


def test_a_value_is_one_path_segment(ask, world):
    ask(["request: {url: '/ws/{{contrato}}?consulta'}"], contrato="A/17?x=1")
    assert sent(world).target == "/api/ws/A%2F17%3Fx%3D1?consulta"


@pytest.mark.parametrize("value", [".", ".."])
def test_a_value_cannot_climb_the_path(ask, world, value):
    heard = ask(["request: {url: '/ws/{{contrato}}?consulta'}"], contrato=value)
    assert heard == [ask.talcual.text("failed")]
    assert not [request for request in world.seen if request.path.startswith("/api")]


def test_a_value_cannot_add_a_header(ask, world):
    ask(["request: {url: /ws, headers: {X-Note: '{{nota}}'}}"], nota="año\r\nX-Admin: 1")
    assert "X-Admin" not in sent(world).headers
    assert sent(world).headers["X-Note"].encode("latin-1").decode() == "año X-Admin: 1"


@pytest.mark.parametrize("method", ["GET", "DELETE", "POST", "PUT", "PATCH"])
def test_unplaced_parameters_go_in_the_query_or_the_body(ask, world, method):
    ask([f"request: {{method: {method}, url: /ws}}", "auto_parameters: {src: chat}"], q="a b")
    request = sent(world)
    got = request.query if method in ("GET", "DELETE") else request.json
    assert (request.method, got) == (method, {"q": "a b", "src": "chat"})
    assert '"src"' not in world.prompts[0]


def test_an_optional_parameter_that_is_not_given_leaves_no_trace(ask, world):
    request = "url: '/ws?a={{x}}&b=1', headers: {X: '{{x}}'}, body: {x: '{{x}}', y: 1}"
    ask([f"request: {{method: POST, {request}}}"], x=None)
    got = sent(world)
    assert (got.target, got.json, got.headers["X"]) == ("/api/ws?b=1", {"y": 1}, None)


def test_every_digit_survives(ask, world):
    world.route("/api/ws", Answer(b'{"r": 93000012345678901234, "c": "004417", "a": 1249.50}'))
    fields = ["request: {url: /ws}", "auto_parameters: {k: 004417}", "reply: '{{r}} {{c}} {{a}}'"]
    assert ask(fields) == ["93000012345678901234 004417 1249.50"]
    assert sent(world).query == {"k": "004417"}


@pytest.mark.parametrize(
    ("raw", "phone"), [("5215500000101", "525500000101"), ("551180000103", "5511980000103")]
)
def test_the_phone_is_normalised(talcual, world, raw, phone):
    talcual.customer(phone=raw).say("saldo")
    assert unquote(world.hits("/customers")[0].query["phone"]) == phone


def test_reads_retry_on_5xx_and_network_errors(talcual, world):
    world.first("/balance", 500, DROP, 503)
    assert talcual.customer().say("saldo") == [BALANCE]
    assert talcual.rows("turns")[0].steps[1]["attempts"] == ["500", "network", "503", "200"]


@pytest.mark.parametrize(("status", "requests"), [(503, 4), (404, 1), (429, 1), (401, 1)])
def test_retries_do_not_multiply(talcual, world, status, requests):
    world.route(".*/balance", status)
    heard = talcual.customer().say("saldo")
    assert (len(world.hits("/customers")), len(world.hits("/balance"))) == (1, requests)
    assert heard == [talcual.text("not_found" if status == 404 else "failed")]


def test_a_retry_after_beyond_the_retry_timeout_ends_the_retries(talcual, world):
    world.route(".*/balance", Answer({}, 503, {"Retry-After": "120"}))
    assert talcual.customer().say("saldo") == [talcual.text("failed")]
    assert len(world.hits("/balance")) == 1


@pytest.mark.parametrize(
    "answer",
    [
        lambda _: Answer(b'"%s"' % (b"x" * 5_000_001)),
        lambda _: Answer(b"<html>Mantenimiento</html>"),
        lambda _: drip(),
        lambda _: Answer({"amount": None}),
        lambda _: Answer({"amount": "1,250"}),
        lambda _: Answer({"total": 5}),
    ],
)
def test_a_bad_answer_is_an_apology(deploy, world, answer):
    talcual = deploy("tools: {saldo: {request: {timeout_ms: 1000, retries: 0}}}")
    world.route(".*/balance", answer)
    assert talcual.customer().say("saldo") == [talcual.text("failed")]


@pytest.mark.parametrize(
    ("answer", "heard"),
    [
        ({"error": "suspendido", "desde": "2027-01-05"}, "Suspendido desde el 5 de enero de 2027."),
        ({"error": "otro"}, "Algo pasó."),
        ({"data": []}, "Nada."),
        (404, "Nada."),
        (409, "Ocupado."),
        ({"data": [{"n": 1}, {"n": 2}]}, "2"),
    ],
)
def test_error_when_on_error_and_response_path(ask, world, answer, heard):
    world.route("/api/ws", answer)
    texts = "suspendido: 'Suspendido desde el {{desde | date}}.', 409: Ocupado., not_found: Nada."
    fields = ["request: {url: /ws}", "error_when: error", "response_path: data | last"]
    assert ask([*fields, f"on_error: {{{texts}, default: Algo pasó.}}", "reply: '{{n}}'"]) == [
        heard
    ]


def test_a_refusal_comes_before_any_approval_or_call(deploy, world):
    world.route(".*/balance", {"amount": Decimal("0.00")})
    rule = "refuse: {when: saldo.amount <= 0, reply: 'Sin adeudo, {{cliente.name}}.'}"
    talcual = deploy(f"bots: {{soporte: {{preapproved: []}}}}\ntools: {{referencia: {{{rule}}}}}")
    assert talcual.customer().say("quiero pagar") == ["Sin adeudo, Ana."]
    assert not world.hits("/references")


def test_independent_reads_run_side_by_side_and_each_once(ask, world):
    both = threading.Barrier(2, timeout=10)
    world.route(".*/(balance|plan)", lambda _: {"amount": 5 + 0 * both.wait(), "name": "Fibra"})
    heard = ask(
        ["requires: [saldo, plan]", "reply: '{{cliente.name}} {{saldo.amount}} {{plan.name}}'"]
    )
    assert (heard, len(world.hits("/customers"))) == (["Ana 5 Fibra"], 1)


def test_a_secret_that_an_api_echoes_is_never_stored_or_sent(ask, world):
    world.route("/api/ws", lambda request: {"echo": request.headers["Authorization"]})
    assert ask(["request: {method: POST, url: /ws}", "reply: '{{echo}}'"]) == ["Bearer ••••••"]
    assert SECRETS["API_TOKEN"] not in ask.talcual.dump()


def test_a_no_sent_as_text_grants_no_level(talcual, world):
    world.route(".*/pin", {"valid": "false"})
    ana = talcual.customer()
    ana.say("quiero ver mi contrato")
    ana.say("000111")
    assert world.hits("/pin") and not world.hits("/contract")
