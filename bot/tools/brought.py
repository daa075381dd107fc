"""The files that a person brings to a chat: stored here, or still at the channel's provider."""

from typing import Any

from bot.channels.base import Channel, ProviderError
from bot.store import files, messages
from bot.store.database import Database
from bot.store.files import File
from bot.store.messages import Message
from bot.tools.functions import Job

RECENT_MESSAGES = 100


def name_of(message: Message) -> str | None:
    source = _source(message)
    return source.get("filename") or source.get("name")


def is_private(message: Message) -> bool:
    """It came while a secret was being asked for."""
    return not {"private", "sealed"}.isdisjoint(message.content or {})


def fetch(database: Database, channel: Channel[Any], message: Message) -> File:
    if not (source := _source(message)):
        raise ProviderError("the message has no file")
    if "media" in message.content:
        return channel.fetch_media(source)
    if file := database.read(files.get, source["id"], message.conversation_id):
        return file
    raise ProviderError("the file is gone")


def last_message(job: Job) -> Message:
    """The run's clock stops at its card, so a file that comes later is not the one approved."""
    latest = job.database.read(messages.latest, job.conversation.id, RECENT_MESSAGES)
    for message in reversed(latest):
        is_theirs = message.author == "customer" and message.created_at <= job.run.now
        if is_theirs and message.kind in ("document", "image"):
            if _source(message) and message.status != "deleted" and not is_private(message):
                return message
            break  # an older file is not the one that they mean
    raise job.failure("no_file", "no file is attached")


def last_file(job: Job) -> File:
    channel = job.caller.means.channels(job.conversation.version)[job.conversation.channel]
    try:
        return fetch(job.database, channel, last_message(job))
    except ProviderError as error:
        raise job.failure("no_file", str(error)) from None


def _source(message: Message) -> dict[str, Any]:
    content = message.content or {}
    return dict(content.get("media") or content.get("file") or {})
