"""Each row runs once, and the report says what came of it."""

import json
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.campaigns import control, feeder, pausing, report
from bot.campaigns.plan import CampaignError, plan_for
from bot.channels.rate_limit import SendRate
from bot.ops import after_restore, privacy
from tests.support.businesses.campaigns import REMINDERS, Sender, listed, phone
from tests.support.stand_ins.fake_services import graph_error
from tests.support.stand_ins.whatsapp_templates import approved
from tests.support.users.customers import receipt

SLOW = REMINDERS + "channels: {main: {messages_per_second: 40}}"
on_sqlite = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def talcual(deploy):
    return deploy(REMINDERS)


def recipients(world):
    return sorted(one["to"] for one in world.sent if one["type"] == "template")


def template_tap(sent, index, title):
    parts = [one for one in sent["template"]["components"] if one["type"] == "button"]
    payload = parts[index]["parameters"][0]["payload"]
    return {"type": "button", "button": {"payload": payload, "text": title}}


def test_the_report_follows_receipts_and_answers(talcual, world):
    world.first("/messages", world.whatsapp, graph_error(131026))
    sender = Sender(talcual, listed(6)).start().start().work()
    assert sender.campaign.status == "finished" and len(world.sent) == 5
    read, late, tapped, *_ = world.sent
    talcual.deliver(receipt(read, "read"), receipt(tapped, "delivered"))
    talcual.deliver(receipt(late, "failed", errors=[{"code": 131026, "message": "gone"}]))
    assert talcual.customer(phone=phone(4)).say(template_tap(tapped, 1, "Mañana")) == ["Gracias."]
    assert talcual.customer(phone=phone(5)).say("ya pague") == ["Gracias."]
    talcual.customer(phone=phone(6)).say("hola")
    names = ("state", "why", "answered", "button")
    assert [tuple(row[name] for name in names) for row in sender.report()] == [
        ("read", "", "no", ""),
        ("failed", "'131026: refused", "no", ""),
        ("failed", "'131026: gone", "no", ""),
        ("delivered", "", "yes", "Mañana"),
        ("sent", "", "yes", "Ya pagué"),
        ("sent", "", "yes", ""),
    ]
    assert sender.column("phone")[0] == f"'+{phone(1)}"


@on_sqlite
def test_an_answer_counts_for_the_message_that_it_is_to(talcual, world):
    monday = Sender(talcual, listed(2)).start().work()
    tuesday = Sender(talcual, listed(2)).start(repeats="send").work()
    talcual.customer(phone=phone(1)).say("hola")
    talcual.customer(phone=phone(2)).say(template_tap(world.sent[1], 0, "Ya pagué"))
    assert (monday.column("answered"), tuesday.column("answered")) == (["no", "yes"], ["yes", "no"])


def test_rows_that_another_campaign_has_need_a_decision(talcual, world):
    first, second = Sender(talcual, listed(3)), Sender(talcual, listed(3, first=2))
    first.start()
    with pytest.raises(control.SentBefore, match=f"campaign {first.id} or an earlier one: 2"):
        second.start()
    second.start(repeats="skip").work()
    assert recipients(world) == [f"+{phone(n)}" for n in (1, 2, 3, 4)]
    with pytest.raises(CampaignError, match="no row to send"):
        Sender(talcual, listed(4)).start(repeats="skip")


@on_sqlite
def test_an_opt_out_holds_however_late_it_comes(talcual, world):
    sender = Sender(talcual, listed(3), "cobro").start()
    talcual.customer(phone=phone(1).replace("52", "521", 1)).say("baja")
    sender.feed()
    talcual.customer(phone=phone(2)).say("baja")
    sender.work()
    assert recipients(world) == [f"+{phone(3)}"] and not world.hits("/C1/references")
    assert sender.column("why") == ["they opted out", "they opted out", ""]


@on_sqlite
def test_a_tool_with_no_template_reaches_only_open_windows(talcual):
    ana = talcual.customer(phone=phone(1))
    ana.say("hola")
    sender = Sender(talcual, listed(2), "gracias").start().work()
    assert ana.heard[-1] == "Gracias." and sender.column("state") == ["sent", "skipped"]
    assert not talcual.rows("incidents")


def test_pause_resume_and_cancel(deploy, world):
    sender = Sender(talcual := deploy(SLOW), listed(40)).start()
    sender.feed()
    talcual.settle()
    sender.do(control.pause).work()
    assert len(world.sent) == 10
    sender.resume().feed()
    sender.do(control.cancel)
    talcual.settle()
    states = sender.work().column("state")
    assert states.count("sent") == len(world.sent) == len(set(recipients(world))) <= 20
    assert set(states) == {"sent", "skipped"}
    with pytest.raises(CampaignError):
        sender.resume()


