import io
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.store.content import versions
from bot.store.queries import search
from tests.support.businesses import sample
from tests.support.businesses.sample import BALANCE, SECRETS
from tests.support.stand_ins.fake_services import Answer, graph_error
from tests.support.users.agents import Agent
from tests.support.users.customers import receipt

HOSTILE = "<img src=x onerror=alert(1)>{{7*7}}"
DAY = 24 * 3600


def test_the_longest_wait_comes_first_and_lists_are_paged(talcual, eva, clock, monkeypatch):
    monkeypatch.setattr("bot.web.console.inbox.live.PAGE", 2)
    *waiting, served = [talcual.customer() for _ in range(4)]
    for customer in waiting:
        customer.say("asesor")
    waiting[0].say("¿hola?")
    served.say("saldo")
    ids = [customer.conversation.id for customer in waiting]
    assert (eva.listed(), eva.listed(page=2)) == (ids[:2], ids[2:])
    assert eva.listed(view="bot") == [served.conversation.id]

    clock.skip(5)
    for customer in waiting:
        eva.do(customer, "reply", text="Dime")
    for customer in waiting[1:]:
        clock.skip(5)
        customer.say("sigo aquí")
    assert eva.listed(view="mine") == ids[1:]
    assert eva.look()["counts"] == {"waiting": 0, "approvals": 0, "mine": 3, "team": 3}
    assert Agent(talcual, "leo").listed(view="mine") == []


def test_only_what_changed_is_sent_again(talcual, eva, ana):
    shown = {"open": ana.conversation.id}
    shown |= eva.look(**shown)["stamps"]
    assert "list" not in eva.look(**shown)["parts"]
    talcual.deliver(receipt(ana.received[-1], "read"))
    news = eva.look(**shown, wait=1)["parts"]
    assert "Leído" in news["thread"] and not {"list", "tools"} & set(news)


def test_a_conversation_is_unread_until_its_own_agent_looks(talcual, eva, ana):
    def is_unread():
        return "Sin leer" in eva.look(view="team")["parts"]["list"]

    eva.do(ana, "owner", move="take")
    last = eva.look(open=ana.conversation.id)["state"]["last"]
    Agent(talcual, "leo").do(ana, f"read/{last}")
    assert is_unread()
    eva.do(ana, f"read/{last}")
    assert not is_unread()
    ana.say("otra cosa")
    assert is_unread()


def test_replying_takes_over_and_a_turn_in_flight_sends_nothing(talcual, world, eva):
    ana = talcual.customer()

    def meanwhile(_):
        eva.post(ana, "reply", text="Yo te ayudo\r\nahora")
        return {"amount": 1}

    world.first("/balance", meanwhile)
    assert ana.say("saldo") == ["Yo te ayudo\nahora"]
    assert "Retenido, no se envió: una persona tomó" in eva.sees(ana)
    assert ana.say("saldo") == []


@pytest.mark.parametrize("move", ["return", "close"])
def test_the_bot_answers_again_once_the_agent_leaves(eva, ana, move):
    eva.do(ana, "owner", move="take")
    eva.do(ana, "owner", move=move)
    assert eva.listed(view="closed" if move == "close" else "bot") == [ana.conversation.id]
    assert ana.say("saldo") == [BALANCE]


def test_two_agents_cannot_unknowingly_both_take_one(talcual, eva, ana):
    agents = {"eva": eva, "leo": Agent(talcual, "leo")}
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda one: one.post(ana, "reply", text="Hola"), agents.values()))
    assert sorted(answer.status_code for answer in answers) == [204, 409]
    holder = ana.conversation.assignee
    (late,) = (agent for name, agent in agents.items() if name != holder)
    assert late.post(ana, "owner", move="close").json["holder"] == holder
    late.do(ana, "owner", move="take", overrules=holder)
    assert ana.conversation.assignee != holder and ana.heard.count("Hola") == 1


def test_a_conversation_is_assigned_only_to_someone_who_can_answer(talcual, eva, ana):
    leo = Agent(talcual, "leo")
    Agent(talcual, "olga", "ops")
    assert eva.post(ana, "owner", move="assign", colleague="olga").status_code == 409
    eva.do(ana, "owner", move="assign", colleague="leo")
    assert leo.listed(view="mine") == [ana.conversation.id]
    assert "eva la asignó a leo" in leo.sees(ana)


def test_a_reply_that_is_posted_again_is_sent_once(eva, ana):
    assert eva.do(ana, "reply", text="Hola", request="r1") == ["Hola"]
    assert eva.do(ana, "reply", text="Hola", request="r1") == []
    assert eva.do(ana, "reply", text="Hola", request="r2") == ["Hola"]


