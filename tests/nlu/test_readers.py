"""Numbers in words, hours, currencies, yes and no, and options, as customers write them."""

import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.definition.models.bots import Bot
from bot.definition.models.tools import Parameter
from bot.definition.templating.formats import region_of
from bot.nlu.parse.dates import dates_in
from bot.nlu.parse.numbers import names_other_currency, numbers_in
from bot.nlu.parse.slot_values import extract_from_request, only_value, parse_answer
from bot.nlu.parse.times import times_in
from bot.text import vocabulary

MX, BR, US, ES = (region_of(Bot(locale=one)) for one in ("es_MX", "pt_BR", "en_US", "es_ES"))
PLANS = {"enum": ["Fibra 300", "Fibra 500", "Fibra 1000 Plus"]}
SPANISH = (
    "- uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis diecisiete dieciocho diecinueve veinte veintiuno veintidós veintitrés veinticuatro veinticinco veintiséis veintisiete veintiocho veintinueve",
    "- - - treinta cuarenta cincuenta sesenta setenta ochenta noventa",
    "- ciento doscientos trescientos cuatrocientos quinientos seiscientos setecientos ochocientos novecientos",
)
PORTUGUESE = (
    "- um dois três quatro cinco seis sete oito nove dez onze doze treze catorze quinze dezesseis dezessete dezoito dezenove",
    "- - vinte trinta quarenta cinquenta sessenta setenta oitenta noventa",
    "- cento duzentos trezentos quatrocentos quinhentos seiscentos setecentos oitocentos novecentos",
)


def spell(number, is_spanish):
    small, tens, hundreds = (row.split() for row in (SPANISH if is_spanish else PORTUGUESE))
    if number < len(small):
        return small[number]
    if number == 100:
        return "cien" if is_spanish else "cem"
    size = next(one for one in (10**6, 1000, 100, 10) if number >= one)
    count, rest = divmod(number, size)
    if size < 1000:
        head = (tens if size == 10 else hundreds)[count]
    else:
        scale = "mil" if size == 1000 else "millones" if is_spanish else "milhões"
        head = f"{spell(count, is_spanish)} {scale}".replace("uno ", "un ")
    link = " e " if not is_spanish else " y " if size == 10 else " "
    return head + (link + spell(rest, is_spanish) if rest else "")


@given(
    st.integers(1, 2000) | st.integers(1, 10**9 - 1),
    st.booleans(),
    st.sampled_from(["{}", "son {} pesos", "{}, por favor"]),
)
def test_a_number_spelled_out_is_read_back(number, is_spanish, form):
    found = numbers_in(form.format(spell(number, is_spanish)), MX if is_spanish else BR)
    may_lack_its_thousand = number > 10**6 and 100 <= number % 10**6 < 1000
    assert found[:1] == [number] and len(found) == 1 + may_lack_its_thousand


@given(st.integers(31, 999_999), st.data())
def test_no_reading_is_part_of_a_number_with_a_letter_missing(number, data):
    said = spell(number, True).split()
    long = [place for place, word in enumerate(said) if len(word) > 4] or [None]
    if (place := data.draw(st.sampled_from(long))) is not None:
        cut = data.draw(st.integers(0, len(said[place]) - 1))
        said[place] = said[place][:cut] + said[place][cut + 1 :]
    assert numbers_in(" ".join(said), MX) in ([], [number])


@given(st.integers(1, 999), st.integers(10, 999), st.booleans(), st.booleans())
def test_digits_and_words_make_one_number(thousands, units, first, second):
    left = spell(thousands, True) if first else thousands
    right = spell(units, True) if second else units
    assert numbers_in(f"{left} mil {right}", MX) == [thousands * 1000 + units]


WORDS = "1 15 0 2027 9999 31/12 10:30 -3 1.5 un dos mil millones medio y de el las punto con lunes último mes marzo próximo en hace días pm menos para fin $ pesos".split()


@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), st.sampled_from([MX, BR, US]))
def test_any_order_of_words_is_read_with_no_error(text, region):
    for read in (numbers_in, dates_in, times_in):
        assert len(read(text, region)) <= 16


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("500 a mi cuenta", "500"),
        ("cincuenta mil", "50000"),
        ("sincuenta mil", "50000"),
        ("mil quinientos, mil gracias", "1500"),
        ("2 millones y medio", "2500000"),
        ("medio millón", "500000"),
        ("un millón doscientos", "1000200 1200000"),
        ("tres punto cero cinco", "3.05"),
        ("100 con quince", "100.15"),
        ("diez y seis", "16"),
        ("solo uno", "1"),
        ("uno o dos", "1 2"),
        ("un pago de 500", "500"),
        ("500 k debo", "500"),
        ("un momento", ""),
        ("docena y media", "18"),
        ("dos mil gracias", ""),
        ("uno sobre tres", ""),
        ("cinco con un cuarto", ""),
        ("entre mil y quinientos", ""),
    ],
)
def test_amounts(text, values):
    assert numbers_in(text, MX) == list(map(Decimal, values.split()))


def test_a_word_that_fits_a_codes_pattern_is_no_plain_value():
    tracking = Parameter(pattern="[A-Za-z0-9]{8,30}")
    assert extract_from_request("guia", tracking, "prealertar TBA31245678", MX) == ["TBA31245678"]
    assert not extract_from_request("guia", tracking, "prealertar", MX)
    said = ("ahoritica", "TBA3124\n56789012", "es el TBA31245678", "QWERTYUI")
    assert [only_value("guia", tracking, one, MX) for one in said] == [False, False, True, True]


