"""Starting, pausing, resuming, resending and cancelling a campaign. A repeat does nothing more."""

from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from typing import Any, Literal
from zoneinfo import ZoneInfo

from bot import clock
from bot.campaigns import checking, pausing, standing
from bot.campaigns.plan import CampaignError, Plan, plan_for
from bot.services import Services
from bot.store.campaigns import campaigns, rows
from bot.store.campaigns.campaigns import ACTIVE, Campaign
from bot.store.db.database import Connection
from bot.store.messaging import outbox
from bot.store.ops import audit, incidents
from bot.text.i18n import Text, phrase

DAY_STARTS, DAY_ENDS = time(8), time(21)
LATE_SECONDS = 300  # by which a time may have passed while it was typed
FURTHEST_SECONDS = 366 * 86400
Repeats = Literal["skip", "send"]


class SentBefore(CampaignError):
    """Another campaign has some of its rows, and nobody has said what to do with them."""


def send_values(
    services: Services,
    plan: Plan,
    name: str,
    given: Sequence[Mapping[str, Any]],
    person: str,
    key: str,
    daytime: bool = False,
) -> int:
    """Checks the rows and starts their campaign, once for each `key`. Returns its number.

    A bad row is skipped, and the report says why. Raises `CampaignError`.
    """
    if number := services.database.read(campaigns.with_key, key):
        return number
    draft = checking.check_values(services, plan, name, given, person)

    def begin(db: Connection) -> int:
        campaigns.lock_starts(db)
        if earlier := campaigns.with_key(db, key):
            return earlier
        _begin(db, _locked(db, draft), person, key=key, daytime=daytime, start_at=clock.now())
        return draft

    if (number := services.database.write(begin)) != draft:
        checking.discard(services, draft)
    return number


def start(
    db: Connection,
    campaign_id: int,
    person: str,
    at: float | None = None,
    repeats: Repeats | None = None,
) -> None:
    """Sends a draft now, or from `at` and only by day. Raises `CampaignError`."""
    campaigns.lock_starts(db)
    campaign, now = _locked(db, campaign_id), clock.now()
    if campaign.status in ("checking", "cancelled"):
        raise CampaignError(phrase("The campaign is not ready, or was cancelled."))
    if campaign.status != "draft":
        return
    if at is not None and not now - LATE_SECONDS < at < now + FURTHEST_SECONDS:
        raise CampaignError(phrase("The time must be between now and a year from now."))
    standing.update_twins(db, campaign_id)
    if repeats == "skip":
        rows.skip_waiting(db, campaign_id, phrase("an earlier campaign has it"), if_sent=True)
    elif not repeats and (before := rows.sent_before(db, campaign_id))[0]:
        raise SentBefore(sent_before_text(*before))
    if not rows.page(db, campaign_id, 1, state="waiting"):
        raise CampaignError(phrase("There is no row to send."))
    _begin(db, campaign, person, start_at=at or now, daytime=at is not None)


def sent_before_text(count: int, latest: int) -> Text:
    return phrase(
        "Rows already sent, or waiting, in campaign {number} or an earlier one: {count}.",
        count=count,
        number=latest,
    )


def pause(db: Connection, campaign_id: int, person: str) -> None:
    if _started(db, campaign_id).status == "sending":
        campaigns.change(db, campaign_id, status="paused")
        audit.record(db, person, "campaign.pause", str(campaign_id))


def resume(db: Connection, campaign_id: int, person: str, plan: Plan) -> None:
    """`plan` is from `prepare_resume`."""
    campaign, version = _started(db, campaign_id), plan.release.version
    if campaign.status == "paused":
        standing.update(db, rows.in_flight_with_news(db, campaign_id))
        pausing.requeue(db, campaign, plan)
        campaign.details.why_paused = None
        campaigns.change(
            db,
            campaign_id,
            status="sending",
            version=version,
            details=campaign.details,
            judged_after=rows.last_started(db, campaign_id),
        )
        incidents.settle(db, "campaign_paused", str(campaign_id))
        audit.record(db, person, "campaign.resume", str(campaign_id), version=version)


