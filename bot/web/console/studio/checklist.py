"""A new server's first steps, and starting from a recipe."""

from flask import abort, flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from bot.authoring import recipes, test_runs
from bot.store.accounts import users
from bot.store.ops import audit
from bot.web.console.base import allow, services, t
from bot.web.console.studio import section
from bot.web.console.studio.common import draft, flashing_refusals, save


def steps() -> dict[str, bool]:
    """Whether each is done."""
    now, read = draft(), services.database.read
    # A test's run is deleted in time, and its audit row stays.
    was_tested = bool(now.version and read(audit.latest, 1, action="tool.test"))
    return {
        "tools": bool(now.section("tools")),
        "test": was_tested or any(read(test_runs.last_verdicts).values()),
        "channel": bool(now.section("channels")),
        "publish": bool(now.version),
        "colleague": len(read(users.everyone)) > 1,
    }


@section.post("/recipes")
@allow("admin")
def use_recipe() -> ResponseReturnValue:
    name = request.form["recipe"]
    recipe = recipes.available().get(name) or abort(404)
    with flashing_refusals():
        entries, known = recipes.entries_in(recipe), draft().entries
        if taken := [key for key, one in entries.items() if known.get(key, one) != one]:
            flash(t("recipe_clash", names=", ".join(map(".".join, taken[:10]))), "danger")
        else:
            save(entries)
            flash(t("recipe_added", name=name))
    return redirect(url_for(".index"))