def test_a_note_reaches_neither_the_customer_nor_the_model(deploy, world):
    talcual = deploy(model=True)
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("saldo")
    assert eva.do(ana, "note", text="cliente moroso") == []
    ana.say("cuéntame algo del clima de marte")
    assert "cliente moroso" in eva.sees(ana)
    assert world.prompts and "moroso" not in str(world.prompts)


def test_the_thread_says_why_a_send_failed_and_how_a_reply_was_made(talcual, world, eva):
    ana = talcual.customer()
    world.first("/balance", 503)
    world.first("/messages", graph_error(131026))
    ana.say("saldo")
    thread = eva.sees(ana)
    assert "No se pudo entregar: 131026" in thread and "saldo 503 200" in thread
    assert "Nivel Identificado" in eva.sees(ana, "customer")


def test_older_messages_come_page_by_page_with_none_twice(talcual, eva, ana, monkeypatch):
    monkeypatch.setattr("bot.web.console.inbox.thread.PAGE", 3)
    for number in range(7):
        eva.do(ana, "owner", move="take" if number % 2 else "return")
        eva.do(ana, "note", text=f"nota {number}")
    pages = [eva.look(open=ana.conversation.id)["parts"]["thread"]]
    while older := re.search(r'data-older="(.*?)"', pages[0]):
        pages.insert(0, eva.http.get(older[1]).text)
    shown = "".join(re.findall(r' id="([me])\d+"', "".join(pages)))
    assert shown == "mm" + "em" * 7


def test_a_customers_words_and_name_stay_text(talcual, eva):
    ana = talcual.customer()
    for content in (
        HOSTILE,
        {"type": "document", "document": {"id": "1", "filename": HOSTILE}},
        {"type": "location", "location": {"name": HOSTILE, HOSTILE: 1}},
    ):
        value = ana.message(content)
        value["contacts"][0]["profile"]["name"] = HOSTILE
        talcual.deliver(value)
    talcual.settle()
    search.index_batch(talcual.database)
    parts = eva.look(open=ana.conversation.id, q="onerror")["parts"]
    assert "<img" not in str(parts)
    assert all("&lt;img" in parts[name] for name in ("list", "head", "thread", "customer"))


@pytest.mark.parametrize(
    ("kind", "served_as"),
    [("image/png", "image/png"), ("image/svg+xml", "application/octet-stream")],
)
def test_media_is_fetched_once_and_served_inert_to_agents(
    talcual, world, eva, ana, kind, served_as
):
    world.route("/graph/[^/]+/77", {"url": f"{world.url}/cdn/77"})
    world.route("/cdn/77", Answer(b"bytes"))
    ana.say({"type": "image", "image": {"id": "77", "mime_type": kind}})
    url = f"/inbox/{ana.conversation.id}/files/{talcual.rows('messages', kind='image')[0].id}"
    world.first("/cdn/77", 404)
    assert "HTTP 404" in eva.http.get(url).text
    for _ in range(2):
        served = eva.http.get(url)
        assert (served.data, served.mimetype) == (b"bytes", served_as)
        assert "sandbox" in served.headers["Content-Security-Policy"]
    _, fetch = world.hits("/cdn/77")
    assert SECRETS["GRAPH_TOKEN"] in fetch.headers["Authorization"]
    assert talcual.http.get(url).status_code == 302


def test_an_agent_sends_a_file_larger_than_a_webhook_may_be(talcual, world, eva, ana):
    world.route("/graph/.*/media", {"id": "900"})
    world.route("/graph/.*/messages", {"messages": [{"id": "wamid.file"}]})
    data = b"%PDF" * 1_200_000
    eva.do(ana, "reply", text="Tu factura", file=(io.BytesIO(data), "factura.pdf"))
    assert data in world.hits("/media")[0].body
    sent = world.hits("/messages")[-1].json["document"]
    assert sent == {"id": "900", "caption": "Tu factura", "filename": "factura.pdf"}
    assert "16 MB" in eva.post(ana, "reply", file=(io.BytesIO(data * 4), "big.pdf")).json["error"]