def test_a_luca_is_a_thousand_only_where_it_is():
    chile, peru = (region_of(Bot(locale=one)) for one in ("es_CL", "es_PE"))
    said = ("15 lucas", "una luca", "luca y media")
    assert [numbers_in(one, chile) for one in said] == [[15000], [1000], [1500]]
    assert not numbers_in("15 lucas", peru)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("quiero abonar mil quinientos", [1500]),
        ("abono dos mil 500 el quince de enero", [2500]),
        ("tengo dos dudas del pago", []),
        ("pagar el quince", []),
        ("pagar dos meses", []),
        ("quiero hacer un pago", []),
    ],
)
def test_an_amount_in_words_in_a_request(text, values):
    assert extract_from_request("monto", Parameter(type="number"), text, MX) == values


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("a las 11", "11:00 23:00"),
        ("11", "11:00 23:00"),
        ("4 pm", "16:00"),
        ("4p.m.", "16:00"),
        ("4 de la tarde", "16:00"),
        ("en la tarde a las 4", "16:00"),
        ("mañana a las 4", "04:00 16:00"),
        ("el lunes 15 a las 16:30", "16:30"),
        ("a las cuatro y media", "04:30 16:30"),
        ("a la una menos cuarto", "00:45 12:45"),
        ("diez para las cinco de la tarde", "16:50"),
        ("once treinta", "11:30 23:30"),
        ("9h30", "09:30 21:30"),
        ("09:30", "09:30"),
        ("al mediodía", "12:00"),
        ("12 de la noche", "00:00"),
        ("half past four pm", "16:30"),
        ("a las 11 no puedo", ""),
        ("después de las 5", ""),
        ("a las 4 o 5", ""),
        ("en 2 horas", ""),
        ("las dos opciones", ""),
        ("no, la de 11", "11:00 23:00"),
        ("el 15 de enero", ""),
        ("25:00", ""),
    ],
)
def test_hours(text, hours):
    assert [f"{one:%H:%M}" for one in times_in(text, MX)] == hours.split()


@pytest.mark.parametrize(
    ("region", "others", "own"),
    [
        (MX, "€20|20usd|20 dólares|US$20|20€|veinte euros|20 pesos colombianos", "$20|20 varos|20 MXN|20 pesos|20, hace sol"),
        (BR, "20 pesos|20 dólares", "R$20|20 reais|$20"),
        (ES, "$20|20 pesos", "20€|20 euros"),
        (US, "£20|20 pesos", "$20|20 bucks|20 dólares"),
    ],
)  # fmt: skip
def test_another_currency_is_noticed_and_its_number_still_read(region, others, own):
    for text in f"{others}|{own}".split("|"):
        assert numbers_in(text, region) == [20], text
        assert names_other_currency(text, region) == (text in others.split("|")), text


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        ("si esta roja|Sí, parpadea|sí parpadea|sim, está|yes it is", [True]),
        ("no, está verde|no esta roja|no tiene luz|não, está verde", [False]),
        ("si quieres|no sé|no lo se|si es necesario|no estoy seguro|no, sí está|sí, pero no prende|no, quiero pagar|no puedo verla|si esta roja?", []),
    ],
)  # fmt: skip
def test_a_yes_or_no_with_more_words(texts, values):
    parameter = Parameter(type="boolean", ask="¿La luz está roja?")
    for text in texts.split("|"):
        assert parse_answer("luz", parameter, text, MX) == values, text


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("el de 500", ["Fibra 500"]),
        ("no, mejor el de quinientos", ["Fibra 500"]),
        ("cámbiame al de 500 megas", ["Fibra 500"]),
        ("mejor el plus", ["Fibra 1000 Plus"]),
        ("fibra", PLANS["enum"]),
        ("fibra 900", []),
        ("el de 500 no", []),
        ("debo 500", []),
    ],
)
def test_an_option_by_its_own_words(text, values):
    assert parse_answer("plan", Parameter(**PLANS), text, MX) == values


@pytest.mark.parametrize(
    ("parameter", "only", "more"),
    [
        ({"type": "date"}, "mañana|mejor el 15 de enero de 2030|para mañana a las 4", "mañana pago mi recibo"),
        ({"type": "number"}, "cincuenta mil|500 pesos|que sean $500|uno", "tengo 2 recibos|200 o 300"),
        (PLANS, "el de 500|no, mejor el plus", "cuánto cuesta fibra 500"),
        ({"pattern": "[0-9]{6}"}, "contrato 004417|es el 004417", "saldo 004417"),
        ({"type": "boolean"}, "sí", "sí, y mi saldo"),
        ({}, "", "004417"),
    ],
)  # fmt: skip
def test_a_value_and_nothing_else(parameter, only, more):
    for text in f"{only}|{more}".strip("|").split("|"):
        found = only_value("contrato", Parameter(**parameter), text, MX)
        assert found == (text in only.split("|")), text


@pytest.mark.parametrize(
    ("ask", "text", "values"),
    [
        ("¿Cuántas personas?", "una persona", [1]),
        ("¿Cuántas personas?", "treinta y una personas", [31]),
        ("¿Cuántas personas?", "un momento", []),
        ("¿Cuántas docenas?", "tres docenas", [3]),
        ("¿Cuántas rosas?", "tres docenas", [36]),
        ("¿Cuántos cuartos?", "2 cuartos", [2]),
    ],
)
def test_a_count_is_of_what_the_question_counts(ask, text, values):
    assert parse_answer("cantidad", Parameter(type="integer", ask=ask), text, MX) == values


def test_every_key_of_the_languages_is_a_valid_pattern():
    for table in ("grammar", "number", "date", "time", "answer", "figure", "reversal", "money"):
        for key in vocabulary.keys(table):
            assert not re.fullmatch(vocabulary.pattern(f"{table}.{key}"), ""), key
    assert "nao" in vocabulary.words("grammar.exclusions") - vocabulary.words(
        "grammar.exclusions", "es"
    )
