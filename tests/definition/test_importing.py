import shlex
from decimal import Decimal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from bot import jsontext
from bot.cli.main import main
from bot.definition.importing import detect, shell
from bot.definition.models import yaml_io
from bot.definition.models.errors import DefinitionError
from bot.definition.templating.templates import template
from bot.definition.versions import loading
from tests.support.users.studio import Editor

SAMPLES = Path(__file__).parents[1] / "support" / "samples"
BILLING = (SAMPLES / "billing.yaml").read_text()
texts = st.text(st.characters(codec="utf-8", min_codepoint=32) | st.sampled_from("'\"\\^%{}$#\n"))


def tool_of(command):
    imported = detect.read(command)
    ((name, tool),) = imported.tools.items()
    return tool, imported.secrets, " ".join(map(str, imported.notes.get(name, [])))


@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize("sample", ["chrome-bash", "chrome-cmd", "postman-bash", "postman-cmd"])
def test_one_request_reads_the_same_however_it_was_copied(sample, ending):
    tool, secrets, _ = tool_of((SAMPLES / f"{sample}.txt").read_text().replace("\n", ending))
    request = tool["request"]
    assert template(request["body"].pop("note")).text({}) == 'O\'Brien "a\\b" 100% {%x%} & más!'
    assert (
        jsontext.dumps(request.pop("body"))
        == '{"amount":1249.50,"password":"{{POST_PAYMENTS_PASSWORD}}"}'
    )
    assert request == {
        "method": "POST",
        "url": "https://api.example.com/v1/payments?account=004417&api_key={{POST_PAYMENTS_API_KEY}}",
        "headers": {
            "accept": "application/json",
            "authorization": "Bearer {{POST_PAYMENTS_AUTHORIZATION}}",
        },
    }
    assert set(secrets.values()) == {"tok-1234567890", "hunter2-long", "k3y+s3cret"}


@given(st.lists(texts.filter(bool), min_size=1, max_size=4))
def test_bash_quoting_is_undone(words):
    assert shell.commands("curl 'x' " + " ".join(f"''{shlex.quote(w)}" for w in words)) == [
        ["curl", "x", *words]
    ]


@given(texts)
def test_any_text_is_a_tool_or_a_refusal(text):
    for command in (
        f"curl {text}",
        f"curl https://a.example -d {shlex.quote(text)} -H {shlex.quote(text)}",
    ):
        try:
            assert loading.checked(detect.read(command).document()).tools
        except DefinitionError as wrong:
            assert str(wrong)


def test_variables_become_parameters_or_unset_secrets():
    tool, secrets, _ = tool_of(
        """$ curl -sS -XPUT "https://a.example/orders/:id?q={{q}}" -H "Authorization: Bearer $TOKEN" -H 'X-Api-Key: <your key>' -d '{"n": {{n}}}' | jq ."""
    )
    assert set(tool["parameters"]) == {"id", "q", "n"}
    assert tool["request"]["body"] == '{"n": {{n}}}'
    assert secrets == {"TOKEN": None, "PUT_ORDERS_X_API_KEY": None}


def test_forms_queries_and_passwords():
    tool, secrets, _ = tool_of(
        "curl -u ana:s3 https://a.example/pay -d a=1%202 --data-urlencode 'b=x&y' -m 2.5"
    )
    assert tool["request"]["form"] == {"a": "1 2", "b": "x&y"}
    assert (tool["request"]["timeout_ms"], list(secrets.values())) == (2500, ["ana:s3"])
    assert tool_of("curl -G https://a.example/q?z=0 -d a=1")[0]["request"] == {
        "method": "GET",
        "url": "https://a.example/q?z=0&a=1",
    }


def test_a_business_s_own_data_is_not_taken_for_a_credential():
    body = '{"pass": "gold", "signature": "El equipo", "page_token": "abcdefgh123", "rate": 1e-7}'
    tool, secrets, _ = tool_of(f"curl 'https://a.example?key=plan&secret=false' -d '{body}'")
    assert (tool["request"]["body"], secrets) == (body, {})


