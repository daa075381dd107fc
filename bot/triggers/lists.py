"""Makes a campaign of the list that a schedule's `each` tool has read."""

import time
from typing import Any

from bot import jsontext
from bot.campaigns import control
from bot.campaigns.plan import CampaignError
from bot.definition.models.triggers import Trigger
from bot.definition.versions.catalog import Release
from bot.runs import tool_runs, workflows
from bot.services import Services
from bot.store.messaging import messages
from bot.store.triggers import firings
from bot.store.triggers.firings import Firing
from bot.text.i18n import phrase, text_of
from bot.tools.outcomes import Done, Outcome, Refused
from bot.triggers import events, starting
from bot.triggers.events import Unusable

BATCH = 200
ERROR_COLUMN = "(error)"


def send_listed(services: Services) -> None:
    for firing in services.database.read(firings.listed):
        try:
            _send(services, firing)
        except (Unusable, CampaignError) as why:
            services.database.write(events.fail, firing, text_of(why))


def rows_of(release: Release, trigger: Trigger, outcome: Outcome | None) -> list[dict[str, Any]]:
    """Returns a row for each item of which `when` holds. Raises `Unusable`."""
    if not isinstance(outcome, Done):
        raise Unusable(outcome.text if isinstance(outcome, Refused) else workflows.trouble(outcome))
    if not isinstance(outcome.result, list):
        raise Unusable(
            phrase("{tool} gave no list: point its response_path at one", tool=outcome.tool)
        )
    scope, rows = events.scope_of(release.definition, trigger, {}), []
    first_error: Unusable | None = None
    for number, item in enumerate(outcome.result):
        if not number % BATCH:
            time.sleep(0.001)  # for the process's other work
        own = scope | {"item": item}
        try:
            if events.applies(trigger, own):
                phone = events.value_of("phone", trigger.phone, own)
                rows.append({"phone": phone, **events.values_of(trigger, own)})
        except Unusable as why:  # with no phone it is skipped, and the report has this column
            rows.append({ERROR_COLUMN: str(why)})
            first_error = first_error or why
    if first_error and all(ERROR_COLUMN in row for row in rows):
        raise first_error
    return rows


def _send(services: Services, firing: Firing) -> None:
    database = services.database
    tool_run = tool_runs.tool_run_of(database.read(messages.one, firing.run_id or 0))
    release, outcome = services.catalog.version(tool_run.version), tool_run.outcome
    trigger = release.definition.triggers[firing.trigger]
    if not (rows := rows_of(release, trigger, outcome)):
        why = phrase("the list is empty")
        database.write(firings.move, firing, "skipped", why=why, event=None)
        return
    plan = starting.plan_of(services, release, trigger)
    due = jsontext.loads(services.vault.unseal(firing.event or ""))["due"]
    # Whoever chose an hour of the night meant it; any other run waits for the morning.
    by_day = control.next_daytime(due, plan.region.zone) == due
    actor, key = workflows.ACTOR + firing.trigger, f"trigger:{firing.trigger}:{due}"
    number = control.send_values(services, plan, firing.trigger, rows, actor, key, by_day)
    database.write(firings.move, firing, "campaign", campaign_id=number, event=None)
