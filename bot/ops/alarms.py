"""Raises the alarms that only the passing of time can, and ends those whose cause is gone."""

from bot import clock
from bot.conversation import visitor_allowance
from bot.definition.models.channels import WebSettings
from bot.ops.status import Status, status_of
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.ops import incidents, usage
from bot.store.ops.incidents import Incident
from bot.store.queries import backlog

STEADY_SECONDS = 600  # that a new worker must run, for a stall to be over
WATCHED = [kind for kind in incidents.ALARMS if kind != "failed_schedule"]


def watch(services: Services) -> None:
    status, database = status_of(services), services.database

    def ended(db: Connection) -> list[Incident]:
        still_open = incidents.unsettled(db, WATCHED)
        return [one for one in still_open if _is_over(db, one, status, services)]

    over = database.read(ended)

    def store(db: Connection) -> None:
        for name in status.late:
            incidents.report(db, "backlog", name)
        for alarm in over:
            incidents.settle(db, alarm.kind, alarm.reference)
            if alarm.kind in ("quota_warning", "quota_spent"):
                usage.warn_afresh(db, alarm.detail.account)

    if status.late or over:
        database.write(store)


def _is_over(db: Connection, alarm: Incident, status: Status, services: Services) -> bool:
    release = services.catalog.live()
    name, _, rest = alarm.reference.partition(":")
    channels = release.definition.channels
    match alarm.kind:
        case "backlog":
            return name not in status.late
        case "quota_warning" | "quota_spent":
            return rest != usage.this_month() or _has_room_again(alarm, status)
        case "channel_alarm" if isinstance(site := channels.get(name), WebSettings):
            return not visitor_allowance.alarm_stands(db, name, rest, site)
        case "channel_alarm" if name in channels:
            return backlog.has_recovered(db, name, rest, alarm.created_at)
        case "channel_alarm":
            return name != "webhook"  # one of the operator's own, which a delivery ends
        case "bad_signatures" | "catch_up_failing":
            return name not in channels
        case "tool_failing" | "breaker_open":
            return name not in release.steps
        case "model_failing":
            return not services.settings.openai_api_key
        case "untied_tool":
            return name not in release.untied
        case "worker_stalled":
            steady = clock.now() - STEADY_SECONDS
            return any(alarm.created_at < one.up_since < steady for one in status.workers)
    return False


def _has_room_again(alarm: Incident, status: Status) -> bool:
    account = next((one for one in status.accounts if one.name == alarm.detail.account), None)
    if not account or account.share is None:
        return True
    # A cap refuses a call that would pass it, so it can be spent with some of it left.
    limits = usage.describe(account.limits.monthly_calls, account.limits.monthly_spend)
    most = 1 if alarm.kind == "quota_spent" else usage.WARN_PERCENT / 100
    return limits != alarm.detail.limits and account.share < most
