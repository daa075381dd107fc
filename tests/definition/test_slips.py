"""Definitions that would run, but not as their author meant."""

from decimal import Decimal

import pytest

from bot.definition import formats
from bot.definition.document import Bot
from bot.definition.loading import from_yaml
from bot.definition.sandbox import PLACE as PLACE_KEY
from bot.definition.templates import TemplateError, template
from tests.definition.test_checks import GET, mistakes

PLACE = formats.place_of(Bot())


def document(fields):
    return f"tools:\n  buscar-cliente: {{{GET}}}\n  saldo: {{{GET}, {fields}}}"


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [
        ("reply: \"{{due | date('DD/MM/YYYY')}}\"", "dd/MM/yyyy"),
        ("reply: \"{{due | date('dd/mm/yyyy')}}\"", "dd/MM/yyyy"),
        ("reply: \"{{due | date(style='%d/%m/%Y')}}\"", "dd/MM/yyyy"),
        ("reply: \"{{due | date('d de MMMM')}}\"", "'de'"),
        ('reply: "{% if due is empty %}x{% endif %}"', "there is no test empty"),
        ('requires: buscar-cliente, reply: "{{buscar-cliente.name}}"', "buscar_cliente"),
        ("parameters: {order-id: {}}, reply: \"{{input['order-id']}}\"", "order_id"),
        ("parameters: {rfc: {}}, error_when: rfc != input.rfc", "only the API's answer"),
        ("response_path: $.data.balance", "without $."),
        ("approval: agent", "effect: write"),
        ("confirm: ¿Seguro?", "effect: write"),
        ('auto_parameters: {a: "{{b}}", b: x}', "above"),
    ],
)
def test_a_slip_is_refused_with_its_remedy(fields, remedy):
    (mistake,) = mistakes(document(fields))
    assert remedy in mistake


@pytest.mark.parametrize("style", ["long", "d MMM, HH:mm", "EEEE d 'de' MMMM", "h:mm a"])
def test_a_sound_date_pattern_is_accepted(style):
    source = f"reply: '{{{{due | date(\"{style.replace(chr(39), chr(39) * 2)}\")}}}}'"
    assert style in from_yaml(document(source))[1].tools["saldo"].reply[0].text


@pytest.mark.parametrize("value", ["20270205", "20270205183000", 1801850400, 1801850400000])
def test_digits_are_read_as_the_date_that_they_are(value):
    assert formats.day(PLACE, value, "dd/MM/yyyy") == "05/02/2027"


@pytest.mark.parametrize("value", [0, 15, "202702", "270205"])
def test_a_small_number_is_not_a_day_in_1970(value):
    with pytest.raises(ValueError, match="not an ISO date"):
        formats.day(PLACE, value)


def test_money_needs_a_country_or_a_currency():
    text = "bots: {b: {locale: es, tools: saldo}}\n" + document('reply: "{{amount | money}}"')
    assert "bots.b.locale: Add a country" in mistakes(text)[0]
    assert from_yaml(text.replace("money", "money('COP')"))[1].bots["b"].locale == "es"


def test_text_that_may_be_thousands_is_not_shown_as_units():
    def shown(source, amount):
        scope = {"amount": amount, PLACE_KEY: formats.place_of(Bot(locale="es_CL"))}
        return template(source).words(scope)

    with pytest.raises(TemplateError, match="read as two"):
        shown("{{amount | money}}", "15.000")
    assert shown("{{amount | digits | money}}", "15.000") == "$15.000"
    assert shown("{{amount | money}}", "15000.000") == "$15.000"
    assert shown("{{amount | money}}", Decimal("15.000")) == "$15"


def test_a_pasted_fence_and_a_channels_type_are_explained():
    assert "Remove the ``` lines" in mistakes("```yaml\nbots: {}\n```")[0]
    assert "in lower case" in mistakes("channels: {main: {type: WhatsApp}}")[0]
