"""Importing: bring a text, choose among its operations, and find them in the draft."""

import base64
import zlib

from flask import abort, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from bot import jsontext
from bot.definition.importing import cautions, detect, literals
from bot.definition.importing.literals import FixedValue
from bot.definition.importing.merge import adopt
from bot.definition.importing.result import Imported, refusal
from bot.definition.models import yaml_io
from bot.definition.models.errors import DefinitionError
from bot.definition.runtime.coercion import MASK
from bot.definition.versions import loading
from bot.definition.versions.credentials import certificate_text
from bot.web.console.base import allow, services, t
from bot.web.console.studio import section
from bot.web.console.studio.common import audited, link_to
from bot.web.threadpool import in_thread
from config.settings import SetupError

MAX_SWITCHES = 500


@section.route("/import", methods=["GET", "POST"])
@allow("admin")
def bring() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("studio/imports/paste.html", part="tools")
    text, upload = request.form["text"], None
    try:
        if file := request.files.get("file"):
            if len(data := file.read(yaml_io.MAX_CHARACTERS + 1)) > yaml_io.MAX_CHARACTERS:
                raise refusal(yaml_io.TOO_LARGE)
            text = loading.decoded(data)
            upload = {"name": file.filename, "sealed": _sealed(text)}
        elif request.form.get("upload") and not text.strip():
            upload = {"name": request.form["upload_name"], "sealed": request.form["upload"]}
            text = _unsealed(request.form["upload"])
        base_url = request.form.get("base_url", "").strip() or None
        imported = in_thread(detect.as_given, text, base_url)
    except DefinitionError as wrong:
        page = render_template(
            "studio/imports/paste.html", part="tools", issues=wrong.issues, upload=upload
        )
        return page, 400
    return _choosing(imported)


def _sealed(text: str) -> str:
    """A page carries its input to the next step, sealed, since it may hold credentials."""
    return services.vault.seal(base64.b64encode(zlib.compress(text.encode(), 1)).decode())


def _unsealed(sealed: str) -> str:
    try:
        return zlib.decompress(base64.b64decode(services.vault.unseal(sealed))).decode()
    except (SetupError, ValueError, zlib.error):
        abort(400)


def _switches(imported: Imported) -> list[FixedValue]:
    """The values that may be made secrets, the likeliest first."""
    found = [one for tool in imported.tools.values() for one in literals.values_in(tool["request"])]
    return sorted(dict.fromkeys(found), key=lambda one: one.kind != "secret")[:MAX_SWITCHES]


def _choosing(imported: Imported) -> str:
    return render_template(
        "studio/imports/choose.html",
        part="tools",
        imported=imported,
        sealed=_sealed(jsontext.dumps(imported)),
        switches=_switches(imported),
        cautions=cautions.of_tool,
        without_secrets=lambda tool: literals.replaced(tool["request"], _masked),
    )


def _masked(value: FixedValue) -> str | None:
    return MASK if value.kind == "secret" else None


@section.post("/import/add")
@allow("admin")
def add_imported() -> ResponseReturnValue:
    try:
        imported = jsontext.reader(Imported)(_unsealed(request.form["sealed"]))
    except ValueError:
        abort(400)
    for name in imported.secrets:
        if typed := request.form.get(f"secret.{name}", "").strip():
            imported.secrets[name] = typed
    is_readable = True
    for name in imported.files:
        try:
            if file := request.files.get(f"secret.{name}"):
                imported.secrets[name] = certificate_text(file.read())
        except ValueError:
            is_readable = False
            flash(t("not_a_certificate", name=name), "danger")
    if not (names := imported.tools.keys() & request.form.getlist("tools")):
        flash(t("choose_some"), "danger")
    if not (names and is_readable):
        return _choosing(imported), 400
    switched_on = set(request.form.getlist("hide"))
    choices = {
        one: (request.form.get(f"own.{index}", "").strip() or one.text)
        if str(index) in switched_on
        else ""
        for index, one in enumerate(_switches(imported))
    }
    chosen = detect.with_secrets(detect.only(imported, names), choices)
    subject = ", ".join(sorted(names)[:20])
    added = audited("draft.import", subject, adopt, services.vault, chosen, g.person.name)
    flash(t("imported", count=len(added)))
    first = ("tools", next(iter(added.values())))
    return redirect(link_to(first) if len(added) == 1 else url_for(".index"))
