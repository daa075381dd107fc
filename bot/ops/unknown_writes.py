"""The reply to an unknown write that a person has found to be done."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from bot import jsontext
from bot.channels.base import OutboundMessage
from bot.conversation.outcome_messages import result_messages, words_or_templates
from bot.conversation.turn import Turn
from bot.definition.runtime.coercion import MASK
from bot.definition.runtime.reply_fields import Path, reply_fields
from bot.runs.tool_runs import ToolRun
from bot.services import Services
from bot.store.messaging import write_journal
from bot.store.messaging.conversations import Conversation
from bot.store.messaging.leases import Lease
from bot.store.ops.incidents import Incident
from bot.text.i18n import Text
from bot.tools import replies
from bot.tools.identity.levels import Identity
from bot.tools.journal import WriteInDoubt
from bot.tools.outcomes import Done
from bot.tools.run import Run

WHOLE = "result"
_read = jsontext.reader(WriteInDoubt)


@dataclass
class Draft:
    fields: dict[str, str]  # to be entered, each with what has been
    result: Any
    bubbles: list[OutboundMessage] = field(default_factory=list)  # if it can be rendered
    error: Text | None = None
    next: str = ""  # the title of the tool that follows
    hands_off: bool = False
    delivery: ToolRun | None = None  # for a worker, since only it may fetch the files


def draft(
    services: Services, incident: Incident, conversation: Conversation, typed: Mapping[str, str]
) -> Draft:
    """Renders the tool's own reply, from the API's late answer or else from the typed fields."""
    kept, name = _read(incident.detail.state), incident.detail.tool
    turn = Turn(services, Lease(services.database, conversation, [], "", 0, 0), [])
    if kept.version:
        turn.use(services.catalog.version(kept.version))
    if not (step := turn.release.steps.get(name)):
        return Draft({}, None, [OutboundMessage(turn.texts("done", action=name))])
    late: Any = services.database.read(write_journal.get, incident.reference).result
    paths = {} if late else {".".join(path) or WHOLE: path for path in reply_fields(step)}
    fields = {label: typed.get(label, "").strip() for label in paths}
    entered = {paths[label]: _value(text) for label, text in fields.items() if text}
    result = late["result"] if late else _nested(entered)

    run, identity = kept.run or Run(name), kept.identity or Identity()
    run = msgspec.structs.replace(
        run,
        tool=name,
        results=run.results | {name: result},
        keys=run.keys | {name: incident.reference},
        sealed=dict.fromkeys(run.sealed, services.vault.seal(jsontext.dumps(MASK))),
        fingerprint=run.fingerprint if run.tool == name else "",
        writing=None,
        caller=None,
    )
    done = replies.finish(turn.run_context(identity, lambda db: None, is_preview=True), run, step)
    assert isinstance(done, Done)  # as it always is after a write
    if done.reply_error and not done.reply:
        return Draft(fields, result, error=done.reply_error)
    hands_off, version = bool(step.tool.handoff), turn.release.version
    return Draft(
        fields,
        result,
        words_or_templates(result_messages(turn.texts, step, done, identity), False),
        done.reply_error,
        next=turn.release.steps[done.next.tool].title if done.next and not hands_off else "",
        hands_off=hands_off,
        delivery=ToolRun(version, run, "customer", deliver=True, identity=identity, tries=1),
    )


def _value(text: str) -> Any:
    """Digits stay text, so that a reference keeps every one of them."""
    if text in ("true", "false") or text.startswith(("[", "{")):
        with contextlib.suppress(jsontext.NotJson):
            return jsontext.parse(text)
    return text


def _nested(values: dict[Path, Any]) -> Any:
    if () in values:
        return values[()]
    result: dict[str, Any] = {}
    for (*owners, key), value in values.items():
        place = result
        for owner in owners:
            place = place.setdefault(owner, {})
        place[key] = value
    return result
