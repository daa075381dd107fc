from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from babel import dates, numbers
from hypothesis import given
from hypothesis import strategies as st

from bot.definition.models.bots import Bot
from bot.definition.models.tools import Parameter
from bot.definition.templating.formats import region_of
from bot.nlu.parse.slot_values import extract_from_request, parse_answer

LOCALES = st.sampled_from(["es_MX", "es_CO", "es_AR", "es_ES", "pt_BR", "en_US", "en_GB"])
AMOUNTS = st.integers(0, 10**22).map(lambda cents: Decimal(cents).scaleb(-2))


def read(text, locale="es_MX", name="valor", **parameter):
    return parse_answer(name, Parameter(**parameter), text, region_of(Bot(locale=locale)))


@pytest.mark.parametrize(
    ("locale", "text", "values"),
    [
        ("es_CO", "abono 85.000", "85000"),
        ("es_AR", "23,80", "23.80"),
        ("es_MX", "1,250", "1250"),
        ("es_MX", "$1,250.50.", "1250.50"),
        ("es_AR", "23.80", "23.80"),
        ("pt_BR", "R$1.249,50", "1249.50"),
        ("es_CO", "1'250.000", "1250000"),
        ("es_MX", "1’250,000", "1250000"),
        ("es_ES", "12 500,5 euros", "12500.5"),
        ("es_CO", "85mil", "85000"),
        ("es_CO", "1,5 millones de pesos", "1500000"),
        ("es_MX", "500pesos", "500"),
        ("en_US", "2k please", "2000"),
        ("pt_BR", "duas", "2"),
        ("es_MX", "-20", "-20"),
        ("es_MX", "−$20", "-20"),
        ("es_MX", "no, 500", "500"),
        ("es_MX", "1.250", "1.25 1250"),
        ("es_CO", "1,250", "1.25 1250"),
        ("es_MX", "200 o 300", "200 300"),
    ],
)
def test_numbers_are_read_as_the_locale_writes_them(locale, text, values):
    assert read(text, locale, type="number") == list(map(Decimal, values.split()))


@pytest.mark.parametrize(
    "text",
    "2 mil 5|cincunta mil|dos cientos|veinti cinco|3/4|tres cuartos|dos quinientos|20 pesos con 50|1.5M|1O0|1e5|85 lucas|23'50|"
    "la mitad de 500|dos de 500|cien con cinco|veinte por ciento|5²|1½|50%|50¢|20 ctvs|500 no|no 500|"
    "más de 500|100 mill|2 melones|20 y pico|"
    "50 centavos|.50|12,34,56 o 7|12345 678|no son 500|3 hundred|mucho".split("|"),
)
def test_part_of_a_number_is_never_taken_for_the_whole(text):
    assert read(text, type="number") == []


@given(AMOUNTS, LOCALES, st.sampled_from(["{}", "${}", "abono {} pesos", "son {}."]))
def test_an_amount_in_the_locales_own_form_has_one_reading(amount, locale, form):
    written = numbers.format_decimal(amount, "#,##0.##", locale=locale)
    assert read(form.format(written), locale, type="number") == [amount]


@given(AMOUNTS | st.integers(0, 999_999).map(Decimal), LOCALES, LOCALES)
def test_an_amount_in_another_locales_form_is_read_right_or_asked(amount, theirs, ours):
    written = numbers.format_decimal(amount, "#,##0.##", locale=theirs)
    assert amount in read(written, ours, type="number")


@given(st.dates(date(1930, 1, 1), date(2035, 12, 31)), LOCALES, st.integers(0, 3))
def test_a_full_date_has_one_reading(day, locale, form):
    numeric = "M/d/y" if locale == "en_US" else "dd/MM/y"
    written = dates.format_date(day, ("long", "full", numeric, "y-MM-dd")[form], locale)
    assert read(written, locale, type="date") == [day.isoformat()]


@given(
    st.text("0123456789 .,/-'kmil²٣de\n") | st.text(),
    st.sampled_from(["string", "integer", "number", "boolean", "date", "list", "object", "any"]),
    LOCALES,
)
def test_any_text_yields_few_values_and_no_error(text, kind, locale):
    assert len(read(text, locale, type=kind)) <= 11


