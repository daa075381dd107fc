"""The files that an agent uploads, and those of a conversation's messages."""

from flask import abort, request

from bot.channels import media
from bot.channels.base import ProviderError
from bot.store.db.database import Connection
from bot.store.messaging import conversations, files, messages
from bot.store.messaging.files import MAX_FILE_BYTES, File
from bot.store.messaging.messages import Message
from bot.web.console.base import services, t
from bot.web.console.inbox.thread import Opened


def uploaded(name: str) -> File | None:
    if not (upload := request.files.get(name)):
        return None
    file = media.described(upload.filename, upload.mimetype, upload.read())
    if not 0 < len(file.data) <= MAX_FILE_BYTES:
        abort(400, t("inbox.file_size", megabytes=MAX_FILE_BYTES // 10**6))
    return file


def message_in(opened: Opened, message_id: int) -> Message:
    message = services.database.read(messages.get, message_id)
    is_its = message and message.conversation_id == opened.conversation.id
    return message if message and is_its and message.status != "deleted" else abort(404)


def stored(opened: Opened, file_id: str) -> File:
    return services.database.read(files.get, file_id, opened.conversation.id) or abort(404)


def file_of(opened: Opened, message: Message) -> File:
    content = message.content
    if content.file:
        return stored(opened, content.file.id)
    try:
        fetched = opened.live_channel.fetch_media(content.media or abort(404))
    except ProviderError as error:
        abort(502, t("no_media", why=opened.release.redactor(str(error))))
    services.database.write(_keep, opened.conversation.id, message.id, fetched)
    return fetched


def _keep(db: Connection, conversation_id: int, message_id: int, fetched: File) -> None:
    """Stores a fetched file, since providers delete media after some days."""
    conversations.lock(db, conversation_id)
    if (message := messages.get(db, message_id)) and not message.content.file:
        message.content.file = media.attach(db, conversation_id, fetched)
        messages.change(db, message_id, content=message.content)
