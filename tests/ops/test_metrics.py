import json
import logging
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.dialogue.understanding import interpret
from bot.ops import alarms, status
from bot.store.messaging import turns
from bot.store.ops import incidents, metrics, metrics_rollup
from config.logs import JsonFormatter
from tests.support.businesses.sample import SECRETS
from tests.support.users.console import key_headers
from tests.support.users.customers import receipt


def turns_counted(talcual):
    metrics_rollup.roll_up(talcual.database)
    return sum(row.value for row in talcual.database.read(metrics.totals) if row.name == "turns")


def add_turn(db, conversation_id):
    row = {"version": 1, "route": "example", "tool": None, "outcome": "done", "steps": []}
    times = {"received_at": time.time(), "ended_at": time.time()}
    turns.add(db, conversation_id=conversation_id, model_calls=0, tokens=0, acts=[], **row, **times)


def test_metrics_count_what_happened(deploy, world, clock):
    talcual = deploy(model=True)
    world.first("/balance", 503, {"amount": 1}, 404)
    ana = talcual.customer()
    for text in ("saldo", "saldo", "cuéntame algo bonito"):
        ana.say(text)
    metrics_rollup.roll_up(talcual.database)
    for status_name in ("sent", "delivered"):
        talcual.deliver(
            receipt(world.sent[0], status_name, pricing={"billable": True, "type": "regular"})
        )
        metrics_rollup.roll_up(talcual.database)
    ana.post("saldo")
    clock.skip(100)
    assert talcual.http.get("/metrics").status_code == 401
    text = talcual.http.get("/metrics", headers=key_headers(talcual, "metrics")).text
    found = {
        " ".join([sample.name.removeprefix("talcual_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    expected = {
        "messages_total main in": 3,
        "messages_total main out": 3,
        "billed_total main": 1,
        "model_calls_total": 1,
        "tokens_total": 42,
        "tool_calls_total saldo": 2,
        "tool_retries_total saldo": 1,
        "tool_errors_total answer saldo": 1,
        "tool_seconds_count saldo": 2,
        "reply_seconds_count": 3,
        "waiting unanswered": 1,
    }
    assert {name: found.get(name) for name in expected} == expected
    assert 100 <= found["oldest_waiting_seconds unanswered"] < 160


def test_workers_that_roll_up_at_once_count_each_turn_once(talcual, monkeypatch):
    monkeypatch.setattr(metrics_rollup, "BATCH", 7)
    ana = talcual.customer()
    ana.post("hola")
    owner = ana.conversation.id
    talcual.database.write(lambda db: [add_turn(db, owner) for _ in range(100)])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(metrics_rollup.roll_up, [talcual.database] * 80))
    assert turns_counted(talcual) == 100


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_turn_that_commits_after_a_later_one_is_counted(talcual):
    ana = talcual.customer()
    ana.say("hola")
    with talcual.database.engine.begin() as slow:
        add_turn(slow, ana.conversation.id)
        talcual.database.write(add_turn, ana.conversation.id)
        assert turns_counted(talcual) == 2
    assert [turns_counted(talcual) for _ in range(2)] == [3, 3]


def test_a_percentile_is_read_from_the_buckets():
    counts = Counter({"100": 90, "1000": 10})
    assert [metrics.percentile(counts, share) for share in (0.45, 0.95)] == [75, 750]
    assert (metrics.percentile({}, 0.5), metrics.percentile({"+Inf": 1}, 0.5)) == (0, 300_000)


def test_a_late_backlog_is_an_alarm_until_it_clears(talcual, clock):
    talcual.customer().post("saldo")
    clock.skip(status.LATE_SECONDS + 1)
    alarms.watch(talcual.services)
    assert [one.reference for one in talcual.database.read(incidents.unsettled)] == ["unanswered"]
    talcual.settle()
    alarms.watch(talcual.services)
    assert not talcual.database.read(incidents.unsettled)


def test_a_turns_log_lines_share_its_id_and_hold_nothing_private(
    talcual, caplog, monkeypatch, clock
):
    caplog.handler.setFormatter(JsonFormatter())
    caplog.set_level(logging.INFO, "bot")
    ana = talcual.customer()
    with monkeypatch.context() as patch:
        patch.setattr(interpret, "interpret", lambda turn, burst: {}[burst[0].text + ana.phone])
        ana.say("¿Cuánto debo?")
    talcual.wait(clock, 2)
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    turn = f"{ana.conversation.id}-{talcual.rows('messages')[0].id}"
    assert [(line["message"], line["turn"]) for line in lines] == [
        ("the turn crashed", turn),
        ("example: done", turn),
    ]
    assert not [
        word for word in (ana.phone, "debo", "1249", *SECRETS.values()) if word in caplog.text
    ]
