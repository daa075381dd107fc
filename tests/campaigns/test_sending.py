"""Each row runs once, and the report says what came of it."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.campaigns import control, feeder
from bot.campaigns.plan import CampaignError, plan_for
from bot.channels.rate_limit import SendRate
from bot.ops import after_restore, privacy
from tests.support.businesses.campaigns import REMINDERS, Sender, listed, phone
from tests.support.stand_ins.fake_services import graph_error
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


@pytest.mark.parametrize(("code", "why"), [(131048, "limited"), (132015, "most of its latest")])
def test_it_pauses_itself_when_the_provider_refuses(deploy, world, code, why):
    world.route("/graph/.*/messages", graph_error(code))
    sender = Sender(talcual := deploy(SLOW), listed(80)).start().work()
    (alarm,) = talcual.rows("incidents", kind="campaign_paused", settled_at=None)
    assert sender.campaign.status == "paused" and why in alarm.detail.why
    waiting = sender.column("state").count("waiting")
    world.route("/graph/.*/messages", world.whatsapp)
    sender.resume().work()
    assert len(world.sent) == waiting > 0 and sender.campaign.status == "finished"
    assert not talcual.rows("incidents", kind="campaign_paused", settled_at=None)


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
