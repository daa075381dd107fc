"""The lists of the definition's entries, such as tools and bots, and each one's form."""

from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf

from bot.authoring import recipes
from bot.authoring.channel_checks import Finding
from bot.definition import builtins
from bot.definition.checks.builtin_tools import OVERRIDABLE
from bot.definition.models.errors import DefinitionError, Issue
from bot.definition.versions import drafts, links, loading
from bot.definition.versions.drafts import EditConflict, Key
from bot.definition.versions.publish import entry_difference
from bot.web.console.base import allow, answer, services, t
from bot.web.console.studio import channels, checklist, section
from bot.web.console.studio.common import draft, flashing_refusals, link_to, save
from bot.web.console.studio.forms.editing import Editing, bots_following, channel_types
from bot.web.console.studio.summaries import fixed_tokens, summaries

PARTS = "tools, triggers, bots, teams, integrations, channels"
ENTRY = f"/<any({PARTS}, {', '.join(drafts.WHOLE)}):part>/<name>"


def _kinds(part: str) -> list[str]:
    """What a new entry may start as."""
    if part == "integrations":
        return list(filter(builtins.preset, builtins.families()))
    return (
        builtins.names()
        if part == "tools"
        else sorted(channel_types(), key=lambda kind: kind != "whatsapp")
    )


@section.get("/")
@allow("admin")
def index() -> ResponseReturnValue:
    return listing("tools")


@section.get(f"/<any({PARTS}):part>")
@allow("admin")
def listing(part: str) -> ResponseReturnValue:
    holders: dict[str, list[str]] = {}
    for name, bot in draft().section("bots").items():
        for _, tool in links.reached(draft().entries, links.starts_of(bot)):
            holders.setdefault(tool, []).append(name)
    return render_template(
        [f"studio/{part}/list.html", "studio/entries/list.html"],
        part=part,
        entries=draft().section(part),
        holders=holders,
        summaries=summaries() if part in ("tools", "bots") else {},
        fixed_tokens=fixed_tokens,
        kinds=_kinds(part),
        steps=checklist.steps() if part == "tools" else {},
        recipes=recipes.available(),
    )


@section.route(ENTRY, methods=["GET", "POST"])
@allow("admin")
def edit(part: str, name: str) -> ResponseReturnValue:
    editing, status, theirs = Editing(part, name), 200, None
    findings = None
    if part == "channels" and "check" in request.form:
        findings = _checked(editing)
        status = 400 if findings is None else 200
    elif request.method == "POST":
        status = 400
        try:
            if editing.is_saved_already():
                flash(t("saved"))
                return redirect(link_to(editing.key))
            if editing.is_readable():
                edits = editing.edits()
                seen = {} if editing.is_new else {editing.was: request.form["seen"]}
                save({editing.was: None} | edits if seen else edits, seen, editing.pasted)
                flash(t("saved"))
                return redirect(link_to(editing.key))
        except DefinitionError as wrong:
            editing.mark(wrong.issues)
        except EditConflict:
            # Saving again is then a choice, made with the other's work in view.
            status, editing.seen = 409, drafts.fingerprint(editing.stored)
            theirs = entry_difference(editing.stored, editing.form.value)
    own_page = part in ("tools", "bots") and editing.form.root.kind == "group"
    page = render_template(
        f"studio/{part if own_page else 'entries'}/form.html",
        part=part,
        editing=editing,
        root=editing.form.root,
        theirs=theirs,
        was_refused=status == 400,
        summaries=summaries() if part == "bots" else {},
        fixed_tokens=fixed_tokens,
        connects=part == "integrations" and _connects(editing),
        overridable=OVERRIDABLE,
        settings=services.settings,
        findings=findings,
        webhook=part == "channels" and channels.panel(editing.name, editing.value),
    )
    return page, status


def _checked(editing: Editing) -> list[Finding] | None:
    """None if the form has a mistake. What is wrong is also marked beside its field."""
    if not editing.is_readable():
        return None
    if issues := draft().new_issues(editing.edits()):
        editing.mark(issues)
        return None
    found = channels.findings(editing.name, editing.value)
    wrong = [one for one in found if one.verdict == "wrong" and one.field != "webhook"]
    editing.form.mark(Issue((one.field,), one.message) for one in wrong)
    return found


def _connects(editing: Editing) -> bool:
    """Whether somebody must consent at the provider."""
    auth = loading.parsed({"integrations": {"it": editing.stored or {}}}).integrations["it"].auth
    return auth is not None and auth.type == "authorization_code"


@section.post(f"{ENTRY}/delete")
@allow("admin")
def delete(part: str, name: str) -> ResponseReturnValue:
    key, seen = (part, name), request.form["seen"]
    if key not in draft().entries:  # a second click
        return redirect(url_for(".listing", part=part))
    edits = {key: None} | (bots_following(name, None) if part == "tools" else {})
    if users := _users_of(key, edits):
        flash(t("in_use", name=name, users=", ".join(users[:10])), "danger")
        return redirect(link_to(key))
    with flashing_refusals():
        save(edits, {key: seen})
        flash(t("deleted", name=name))
        return redirect(url_for(".listing", part=part))
    return redirect(link_to(key))


def _users_of(key: Key, edits: dict[Key, Any]) -> list[str]:
    """The entries that name it, and any other that deleting it would break."""
    broken = map(drafts.key_of, draft().new_issues(edits))
    users = dict.fromkeys([*links.leading_to(draft().entries, key), *broken])
    return [name or part for part, name in users]


@section.get("/session")
@allow("admin")
def session() -> ResponseReturnValue:
    """A page asks before it sends a form, so that an expired login loses nothing."""
    return answer({"csrf": generate_csrf()})
