"""Suggestions for a bot. None reaches the draft until a person takes it."""

from typing import Any

from flask import abort, flash, redirect, render_template, request
from flask.typing import ResponseReturnValue

from bot.authoring.suggestions import suggest
from bot.definition.versions.drafts import Key, listed
from bot.llm.client import ModelFailed
from bot.web.console.base import allow, services, t
from bot.web.console.studio import section
from bot.web.console.studio.common import draft, flashing_refusals, link_to, save
from bot.web.console.studio.summaries import summaries
from bot.web.console.studio.training_examples import with_examples

MAX_DESCRIPTION_CHARACTERS = 8000


def _bot(name: str) -> dict[str, Any]:
    if ("bots", name) not in draft().entries or not services.settings.openai_api_key:
        abort(404)
    return dict(draft().entries["bots", name])


@section.route("/bots/<name>/suggestions", methods=["GET", "POST"])
@allow("admin")
def suggestions(name: str) -> ResponseReturnValue:
    description = request.form.get("description", _bot(name).get("instructions") or "")
    ideas, issues = [], []
    if request.method == "POST":
        tools = {key: summary.about for key, summary in summaries().items()}
        locale = _bot(name).get("locale") or "es_MX"
        try:
            words = description[:MAX_DESCRIPTION_CHARACTERS]
            ideas = suggest(services.settings, words, locale, tools)
        except ModelFailed as error:
            issues = [t("model_failed", reason=error)]
    return render_template(
        "studio/bots/suggestions.html",
        part="bots",
        name=name,
        description=description,
        ideas=ideas,
        issues=issues,
    )


@section.post("/bots/<name>/suggestions/take")
@allow("admin")
def take_suggestions(name: str) -> ResponseReturnValue:
    bot = _bot(name)
    tools = [one for one in request.form.getlist("tools") if ("tools", one) in draft().entries]
    edits: dict[Key, Any] = {}
    for tool in tools:
        lines = request.form.get(f"examples.{tool}", "").split("\n")
        if examples := list(filter(None, map(str.strip, lines))):
            edits["tools", tool] = with_examples(tool, examples)
    edits["bots", name] = bot | {"tools": list(dict.fromkeys([*listed(bot.get("tools")), *tools]))}
    with flashing_refusals():
        save(edits)
        flash(t("saved"))
    return redirect(link_to(("bots", name)))
