import hashlib
import re

from flask import Response, abort, g, render_template, request

from bot.definition.versions.catalog import Release
from bot.inbound.web_chat import Chat
from bot.inbox.actions import AGENT_ROLES
from bot.store.content import versions
from bot.store.db.database import Connection
from bot.store.ops import audit
from bot.web.chat_api import answer_chat
from bot.web.console.base import ROLES, allow, answer, number_in, phone_in, services, t
from bot.web.console.chat import section
from bot.web.console.inbox.files import uploaded

MAX_VERSION = 2**31 - 1


@section.get("/")
@allow(*ROLES)
def page() -> str:
    version, release = _release()
    bots = release.definition.bots
    chosen = request.args.get("bot") or next(iter(bots), None)
    if chosen and chosen not in bots:
        abort(404)
    shown = {"chosen": chosen, "version": version, "may_vouch": g.person.role in AGENT_ROLES}
    return render_template("chat/page.html", bots=bots, **shown)


@section.route("/talks/<bot>/<talk>", methods=["GET", "POST"])
@allow(*ROLES)
def talk(bot: str, talk: str) -> Response:
    version, release = _release()
    if bot not in release.definition.bots or not re.fullmatch(r"[0-9a-f-]{8,40}", talk):
        abort(404)
    phone, person = _vouched_phone(), g.person.name
    # Another phone or version is another conversation, with its own entry in the audit log.
    own = hashlib.sha256(f"{talk} {phone} {version}".encode()).hexdigest()[:24]
    chat = Chat(services, bot, f"staff:{person}:{own}", phone, person, kind="staff", owner=person)

    def record(db: Connection, conversation_id: int) -> None:
        action = "chat.vouch" if phone else "chat.open"
        audit.record(db, person, action, bot, version=version, conversation_id=conversation_id)

    if file := uploaded("file"):
        chat.open(version, record)
        chat.attach(file)
        return answer({})
    return answer_chat(chat, version, record)


def _vouched_phone() -> str | None:
    """Returns the customer's phone to chat as. An agent must vouch for it."""
    try:
        phone = phone_in(request.args)
    except ValueError as wrong:
        abort(400, str(wrong))
    if phone and not (g.person.role in AGENT_ROLES and request.args.get("vouch") == "true"):
        abort(403, t("must_vouch"))
    return phone


def _release() -> tuple[int | None, Release]:
    """Returns the version to chat with. Only an admin may try a draft."""
    version = number_in(request.args, "version") or None
    if version and g.person.role != "admin":
        abort(403)
    if version and (version > MAX_VERSION or not services.database.read(versions.get, version)):
        abort(404)
    return version, services.catalog.version(version)
