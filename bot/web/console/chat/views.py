import re

from flask import Response, abort, g, render_template, request

from bot.conversation.chats import Chat, staff_prefix
from bot.definition import phones
from bot.definition.catalog import Release
from bot.store import audit, versions
from bot.store.database import Connection
from bot.store.files import MAX_FILE_BYTES, File
from bot.web.chat_api import answer_chat
from bot.web.console.chat import section
from bot.web.console.frame import ROLES, allow, answer, number_in, services, t

MAX_VERSION = 2**31 - 1


@section.get("/")
@allow(*ROLES)
def page() -> str:
    version, release = _release()
    bots = release.definition.bots
    chosen = request.args.get("bot") or next(iter(bots), None)
    if chosen and chosen not in bots:
        abort(404)
    return render_template("chat/page.html", bots=bots, chosen=chosen, version=version)


@section.route("/talks/<bot>/<talk>", methods=["GET", "POST"])
@allow(*ROLES)
def talk(bot: str, talk: str) -> Response:
    version, release = _release()
    if bot not in release.definition.bots or not re.fullmatch(r"[0-9a-f-]{8,40}", talk):
        abort(404)
    phone, person = request.args.get("phone", "").strip(), g.person.name
    if phone and not re.fullmatch(phones.TYPED, phone):
        abort(400, t("bad_phone"))
    chat = Chat(
        services, bot, staff_prefix(person) + talk, re.sub(r"\D", "", phone) or None, name=person
    )

    def record(db: Connection, conversation_id: int) -> None:
        audit.record(db, person, "chat.open", bot, version=version, conversation_id=conversation_id)

    if upload := request.files.get("file"):
        file = File(upload.filename or "", upload.mimetype, upload.read())
        if not 0 < len(file.data) <= MAX_FILE_BYTES:
            abort(400, t("inbox.file_size", megabytes=MAX_FILE_BYTES // 10**6))
        chat.open(version, record)
        chat.attach(file)
        return answer({})
    return answer_chat(chat, version, record)


def _release() -> tuple[int | None, Release]:
    """A draft's tools are nobody's to run but its editors'."""
    version = number_in(request.args, "version") or None
    if version and g.person.role != "admin":
        abort(403)
    if version and (version > MAX_VERSION or not services.database.read(versions.get, version)):
        abort(404)
    return version, services.catalog.version(version)
