"""The page that tries a trigger of the draft on a sample event, one step at a time."""

import time
from typing import Any

from flask import abort, g, render_template, request

from bot import jsontext
from bot.authoring import test_runs, trigger_tests
from bot.definition.models.errors import DefinitionError
from bot.definition.models.triggers import Trigger
from bot.definition.runtime.coercion import shown
from bot.definition.versions import draft_versions
from bot.definition.versions.catalog import Release
from bot.runs import tool_runs, workflows
from bot.store.messaging import conversations
from bot.store.messaging.messages import Message
from bot.store.ops import audit
from bot.text.i18n import text_of
from bot.tools.outcomes import Done, NeedsApproval, Outcome, Refused
from bot.triggers import events, lists, webhooks
from bot.triggers.events import Event, Unusable
from bot.web.console.base import allow, number_in, phone_in, services, t
from bot.web.console.studio import section
from bot.web.console.studio.common import audited, draft

WAIT_SECONDS, PAUSE_SECONDS = 20.0, 0.1
SHOWN_ROWS = 5


@section.route("/triggers/<name>/test", methods=["GET", "POST"])
@allow("admin")
def test_trigger(name: str) -> tuple[str, int]:
    entry = draft().entries.get(("triggers", name)) or abort(404)
    page: dict[str, Any] = {"name": name, "kind": str(entry.get("type")).lower(), "errors": []}
    try:
        if request.method == "POST":
            _try(name, page)
    except DefinitionError as wrong:
        page["errors"] = wrong.issues
    except (Unusable, ValueError) as why:
        page["errors"] = [text_of(why)]
    html = render_template("studio/triggers/test.html", part="triggers", shown=shown, **page)
    return html, 400 if page["errors"] else 200


def _try(name: str, page: dict[str, Any]) -> None:
    """Fills the page as far as the test gets."""
    step, run_id = request.form.get("step"), number_in(request.form, "run")
    message = _found(run_id) if step and run_id else None
    if message:
        version = tool_runs.tool_run_of(message).version
    else:
        entries, person = draft().entries, g.person.name
        version = draft_versions.snapshot(services.database, services.vault, entries, person)
    release = services.catalog.version(version)
    trigger = release.definition.triggers.get(name) or abort(404)
    page["upcoming"] = trigger_tests.upcoming(release, trigger)
    page["writes"] = trigger_tests.writes_in_reach(release, trigger)
    if not trigger.each:
        page["reading"] = reading = trigger_tests.read(services, release, trigger, _event(trigger))
        if not reading.applies:
            return
        message = message or _start(release, trigger, trigger.tool, reading.values, reading.phone)
    message = message or _start(release, trigger, trigger.each or "", {}, None)
    message = _ended(_after(step, message, release, trigger))
    page["run"], page["busy"] = message, message.due_at is not None
    if not page["busy"]:
        page |= _shown(release, trigger, message, tool_runs.tool_run_of(message).outcome)


def _event(trigger: Trigger) -> Event:
    if trigger.type == "closed":
        about: Event = {
            "id": 0,
            "name": None,
            "channel": trigger.channel,
            "team": None,
            "labels": [],
        }
        return {"conversation": about | {"agent": g.person.name}, "phone": phone_in(request.form)}
    if trigger.type == "schedule":
        return {}
    lines = [line.partition(":") for line in request.form.get("headers", "").splitlines()]
    headers = {name.strip().lower(): value.strip() for name, _, value in lines}
    try:
        return webhooks.event_of(headers, jsontext.parse(request.form.get("body", "")))
    except jsontext.NotJson:
        raise Unusable(t("trigger_not_json")) from None


def _after(step: str | None, message: Message, release: Release, trigger: Trigger) -> Message:
    """The run to show, once the button that was pressed has had its effect."""
    outcome = tool_runs.tool_run_of(message).outcome
    if step == "approve" and request.form.get("turn") == str(message.turn_id) and outcome:
        audited("tool.test_write", message.text, test_runs.resume, message.id, outcome.tool, None)
    elif step == "next" and isinstance(outcome, Done) and message.text == trigger.each:
        scope = events.scope_of(release.definition, trigger, {})
        items = (one for one in outcome.result if events.applies(trigger, scope | {"item": one}))
        first = trigger_tests.read(services, release, trigger, {"item": next(items, None)})
        return _start(release, trigger, trigger.tool, first.values, first.phone)
    elif step == "next" and isinstance(outcome, Done) and outcome.next:
        phone = services.database.read(conversations.one, message.conversation_id).phone
        return _start(release, trigger, outcome.next.tool, outcome.next.inputs, phone)
    return message


def _shown(
    release: Release, trigger: Trigger, message: Message, outcome: Outcome | None
) -> dict[str, Any]:
    if isinstance(outcome, NeedsApproval):
        return {"card": outcome}
    if message.text == trigger.each:
        rows = lists.rows_of(release, trigger, outcome)
        return {"count": len(rows), "rows": rows[:SHOWN_ROWS]}
    if isinstance(outcome, Done) and not outcome.reply_error:
        return {"done": outcome}
    return {"stopped": outcome.text if isinstance(outcome, Refused) else workflows.trouble(outcome)}


def _start(
    release: Release, trigger: Trigger, tool: str, values: dict[str, Any], phone: str | None
) -> Message:
    bot, person = events.bot_of(release.definition, trigger), g.person.name
    message = test_runs.start(services, release.version, bot, tool, values, phone, person)
    facts = {"version": release.version, "run": message.id}
    services.database.write(audit.record, person, "tool.test", tool, **facts)
    return message


def _ended(message: Message) -> Message:
    services.wake()
    deadline = time.monotonic() + WAIT_SECONDS
    while (message := _found(message.id)).due_at is not None and time.monotonic() < deadline:
        time.sleep(PAUSE_SECONDS)
    return message


def _found(run_id: int) -> Message:
    return services.database.read(test_runs.find, run_id) or abort(404)