@pytest.mark.parametrize(
    ("locale", "text", "days"),
    [
        ("es_MX", "mañana", "2027-01-06"),
        ("es_MX", "pasado mañana en la mañana", "2027-01-07"),
        ("es_MX", "mañana a las 10.30", "2027-01-06"),
        ("es_MX", "mañana de 9-11", "2027-01-06"),
        ("es_MX", "el viernes a las 10", "2027-01-08"),
        ("es_MX", "el lunes 18", "2027-01-18"),
        ("es_MX", "el viernes pasado", "2027-01-01"),
        ("es_MX", "en 3 días", "2027-01-08"),
        ("es_MX", "3/2", "2027-02-03"),
        ("es_MX", "28 de diciembre", "2026-12-28"),
        ("es_MX", "15 de enero del 90", "1990-01-15"),
        ("en_US", "3/2", "2027-03-02"),
        ("en_US", "January 15th", "2027-01-15"),
        ("pt_BR", "no dia 15 de janeiro", "2027-01-15"),
        ("pt_BR", "amanhã", "2027-01-06"),
        ("es_MX", "el martes", "2027-01-05 2027-01-12"),
        ("es_MX", "el 15", "2026-12-15 2027-01-15"),
        ("es_MX", "lunes 12 de enero", "2027-01-12 2027-01-11"),
        ("es_MX", "4 de julio", "2026-07-04 2027-07-04"),
        ("es_MX", "mañana no puedo", ""),
        ("es_AR", "el otro viernes", ""),
        ("es_AR", "el 5 del 2", ""),
        ("es_AR", "el viernes 10 hs", "2027-01-08"),
        ("es_AR", "el primero de febrero", "2027-02-01"),
        ("es_MX", "1ro de febrero", "2027-02-01"),
        ("es_MX", "el lunes de la otra semana", ""),
        ("es_MX", "antes del viernes", ""),
        ("es_CO", "enero 15 de 1990", "1990-01-15"),
        ("es_CO", "marzo 5, 90", "1990-03-05"),
        ("es_MX", "15/01 del 2028", "2028-01-15"),
        ("es_MX", "15 de enero del año 2028", "2028-01-15"),
        ("es_MX", "15 enero 28 por favor", "2028-01-15"),
        ("es_MX", "buenos días, el 15 de enero de este año", "2027-01-15"),
        ("es_MX", "el 15 de enero 2000 pesos", "2027-01-15"),
        ("es_PE", "15 de setiembre de 2027", "2027-09-15"),
        ("es_MX", "mañana después de las 5", "2027-01-06"),
        ("es_MX", "ante ayer", "2027-01-03"),
        ("es_MX", "15 de marzo del año pasado", "2026-03-15"),
        ("es_MX", "dos días después del 15 de enero", ""),
        ("es_MX", "del 10 al 15 de enero", ""),
        ("es_MX", "el primer lunes de febrero", "2027-02-01"),
        ("es_MX", "el lunes once", "2027-01-11"),
        ("es_MX", "el lunes quince", "2027-02-15"),
        ("es_MX", "el lunes sin falta", "2027-01-11"),
        ("es_MX", "el 15 de este mes", "2027-01-15"),
        ("es_MX", "el 3 del mes que viene", "2027-02-03"),
        ("es_MX", "a fin de mes", "2027-01-31"),
        ("es_MX", "a finales de mes", "2027-01-31"),
        ("es_MX", "de hoy en ocho", "2027-01-12"),
        ("pt_BR", "dps de amanha", "2027-01-07"),
        ("pt_BR", "dia 10 do mes q vem", "2027-02-10"),
        ("es_MX", "el 20 del presente", "2027-01-20"),
        ("es_MX", "el 20 del mes en curso", "2027-01-20"),
        ("es_MX", "hasta la quincena", "2027-01-15 2027-01-31"),
        ("es_MX", "fue el viernes", "2027-01-01 2027-01-08"),
        ("es_MX", "el último domingo", "2027-01-03"),
        ("es_MX", "el último domingo de marzo", "2027-03-28"),
        ("es_MX", "en dos semanas", "2027-01-19"),
        ("es_MX", "en ocho días", "2027-01-12 2027-01-13"),
        ("es_MX", "hace tres días", "2027-01-02"),
        ("es_MX", "el próximo lunes", "2027-01-11"),
        ("es_MX", "el próximo viernes", "2027-01-08 2027-01-15"),
        ("es_MX", "el viernes de la próxima semana", "2027-01-15"),
        ("es_MX", "mañana miércoles", "2027-01-06"),
        ("es_MX", "hoy martes", "2027-01-05"),
        ("es_MX", "hoy o mañana", "2027-01-05 2027-01-06"),
        ("es_MX", "dos de mayo de dos mil veinte", "2020-05-02"),
        ("es_MX", "el lunes una cita", "2027-01-11"),
        ("es_MX", "el 15 y 16", ""),
        ("es_MX", "el lunes en dos semanas", ""),
        ("es_MX", "el fin de semana", ""),
        ("es_MX", "no, mejor el viernes", "2027-01-08"),
        ("es_MX", "viernes 8 de enero para 2 personas", "2027-01-08"),
        ("es_MX", "10 de enero 11", "2011-01-10 2027-01-10"),
        ("es_MX", "08/12, 2015", "2015-12-08 2015-08-12"),
        ("pt_BR", "dez de março", "2027-03-10"),
        ("pt_BR", "10 dez", "2026-12-10"),
        ("pt_BR", "sexta-feira às 9h30", "2027-01-08"),
        ("pt_BR", "daqui a uma semana", "2027-01-12"),
        ("es_MX", "cualquier día menos el lunes", ""),
        ("en_US", "friday after next", ""),
        ("en_US", "5th of March next year", "2028-03-05"),
        ("pt_BR", "segunda via", ""),
        ("es_MX", "31/02/2027", ""),
        ("es_MX", "1/2/202", ""),
    ],
)
def test_dates_count_from_the_bots_own_day(clock, locale, text, days):
    clock.set(datetime(2027, 1, 6, 2, tzinfo=UTC).timestamp())  # still Tuesday the 5th there
    assert read(text, locale, type="date") == days.split()