def test_outside_the_window_only_an_approved_template_goes(deploy, world, clock):
    talcual = deploy("channels: {main: {business_account_id: '55'}}")
    body = {"type": "BODY", "text": "Hola {{1}}, ¿seguimos?"}
    listed = {"name": "retomar", "language": "es_MX", "components": [body]}
    world.route("/graph/.*/message_templates", {"data": [listed]})
    eva, ana = Agent(talcual), talcual.customer()
    ana.say("asesor")
    clock.skip(DAY + 5)
    assert "24 horas" in eva.post(ana, "reply", text="Hola").json["error"]
    assert ana.conversation.status == "waiting"
    assert "¿seguimos?" in eva.http.get(f"/inbox/{ana.conversation.id}/templates").text
    chosen = {"name": "retomar", "language": "es_MX"}
    assert eva.post(ana, "templates", **chosen).status_code == 400
    assert eva.do(ana, "templates", **chosen, **{"input.1": "Ana"}) == ["retomar"]
    assert ana.received[-1]["template"]["components"][0]["parameters"][0]["text"] == "Ana"
    assert "Hola Ana, ¿seguimos?" in eva.sees(ana)


def test_a_conversation_outlives_its_channel(talcual, eva, ana):
    eva.run(ana, "saldo")
    talcual.publish("channels: {main: null}")
    assert "asesor" in eva.sees(ana)
    assert "canal" in eva.post(ana, "reply", text="Hola").json["error"]
    eva.do(ana, "owner", move="close")


def test_a_trial_is_traceable_and_listed_only_when_it_needs_a_person(talcual, eva):
    def say(text):
        url = "/chat/talks/soporte/0123-4567?phone=%2B52+55+0000+0001&vouch=true"
        eva.http.post(url, json={"id": text, "text": text})
        talcual.settle()
        return eva.http.get(url).json["messages"][-1]["text"]

    assert say("saldo") == BALANCE
    assert eva.listed(view="bot") == eva.listed(q="saldo") == []
    say("asesor")
    (opening,) = talcual.rows("audit", action="chat.vouch")
    assert (opening.person, [opening.conversation_id]) == ("eva", eva.listed())


def test_a_phone_in_the_chat_takes_an_agents_word_each_time(talcual, world, eva):
    def say(who, phone, vouch="true"):
        query = {"phone": phone, "vouch": vouch}
        said = {"id": "1", "text": "saldo"}
        return who.http.post("/chat/talks/soporte/0123-4567", json=said, query_string=query)

    ops = Agent(talcual, "olga", "ops")
    assert say(ops, "+525500000001").status_code == 403
    assert say(eva, "+525500000001", "false").status_code == 403
    assert say(eva, "55 0000 0001").status_code == 400
    assert say(ops, "").status_code == 200
    talcual.settle()
    assert not world.hits("/customers")
    assert say(eva, "+525500000001").status_code == say(eva, "+525500000002").status_code == 200
    assert len({one.conversation_id for one in talcual.rows("audit", action="chat.vouch")}) == 2


def test_only_an_admin_tries_a_draft(talcual, eva):
    draft = sample.document(talcual.world, "tools: {saldo: {reply: Borrador}}")
    number = talcual.database.write(versions.add, draft, "draft", "test")
    url = f"/chat/talks/soporte/0123-4567?phone=%2B525500000001&vouch=true&version={number}"
    assert eva.http.post(url, json={"id": "1", "text": "saldo"}).status_code == 403
    admin = Agent(talcual, "root", "admin").http
    assert f"versión {number}" in admin.get(f"/chat?bot=soporte&version={number}").text
    admin.post(url, json={"id": "1", "text": "saldo"})
    talcual.settle()
    assert admin.get(url).json["messages"][-1]["text"] == "Borrador"
    assert admin.get("/chat?version=99").status_code == 404


def test_a_colleagues_talk_with_a_staff_bot_is_private(deploy):
    talcual = deploy("bots: {equipo: {staff: true}}")
    eva, leo = Agent(talcual), Agent(talcual, "leo")
    eva.http.post("/chat/talks/equipo/0123-4567", json={"id": "1", "text": "mi correo"})
    talcual.settle()
    (talk,) = talcual.rows("conversations")
    assert eva.http.get(f"/inbox/{talk.id}").status_code == 200
    assert leo.look(open=talk.id)["gone"] and leo.listed(q="correo") == []
    assert leo.http.post(f"/inbox/{talk.id}/owner", data={"move": "take"}).status_code == 404
    assert leo.http.get("/chat/talks/equipo/0123-4567").json["messages"] == []


def test_a_file_that_the_channel_would_refuse_is_not_queued(talcual, eva, ana):
    refused = eva.post(ana, "reply", file=(io.BytesIO(b"PK"), "fotos.zip", "application/zip"))
    assert "fotos.zip" in refused.json["error"] and not talcual.rows("messages", author="agent")