@on_sqlite
def test_cancelling_holds_back_what_an_outage_kept_waiting(talcual, world, clock):
    world.first("/messages", graph_error(130429), graph_error(130429))
    sender = Sender(talcual, listed(2)).start()
    sender.feed()
    talcual.settle()
    sender.do(control.cancel)
    talcual.wait(clock, 10)
    assert not world.sent and set(sender.column("why")) == {"the campaign was cancelled"}


@on_sqlite
def test_a_scheduled_campaign_waits_for_its_time_and_for_the_morning(talcual, world, clock):
    zone = ZoneInfo("America/Mexico_City")
    clock.set(datetime(2031, 3, 3, 12, tzinfo=zone).timestamp())
    sender = Sender(talcual, listed(1))
    with pytest.raises(CampaignError, match="between now"):
        sender.start(control.moment_of("2031-03-03 09:00", zone))
    sender.start(control.moment_of("2031-03-03 22:00", zone))
    for hours, sent in ((1, 0), (10, 0), (8.9, 0), (0.2, 1)):
        clock.skip(hours * 3600)
        sender.work()
        assert len(world.sent) == sent


@on_sqlite
@pytest.mark.parametrize("code", [131049, 132015])
def test_it_pauses_itself_when_most_rows_fail_and_keeps_each(deploy, world, code):
    world.route("/graph/.*/messages", graph_error(code))
    sender = Sender(talcual := deploy(SLOW), listed(60)).start().work()
    (alarm,) = talcual.rows("incidents", kind="campaign_paused", settled_at=None)
    assert sender.campaign.status == "paused" and "most of its latest" in str(alarm.detail.why)
    waiting = sender.column("state").count("waiting")
    assert len(talcual.rows("incidents", kind="failed_send")) == 60 - waiting
    world.route("/graph/.*/messages", world.whatsapp)
    sender.resume().work()
    assert len(world.sent) == waiting > 0 and sender.campaign.status == "finished"
    assert not talcual.rows("incidents", kind="campaign_paused", settled_at=None)


def refuse_later(talcual, sent, code):
    talcual.deliver(*(receipt(one, "failed", errors=[{"code": code}]) for one in sent))


def test_rows_that_met_the_accounts_limit_are_sent_on_resuming_with_no_new_write(deploy, world):
    sender = Sender(talcual := deploy(SLOW), listed(16), "cobro").start()
    world.route("/graph/.*/messages", graph_error(131048))
    for _ in range(2):  # the limit still holds at the first try
        assert "limited the account" in str(sender.work().campaign.details.why_paused)
        sender.resume()
    world.route("/graph/.*/messages", world.whatsapp)
    assert sender.work().column("state") == ["sent"] * 16
    assert len(set(recipients(world))) == len(world.sent) == len(world.hits("/references")) == 16
    assert [one.kind for one in talcual.rows("incidents", settled_at=None)] == ["channel_alarm"]


def test_refusals_that_come_long_after_the_send_still_pause_it(deploy, world, monkeypatch):
    monkeypatch.setattr(pausing, "JUDGED_ROWS", 4)
    monkeypatch.setattr(pausing, "FEWEST_JUDGED", 3)
    sender = Sender(talcual := deploy(SLOW), listed(200)).start()
    sender.feed()
    talcual.settle()
    refuse_later(talcual, world.sent[:4], 131026)
    assert sender.work().campaign.status == "paused" and len(world.sent) < 100


@on_sqlite
def test_a_limit_that_is_heard_of_after_the_end_reopens_it(talcual, world):
    sender = Sender(talcual, listed(3)).start().work()
    refuse_later(talcual, world.sent[1:], 131048)
    feeder.follow(talcual.services)
    assert sender.campaign.status == "paused" and talcual.rows("incidents", kind="campaign_paused")
    Sender(talcual, listed(1, first=3)).start().work()  # somebody has sent this one again
    assert sender.resume().work().column("state") == ["sent", "sent", "skipped"]
    assert recipients(world) == [f"+{phone(n)}" for n in (1, 2, 2, 3, 3)]


@pytest.mark.parametrize("code", [130429, 190])
def test_a_throttling_or_a_bad_token_pauses_it_and_loses_no_row(deploy, world, clock, code):
    world.route("/graph/.*/messages", graph_error(code))
    sender = Sender(talcual := deploy(SLOW), listed(14)).start()
    for seconds, status in ((0, "sending"), (1, "sending"), (pausing.THROTTLED_SECONDS, "paused")):
        clock.skip(seconds)
        talcual.settle()
        sender.feed()
        talcual.settle()
        assert sender.campaign.status == status
    assert str(code) in str(talcual.rows("incidents", kind="campaign_paused")[0].detail.why)
    world.route("/graph/.*/messages", world.whatsapp)
    talcual.wait(clock, 40)
    assert sender.resume().work().column("state") == ["sent"] * 14 and len(world.sent) == 14


def stop_marketing(talcual, number):
    choice = {"wa_id": phone(number), "category": "marketing_messages", "value": "stop"}
    talcual.deliver(
        {"user_preferences": [choice | {"timestamp": int(time.time())}]}, field="user_preferences"
    )


