"""When a campaign pauses itself, and which of its rows wait again once it is resumed."""

from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from bot import clock
from bot.campaigns import standing
from bot.campaigns.plan import Plan
from bot.channels.base import Channel
from bot.store.campaigns import rows
from bot.store.campaigns.campaigns import Campaign
from bot.store.campaigns.rows import Row
from bot.store.db.database import Connection
from bot.store.ops import incidents
from bot.text.i18n import Text, phrase

JUDGED_ROWS, FEWEST_JUDGED = 200, 20
RECEIPT_SECONDS = 60  # of the channel's rate, among which late refusals are looked for
THROTTLED_SECONDS = 20  # a shorter throttling is only waited out


def reason(db: Connection, campaign: Campaign, channel: Channel[Any], is_over: bool) -> Text | None:
    """Why it should stop, going by its latest rows and by those whose receipts are coming in."""
    if throttled := _throttled(db, campaign, channel):
        return _limited(throttled)
    if not (last := rows.last_started(db, campaign.id)):
        return None
    earliest = max(
        campaign.judged_after, last - RECEIPT_SECONDS * channel.settings.messages_per_second
    )
    refused = rows.last_refused_since_sent(db, campaign.id, earliest, last)
    reasons = (_judged(db, campaign, end, is_over) for end in {last, refused or last})
    return next(filter(None, reasons), None)


def account_limit(db: Connection, campaign: Campaign) -> Text | None:
    """The provider's refusal of the whole account, if it failed one of the latest failed rows."""
    failed = rows.latest_started(
        db, campaign.id, campaign.judged_after, JUDGED_ROWS, state="failed"
    )
    codes = rows.alarm_codes(db, campaign.channel) if failed else ()
    return next((_limited(str(row.why)) for row in failed if _has_code(row.why, codes)), None)


def requeue(db: Connection, campaign: Campaign, plan: Plan) -> None:
    """Makes the rows that a limit stopped wait again.

    One that the provider refused keeps its run, so that only its message is sent again. One whose
    tool was not called runs anew, unless another step of its own may have written.
    """
    writes = {step.name for step in plan.step.before if step.tool.writes}
    codes, after = rows.alarm_codes(db, campaign.channel), 0
    while failed := rows.page(db, campaign.id, standing.BATCH, after, "failed"):
        for row in failed:
            is_refused = _has_code(row.why, codes)
            if is_refused or ((step := standing.step_held_by_limit(row)) and writes <= {step}):
                requeue_row(db, row, keeps_run=is_refused)
        after = failed[-1].id


def settle_letters(db: Connection, row: Row) -> None:
    """Its message goes by another way, so a replay would be a second one."""
    for reply in standing.replies_in(rows.timeline(db, row)):
        incidents.settle(db, "failed_send", str(reply.id))


def requeue_row(db: Connection, row: Row, keeps_run: bool) -> None:
    settle_letters(db, row)
    new = replace(row, state="waiting", why=None, reply_id=None, heard_id=None)
    if rows.is_in_later_campaign(db, row):
        new = replace(new, state="skipped", why=phrase("a later campaign has it"))
    rows.save(db, row, new if keeps_run else replace(new, run_id=None))


def _judged(db: Connection, campaign: Campaign, last: int, is_over: bool) -> Text | None:
    def latest() -> list[Row]:
        return rows.latest_started(db, campaign.id, campaign.judged_after, JUDGED_ROWS, last)

    if not (judged := latest()):
        return None
    standing.update(db, rows.with_news(db, campaign.id, judged[-1].id - 1, last))
    judged = latest()
    if not (failed := [row for row in judged if row.state == "failed"]):
        return None
    if held := next(filter(standing.step_held_by_limit, failed), None):
        return held.reason
    if limit := account_limit(db, campaign):
        return limit
    ended = len(failed) + sum(row.state in ("sent", "delivered", "read", "done") for row in judged)
    # Once it is over, a pause would spare no row.
    if not is_over and ended >= FEWEST_JUDGED and 2 * len(failed) > ended:
        return phrase("most of its latest rows failed ({why})", why=failed[0].reason)
    return None


def _throttled(db: Connection, campaign: Campaign, channel: Channel[Any]) -> str | None:
    """What the provider has kept answering to a message, which stays in the outbox."""
    errors = rows.errors_of_unsent(db, campaign.id, clock.now() - THROTTLED_SECONDS)
    codes = channel.throttle_codes | rows.alarm_codes(db, channel.name) if errors else ()
    return next((one for one in errors if _has_code(one, codes)), None)


def _has_code(error: object, codes: Collection[str]) -> bool:
    return isinstance(error, str) and error.partition(":")[0] in codes


def _limited(error: str) -> Text:
    return phrase("the provider has limited the account ({why})", why=error)
