"""Numbers too long and values too deep, at every door that takes JSON."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import jsontext
from bot.outbound.client import Response
from tests.support.businesses.sample import BALANCE
from tests.support.users.console import key_headers, logged_in
from tests.support.users.customers import envelope

sqlite_only = pytest.mark.parametrize("database_url", [None])
EXTREMES = {
    "integer": "9" * 5000,
    "decimal": "9" * 5000 + "e0",
    "exponent": "1e" + "9" * 30,
    **{f"depth {n}": "[" * n + "]" * n for n in (400, 950, 5000)},
    "objects": '{"a":' * 950 + "1" + "}" * 950,
}
VALUES = st.recursive(
    st.integers() | st.text('[]{}"\\9e ñ') | st.none(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('[]{}"\\'), inner),
    max_leaves=10,
)


@sqlite_only
def test_an_extreme_item_does_not_sink_its_batch(talcual):
    for extreme in EXTREMES.values():
        broken, odd, plain = (talcual.customer() for _ in range(3))
        body = envelope(
            broken.message("saldo", timestamp="HERE"),
            odd.message("saldo", referral={"source": "HERE"}),
            plain.message("saldo"),
        )
        assert talcual.post(body.replace(b'"HERE"', extreme.encode())) == 200
        talcual.settle()
        assert (broken.heard, odd.heard, plain.heard) == ([], [BALANCE], [BALANCE])
    assert len(talcual.rows("incidents", kind="unreadable_item")) == len(EXTREMES)


@sqlite_only
def test_the_api_and_the_console_refuse_it(talcual):
    key, person = key_headers(talcual, "chat"), logged_in(talcual)
    for extreme in EXTREMES.values():
        body = {"data": f'{{"text": {extreme}}}', "content_type": "application/json"}
        assert talcual.http.post("/api/v1/chat", headers=key, **body).status_code == 400
        assert person.post("/chat/talks/soporte/0123456789ab", **body).status_code == 400


@pytest.mark.parametrize("name", EXTREMES)
def test_an_answer_that_holds_it_is_not_json(name):
    with pytest.raises(jsontext.NotJson):
        Response(200, {}, EXTREMES[name].encode()).json()


@given(VALUES, st.sampled_from(list(EXTREMES.values())), VALUES)
def test_lenient_parsing_keeps_the_neighbours_and_can_be_stored(before, extreme, after):
    value = jsontext.parse_leniently(f"[{json.dumps(before)}, {extreme}, {json.dumps(after)}]")
    assert (value[0], value[2]) == (before, after)
    assert jsontext.parse(jsontext.dumps(value)) == value


def test_the_limit_is_exact_and_spares_what_is_already_stored():
    deepest = "[" * 100 + '"["' + "]" * 100
    assert jsontext.parse(deepest) == json.loads(deepest)
    with pytest.raises(jsontext.NotJson, match="100 levels"):
        jsontext.parse(f"[{deepest}]")
    assert jsontext.loads(f"[{deepest}]") == [json.loads(deepest)]