@on_sqlite
@pytest.mark.parametrize("category", ["MARKETING", "UTILITY"])
def test_no_marketing_holds_at_the_check_before_the_write_and_at_the_send(deploy, world, category):
    talcual = deploy(REMINDERS + "channels: {main: {business_account_id: '55'}}")
    template = approved("referencia", body="{{1}} {{2}}") | {"category": category}
    world.route("/graph/.*/message_templates", {"data": [template]})
    stop_marketing(talcual, 1)
    sender = Sender(talcual, listed(4), "cobro")
    assert sender.column("state").count("skipped") == (category == "MARKETING")
    stop_marketing(talcual, 2)
    world.first("/C3/references", lambda _: stop_marketing(talcual, 3) or {"reference": "1"})
    sender.start().work()
    if category == "UTILITY":
        assert len(world.sent) == 4
    else:
        assert sender.column("why") == 3 * ["they stopped marketing messages"] + [""]
        assert recipients(world) == [f"+{phone(4)}"] and len(world.hits("/references")) == 2


def test_the_preview_says_who_will_get_what(talcual, world):
    Sender(talcual, listed(1)).start().work()
    for number in (2, 3):
        talcual.customer(phone=phone(number)).say("baja")
    privacy.erase(talcual.services, phone(3), "ana")
    talcual.customer(phone=phone(5)).say("hola")
    sender, before = Sender(talcual, listed(6)), len(world.sent)
    assert report.forecast(talcual.database, sender.id)[:3] == (3, 3, 1)
    assert sender.column("why")[1:3] == 2 * ["they opted out"]
    assert [
        (one.line, one.messages[0].splitlines()[0]) for one in sender.campaign.details.samples
    ] == [
        (5, "aviso · C4 · $4.50"),
        (6, "El contrato C5 debe $5.50."),
        (7, "aviso · C6 · $6.50"),
    ]
    sender.start(repeats="skip").work()
    assert [one["type"] for one in world.sent[before:]] == ["template", "interactive", "template"]


def test_a_spent_quota_pauses_it_and_loses_no_row(deploy, world):
    talcual = deploy(REMINDERS + "integrations: {api: {monthly_calls: 3}}")
    sender = Sender(talcual, listed(8), "cobro")
    assert sender.campaign.details.samples[0].messages == ["referencia · C1 · {{reference}}"]
    for _ in range(2):
        sender.start().work()
        assert "monthly limit is spent" in str(sender.campaign.details.why_paused)
        sender.resume()
    sender.do(control.pause)
    talcual.publish(REMINDERS)
    sender.resume().work()
    assert sender.column("state") == ["sent"] * 8 and len(world.hits("/references")) == 8


@on_sqlite
def test_no_row_starts_while_a_customer_waits_for_a_worker(talcual, clock):
    sender = Sender(talcual, listed(2)).start()
    talcual.customer().post("saldo")
    clock.skip(1)
    sender.feed()
    assert sender.column("state") == ["waiting"] * 2
    assert sender.work().column("state") == ["sent"] * 2


def test_an_answer_goes_ahead_of_a_campaign_which_makes_up_for_it(monkeypatch):
    monkeypatch.setattr("time.monotonic", lambda: 100.0)
    rate = SendRate()
    queued = [rate.reserve("main", 11, unprompted=True) for _ in range(20)][-1]
    assert queued > 1 and rate.reserve("main", 11) == 0
    assert rate.reserve("main", 11, unprompted=True) == pytest.approx(queued + (1.1 + 1.05) / 11)


def test_rows_from_a_program_start_once_for_their_key(talcual, world):
    given = [{"phone": phone(1), "contrato": "A", "monto": 5}, {"phone": "12", "contrato": "B"}]
    plan = plan_for(talcual.services, "aviso")
    numbers = {control.send_values(talcual.services, plan, "x", given, "cron", "k") for _ in "12"}
    feeder.feed(talcual.services)
    talcual.settle()
    assert len(numbers) == len(world.sent) == 1


def test_erasure_retention_and_a_restore_reach_campaigns(talcual, world, clock):
    sent, waiting = Sender(talcual, listed(2)).start().work(), Sender(talcual, listed(2, 3)).start()
    exported = json.loads(privacy.export(talcual.services, phone(3), "ana"))
    assert exported["campaign_rows"][0]["cells"][1] == "C3"
    for number in (1, 3):
        privacy.erase(talcual.services, phone(number), "ana")
        assert phone(number) not in talcual.dump()
    talcual.database.write(after_restore.flag_open_work)
    assert waiting.work().campaign.status == "paused" and sent.column("contrato") == ["C2"]
    Sender(talcual, listed(1))
    clock.skip((talcual.settings.retention_days + 1) * 86400)
    feeder.follow(talcual.services)
    assert [row.id for row in talcual.rows("campaigns")] == [waiting.id]
