import io
import re

import pytest

from bot.definition.models.channels import WebSettings
from bot.ops import alarms
from bot.store.messaging import messages
from tests.support.users.site_chat import Visitor, site, token

on_sqlite = pytest.mark.parametrize("database_url", [None])


def has_alarm(talcual):
    alarms.watch(talcual.services)
    return bool(talcual.rows("incidents", kind="channel_alarm", settled_at=None))


def upload(visitor, data=b"hola", name="a.txt", message_id="1"):
    return visitor.request("POST", data={"id": message_id, "file": (io.BytesIO(data), name)})


def test_a_visitor_is_served_and_nobody_else_sees_it(deploy, world):
    talcual = deploy(site())
    world.route("/api/contracts/4417", {"id": "4417", "name": "Ana"})
    ana, other = Visitor(talcual), Visitor(talcual)
    assert ana.say("saldo") == ["¿Tu número?"]
    assert ana.say("4417") == ["Ana, debes $1,249.50."]
    shown = {key for line in ana.view()["messages"] for key in line}
    assert shown == {"id", "mine", "by_person", "text", "options", "file"}
    file = upload(ana).json["messages"][-1]["file"]["id"]
    assert ana.request(query_string={"file": file}).data == b"hola"

    assert other.view()["messages"] == [] and len(talcual.rows("conversations")) == 1
    assert other.say("saldo") == ["¿Tu número?"]
    assert other.request(query_string={"file": file}).status_code == 404
    assert ana.key not in talcual.dump()
    for other.key in ("", "abc", ana.view()["who"]):
        assert other.request().status_code == 401


def test_what_is_sent_twice_is_stored_once(deploy):
    talcual = deploy(site())
    ana = Visitor(talcual)
    for _ in range(2):
        ana.post("hola", id="a")
        upload(ana, name="foto.png")
    assert [row.kind for row in talcual.rows("messages")] == ["text", "image"]
    assert len(talcual.rows("files")) == 1


@on_sqlite
def test_the_cursor_never_passes_a_reply_that_is_still_to_come(deploy, clock):
    talcual = deploy(site())
    ana = Visitor(talcual)
    ana.say("saldo")
    assert ana.view()["after"] == 0
    asked, reply = talcual.rows("messages")
    talcual.database.write(messages.change, reply.id, status="queued", due_at=clock())
    clock.skip(60)
    assert ana.view()["after"] == asked.id
    talcual.database.write(messages.change, reply.id, status="sent", due_at=None)
    view = ana.view(after=asked.id)
    assert [line["text"] for line in view["messages"]] == ["¿Tu número?"]
    assert ana.view(after=view["after"])["messages"] == ana.view(after=10**30)["messages"] == []


@on_sqlite
def test_bad_input_is_refused_and_stores_nothing(deploy):
    talcual = deploy(site())
    ana = Visitor(talcual)
    assert [ana.post(text).status_code for text in (" ", "x" * 5000, 5)] == [400] * 3
    assert ana.post("x" * 40_000).status_code == 413
    for size in (0, 5_000_001, 6_000_000):
        assert upload(ana, b"x" * size).json == {"error": "file_size"}
    assert upload(ana, message_id="").status_code == 400
    assert not talcual.rows("conversations")
    assert upload(ana, b"x" * 5_000_000).status_code == 200
    for path in ("/widget/main.js", "/widget/main/chat", "/widget/chat:soporte/chat"):
        assert talcual.http.get(path).status_code == 404


