"""Teach: how the router is doing, and the messages that it missed, to take as examples."""

from datetime import UTC, datetime
from typing import Any

from flask import abort, render_template, request
from flask.typing import ResponseReturnValue

from bot import clock
from bot.definition.models.errors import DefinitionError
from bot.definition.versions.drafts import EditConflict, listed
from bot.learning import misses, savings
from bot.store.learning import routers
from bot.store.learning.labels import Source
from bot.store.queries import unrecognised
from bot.store.queries.unrecognised import DAY_SECONDS
from bot.text.normalize import normalize
from bot.web.console.base import allow, answer, services, t
from bot.web.console.i18n import translate
from bot.web.console.studio import section
from bot.web.console.studio.common import draft, save
from bot.web.console.studio.summaries import summary_of

DAYS = 14
TURNS_A_PAGE = 100
MAX_EXAMPLE_CHARACTERS = 500


def with_examples(name: str, texts: list[str]) -> dict[str, Any]:
    """The draft's tool with these too. A built-in's own stay, as a list replaces them."""
    tool = draft().entries["tools", name]
    old = summary_of(name).examples
    known = set(map(normalize, old))
    return {**tool, "examples": [*old, *(text for text in texts if normalize(text) not in known)]}


def _owners() -> dict[str, str]:
    tools = draft().section("tools").items()
    return {
        normalize(str(one)): name for name, tool in tools for one in listed(tool.get("examples"))
    }


def _offered() -> dict[str, list[str]]:
    """Each bot's tools, in the draft."""
    tools = draft().section("tools")
    return {
        name: [tool for tool in dict.fromkeys(listed(bot.get("tools"))) if tool in tools]
        for name, bot in draft().section("bots").items()
    }


@section.get("/teach")
@allow("admin")
def teach() -> ResponseReturnValue:
    before = min(max(request.args.get("before", 0, type=int), 0), 2**62)
    rows = services.database.read(unrecognised.unrecognised, TURNS_A_PAGE, before)
    taught = _owners()
    since = (int(clock.now()) // DAY_SECONDS - DAYS + 1) * DAY_SECONDS
    counts = services.database.read(unrecognised.by_day, since)
    days = [
        (datetime.fromtimestamp(since + day * DAY_SECONDS, UTC), *counts.get(day, (0, 0)))
        for day in range(DAYS)
    ]
    return render_template(
        "studio/bots/teach.html",
        part="teach",
        misses=misses.merged(services, rows, taught),
        topics=[] if before else misses.uncovered(services, taught),
        figures={} if before else savings.by_tool(services, since),
        learnt=[one for one in services.database.read(routers.summaries).values() if one.used],
        has_model=bool(services.settings.openai_api_key),
        offered=_offered(),
        days=days,
        older=rows[-1].id if len(rows) >= TURNS_A_PAGE // 2 else None,
        longest=MAX_EXAMPLE_CHARACTERS,
    )


@section.post("/teach")
@allow("admin")
def learn() -> ResponseReturnValue:
    name, text = request.form["tool"].strip(), " ".join(request.form["text"].split())
    if not any(name in tools for tools in _offered().values()):
        abort(400, t("teach_no_tool"))
    if not normalize(text) or len(text) > MAX_EXAMPLE_CHARACTERS:
        abort(400, t("teach_no_text", most=MAX_EXAMPLE_CHARACTERS))
    if (owner := _owners().get(normalize(text), name)) != name:
        abort(400, t("teach_taken", tool=owner))
    try:
        save({("tools", name): with_examples(name, [text])})
    except EditConflict:
        abort(409, t("overtaken"))
    except DefinitionError as wrong:
        abort(400, "\n".join(map(translate, wrong.issues)))
    return answer({"note": t("taught", tool=name)})


@section.post("/teach/<any(forgotten, dismissed):mark>")
@allow("admin")
def mark_miss(mark: Source) -> ResponseReturnValue:
    message_id = min(max(request.form.get("message", 0, type=int), 0), 2**62)
    if not misses.mark(services, message_id, mark):
        abort(404)
    return answer({"note": t("teach_forgotten" if mark == "forgotten" else "teach_dismissed")})
