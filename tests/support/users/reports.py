"""Agents' work without the inbox, and a report as its reader gets it."""

import csv
import io
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.channels.base import OutboundMessage
from bot.inbox import survey
from bot.inbox.actions import AgentActions
from bot.reports import rollup
from bot.store.ops import metrics_rollup
from tests.support.users.agents import TEAMS
from tests.support.users.console import logged_in

DESK = TEAMS + "bots: {soporte: {survey: true}}\n"


def in_mexico(moment):
    return (
        datetime.fromisoformat(moment).replace(tzinfo=ZoneInfo("America/Mexico_City")).timestamp()
    )


def act(talcual, customer, person, action):
    row = customer.conversation
    talcual.database.write(lambda db: action(AgentActions(db, row.id, person, row.assignee)))
    survey.ask_due(talcual.services)
    talcual.settle()


def reply(talcual, customer, person):
    channel = talcual.services.channels()[customer.conversation.channel]
    act(talcual, customer, person, lambda agent: agent.reply(channel, OutboundMessage("Listo")))


def close(talcual, customer, person):
    act(talcual, customer, person, lambda agent: agent.leave(close=True))


def count(talcual):
    while metrics_rollup.roll_up(talcual.database) | rollup.roll_up(talcual.services):
        pass


def table(talcual, name, **filters):
    """The rows of a CSV file in English, once all has been counted."""
    count(talcual)
    client, query = logged_in(talcual, "ops"), {"from": "2025-01-01", **filters}
    client.post("/language", data={"language": "en"})
    answer = client.get(f"/reports/{name}.csv", query_string=query)
    assert answer.status_code == 200
    return list(csv.DictReader(io.StringIO(answer.data.decode("utf-8-sig"))))