@pytest.mark.parametrize(
    "url",
    [
        "chat.example/bot1234567:KEY/sendMessage AAHdq-cvCH1vGWJxfSeofSAs0K5PALD_aw",
        "hooks.example/services/T0000/B0000/KEY aBq3EzfGwhIx7KplMsnOtpQr",
        "crm.example/rest/1/KEY/crm.contact.list.json k2j4h5g6f7d8s9a0",
        "rates.example/v6/KEY/latest 3f9a8c7b6d5e4f3a2b1c0d9e",
        "erp.example/api/token/KEY/saldo/004417 abc123XYZ789",
        "shop.example/orders?consumer_secret=KEY cs_0123456789",
        "erp.example/saldo.php?llave=KEY&clave=A17 ab12cd34ef56ab12cd34",
    ],
)
def test_a_key_in_the_address_becomes_a_secret(url):
    url, key = f"https://{url}".split()
    tool, secrets, _ = tool_of(f"curl '{url.replace('KEY', key)}'")
    ((name, value),) = secrets.items()
    assert (tool["request"]["url"], value) == (url.replace("KEY", "{{" + name + "}}"), key)


@pytest.mark.parametrize(
    "path",
    [
        "customers/507f1f77bcf86cd799439011/balance",
        "factura/3fa85f64-5717-4562-b3fc-2c963f66afa6",
        "referencia/930000123456789012345678",
        "auth/getCustomerBalanceByContract2",
        "webhook/consultar-saldo-del-cliente",
    ],
)
def test_an_id_or_a_word_in_the_path_stays(path):
    assert not tool_of(f"curl https://a.example/{path}")[1]


@pytest.mark.parametrize(
    "option",
    [
        "-u YOUR_API_KEY:",
        "-u '{email}/token:{api_token}'",
        "-u $SID:$TOKEN",
        "-H 'X-Clave: API_KEY'",
        "-H 'Authorization: Api-Key <llave>'",
        "-H 'Authorization: Bearer TEST-74*****159'",
        '-H "Authorization: Bearer $token"',
    ],
)
def test_what_stands_in_for_a_credential_is_not_stored_as_one(option):
    assert list(tool_of(f"curl https://a.example/x {option}")[1].values()) == [None]


def test_a_command_as_a_manual_prints_it():
    tool = tool_of('curl –X PUT "https://a.example/c/<ID>?$top=1&mes={mes}" 2>/dev/null > a')[0]
    url = "https://a.example/c/{{ID}}?$top=1&mes={{mes}}"
    assert tool["request"] == {"method": "PUT", "url": url}


def test_a_customer_is_asked_for_no_credential_or_version_of_the_api():
    tool, secrets, _ = tool_of("""
openapi: 3.0.1
info: {title: ISP}
servers: [{url: "https://a.example"}]
paths:
  /saldo:
    post:
      parameters:
        - {name: api-version, in: query, required: true, schema: {default: "2024-01-01"}}
        - {name: tipo, in: query, required: true, schema: {enum: [a b]}}
        - {name: cuenta, in: query, required: true, schema: {type: String, default: "1"}}
        - {name: X-Tenant-Token, in: header, required: true}
      requestBody:
        content:
          application/json-patch+json: {}
          application/json: {schema: {required: [token], properties: {token: {type: string}}}}
""")
    assert tool["request"] == {
        "method": "POST",
        "url": "/saldo?api-version=2024-01-01&tipo=a%20b&cuenta={{cuenta}}",
        "body": {"token": "{{ISP_TOKEN}}"},
    }
    assert list(secrets) == ["ISP_X_TENANT_TOKEN", "ISP_TOKEN"]


def test_the_page_takes_ones_own_credential_in_place_of_the_sample(talcual, world):
    editor = Editor(talcual)
    typed = {"text": f"curl {world.url}/api/deuda -u sk_test_sample:"}
    choosing = editor.open("/import").press("Continuar", typed)
    page = choosing.press("Añadir al borrador", {"secret.GET_DEUDA_BASIC": "ana:s3"})
    page.ask("test", {"phone": ""})
    editor.talcual.settle()
    assert world.hits("/deuda")[0].headers["Authorization"] == "Basic YW5hOnMz"


def test_what_a_command_loses_is_named():
    notes = tool_of("curl -k --proxy socks5://p:1 https://a.example -F f=@a.pdf -F a=1")[2]
    assert all(word in notes for word in ("--insecure", "--proxy", "field f"))


