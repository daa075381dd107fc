import re

from flask import abort, current_app, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from werkzeug import Response

from bot.store.accounts import attempts, users
from bot.store.db.database import Connection
from bot.store.ops import audit
from bot.web.auth import accounts, passwords
from bot.web.console.account import section
from bot.web.console.base import ANYONE, ROLES, allow, may, services, t
from bot.web.console.i18n import LANGUAGES, translate
from bot.web.proxies import client_address

THROTTLE_MINUTES = 15
# The first limit stops a guesser without locking the real person out; the second, many guessers.
ATTEMPTS_FROM_ONE_ADDRESS, ATTEMPTS_AT_ONE_NAME = 5, 30
YEAR_SECONDS = 365 * 24 * 3600


@section.get("/")
@allow(*ROLES)
def home() -> ResponseReturnValue:
    if may("studio.index") and not services.catalog.live().version:
        return redirect(url_for("studio.index"))
    menu = current_app.extensions["menu"]
    return redirect(
        url_for(next((item.endpoint for item in menu if may(item.endpoint)), ".profile"))
    )


@section.route("/login", methods=["GET", "POST"])
@allow(ANYONE)
def login() -> ResponseReturnValue:
    if request.method != "POST":
        return _login_page()
    name = accounts.plain(request.form.get("name", ""))
    if refusal := _check_password(name, request.form.get("password", "")):
        return _login_page(refusal[0]), refusal[1]
    return _enter(name)


@section.route("/login/<token>", methods=["GET", "POST"])
@allow(ANYONE)
def link(token: str) -> ResponseReturnValue:
    """Only a POST spends it, since chat programs and mail scanners open links."""
    if request.method != "POST":
        return _onward() if g.person else render_template("account/login.html", by_link=True)
    if name := services.database.write(users.spend, token, is_link=True):
        return _enter(name)
    flash(t("link_spent"), "warning")
    return redirect(url_for(".login", next=request.args.get("next")))


@section.post("/logout")
@allow(*ROLES)
def logout() -> ResponseReturnValue:
    services.database.write(users.spend, session["login"])
    session.clear()
    response = redirect(url_for(".login"))
    response.headers["Clear-Site-Data"] = '"storage"'  # drafts
    return response


@section.route("/account", methods=["GET", "POST"])
@allow(*ROLES)
def profile() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("account/profile.html")
    name = g.person.name
    if refusal := _check_password(name, request.form.get("current", "")):
        return render_template("account/profile.html", issue=refusal[0]), refusal[1]
    try:
        accounts.set_password(services.database, name, name, request.form.get("password", ""))
    except accounts.AccountError as refused:
        return render_template("account/profile.html", issue=translate(refused)), 400
    session["login"] = services.database.write(users.log_in, name)
    flash(t("password_changed"))
    return redirect(url_for(".profile"))


@section.post("/language")
@allow(ANYONE)
def language() -> ResponseReturnValue:
    if (chosen := request.form.get("language", "")) not in LANGUAGES:
        abort(400)
    response = _onward()
    response.set_cookie("language", chosen, YEAR_SECONDS, httponly=True, samesite="Lax")
    return response


def _check_password(name: str, password: str) -> tuple[str, int] | None:
    """Why not, and the status. An attempt counts before it is checked, so a burst gains nothing."""
    person = services.database.read(users.get, name)
    # Attempts count against one password, so a new one starts with none.
    target = f"{person and person.password_hash} {name}"
    address = client_address(request, services.settings.trusted_proxies)
    from_here, at_name = f"{address} {target}", f"anywhere {target}"

    def may_try(db: Connection) -> bool:
        seconds = 60 * THROTTLE_MINUTES
        return (
            attempts.count(db, from_here, seconds) <= ATTEMPTS_FROM_ONE_ADDRESS
            and attempts.count(db, at_name, seconds) <= ATTEMPTS_AT_ONE_NAME
        )

    if not services.database.write(may_try):
        return t("throttled", minutes=THROTTLE_MINUTES), 429
    if not passwords.matches(person.password_hash if person else None, password):
        return t("wrong_password"), 401
    # Whoever changed the password while this one was being checked wins.
    if services.database.read(users.get, name) != person:
        return t("wrong_password"), 401
    services.database.write(attempts.forget, from_here, at_name)
    return None


def _enter(name: str) -> Response:
    def log_in(db: Connection) -> str:
        audit.record(db, name, "person.login")
        return users.log_in(db, name)

    # The CSRF token stays, so that a tab whose login ran out can still send its draft.
    session["login"] = services.database.write(log_in)
    session.permanent = True
    return _onward()


def _onward() -> Response:
    wanted = request.args.get("next", "")
    is_ours = re.fullmatch(r"/(?![/\\])[^\x00-\x1f\x7f]*", wanted)
    return redirect(wanted if is_ours else url_for(".home"))


def _login_page(issue: str = "") -> str:
    is_new = not services.database.read(users.everyone)
    return render_template("account/login.html", issue=issue, is_new=is_new)
