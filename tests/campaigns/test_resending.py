"""A row that failed is sent again with no second write, and no second message."""

import pytest

from bot.campaigns import control, report
from bot.campaigns.plan import CampaignError
from bot.ops import replay
from tests.support.businesses.campaigns import REMINDERS, Sender, listed, phone
from tests.support.stand_ins.fake_services import graph_error
from tests.support.users.console import key_headers, logged_in
from tests.support.users.customers import receipt

on_sqlite = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def talcual(deploy):
    return deploy(REMINDERS)


def refused(talcual, world, tool, count=3):
    world.route("/graph/.*/messages", graph_error(132015))
    sender = Sender(talcual, listed(count), tool).start().work()
    assert sender.column("state") == ["failed"] * count
    world.route("/graph/.*/messages", world.whatsapp)
    return sender


def letters(talcual):
    return talcual.rows("incidents", kind="failed_send", settled_at=None)


def forecast(sender):
    found = report.forecast(sender.database, sender.id)
    return found.to_send, found.sent_before, found.written_only


def test_a_row_that_wrote_counts_as_done_and_only_its_message_goes_again(talcual, world):
    first = refused(talcual, world, "cobro")
    again = Sender(talcual, listed(4), "cobro")
    assert forecast(again) == (1, 3, 3)
    with pytest.raises(control.SentBefore):
        again.start()
    again.start(repeats="skip").work()
    replay.replay(talcual.services, letters(talcual)[0].id, "ana")
    first.do(control.resend).do(control.resend).work()
    assert first.column("state") == ["sent"] * 3 and first.campaign.status == "finished"
    assert len({one["to"] for one in world.sent}) == len(world.sent) == 4
    assert len(world.hits("/references")) == 4 and not letters(talcual)
    with pytest.raises(CampaignError, match="No row has a message"):
        first.do(control.resend)


@on_sqlite
def test_a_late_refusal_and_an_unwritable_reply_count_as_done_but_a_refused_write_does_not(
    talcual, world
):
    world.first("/C2/references", {"other": 1})
    world.first("/C3/references", 422)
    first = Sender(talcual, listed(3), "cobro").start().work()
    talcual.deliver(receipt(world.sent[0], "failed", errors=[{"code": 131049}]))
    assert first.column("state") == ["failed"] * 3
    assert forecast(again := Sender(talcual, listed(3), "cobro")) == (1, 2, 2)
    assert again.start(repeats="skip").work().column("state") == ["skipped", "skipped", "sent"]


@on_sqlite
@pytest.mark.parametrize(("tool", "repeats"), [("aviso", "skip"), ("cobro", "send")])
def test_a_row_that_a_later_campaign_sends_is_not_sent_by_the_first(talcual, world, tool, repeats):
    first = refused(talcual, world, tool)
    Sender(talcual, listed(2), tool).start(repeats=repeats).work()
    assert len(letters(talcual)) == 1
    assert first.do(control.resend).work().column("state") == ["skipped", "skipped", "sent"]
    assert len(world.sent) == 3


@on_sqlite
def test_a_replay_between_the_check_and_the_start_counts(talcual, world):
    refused(talcual, world, "aviso", 2)
    again = Sender(talcual, listed(2))
    replay.replay(talcual.services, letters(talcual)[0].id, "ana")
    again.start(repeats="skip").work()
    assert len({one["to"] for one in world.sent}) == len(world.sent) == 2


def test_what_a_cancellation_held_after_its_write_can_be_resent(talcual, world, clock):
    world.first("/messages", graph_error(130429), graph_error(130429))
    sender = Sender(talcual, listed(2), "cobro").start()
    sender.feed()
    talcual.settle()
    assert sender.do(control.cancel).column("state") == ["skipped"] * 2
    assert forecast(Sender(talcual, listed(2), "cobro")) == (0, 2, 2)
    clock.skip(1)
    talcual.customer(phone=phone(2)).say("baja")
    sender.do(control.resend).work()
    assert sender.column("why") == ["", "they opted out"] and len(world.hits("/references")) == 2


@on_sqlite
def test_the_console_points_from_the_draft_to_resending(talcual, world):
    first, admin = refused(talcual, world, "cobro"), logged_in(talcual)
    draft = admin.get(f"/campaigns/{Sender(talcual, listed(3), 'cobro').id}").text
    assert f"solo los mensajes desde la campaña #{first.id}" in draft
    assert "Mensajes por reenviar: 3" in admin.get(f"/campaigns/{first.id}").text
    admin.post(f"/campaigns/{first.id}/resend")
    assert first.work().column("state") == ["sent"] * 3


@on_sqlite
def test_the_api_resends(talcual, world):
    key, helper = key_headers(talcual, "tools", tools=["cobro"]), Sender(talcual, listed(1))

    def post(path, **body):
        answer = talcual.http.post(f"/api/v1/campaigns{path}", json=body, headers=key).json
        helper.work()
        return answer

    world.first("/messages", graph_error(132015))
    given = {"tool": "cobro", "rows": [{"phone": f"+{phone(1)}", "contrato": "C1"}]}
    number = post("", **given)["id"]
    post(f"/{number}/start")
    assert post("", **given)["written_only"] == 1
    post(f"/{number}/resend")
    assert len(world.sent) == len(world.hits("/references")) == 1
