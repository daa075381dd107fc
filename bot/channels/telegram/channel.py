"""The Telegram Bot API channel."""

import contextlib
import hmac
from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from bot import jsontext
from bot.channels import links
from bot.channels.base import (
    JSON,
    SEND_SECONDS,
    Channel,
    OutboundMessage,
    Outgoing,
    ProviderError,
    SendFailed,
    WebhookRequest,
)
from bot.channels.events import Event
from bot.channels.markdown import without_markdown
from bot.channels.media import TRANSFER_SECONDS, download
from bot.channels.payload_fields import MALFORMED, unreadable
from bot.channels.splitting import in_parts, width
from bot.channels.telegram import inbound
from bot.definition.models.channels import TelegramSettings
from bot.outbound.client import Request
from bot.outbound.multipart import Upload, multipart
from bot.store.db.message_content import MediaReference, Option
from bot.store.messaging.files import File

TEXT_LIMIT, CAPTION_LIMIT = 4096, 1024
PHOTO_BYTES = 10_000_000
CODE_LIMIT = 256


class TelegramChannel(Channel[TelegramSettings]):
    max_repeats = 1  # with no receipts, each repeat may be one more copy in the chat

    def is_authentic(self, webhook: WebhookRequest) -> bool:
        given = webhook.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        return hmac.compare_digest(given.encode(), self._secret.encode())

    def parse(self, webhook: WebhookRequest) -> Iterable[tuple[str | None, Event]]:
        try:
            event = inbound.parse(self._bot, webhook.body)
        except MALFORMED as error:
            event = unreadable(webhook.body, f"{type(error).__name__}: {error}")
        return [(None, event)] if event else []

    def acknowledge(self, webhook: WebhookRequest) -> tuple[str, str]:
        """Answers the webhook with a call that stops a tapped button's spinner."""
        if b'"callback_query"' in webhook.body:
            with contextlib.suppress(*MALFORMED):
                tap = jsontext.loads(webhook.body.decode())["callback_query"]["id"]
                call = {"method": "answerCallbackQuery", "callback_query_id": tap}
                return jsontext.dumps(call), JSON
        return super().acknowledge(webhook)

    def fit(self, bubble: OutboundMessage) -> list[OutboundMessage]:
        if bubble.template:
            return [bubble]
        text = without_markdown(bubble.text, bold="") if bubble.markdown else bubble.text
        return in_parts(
            links.written_out(bubble, text, _is_button), TEXT_LIMIT, TEXT_LIMIT, CAPTION_LIMIT
        )

    def send(self, outgoing: Outgoing) -> str:
        bubble, file = outgoing.bubble, outgoing.file
        if bubble.template:
            raise SendFailed("Telegram has no WhatsApp templates", "none")
        if outgoing.is_repeat:
            self._require_service(outgoing.address)
        if file:
            sent = self._send_file(outgoing, file)
        else:
            message = {"chat_id": outgoing.address, "text": bubble.text, **_keyboard(bubble)}
            sent = self._post("sendMessage", jsontext.dumps(message).encode(), JSON, delivers=True)
        if "message_id" not in sent:
            raise SendFailed("the answer has no message id", "doubt")
        return inbound.message_id(self._bot, outgoing.address, sent["message_id"])

    def show_typing(self, address: str, provider_id: str) -> None:
        with contextlib.suppress(ProviderError):
            self._type(address)

    def fetch_media(self, media: MediaReference) -> File:
        path = str(self._call("getFile", file_id=media.id).get("file_path"))
        url = f"{self._api}/file/bot{self._token}/{quote(path)}"
        return download(self.client, url, {}, replace(media, filename=media.filename or path))

    def check(self) -> str:
        return f"@{self._call('getMe').get('username')}"

    def register(self, url: str) -> None:
        self._call("setWebhook", url=url, secret_token=self._secret, allowed_updates=inbound.KINDS)

    @property
    def _api(self) -> str:
        return self.settings.api_url.rstrip("/")

    @cached_property
    def _token(self) -> str:
        return quote(self.settings.bot_token, safe=":")

    @cached_property
    def _bot(self) -> str:
        """The bot's public id, which a token begins with."""
        return self._token.rpartition(":")[0]

    @cached_property
    def _secret(self) -> str:
        own = hmac.digest(self.settings.bot_token.encode(), b"webhook", "sha256").hex()
        return self.settings.secret_token or own

    def _type(self, address: str) -> None:
        self._call("sendChatAction", chat_id=address, action="typing")

    def _require_service(self, address: str) -> None:
        """Raises while Telegram is down, which copies nothing and spares the one repeat."""
        try:
            self._type(address)
        except SendFailed as error:
            if error.remedy == "retry":
                raise

    def _send_file(self, outgoing: Outgoing, file: File) -> dict[str, Any]:
        def send_as(kind: str) -> dict[str, Any]:
            fields: dict[str, str | Upload] = {"chat_id": outgoing.address}
            fields["caption"] = outgoing.bubble.text
            fields |= {
                name: jsontext.dumps(one) for name, one in _keyboard(outgoing.bubble).items()
            }
            fields[kind] = (file.name, file.data, file.mime_type)
            return self._post(f"send{kind.title()}", *multipart(fields), delivers=True)

        if file.mime_type in ("image/jpeg", "image/png") and len(file.data) <= PHOTO_BYTES:
            try:
                return send_as("photo")
            except SendFailed as error:
                if error.remedy != "none":  # or else it may be too long or narrow for a photo
                    raise
        return send_as("document")

    def _call(self, method: str, **arguments: Any) -> dict[str, Any]:
        return self._post(method, jsontext.dumps(arguments).encode(), JSON)

    def _post(self, method: str, body: bytes, kind: str, delivers: bool = False) -> dict[str, Any]:
        url = f"{self._api}/bot{self._token}/{method}"
        seconds = SEND_SECONDS if kind == JSON else TRANSFER_SECONDS
        request = Request("POST", url, {"Content-Type": kind}, body, seconds)
        status, answer = self.exchange(request, delivers)
        if status != 200:
            raise _failure(status, answer, delivers)
        return result if isinstance(result := answer.get("result"), dict) else {}


def _keyboard(bubble: OutboundMessage) -> dict[str, Any]:
    if bubble.asks_phone:
        button = {"text": bubble.options_label or "📱", "request_contact": True}
        how = {"one_time_keyboard": True, "resize_keyboard": True}
        return {"reply_markup": {"keyboard": [[button]], **how}}
    rows = [[{"text": option.title, **_action(option)}] for option in bubble.options]
    return {"reply_markup": {"inline_keyboard": rows}} if rows else {}


def _is_button(option: Option) -> bool:
    return links.is_web_address(option.url) or 0 < width(option.code) <= CODE_LIMIT


def _action(option: Option) -> dict[str, Any]:
    if option.url:
        return {"url": option.url}
    return {"copy_text": {"text": option.code}} if option.code else {"callback_data": option.id}


def _failure(status: int, error: dict[str, Any], delivers: bool) -> SendFailed:
    reason = f"{status}: {str(error.get('description', ''))[:300]}".rstrip(": ")
    if status == 429:
        match error:
            case {"parameters": {"retry_after": int(seconds)}}:
                return SendFailed(reason, "retry", wait=seconds)
        return SendFailed(reason, "retry")
    if status == 503 or (status >= 500 and not delivers):
        return SendFailed(reason, "retry")
    if status == 403:  # they have blocked the bot, or deleted their account
        return SendFailed(reason, "unreachable")
    if status in (401, 404):
        return SendFailed(reason, "hold", alarm=True)
    return SendFailed(reason, "doubt" if status >= 500 else "none")