@pytest.mark.parametrize(
    "text", [BILLING, jsontext.dumps(yaml_io.Document(BILLING).data)], ids=["yaml", "json"]
)
def test_openapi_operations_become_tools(text):
    imported = detect.read(text)
    assert imported.integrations == {
        "facturacion": {
            "base_url": "https://mx.example.com/v2",
            "headers": {"X-Api-Key": "{{FACTURACION_KEY}}"},
        }
    }
    balance, payment = imported.tools["getBalance"], imported.tools["post_payments"]
    assert (
        balance["request"]["url"]
        == "/customers/{{customer_id}}/balance?phone={{phone_value}}&since={{since}}&plan={{plan}}"
    )
    assert balance["parameters"]["customer_id"] == {"required": True, "pattern": "^[0-9]{6}$"}
    assert balance["parameters"]["plan"] == {"enum": ["007", "no"]}
    assert payment["request"]["body"] == {
        "amount": "{{amount}}",
        "payer": {"name": "{{payer_name}}"},
        "refund_of": "{{refund_of}}",
        "invoices": "{{invoices}}",
    }
    assert payment["parameters"]["invoices"] == {"type": "list", "items": {"type": "integer"}}
    assert payment["parameters"]["amount"]["enum"] == [Decimal("100.50"), 200]
    assert all(
        word in str([str(note) for notes in imported.notes.values() for note in notes])
        for word in ("HEAD", "visit", "receipt", "maxLength")
    )


odd = st.recursive(
    st.sampled_from([None, True, 3, "", "x", "#/paths", "array", "{{", "/{a}"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                [
                    "$ref",
                    "type",
                    "name",
                    "in",
                    "allOf",
                    "anyOf",
                    "properties",
                    "enum",
                    "url",
                    "items",
                ]
            ),
            inner,
            max_size=3,
        )
    ),
    max_leaves=6,
)


@given(st.data(), odd)
def test_a_malformed_description_never_crashes(data, value):
    root = holder = yaml_io.Document(BILLING).data
    while True:
        keys = list(holder if isinstance(holder, dict) else range(len(holder)))
        key = data.draw(st.sampled_from(keys[::-1]))
        if not (
            holder[key]
            and isinstance(holder[key], dict | list)
            and data.draw(st.integers(0, 7)) < 7
        ):
            break
        holder = holder[key]
    holder[key] = value
    try:
        assert loading.checked(detect.read(jsontext.dumps(root)).document()).tools
    except DefinitionError as wrong:
        assert str(wrong)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: "x" * 10_000_001, "10 MB"),
        (lambda: '{"openapi":"3.1.0","a":' + "[" * 100_000, "nested"),
        (lambda: '{"openapi":"3.1.0","a":' + "[" * 70 + "]" * 70 + "}", "nested"),
        (lambda: "openapi: 3.1.0\na: " + "[" * 1_000_000, "nested"),
        (
            lambda: BILLING.replace("#/components/schemas/Money", "https://a.example/m.yaml"),
            "remote",
        ),
        (lambda: BILLING.replace("#/components/schemas/Money", "./m.yaml#/M"), "remote"),
        (lambda: BILLING.replace("schemas/Money", "schemas/Gone"), "leads nowhere"),
        (lambda: BILLING.replace("https://{region}.example.com", ""), "base URL"),
        (lambda: 'swagger: "2.0"', "Swagger 2"),
        (lambda: "curl 'https://a.example", "never closed"),
        (lambda: "curl https://a.example\n -H 'a: b'", "line before"),
        (lambda: "curl {{baseUrl}}/a", "real host"),
        (lambda: "Invoke-WebRequest -Uri https://a.example", "Copy as cURL"),
    ],
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(DefinitionError, match=cause):
        detect.read(text())


def test_the_command_prints_a_definition_and_no_credential():
    result = CliRunner().invoke(main, ["import", str(SAMPLES / "chrome-cmd.txt")])
    assert list(loading.from_yaml(result.stdout)[1].tools) == ["post_payments"]
    assert "tok-123" not in result.output
    assert "sec-ch-ua" in result.stderr
    chosen = CliRunner().invoke(
        main, ["import", str(SAMPLES / "billing.yaml"), "--only", "getBalance"]
    )
    assert list(loading.from_yaml(chosen.stdout)[1].tools) == ["getBalance"]
