import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.inbox import saved_replies
from tests.support.users.agents import handed_to


def save(agent, **fields):
    return agent.http.post("/inbox/replies", data=fields)


def test_a_reply_is_filled_for_the_customer_and_a_gap_is_never_sent(talcual, eva):
    ana = handed_to(talcual, None, "María José")
    text = "Hola {{ first_name }}, soy {{agent}}. Cuenta {{customer.id}}, plan {{customer.plan}}"
    for _ in range(2):
        assert save(eva, shortcut="/Buen Día", text=text).status_code == 302
    ((shortcut, filled),) = eva.http.get(f"/inbox/{ana.conversation.id}/replies").json
    assert shortcut == "buen-dia"
    assert filled == f"Hola María, soy Eva. Cuenta C{ana.phone}, plan {{{{customer.plan}}}}"
    assert "{{customer.plan}}" in eva.post(ana, "reply", text=filled).json["error"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"shortcut": "hola", "text": "otro"}, "Ya hay"),
        ({"shortcut": "a/b", "text": "otro"}, "Un atajo"),
        ({"shortcut": "b", "text": "otro {{nombre}}"}, "No existe el campo {{nombre}}"),
    ],
)
def test_a_refused_reply_keeps_what_was_typed_and_changes_nothing(talcual, eva, fields, reason):
    save(eva, shortcut="hola", text="Hola")
    page = save(eva, **fields)
    assert page.status_code == 400 and reason in page.text and fields["text"] in page.text
    assert talcual.rows("saved_replies") == [("hola", "Hola")]


def test_a_reply_is_renamed_and_removed(talcual, eva):
    save(eva, shortcut="hola", text="Hola")
    save(eva, old="hola", shortcut="saludo", text="Buenas")
    assert talcual.rows("saved_replies") == [("saludo", "Buenas")]
    assert [save(eva, old="saludo", remove="").status_code for _ in range(2)] == [302, 302]
    assert talcual.rows("saved_replies") == []


@given(st.lists(st.sampled_from(["{{", "}}", "phone", "\\1", "x", " "]), min_size=1).map("".join))
def test_a_value_is_never_read_as_a_field(name):
    assert saved_replies.fill("<{{name}}>", {"name": name, "phone": "1"}) == f"<{name}>"
