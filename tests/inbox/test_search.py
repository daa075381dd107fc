import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.store.maintenance import customer_data
from bot.store.queries import search
from tests.support.businesses.sample import PIN
from tests.support.users.agents import handed_to


@pytest.fixture
def found(talcual, eva):
    def found(phrase, **query):
        while search.index_batch(talcual.database):
            pass
        return eva.listed(q=phrase, **query)

    return found


def test_words_names_and_numbers_are_found_as_people_type_them(talcual, found):
    ana, bruno = talcual.customer(phone="5215587654321"), talcual.customer()
    ana.say("asesor", "La FACTURACIÓN de Peñón: $1,249.50, ref. 93000012345678901234")
    value = bruno.message("no llega mi facturación")
    value["contacts"][0]["profile"]["name"] = "Bruno Ibáñez"
    talcual.deliver(value)
    talcual.settle()
    hers, his = ana.conversation.id, bruno.conversation.id
    for phrase in (
        "penon facturacion",
        "1,249.50",
        "93000012345678901234",
        "+52 55 8765 4321",
        "5587654321",
        "4321",
    ):
        assert found(phrase) == [hers], phrase
    assert found("factura") == [his, hers] and found("ibanez") == found("bruno llega") == [his]
    assert found("penon llega") == found("%") == []


def test_a_backlog_is_indexed_in_batches_and_results_are_paged(
    talcual, eva, found, clock, monkeypatch
):
    monkeypatch.setattr(search, "BATCH", 2)
    monkeypatch.setattr(search, "RECENT_ENTRIES", 1)
    monkeypatch.setattr("bot.web.console.inbox.live.PAGE", 2)
    customers = [talcual.customer() for _ in range(3)]
    for customer in customers:
        customer.say("fibra rota")
    clock.skip(60)
    assert "indexando" in eva.look(q="rota")["parts"]["list"]
    assert found("rota") and eva.look(q="rota")["stamps"]["list"] == "found"
    ids = [customer.conversation.id for customer in reversed(customers)]
    assert (found("rota"), found("rota", page=2)) == (ids[:2], ids[2:])


def test_a_message_that_awaits_its_turn_is_found_after_it(talcual, eva, ana, found, clock):
    ana.post("tardío")
    eva.post(ana, "note", text="posterior")
    clock.skip(60)
    assert found("posterior") and not found("tardio")
    talcual.settle()
    assert found("tardio")


def test_what_is_secret_edited_deleted_or_erased_is_not_found(talcual, found):
    ana = talcual.customer()
    ana.say("quiero ver mi contrato")
    ana.say(PIN)
    assert found("contrato") and not found(PIN)
    ana.post("manzana", id="wamid.x")
    talcual.settle()
    assert found("manzana")
    edit = {"original_message_id": "wamid.x", "message": {"type": "text", "text": {"body": "pera"}}}
    ana.say({"type": "edit", "edit": edit})
    assert found("pera") and not found("manzana")
    ana.say({"type": "revoke", "revoke": {"original_message_id": "wamid.x"}})
    assert not found("pera")
    talcual.database.write(customer_data.erase, [ana.conversation.id])
    assert not found("contrato") and "contrato" not in str(talcual.rows("search_entries"))
    if talcual.database.is_sqlite:
        index = "SELECT block FROM search_index_data"
        assert "ontrato" not in talcual.database.read(
            lambda db: str(db.exec_driver_sql(index).all())
        )


@settings(max_examples=40)
@given(
    st.text(
        st.sampled_from("\"'*:&|!()^-\\%_ ÑßǅⅧ½٣中aOR1")
        | st.characters(codec="utf-8", min_codepoint=1),
        max_size=12,
    )
)
def test_any_text_finds_itself_and_is_never_query_syntax(talcual, eva, ana, found, phrase):
    eva.do(ana, "note", text=f"x {phrase}")
    if search.words_of(phrase):
        assert found(phrase) == [ana.conversation.id]
    elif phrase.strip():
        assert found(phrase) == []


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_search_plans_with_its_own_settings_and_leaves_none_behind(talcual):
    def scans(db):
        return db.exec_driver_sql("SHOW enable_seqscan").scalar()

    def searching(db):
        search.find(db, "saldo", 10)
        return scans(db)

    assert talcual.database.read(searching) == "off"
    assert {talcual.database.read(scans) for _ in range(12)} == {"on"}


@pytest.mark.parametrize("recent", [0, 5000])
def test_file_names_and_parts_of_names_and_phones_are_found(talcual, found, monkeypatch, recent):
    monkeypatch.setattr(search, "RECENT_ENTRIES", recent)
    maria = handed_to(talcual, None, "María José", phone="5215587654321")
    ana = handed_to(talcual, None, "María Luisa")
    ana.say({"type": "document", "document": {"id": "7", "filename": "Recibo_enero.pdf"}})
    for phrase in ("maría jo", "MARIA J", "8765", "55 8765", "654321", "+52 55 8765 4321"):
        assert found(phrase) == [maria.conversation.id], phrase
    assert found("recibo_enero.pdf") == found("enero") == [ana.conversation.id]


def test_a_hit_opens_among_its_neighbours(talcual, eva, ana, found, monkeypatch):
    monkeypatch.setattr("bot.web.console.inbox.thread.PAGE", 4)
    for word in "a1 a2 a3 aguja b1 b2 b3 b4 b5".split():
        eva.do(ana, "note", text=word)
    assert found("aguja")
    hit = re.search(r'data-at="(\d+)"', eva.look(q="aguja")["parts"]["list"])[1]
    thread = eva.look(open=ana.conversation.id, at=hit)["parts"]["thread"]
    assert re.findall(r'dir="auto">(\w+)<', thread) == ["a2", "a3", "aguja", "b1"]
    assert re.search(rf'id="m{hit}" class="[^"]*is-hit', thread) and 'id="newer"' in thread
