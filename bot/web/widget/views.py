"""`/widget/<channel>.js` adds a frame to a site, which talks to `/widget/<channel>/chat`."""

import functools
import time
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, render_template, request

from bot import clock, jsontext
from bot.channels.web.channel import WebChannel
from bot.definition.runtime.texts import Texts
from bot.inbound.web_chat import Chat
from bot.services import Services
from bot.store.accounts.users import digest
from bot.store.db.database import Connection
from bot.store.messaging import conversations
from bot.tools.identity import portal
from bot.web.chat_api import (
    MAX_MESSAGE_BYTES,
    MAX_UPLOAD_BYTES,
    as_json,
    asked_after,
    asked_file,
    posted,
    refuse,
    uploaded,
)
from bot.web.headers import policy, protect
from bot.web.widget.limits import Limits
from bot.web.widget.news import News
from bot.web.widget.visitors import Visitor, visitor_of

SCRIPT_SECONDS = 300
HOLD_SECONDS = 25  # less than proxies wait for an answer


def blueprint(services: Services) -> Blueprint:
    # No channel's name starts with an underscore.
    routes = Blueprint("widget", __name__, "static", "/_static", "templates", "/widget")
    routes.after_request(protect)
    limits, news = Limits(services), News(services.database)

    def channel_named(name: str) -> WebChannel:
        channel = services.channels().get(name)
        if not isinstance(channel, WebChannel):
            refuse(404, "No channel of `type: web` is published with this name.")
        return channel

    def look_of(channel: WebChannel) -> dict[str, str]:
        settings = channel.settings
        texts = Texts(services.catalog.live().definition.bots[settings.bot])
        return {
            "title": settings.title,
            "color": settings.color,
            "ink": _ink_on(settings.color),
            "language": texts.region.locale.language,
            "greeting": texts("greeting"),
        }

    @routes.get("/<name>.js")
    def script(name: str) -> Response:
        channel = channel_named(name)
        given = jsontext.dumps(look_of(channel) | {"sites": channel.settings.sites})
        response = Response(f"(() => {{\n{_loader()}\naddChat({given});\n}})();\n")
        response.mimetype = "text/javascript"
        response.cache_control.max_age = SCRIPT_SECONDS
        return response

    @routes.get("/<name>/")
    def frame(name: str) -> Response:
        channel = channel_named(name)
        page = render_template("frame.html", max_file_bytes=MAX_UPLOAD_BYTES, **look_of(channel))
        framing = policy(framed_by=" ".join(channel.settings.sites))
        return Response(page, headers={"Content-Security-Policy": framing})

    @routes.route("/<name>/chat", methods=["GET", "POST"])
    def chat(name: str) -> Response:
        channel = channel_named(name)
        limits.request()
        visitor = visitor_of(channel)
        user = visitor.user
        talk = Chat(
            services,
            channel.settings.bot,
            visitor.address,
            user.phone if user else None,
            user.name if user else None,
            channel=name,
        )
        if request.method == "POST":
            receive(channel, visitor, talk)
        if file := asked_file(talk):
            return file
        view = next_view(name, visitor, talk) if "wait" in request.args else _view(visitor, talk)
        seconds = user and int(user.expires - clock.now())
        return as_json(view | {"token_seconds": seconds, "token_error": visitor.token_error})

    def next_view(channel: str, visitor: Visitor, talk: Chat) -> dict[str, Any]:
        """Waits a while for the view to differ from the one whose stamp is in `?wait=`."""
        allowed = visitor.user.expires - clock.now() if visitor.user else HOLD_SECONDS
        ends = time.monotonic() + min(allowed, HOLD_SECONDS)
        with news.of(channel, visitor.address, limits.networks().split()[-1]) as change:
            while True:
                view = _view(visitor, talk)
                is_news = view["busy"] or view["stamp"] != request.args["wait"]
                if is_news or not change or not change.wait(ends - time.monotonic()):
                    return view
                change.clear()

    def receive(channel: WebChannel, visitor: Visitor, talk: Chat) -> None:
        limits.message(channel, visitor)
        if request.mimetype == "multipart/form-data":
            file, message_id = uploaded()
            limits.file(visitor)
            enter(channel, visitor, talk)
            talk.attach(file, message_id)
        else:
            request.max_content_length = MAX_MESSAGE_BYTES
            said = posted()
            enter(channel, visitor, talk)
            talk.say(said.text, said.button, said.id)

    def enter(channel: WebChannel, visitor: Visitor, talk: Chat) -> None:
        user, networks = visitor.user, limits.networks()
        known = None if user else services.database.read(talk.find)
        if not user and not known:
            limits.new_chat(channel)

        def record(db: Connection) -> None:
            conversation = talk.opened(db)
            if conversation.networks != networks:
                conversations.change(db, conversation.id, networks=networks)
            if user:
                portal.sign_in(db, conversation, user.level, user.fields)

        if not known or known.networks != networks:
            services.database.write(record)

    return routes


def _view(visitor: Visitor, talk: Chat) -> dict[str, Any]:
    view = talk.view(asked_after(), traced=False) | {"who": visitor.address}
    return view | {"stamp": digest(jsontext.dumps(view))[:16]}


@functools.cache
def _loader() -> str:
    return Path(__file__).with_name("loader.js").read_text("utf-8")


def _ink_on(color: str) -> str:
    """Black or white, whichever is easier to read on it."""
    red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(color[1:]))
    return "#000" if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 else "#fff"
