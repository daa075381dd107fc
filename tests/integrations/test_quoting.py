import json
import re
from datetime import date
from decimal import Decimal

import pytest
from babel import Locale
from hypothesis import given
from hypothesis import strategies as st

from bot.definition.models.tools import Parameter
from bot.definition.runtime.coercion import InvalidValue, coerce
from bot.definition.templating import provider_filters, soql_jql
from bot.definition.templating.templates import template
from bot.documents import cells
from tests.support.stand_ins import providers, salesforce

BITS = st.sampled_from([*"'\"\\%_\n\r\t\b\f", " OR ", " AND ", "=?utf-8?q?a=0Ab?=", "{{x}}", "ñ😀"])
TEXT = (
    st.lists(BITS | st.text(st.characters(codec="utf-8"), max_size=4), max_size=8)
    .map("".join)
    .filter(str.strip)
)


@given(TEXT, TEXT)
def test_a_soql_value_is_one_literal_that_reads_back(one, other):
    filters = [{"field": "A", "value": one}, {"field": "B", "op": "in", "value": [one, other]}]
    read = salesforce.conditions(soql_jql.soql_where(filters))
    assert [salesforce.literal(written) for *_, written in read] == [one, [one, other]]


@given(TEXT)
def test_like_has_no_wildcard_but_our_own(text):
    source = template("A LIKE '{{x}}%' AND B = '\\'{{x}}' AND C = {{x}} AND D LIKE {{x}}")
    pattern, quoted, bare, whole = (
        one[2] for one in salesforce.conditions(soql_jql.soql(source.pieces({"x": text})))
    )
    assert (salesforce.literal(quoted), salesforce.literal(bare)) == (f"'{text}", text)
    assert f"A LIKE {pattern}" == soql_jql.soql_where(
        [{"field": "A", "op": "starts_with", "value": text}]
    )
    assert salesforce.holds(text, "LIKE", whole)
    assert not set("%_") & set(re.sub(r"\\.", "", whole))


@given(TEXT)
def test_a_jql_value_is_one_literal_that_reads_back(text):
    written = re.fullmatch(
        providers.JQL_CONDITION, soql_jql.jql_where([{"field": "a", "value": text}])
    )[3]
    assert json.loads(written) == text


@given(TEXT, TEXT, st.integers(1, 20))
def test_a_mail_keeps_its_text_and_gains_no_header(subject, body, times):
    to = [f"someone{number}@example.com" for number in range(times)]
    mail = providers.parsed_mail(provider_filters.mime(body, subject * times, to=to))
    assert list(mail) == [
        "Content-Type",
        "MIME-Version",
        "Content-Transfer-Encoding",
        "Subject",
        "To",
    ]
    assert mail["Subject"].split() == (subject * times).split()
    assert (mail.get_content(), [one.addr_spec for one in mail["To"].addresses]) == (body, to)


@given(
    st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=5),
    st.sampled_from([",.", ".,"]),
)
def test_a_column_of_amounts_keeps_every_digit(amounts, marks):
    texts = [f"{amount:,}".translate(str.maketrans(",.", marks)) for amount in amounts]
    assert cells.read("number", "A", list(enumerate(texts)), Locale("es")) == amounts


@given(
    st.lists(st.dates(date(1900, 1, 1)), max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m-%d-%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_a_column_of_dates_is_read_one_way(days, spelling):
    days = [*days, date(2027, 1, 31)]
    texts = [day.strftime(spelling) for day in days]
    assert cells.read("date", "A", list(enumerate(texts)), Locale("es")) == [
        day.isoformat() for day in days
    ]


def test_a_form_gives_structures_as_text():
    assert coerce(Parameter(type="list"), "a, 004417;b\n") == ["a", "004417", "b"]
    assert coerce(Parameter(type="object"), '{"a": 1.50, "b": null}') == {
        "a": Decimal("1.50"),
        "b": None,
    }
    for kind, wrong in (
        ("object", "a"),
        ("object", "[1]"),
        ("list", [["a"]]),
        ("list", ["a"] * 201),
        ("any", [[[[[[1]]]]]]),
    ):
        with pytest.raises(InvalidValue):
            coerce(Parameter(type=kind), wrong)


@pytest.mark.parametrize(
    ("locale", "texts"),
    [
        ("es_MX", ["$85,000", "-$1,250"]),
        ("es_CO", ["$ 85.000", "-$ 1.250"]),
        ("pt_BR", ["R$ 85.000", "−R$ 1.250"]),
    ],
)
def test_whole_money_is_read_as_the_bots_country_writes_it(locale, texts):
    assert cells.read("number", "Monto", list(enumerate(texts)), Locale.parse(locale)) == [
        85000,
        -1250,
    ]


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ("2027-01-31T09:00:00.000+0000", "2027-01-31T09:00:00Z"),
        ("LAST_90_DAYS", "LAST_90_DAYS"),
        ("N_WEEKS_AGO:3", "N_WEEKS_AGO:3"),
    ],
)
def test_a_date_is_not_quoted(value, written):
    assert soql_jql.soql_value(value) == written
