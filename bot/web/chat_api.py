"""The server's half of the chat component, `static/chat.js`."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, NoReturn, TypeVar

import msgspec
from flask import Response, abort, request
from werkzeug.exceptions import RequestEntityTooLarge

from bot import jsontext
from bot.inbound.web_chat import MAX_TEXT_CHARACTERS, Chat, OnNew
from bot.store.db.message_content import Content
from bot.store.messaging.files import File
from bot.web.downloads import inert

MessageId = Annotated[str, msgspec.Meta(pattern=r"\A[\w-]{1,64}\Z")]
MAX_ID = 2**63 - 1
MAX_UPLOAD_BYTES = 5_000_000
MAX_MESSAGE_BYTES = 30_000  # a text, or the form around a file
Body = TypeVar("Body")


class Said(msgspec.Struct):
    id: MessageId
    text: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=MAX_TEXT_CHARACTERS)]
    button: Annotated[str, msgspec.Meta(max_length=256)] | None = None


class Place(msgspec.Struct):
    latitude: Annotated[float, msgspec.Meta(ge=-90, le=90)]
    longitude: Annotated[float, msgspec.Meta(ge=-180, le=180)]
    address: Annotated[str, msgspec.Meta(pattern=r"\A[^\0\ud800-\udfff]*\Z", max_length=500)] = ""


class Shared(msgspec.Struct):
    id: MessageId
    location: Place


def answer_chat(
    chat: Chat, version: int | None = None, on_new: OnNew | None = None, **extra: Any
) -> Response:
    """A POST sends a text, a file or a place. Either method gets the traced conversation."""
    if request.method == "POST":
        send = _sending(chat)
        chat.open(version, on_new)
        send()
    return asked_file(chat) or as_json(chat.view(asked_after()) | extra)


def _sending(chat: Chat) -> Callable[[], None]:
    """Reads the request first, so that one that is refused opens no conversation."""
    if request.mimetype == "multipart/form-data":
        return functools.partial(chat.attach, *uploaded())
    if "location" in _read(dict):
        shared = _read(Shared)
        place = Content(location=msgspec.to_builtins(shared.location))
        return functools.partial(chat.share, "location", place, shared.id)
    said = posted()
    return functools.partial(chat.say, said.text, said.button, said.id)


def posted() -> Said:
    return _read(Said)


def _read(shape: type[Body]) -> Body:
    try:
        return msgspec.convert(jsontext.parse(request.get_data().decode()), shape)
    except (msgspec.ValidationError, ValueError) as error:
        refuse(400, str(error))


def uploaded() -> tuple[File, str]:
    request.max_content_length = MAX_UPLOAD_BYTES + MAX_MESSAGE_BYTES
    try:
        upload = request.files["file"]
        message_id = msgspec.convert(request.form["id"], MessageId)
    except RequestEntityTooLarge:
        refuse(413, "file_size")
    except (KeyError, msgspec.ValidationError):
        refuse(400, "Send a `file` and an `id`.")
    file = File(upload.filename or "", upload.mimetype, upload.read())
    if not 0 < len(file.data) <= MAX_UPLOAD_BYTES:
        refuse(413, "file_size")
    return file, message_id


def asked_file(chat: Chat) -> Response | None:
    file_id = request.args.get("file", "")
    return inert(chat.file(file_id) or abort(404)) if file_id.isalnum() else None


def asked_after() -> int:
    return min(max(request.args.get("after", 0, type=int), 0), MAX_ID)


def as_json(data: Any, status: int = 200) -> Response:
    return Response(jsontext.dumps(data), status, mimetype="application/json")


def refuse(status: int, why: str) -> NoReturn:
    abort(as_json({"error": why}, status))
