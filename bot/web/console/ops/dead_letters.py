"""Dead letters: replaying, dismissing and settling them."""

import contextlib
import hashlib
from collections import Counter
from collections.abc import Callable

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bot.ops import replay
from bot.store.messaging import conversations, write_journal
from bot.store.ops import incidents
from bot.store.queries import failed_replies
from bot.web.console.base import allow, services, t
from bot.web.console.ops import section
from bot.web.console.ops.arguments import row_id

PAGE = 100
FIELD = "field."


@section.get("/letters")
@allow("ops")
def letters() -> str:
    kind, database = request.args.get("kind"), services.database
    if kind and kind not in incidents.DEAD_LETTERS:
        abort(400)
    kinds = [kind] if kind else incidents.DEAD_LETTERS
    after = request.args.get("after", 0, type=row_id)
    found = database.read(incidents.unsettled, kinds, PAGE + 1, after)
    counts = database.read(incidents.counts)
    return render_template(
        "ops/letters.html",
        letters=found[:PAGE],
        bubbles=database.read(failed_replies.bubbles, [one.id for one in found]),
        after=found[PAGE - 1].id if len(found) > PAGE else None,
        counts={name: counts[name] for name in incidents.DEAD_LETTERS},
        kind=kind,
        tools=services.catalog.live().steps,
    )


@section.post("/letters/<any(replay, dismiss):verb>")
@allow("ops")
def act(verb: str) -> ResponseReturnValue:
    remedy = replay.replay if verb == "replay" else replay.dismiss
    ids = request.form.getlist("id", type=row_id)
    if len(ids) > PAGE:
        abort(413)
    if verb == "replay":
        ids = services.database.read(failed_replies.in_sending_order, ids)
    _each(ids, lambda one: remedy(services, one, g.person.name), f"did_{verb}")
    return redirect(url_for(".index" if "alarm" in request.form else ".letters", kind=_kind()))


@section.post("/letters/<int:incident>")
@allow("ops")
def settle(incident: int) -> ResponseReturnValue:
    done = {"done": True, "not_done": False}.get(request.form["verdict"])
    if done is None:
        abort(400)
    typed = request.form.items()
    fields = {name.removeprefix(FIELD): text for name, text in typed if name.startswith(FIELD)}
    if done and "tell" in request.form:
        with contextlib.suppress(replay.ReplayRefused):  # settling it says why
            if page := _preview(incident, fields):
                return page
    how = (g.person.name, done, "tell" in request.form, fields)
    _each([incident], lambda one: replay.settle_write(services, one, *how), "did_settle")
    return redirect(url_for(".letters", kind=_kind()))


def _preview(incident_id: int, fields: dict[str, str]) -> str | None:
    """The page with the reply, unless the person has seen this very one and sends it."""
    draft, read = replay.draft_reply(services, incident_id, fields), services.database.read
    seen = [[bubble.text for bubble in draft.bubbles], draft.fields]
    digest = hashlib.sha256(ascii(seen).encode()).hexdigest()
    if draft.bubbles and "send" in request.form and request.form.get("previewed") == digest:
        return None
    incident = read(incidents.get, incident_id) or abort(404)
    write = read(write_journal.get, incident.reference)
    step = services.catalog.live().steps.get(write.tool)
    return render_template(
        "ops/settle.html",
        incident=incident_id,
        title=step.title if step else write.tool,
        customer=read(conversations.get, write.conversation_id),
        write=write,
        draft=draft,
        previewed=digest,
        kind=_kind(),
    )


def _kind() -> str | None:
    return request.args.get("kind")


def _each(ids: list[int], remedy: Callable[[int], None], success: str) -> None:
    """Applies a remedy to each incident. One that is refused does not stop the rest."""
    refusals: Counter[str] = Counter()
    for one in ids:
        try:
            remedy(one)
        except replay.ReplayRefused as why:
            refusals[str(why)] += 1
    if done := len(ids) - refusals.total():
        flash(t(success, count=done))
    for reason, count in refusals.items():
        flash(t("left_alone", count=count, why=t(f"no_{reason}")), "warning")
    if not ids:
        flash(t("none_chosen"), "warning")
