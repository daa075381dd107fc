"""Starts campaigns' rows a few at a time, as fast as their channel sends them.

Every worker runs it. A row's run is queued in the commit that marks the row as started, under the
campaign's lock, so none is started twice or lost.
"""

import dataclasses
from collections import Counter

from msgspec.structs import replace

from bot import clock
from bot.campaigns import checking, control, pausing, single_run, standing
from bot.campaigns.plan import CampaignError, Plan, plan_for
from bot.conversation import send_failures
from bot.runs import workflows
from bot.services import Services
from bot.store.campaigns import campaigns, rows
from bot.store.campaigns.campaigns import Campaign
from bot.store.campaigns.rows import Row
from bot.store.db.database import Connection
from bot.store.messaging import conversations
from bot.text.i18n import Text, phrase, text_of

STEP_SECONDS = 0.05  # the least between two feeds; small steps keep a customer's wait short
MOST_SECONDS = 0.25  # of the channel's rate, in one feed
QUEUED_SECONDS = 1.0  # of the channel's rate, that may wait in the outbox
BACKLOG_SECONDS = 0.5  # that any conversation may wait for a worker, before campaigns make way
CHECK_SECONDS = 0.5
DRAFT_SECONDS = 86400
FOLLOWED_SECONDS = 2 * 86400
UNHALTED = ("sending", "finished")


def feed(services: Services) -> bool:
    """One step of every campaign that is due. Returns whether any has more to do at once."""
    active = services.database.read(campaigns.active)
    due = [(one, plan) for one in active if (plan := _plan_if_due(services, one))]
    sharing = Counter(one.channel for one, _ in due)
    for campaign, plan in due:
        if clock.now() - campaign.fed_at >= STEP_SECONDS:
            share = 1 / sharing[campaign.channel]
            if services.database.write_unsynced(_step, services, campaign, plan, share):
                services.wake()
    return bool(due)


def follow(services: Services) -> None:
    """Keeps recent reports nearly up to date, and deletes old campaigns and abandoned drafts."""
    database, now = services.database, clock.now()
    kept = now - services.settings.retention_days * 86400
    for number in database.read(campaigns.expired, now - DRAFT_SECONDS, kept):
        checking.discard(services, number)
    active = [one for one in database.read(campaigns.active) if one.start_at < now]
    for campaign in active + database.read(campaigns.ended_since, now - FOLLOWED_SECONDS):
        standing.refresh(database, campaign.id)
        # Receipts may bring the refusal when the last row has left.
        if campaign.status in UNHALTED and (why := database.read(pausing.account_limit, campaign)):
            database.write(_halt, campaign, why)


def _plan_if_due(services: Services, campaign: Campaign) -> Plan | None:
    now = clock.now()
    if campaign.status != "sending" or campaign.start_at > now:
        return None
    try:
        live = plan_for(services, campaign.tool, campaign.channel)
    except CampaignError:
        why = phrase("its tool or its channel is no longer defined")
        services.database.write(_halt, campaign, why)
        return None
    is_night = campaign.daytime and control.next_daytime(now, live.region.zone) > now
    if is_night or services.limiter.is_stopped("bot", live.channel.settings.bot):
        return None
    plan = plan_for(services, campaign.tool, campaign.channel, campaign.version)
    return dataclasses.replace(plan, is_workflow=bool(workflows.workflow_of(campaign.person)))


def _halt(db: Connection, seen: Campaign, why: Text) -> None:
    if (campaign := campaigns.lock(db, seen.id)) and campaign.status in UNHALTED:
        campaigns.halt(db, campaign, why)


def _step(db: Connection, services: Services, seen: Campaign, plan: Plan, share: float) -> bool:
    """Returns whether it started any row."""
    campaign, now = campaigns.lock(db, seen.id), clock.now()
    if not campaign or (campaign.status, campaign.fed_at) != ("sending", seen.fed_at):
        return False  # paused, or another worker has taken this step
    standing.update(db, rows.in_flight_with_news(db, campaign.id))
    rate = plan.channel.settings.messages_per_second * share
    running, queued = (rows.number_in(db, campaign.id, state) for state in standing.IN_FLIGHT)
    since = max(campaign.fed_at, now - max(MOST_SECONDS, 1 / rate))
    earned = int((now - since) * rate + 1e-3)
    # Half of a worker's turns stay free for customers, however slow the tool's API is.
    room = min(
        max(2, rate * QUEUED_SECONDS) - queued,
        max(1, services.settings.turns_per_worker * share / 2) - running - queued,
    )
    count = 0 if rows.has_backlog(db, now - BACKLOG_SECONDS) else max(0, min(earned, int(room)))
    waiting = rows.page(db, campaign.id, count or 1, state="waiting")
    is_over = not waiting and not running and not queued
    is_checked = is_over or now // CHECK_SECONDS != campaign.fed_at // CHECK_SECONDS
    if is_checked and (why := pausing.reason(db, campaign, plan.channel, is_over)):
        campaigns.halt(db, campaign, why)
        return False
    if is_over:
        campaigns.change(db, campaign.id, status="finished", ended_at=now)
        return False
    for row in waiting[:count]:
        rows.save(db, row, _started(db, services, plan, campaign, row))
    campaigns.change(db, campaign.id, fed_at=since + earned / rate)
    return bool(waiting[:count])


def _started(db: Connection, services: Services, plan: Plan, campaign: Campaign, row: Row) -> Row:
    assert row.phone
    if row.run_id:
        return _sent_again(db, row)
    tool_run = single_run.unattended(plan, single_run.run_in(row))
    if workflow := workflows.workflow_of(campaign.person):
        tool_run.workflow, tool_run.writes_approved = workflow, False
    try:
        conversation_id, run_id = single_run.start(db, services.vault, plan, row.phone, tool_run)
    except single_run.Skipped as why:
        return replace(row, state="skipped", why=text_of(why))
    return replace(row, state="running", why=None, conversation_id=conversation_id, run_id=run_id)


def _sent_again(db: Connection, row: Row) -> Row:
    """Its tool has run, and its message was refused or held back."""
    conversations.lock(db, row.conversation_id or 0)
    for reply in standing.replies_in(rows.timeline(db, row)):
        if reply.status in ("failed", "held"):
            send_failures.send_again(db, reply)
    return standing.standing(db, replace(row, state="sending"))
