"""What the inbox's forms do. Each answers 204, or says why not."""

from collections.abc import Callable

from flask import Response, abort, g, request

from bot.channels import media
from bot.channels.base import Bubble
from bot.conversation import desk_runs, orders
from bot.conversation.desk import Desk, Refused
from bot.definition.parameters import WrongValues
from bot.store import conversations, inbox, messages
from bot.store.database import Connection
from bot.store.files import MAX_FILE_BYTES
from bot.web.console.frame import allow, answer, number_in, services, t
from bot.web.console.inbox import section
from bot.web.console.inbox.live import shared
from bot.web.console.inbox.thread import Opened
from bot.web.console.spanish import worded

MAX_TEXT_CHARACTERS = 20_000


@section.errorhandler(Refused)
def refused(refusal: Refused) -> Response:
    return answer({"error": t(f"refused_{refusal.why}", **refusal.values), **refusal.values}, 409)


@section.errorhandler(WrongValues)
def wrong_values(wrong: WrongValues) -> Response:
    reasons = (f"{name} {worded(reason)}." for name, reason in wrong.reasons.items())
    return answer({"error": " ".join(reasons)}, 400)


def at_desk(opened: Opened, action: Callable[[Desk], None]) -> Response:
    """`action` may run outside this request's context, in another's commit."""
    how = g.person.name, request.form.get("overrules"), request.form.get("request", "")[:64]

    def change(db: Connection) -> None:
        desk = Desk(db, opened.conversation.id, *how)
        if not desk.is_repeat:
            action(desk)

    services.database.write(change)
    services.wake()
    shared().values.clear()
    return Response(status=204)


@section.post("/<int:conversation_id>/owner")
@allow("agent")
def owner(conversation_id: int) -> Response:
    colleague = request.form.get("colleague", "")
    moves: dict[str, Callable[[Desk], None]] = {
        "take": Desk.take,
        "assign": lambda desk: desk.assign(colleague),
        "return": Desk.leave,
        "close": lambda desk: desk.leave(close=True),
    }
    return at_desk(Opened.of(conversation_id), moves.get(request.form["move"]) or abort(400))


@section.post("/<int:conversation_id>/reply")
@allow("agent")
def reply(conversation_id: int) -> Response:
    opened, upload = Opened.of(conversation_id), request.files.get("file")
    channel, text = opened.live_channel, _typed(may_be_empty=bool(upload))
    file = media.described(upload.filename, upload.mimetype, upload.read()) if upload else None
    if file and not 0 < len(file.data) <= MAX_FILE_BYTES:
        abort(400, t("file_size", megabytes=MAX_FILE_BYTES // 10**6))

    def send(desk: Desk) -> None:
        attachment = media.attach(desk.db, conversation_id, file) if file else None
        desk.reply(channel, Bubble(text, file=attachment))

    return at_desk(opened, send)


@section.post("/<int:conversation_id>/note")
@allow("agent")
def note(conversation_id: int) -> Response:
    text = _typed()
    return at_desk(Opened.of(conversation_id), lambda desk: desk.note(text))


@section.post("/<int:conversation_id>/read/<int:message_id>")
@allow("agent")
def read(conversation_id: int, message_id: int) -> Response:
    """Looking into a colleague's conversation leaves it unread for them."""
    person = g.person.name

    def mark(db: Connection) -> None:
        conversation = conversations.get(db, conversation_id)
        if conversation and conversation.assignee in (None, person):
            inbox.mark_read(db, conversation_id, message_id)

    services.database.write(mark)
    return Response(status=204)


@section.post("/<int:conversation_id>/tools/<tool>")
@allow("agent")
def run_tool(conversation_id: int, tool: str) -> Response:
    opened, vault = Opened.of(conversation_id), services.vault
    _ = opened.live_channel
    values = {
        name.removeprefix("input."): _lines(text)
        for name, text in request.form.items()
        if name.startswith("input.")
    }
    return at_desk(opened, lambda desk: desk_runs.start(desk, opened.release, vault, tool, values))


@section.post("/<int:conversation_id>/runs/<int:message_id>")
@allow("agent")
def answer_run(conversation_id: int, message_id: int) -> Response:
    """The browser names a move. What is run or sent comes from the stored order alone."""
    opened, message = Opened.of(conversation_id), services.database.read(messages.get, message_id)
    if not message or (message.conversation_id, message.kind) != (conversation_id, orders.KIND):
        abort(404)
    release = services.catalog.version(orders.order_of(message).version)
    channel, vault = opened.live_channel, services.vault
    value, turn_id = _lines(request.form.get("value", "")), number_in(request.form, "turn")
    moves: dict[str, Callable[[desk_runs.OpenRun], None]] = {
        "approve": lambda run: run.approve(),
        "reject": lambda run: run.reject(channel),
        "vouch": lambda run: run.vouch(),
        "choose": lambda run: run.choose(value),
        "supply": lambda run: run.supply(vault, value),
        "send": lambda run: run.share(channel),
    }
    move = moves.get(request.form["move"]) or abort(400)
    return at_desk(opened, lambda desk: move(desk_runs.OpenRun(desk, release, message_id, turn_id)))


def _typed(may_be_empty: bool = False) -> str:
    text = _lines(request.form.get("text", ""))
    if not text and not may_be_empty:
        abort(400, t("nothing_typed"))
    if len(text) > MAX_TEXT_CHARACTERS:
        abort(400, t("too_long", most=MAX_TEXT_CHARACTERS))
    return text


def _lines(text: str) -> str:
    """A form sends each line break as CR LF."""
    return text.replace("\r\n", "\n").strip()