@on_sqlite
def test_messages_chats_and_files_are_limited(deploy, clock):
    talcual = deploy(site("messages_per_visitor: 2, chats_per_address: 2"))
    clock.set(clock() // 60 * 60)
    ana = Visitor(talcual)
    assert [ana.post("hola").status_code for _ in range(3)] == [200, 200, 429]
    assert Visitor(talcual).post("hola").status_code == 200
    assert Visitor(talcual).post("hola").json == {"error": "too_many_chats"}
    assert "TRUSTED_PROXIES" in str(talcual.rows("incidents")[0].detail.why)
    for another in (Visitor(talcual, address="192.0.2.2"), Visitor(talcual, token())):
        assert another.post("hola").status_code == 200
    answers = []
    for number in range(11):
        clock.skip(60)
        answers.append(upload(ana, message_id=str(number)).json.get("error"))
    assert answers == [None] * 10 + ["too_many_files"]


def test_strangers_can_spend_only_so_much_on_the_model(deploy, world, clock):
    talcual = deploy(site("model_calls_per_visitor: 2, anonymous_model_calls: 3"), model=True)
    world.script["cuéntame un chiste"] = "**No** sé chistes."

    def heard(visitor, times):
        replies = [visitor.say("cuéntame un chiste") for _ in range(times)]
        assert all(replies)
        return [one == ["*No* sé chistes."] for one in replies]

    assert heard(Visitor(talcual), 3) == [True, True, False]
    assert heard(Visitor(talcual), 2) == [True, False]
    assert len(world.prompts) == 3 and has_alarm(talcual)
    assert Visitor(talcual).say("saldo") == ["¿Tu número?"]
    assert heard(Visitor(talcual, token()), 3) == [True, True, False]
    assert talcual.customer().say("cuéntame un chiste") == ["*No* sé chistes."]
    clock.skip(3600)
    assert has_alarm(talcual)
    talcual.publish(site("model_calls_per_visitor: 2, anonymous_model_calls: 4"))
    assert not has_alarm(talcual)
    assert heard(Visitor(talcual), 2) == [True, False] and has_alarm(talcual)
    clock.skip(24 * 3600)
    assert not has_alarm(talcual) and heard(Visitor(talcual), 1) == [True]


@on_sqlite
def test_one_address_cannot_spend_everyones_model_calls(deploy, world):
    talcual = deploy(site("model_calls_per_visitor: 1"), model=True)
    for address in ["192.0.2.1"] * 7 + ["192.0.2.2"]:
        Visitor(talcual, address=address).say("cuéntame un chiste")
    assert len(world.prompts) == 5 + 1 and not has_alarm(talcual)


@on_sqlite
def test_a_proxy_that_is_not_named_raises_an_alarm_until_it_is(deploy, clock):
    talcual = deploy(site(), trusted_proxies="10.0.0.2")
    Visitor(talcual, address="8.8.4.4", forwarded_for="192.0.2.7").say("hola")
    assert not has_alarm(talcual)
    Visitor(talcual, address="10.0.0.1", forwarded_for="192.0.2.7").say("hola")
    clock.skip(3600)
    assert has_alarm(talcual)
    Visitor(talcual, address="10.0.0.2", forwarded_for="192.0.2.7").say("hola")
    assert not has_alarm(talcual)


@on_sqlite
def test_the_widget_is_small_and_only_its_sites_may_frame_it(deploy):
    http = deploy(site("title: '</title><b>'")).http
    script, frame = http.get("/widget/sitio.js"), http.get("/widget/sitio/")
    policy = frame.headers["Content-Security-Policy"]
    assert policy.endswith("frame-ancestors https://www.example.com") and "<b>" not in frame.text
    parts = [http.get(path) for path in re.findall(r'(?:href|src)="(.*?)"', frame.text)]
    assert [part.status_code for part in parts] == [200] * 4
    assert sum(len(part.data) for part in (script, frame, *parts)) < 30_000
    assert len(script.data) < 6000


@pytest.mark.parametrize(
    ("typed", "sites"),
    [
        ("Example.com", ["https://example.com"]),
        ("HTTPS://www.example.com:443/ayuda?x=1", ["https://www.example.com"]),
        (["a.com, *.b.com", "http://localhost:3000/"], ["https://a.com", "https://*.b.com", "http://localhost:3000"]),
        ("https://añil.mx", ["https://xn--ail-7ma.mx"]),
        *((wrong, None) for wrong in ("*", "*.com", "", [], "ftp://a.com", "a.com:x", "a'b.com", "u@a.com", "a.*.com", [5.5, None])),
    ],
)  # fmt: skip
def test_sites_are_read_as_people_type_them(typed, sites):
    try:
        assert WebSettings(type="web", bot="b", sites=typed).sites == sites
    except ValueError:
        assert sites is None