def prepare_resume(services: Services, campaign: Campaign) -> Plan:
    """Takes in the receipts that have come, and returns the plan to go on with.

    That is on the live version, which may mend what failed, if the rows' values still suit it.
    """
    standing.refresh(services.database, campaign.id)
    live = plan_for(services, campaign.tool, campaign.channel)
    checked = plan_for(services, campaign.tool, campaign.channel, campaign.version)
    return live if live.step.parameters == checked.step.parameters else checked


def resend(db: Connection, campaign_id: int, person: str) -> None:
    """Queues again each stored message that did not arrive. No tool runs.

    Call `standing.refresh` first. A campaign that has ended is reopened; a paused one stays so.
    """
    campaigns.lock_starts(db)
    campaign = _locked(db, campaign_id)
    if not (unsent := rows.with_unsent_message(db, campaign_id)):
        if campaign.status in ACTIVE:
            return
        raise CampaignError(phrase("No row has a message to send again."))
    for row in unsent:
        pausing.requeue_row(db, row, keeps_run=True)
    status = "paused" if campaign.status == "paused" else "sending"
    judged_after = rows.last_started(db, campaign_id)
    campaigns.change(db, campaign_id, status=status, ended_at=0, judged_after=judged_after)
    audit.record(db, person, "campaign.resend", str(campaign_id), rows=len(unsent))


def cancel(db: Connection, campaign_id: int, person: str) -> None:
    """Skips the rows that wait, and holds back the messages that have not left."""
    campaign, now = _locked(db, campaign_id), clock.now()
    if campaign.status not in ("draft", *ACTIVE):
        return
    rows.skip_waiting(db, campaign_id, rows.CANCELLED)
    _hold_unsent(db, campaign_id)
    campaign.details.samples, campaign.details.why_paused = [], None
    ended = {"status": "cancelled", "ended_at": now, "start_at": min(campaign.start_at or now, now)}
    campaigns.change(db, campaign_id, details=campaign.details, **ended)
    incidents.settle(db, "campaign_paused", str(campaign_id))
    audit.record(db, person, "campaign.cancel", str(campaign_id))


def _hold_unsent(db: Connection, campaign_id: int) -> None:
    flying = [
        row for state in standing.IN_FLIGHT for row in rows.page(db, campaign_id, 10_000, 0, state)
    ]
    for row in sorted(flying, key=lambda row: row.conversation_id or 0):
        replies = standing.replies_in(rows.timeline(db, row))
        # A row that has begun to go out goes whole.
        for reply in replies if all(one.status == "queued" for one in replies) else ():
            outbox.move(db, reply.id, "held", "cancelled")


def next_daytime(moment: float, zone: ZoneInfo) -> float:
    """The moment itself if it is by day, else the next morning."""
    local = datetime.fromtimestamp(moment, zone)
    if DAY_STARTS <= local.time() < DAY_ENDS:
        return moment
    day = local.date() + timedelta(days=local.time() >= DAY_ENDS)
    return datetime.combine(day, DAY_STARTS, zone).timestamp()


def moment_of(typed: str, zone: ZoneInfo) -> float:
    """Reads an ISO date and time, in the bot's zone unless it names its own."""
    try:
        moment = datetime.fromisoformat(typed.strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError):
        raise CampaignError(phrase("Write the time like 2027-01-31 09:00.")) from None


def _begin(db: Connection, campaign: Campaign, person: str, **values: Any) -> None:
    for twin in rows.failed_twins(db, campaign.id):
        pausing.settle_letters(db, twin)
    campaign.details.samples = []
    campaigns.change(db, campaign.id, status="sending", details=campaign.details, **values)
    number = str(campaign.id)
    audit.record(db, person, "campaign.start", number, version=campaign.version, tool=campaign.tool)


def _locked(db: Connection, campaign_id: int) -> Campaign:
    if not (campaign := campaigns.lock(db, campaign_id)):
        raise CampaignError(phrase("There is no campaign {number}.", number=campaign_id))
    return campaign


def _started(db: Connection, campaign_id: int) -> Campaign:
    if (campaign := _locked(db, campaign_id)).status not in ACTIVE:
        raise CampaignError(phrase("The campaign has not started, or has ended."))
    return campaign
