"""A sample's phone, address or id is found wherever it stands in a request."""

import html
import json
import shlex
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from bot.definition.importing import cautions, detect

URL = "https://a.example/v1/saldos"
UUID = "550e8400-e29b-41d4-a716-446655440000"
NATIONAL, E164 = "{{phone | national}}", "{{phone | e164}}"
QUERIES = [
    "NAME=eq.VALUE",
    "NAME=in.(VALUE)",
    "NAME eq 'VALUE' and Activo eq true",
    "NAME:VALUE",
    "NAME=VALUE",
    'query { cliente(NAME: "VALUE") { saldo } }',
    "SELECT saldo FROM t WHERE NAME LIKE '%VALUE%' LIMIT 1",
    '{"NAME": {"$eq": "VALUE"}}',
    '[{"field": "NAME", "operator": "EQ", "value": "VALUE"}]',
]
# Where a text may stand, and how it is escaped there.
PLACES = [
    ("url", lambda text: f"{URL}?q={text}&n=1", quote),
    ("url", lambda text: f"{URL}?q={text}", quote_plus),
    ("headers", lambda text: {"X-Filtro": text}, str),
    ("form", lambda text: {"where": text}, str),
    ("body", lambda text: {"a": [{"query": text}], "n": 1}, str),
    ("body", lambda text: '{"n": {{n}}, "q": "' + text + '"}', lambda t: json.dumps(t)[1:-1]),
    ("body", lambda text: f"<a><q>{text}</q></a>", html.escape),
]
shapes = st.sampled_from(
    [
        ("3#########", NATIONAL),
        ("6## ### ###", NATIONAL),
        ("55-####-####", NATIONAL),
        ("(55) #### ####", NATIONAL),
        ("521##########", "{{phone}}"),
        ("+57##########", E164),
        ("+55 (11) 9####-####", E164),
    ]
)


def warned(rest):
    (tool,) = detect.read(f"curl {rest}").tools.values()
    return [(str(one.message).split(" looks")[0], one.offer) for one in cautions.of_tool(tool)]


@seed(21)
@given(
    st.sampled_from(QUERIES),
    st.sampled_from(["telefono", "teléfono", "MobilePhone", "Phone__c", "cliente.celular"]),
    st.sampled_from(PLACES),
    shapes,
    st.randoms(),
)
def test_a_phone_is_found_anywhere_and_only_it_is_replaced(query, name, place, shape, chance):
    (key, holding, escape), (digits, offer) = place, shape
    phone = "".join(str(chance.randrange(10)) if one == "#" else one for one in digits)
    before, after = map(escape, query.replace("NAME", name).split("VALUE"))
    tool = {"request": {key: holding(before + escape(phone) + after)}}
    assert [one[1:] for one in cautions.of_tool(tool)] == [(phone, offer)]
    mended = cautions.with_phone(tool, ("request", key), phone)
    assert mended == holding(before + offer + after)
    assert not list(cautions.of_tool({"request": {key: mended}}))


@seed(21)
@given(
    st.sampled_from(QUERIES),
    st.sampled_from([("correo", "ana@example.com"), ("customer_id", UUID), ("contrato", "A-17")]),
    st.sampled_from(PLACES),
)
def test_an_address_or_an_id_is_found_anywhere(query, field, place):
    key, holding, escape = place
    text = escape(query.replace("NAME", field[0]).replace("VALUE", field[1]))
    (caution,) = cautions.of_tool({"request": {key: holding(text)}})
    assert f"{field[1]} looks like a sample's id" in str(caution.message)


@pytest.mark.parametrize(
    ("rest", "sample", "offer"),
    [
        ("?telefono=eq.5512345678", "5512345678", NATIONAL),
        ("?$filter=Phone eq '5512345678'", "5512345678", NATIONAL),
        ("?q=phone:5512345678", "5512345678", NATIONAL),
        ("?q=tel%3A%2B525512345678", "+525512345678", E164),
        ("?where=telefono%3D5512345678", "5512345678", NATIONAL),
        ("?u=a%253Ftel%253D612345678", "612345678", NATIONAL),
        ("?tel=+525512345678", "+525512345678", E164),
        ("?from=5512345678", "5512345678", NATIONAL),
        ("?q=3312345678", "3312345678", NATIONAL),
        ("?chat=5215512345678@c.us", "5215512345678", "{{phone}}"),
        ("/tel-612345678.json", "612345678", NATIONAL),
        ("?tel={{tel}},5512345678", "5512345678", NATIONAL),
        (f"?id=eq.{UUID}", UUID, ""),
        ("/clientes/7", "7", ""),
        ("/Customers('4417')", "4417", ""),
    ],
)
def test_an_import_warns_of_a_sample_inside_a_value(rest, sample, offer):
    assert warned(shlex.quote(URL + rest)) == [(sample, offer)]


@pytest.mark.parametrize(
    "rest",
    [
        "?lat=19.43260770&lng=-99.13320800&ip=201.144.10.25&monto=1249.50&limit=100",
        "?app_id=2345678901&select=id,nombre&order=id.desc&limit=1",
        " -H 'User-Agent: tienda/1.2 (ti@example.com)' -H 'Notion-Version: 2022-06-28'",
        " -d '<cliente><calle1>Sur</calle1></cliente>'",
        " -d From=%2B525512345678",
        " -H 'X-Zz: xoxb-5512345678901-Zk3q9XbT71mPw0LcRv5d'",
        """ -d '{"query": "{ cliente(id: {{id}}) { id direccion1 pedidos(first: 10) { id } } }"}'""",
    ],
)
def test_settings_draw_no_warning(rest):
    assert warned(URL + rest if rest[0] == " " else shlex.quote(URL + rest)) == []


def test_a_pinned_phone_is_found():
    pins = {"soql": "SELECT Name FROM Contact WHERE Phone = '5512345678'", "to": "ti@example.com"}
    assert [one.sample for one in cautions.of_tool({"auto_parameters": pins})] == ["5512345678"]