@pytest.mark.parametrize(
    ("text", "parameter", "values"),
    [
        ("es el 004417.", {"pattern": "[0-9]{6}"}, ["004417"]),
        ("004 417", {"pattern": "[0-9]{6}"}, ["004417"]),
        ("No. 004417", {"pattern": "[0-9]{6}"}, ["004417"]),
        ("no es el 004417", {"pattern": "[0-9]{6}"}, []),
        ("0044170", {"pattern": "[0-9]{6}"}, []),
        ("pedido a-77", {"pattern": "[A-Z]-[0-9]+"}, ["A-77"]),
        ("mi contrato es el 004417", {"description": "Número de contrato"}, ["004417"]),
        ("Calle 100", {"description": "Calle y número"}, ["Calle 100"]),
        ("¡s3creto!", {"sensitive": True}, ["¡s3creto!"]),
        ("la fibra 200 plus", {"enum": ["Fibra 200", "Fibra 200 Plus"]}, ["Fibra 200 Plus"]),
        ("fibra 200 no", {"enum": ["Fibra 200", "Fibra 500"]}, []),
        ("1,100", {"enum": ["100", "200"]}, []),
        ("100 mil", {"type": "integer", "enum": ["100", "100000"]}, [100000]),
        ("voy a pensarlo", {"enum": ["A", "B"]}, []),
        ("el plan a", {"enum": ["A", "B"]}, ["A"]),
        ("todos menos fibra", {"enum": ["fibra", "tv"]}, []),
        ("12 A", {}, ["12", "12 A"]),
        ("(55)1234", {}, ["(55)1234"]),
        ("AB 1234", {"pattern": "[A-Z]*[0-9]+"}, ["AB1234"]),
        ("55 1234", {"pattern": "[0-9]{4,8}"}, ["1234", "551234"]),
        ("(55) 1234-5678", {"pattern": "[0-9]{10}"}, ["5512345678"]),
        ("500.50", {"pattern": "[0-9]+"}, []),
        ("mi correo es ana@a.example", {"pattern": ".+@.+"}, ["ana@a.example"]),
        ("mi correo es ana@a.example", {"name": "correo"}, ["ana@a.example"]),
        ("15%", {"type": "integer", "description": "Porcentaje"}, [15]),
        ("2.5", {"type": "integer"}, []),
        ("sim", {"type": "boolean"}, [True]),
        ("rojo, azul", {"type": "list"}, [["rojo", "azul"]]),
    ],
)
def test_identifiers_options_and_text(text, parameter, values):
    assert read(text, **parameter) == values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("pagar el 15 de enero", []),
        ("pagar antes del 15", []),
        ("pagar el 15 del otro mes", []),
        ("abonar a mi contrato 4417", []),
        ("pagar 2 meses", []),
        ("pagar a las 5", []),
        ("abono 300 a la factura 12", [300]),
        ("pagar el 15/01", []),
        ("abono 500 el 15 de enero", [500]),
        ("abono 3 mañana", [3]),
    ],
)
def test_another_figure_in_a_request_is_not_its_amount(text, values):
    assert extract_from_request("monto", Parameter(type="number"), text, region_of(Bot())) == values


@pytest.mark.parametrize(
    ("name", "text"), [("meses", "pausar 12 meses"), ("pedido", "mi pedido 12")]
)
def test_a_figure_goes_to_the_parameter_that_it_is_called(name, text):
    assert extract_from_request(name, Parameter(type="integer"), text, region_of(Bot())) == [12]
