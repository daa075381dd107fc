"""The draft's difference, trying and publishing it, and earlier versions."""

from typing import Any
from urllib.parse import urlencode

from flask import Response, abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bot.authoring import review
from bot.definition.models import yaml_io
from bot.definition.versions import draft_versions, drafts
from bot.definition.versions.drafts import Key
from bot.definition.versions.publish import changed_entries, entry_difference
from bot.store.content import versions as stored
from bot.web.console.base import allow, services, t
from bot.web.console.studio import section
from bot.web.console.studio.common import audited, draft, flashing_refusals
from bot.web.threadpool import in_thread

PAGE = 30
OPEN_DIFFERENCES = 25  # the rest are a click away


def _differences(old: dict[Key, Any], new: dict[Key, Any], keys: list[Key]) -> list[Any]:
    wanted = request.args.get("entry")
    keys = sorted(keys, key=lambda key: (".".join(key) != wanted, key not in old))
    return [
        (
            key,
            "added" if key not in old else "changed" if key in new else "removed",
            entry_difference(old.get(key), new.get(key)) if number < OPEN_DIFFERENCES else None,
        )
        for number, key in enumerate(keys)
    ]


def _published(number: int) -> Any:
    row = services.database.read(stored.get, min(number, 2**31 - 1))
    return row if row and row.source != "draft" else abort(404)


@section.get("/versions")
@allow("admin")
def versions() -> ResponseReturnValue:
    now = draft()
    before = min(request.args.get("before", 0, type=int), 2**31 - 1)
    return render_template(
        "studio/versions/list.html",
        part="versions",
        differences=_differences(now.live, now.entries, list(now.changes)),
        issues=in_thread(drafts.issues_in, now.entries) if now.changes else [],
        unset=[name for name in now.section("secrets") if name not in now.stored_secrets],
        history=services.database.read(stored.published, PAGE, max(before, 0)),
        page=PAGE,
        warnings=list(review.warnings(services, now)) if now.changes else [],
    )


@section.get("/versions/<int:number>")
@allow("admin")
def version(number: int) -> ResponseReturnValue:
    """What going back to it would change or, for the live one, what it changed."""
    row, old = _published(number), draft().live
    if number == draft().version:
        earlier = services.database.read(stored.published, 1, number)
        old = drafts.entries_of(_published(earlier[0].id).document) if earlier else {}
    new = drafts.entries_of(draft_versions.restored(row.document, draft()))
    differences = _differences(old, new, changed_entries(old, new))
    return render_template(
        "studio/versions/version.html", part="versions", row=row, differences=differences
    )


@section.get("/versions/<int:number>/export")
@allow("admin")
def export(number: int) -> ResponseReturnValue:
    """Number 0 is the draft."""
    document = _published(number).document if number else drafts.document_of(draft().entries)
    name = {"Content-Disposition": f"attachment; filename=bot-{number or 'draft'}.yaml"}
    return Response(in_thread(yaml_io.dump, document), headers=name, mimetype="application/yaml")


@section.post("/versions/publish")
@allow("admin")
def publish() -> ResponseReturnValue:
    if draft().version and not draft().changes:  # a second click
        flash(t("published", version=draft().version))
        return redirect(url_for(".versions"))
    with flashing_refusals():
        seen, person = request.form["seen"], g.person.name
        done = draft_versions.publish_draft(services.database, services.vault, seen, person)
        services.catalog.refresh()
        flash(t("published", version=done.version))
    return redirect(url_for(".versions"))


@section.post("/versions/<int:number>/restore")
@allow("admin")
def restore(number: int) -> ResponseReturnValue:
    row, live = _published(number), request.form.get("live", type=int) or abort(400)
    with flashing_refusals():
        done = draft_versions.roll_back(services.database, services.vault, row, live, g.person.name)
        services.catalog.refresh()
        flash(t("restored", old=number, version=done.version))
    return redirect(url_for(".versions"))


@section.post("/versions/settle")
@allow("admin")
def settle() -> ResponseReturnValue:
    """Discards the draft or one entry of it, or keeps one that clashes."""
    seen, entry = request.form["seen"], request.form.get("keep") or request.form["discard"]
    part, _, name = entry.partition(".")
    with flashing_refusals():
        if "keep" in request.form:
            audited("draft.keep", entry, drafts.keep, seen, (part, name), g.person.name)
        else:
            audited("draft.discard", entry, drafts.discard, seen, [(part, name)] if part else None)
    return redirect(url_for(".versions"))


@section.post("/versions/try")
@allow("admin")
def try_draft() -> ResponseReturnValue:
    bot = request.form["bot"]
    # A chat needs no channel, so one that is half set up does not stand in its way.
    entries = {key: value for key, value in draft().entries.items() if key[0] != "channels"}
    with flashing_refusals():
        number = draft_versions.snapshot(services.database, services.vault, entries, g.person.name)
        return redirect("/chat?" + urlencode({"bot": bot, "version": number}))
    return redirect(url_for(".versions"))
