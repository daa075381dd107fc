"""Settling a write as done sends the tool's own reply, once the person has seen it."""

import html
import re

import pytest

from bot.definition.runtime.reply_fields import reply_fields
from bot.store.ops import incidents
from tests.channels.test_outages import serve_files
from tests.support.businesses.sample import BALANCE
from tests.support.stand_ins.fake_services import DROP
from tests.support.users.console import logged_in

pytestmark = pytest.mark.parametrize("database_url", [None])
REPLY = """
tools:
  ticket:
    reply:
      - "{{cliente.name}}: {{input.detalle}}, folio {{data.folio}}."
      - "Cuesta {{cost | money('MXN')}}."
"""
FILE = 'tools: {ticket: {reply: ["Folio {{folio}}", {file: "/{{xml}}", name: a.xml}]}}'
NEXT = "tools: {ticket: {next: [{tool: saldo, when: due}]}}"


@pytest.fixture
def unknown(deploy, world, request):
    talcual = deploy(getattr(request, "param", REPLY))
    world.first("/tickets", DROP)
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    ana.say("luz roja")
    talcual.publish("tools: {ticket: {reply: Otra cosa}}")
    (letter,), ops = talcual.rows("incidents"), logged_in(talcual, "ops")

    def submit(page="", **fields):
        """With `page`, presses its Send."""
        data = {"verdict": "done", "tell": "on"}
        data |= {f"field.{name.replace('_', '.')}": text for name, text in fields.items()}
        if page:
            data |= {"send": "on", "previewed": re.search('"previewed" value="(.*?)"', page)[1]}
        answer = ops.post(f"/ops/letters/{letter.id}", data=data, follow_redirects=True)
        talcual.settle()
        return html.unescape(answer.text)

    return ana, submit


def test_the_reply_is_the_one_that_was_previewed(unknown):
    ana, submit = unknown
    before, form = len(ana.heard), submit()
    assert re.findall(r'name="field\.(.*?)"', form) == ["data.folio", "cost"]
    assert 'name="send"' not in form
    mistyped = submit(data_folio="0092", cost="1249.5")
    corrected = submit(mistyped, data_folio=" 0093 ", cost="1249.5")
    bubbles = ["Ana: luz roja, folio 0093.", "Cuesta $1,249.50."]
    assert all(one in corrected for one in bubbles) and len(ana.heard) == before
    for _ in range(2):
        submit(corrected, data_folio="0093", cost="1249.5")
    assert ana.heard[before:] == bubbles and ana.conversation.status == "bot"
    assert "luz roja" not in repr(ana.talcual.rows("incidents"))


@pytest.mark.parametrize("fields", [{"cost": "5"}, {"data_folio": "1", "cost": "cinco"}])
def test_a_reply_with_a_hole_is_not_sent(unknown, fields):
    ana, submit = unknown
    page = submit(submit(**fields), **fields)
    assert "alert-warning" in page and 'name="send"' not in page
    assert ana.talcual.database.read(incidents.unsettled)


@pytest.mark.parametrize("unknown", [FILE], indirect=True)
@pytest.mark.parametrize("xml", ["f", ""])
def test_its_file_is_fetched_only_once_it_is_sent_and_may_be_left_out(unknown, world, xml):
    serve_files(world, "application/xml")
    ana, submit = unknown
    page, notice = submit(folio="7", xml=xml), ana.talcual.text("file_not_sent", name="a.xml")
    assert ("a.xml" if xml else notice) in page and not world.hits("/api/f")
    submit(page, folio="7", xml=xml)
    assert ana.heard[-2:] == ["Folio 7", "" if xml else notice]
    assert len(world.hits("/media")) == bool(xml) and len(world.hits("/tickets")) == 1


def test_why_the_reply_cannot_be_made_is_in_the_readers_language(unknown):
    page = unknown[1](data_folio="7", cost="1,250")
    assert "No se puede armar" in page and "could be read" not in page and "decimal(" in page


@pytest.mark.parametrize("unknown", [NEXT], indirect=True)
def test_its_next_follows(unknown):
    ana, submit = unknown
    assert "Consultar saldo" not in submit(folio="7", due="false")
    page = submit(folio="7", due="true")
    assert "Consultar saldo" in page
    submit(page, folio="7", due="true")
    assert ana.heard[-2:] == ["Ticket 7 abierto.", BALANCE]


@pytest.mark.parametrize("unknown", ["tools: {ticket: {handoff: true}}"], indirect=True)
def test_its_handoff_follows(unknown):
    ana, submit = unknown
    submit(submit(folio="7"), folio="7")
    assert ana.heard[-1] == "Ticket 7 abierto."
    assert (ana.conversation.status, ana.conversation.reason) == ("waiting", "tool")


@pytest.mark.parametrize(
    ("reply", "fields"),
    [
        ("{{result}}", [()]),
        ("{{result.a}} {{b['c d'].upper()}} {{phone}}", [("a",), ("b", "c d")]),
        ("{% if a %}{{a.b}}{% endif %}{% for x in c %}{{x.d}}{% endfor %}", [("a", "b"), ("c",)]),
    ],
)
def test_the_fields_are_those_that_the_reply_reads(deploy, reply, fields):
    talcual = deploy(f'tools: {{ticket: {{reply: "{reply}"}}}}')
    assert reply_fields(talcual.services.catalog.live().steps["ticket"]) == fields
