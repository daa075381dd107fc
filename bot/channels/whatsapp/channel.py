"""The WhatsApp Cloud API channel."""

import contextlib
import hmac
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from bot import jsontext
from bot.channels.base import (
    JSON,
    SEND_SECONDS,
    WHATSAPP_WINDOW_SECONDS,
    Channel,
    OutboundMessage,
    Outgoing,
    ProviderError,
    SendFailed,
    WebhookRequest,
    preparing,
)
from bot.channels.events import Event
from bot.channels.media import TRANSFER_SECONDS, download, is_providers
from bot.channels.templates import TemplateInfo
from bot.channels.whatsapp import errors, inbound, outbound, templates
from bot.definition.models.channels import WhatsAppSettings
from bot.outbound.client import Request
from bot.outbound.multipart import multipart
from bot.store.db.message_content import MediaReference, TemplateMessage
from bot.store.messaging.files import File

MEDIA_DOMAINS = ("fbsbx.com", "facebook.com", "whatsapp.net")
MAX_TEMPLATE_PAGES = 24


class WhatsAppChannel(Channel[WhatsAppSettings]):
    window_seconds = WHATSAPP_WINDOW_SECONDS
    receipt_seconds = 15
    writes_first = True
    throttle_codes = frozenset(map(str, errors.THROTTLED))

    def handshake(self, query: Mapping[str, str]) -> str | None:
        token = query.get("hub.verify_token", "").encode()
        genuine = hmac.compare_digest(token, self.settings.verify_token.encode())
        return (
            query.get("hub.challenge") if genuine and query.get("hub.mode") == "subscribe" else None
        )

    def is_authentic(self, webhook: WebhookRequest) -> bool:
        digest = hmac.digest(self.settings.app_secret.encode(), webhook.body, "sha256").hex()
        signature = webhook.headers.get("X-Hub-Signature-256", "")
        return hmac.compare_digest(signature.encode(), f"sha256={digest}".encode())

    def parse(self, webhook: WebhookRequest) -> Iterator[tuple[str | None, Event]]:
        return inbound.parse(webhook.body)

    def takes(self, mime_type: str) -> bool:
        return outbound.upload_type(mime_type) is not None

    def fit(self, bubble: OutboundMessage) -> list[OutboundMessage]:
        return outbound.fit(bubble)

    def send(self, outgoing: Outgoing) -> str | None:
        phone, file = outgoing.phone, outgoing.file
        if phone and self.settings.test_number:
            phone = re.sub(r"^(?:(52)1|(54)9)(?=\d{10}$)", r"\1\2", phone)
        # Without the +, Meta may put the business's own country code in front.
        message = {"to": f"+{phone}"} if phone else {"recipient": outgoing.address}
        message["recipient_type"] = "individual"
        message["biz_opaque_callback_data"] = f"outbox:{outgoing.reference}"
        if template := outgoing.bubble.template:
            with preparing(template):
                message |= self._filled(template, outgoing.bubble, file)
        elif file:
            media = outbound.media_object(outbound.media_kind(file), file, self._upload(file))
            message |= outbound.render(outgoing.bubble, media)
        else:
            message |= outbound.render(outgoing.bubble)
        body = self._post(message)
        try:
            return str(body["messages"][0]["id"])
        except (TypeError, LookupError):
            raise SendFailed("the answer has no message id", "doubt") from None

    def show_typing(self, address: str, provider_id: str) -> None:
        typing = {"status": "read", "message_id": provider_id, "typing_indicator": {"type": "text"}}
        with contextlib.suppress(ProviderError):
            self._post(typing)

    def fetch_media(self, media: MediaReference) -> File:
        url = str(self._call(quote(str(media.id), safe="")).get("url"))
        if not is_providers(url, self.settings.api_url, *MEDIA_DOMAINS):
            raise ProviderError("the file is not on one of Meta's hosts")
        return download(self.client, url, self._credentials, media)

    def check(self) -> str:
        fields = ("verified_name", "display_phone_number")
        found = self._call(f"{self.settings.phone_number_id}?fields={','.join(fields)}")
        return " ".join(str(found[name]) for name in fields if name in found) or self.name

    def templates(self) -> list[TemplateInfo]:
        account = self.settings.business_account_id
        return [one for one in self._approved(account) if one.is_fillable] if account else []

    def is_marketing(self, template: TemplateMessage) -> bool:
        """Asked each time, since Meta moves templates from one category to another."""
        with preparing(template):
            if found := self._definition(template):
                return found.is_marketing
        raise SendFailed(f"there is no approved {template.name} in {template.language}", "none")

    def _filled(
        self, template: TemplateMessage, bubble: OutboundMessage, file: File | None
    ) -> dict[str, Any]:
        info = None
        if bubble.options or file or template.header is not None:
            key = template.name, template.language
            info = self.known_templates.get(key, lambda: self._definition_if_shown(template))
        info = info or templates.assumed(template, bubble.options, file)
        parts = templates.components(bubble, info, file)
        if file:
            parts.insert(0, templates.media_header(info, file, self._upload(file)))
        named = {"name": template.name, "language": {"code": template.language}}
        return {"type": "template", "template": named | {"components": parts}}

    def _definition_if_shown(self, template: TemplateMessage) -> TemplateInfo | None:
        """A token that may send need not be one that may read templates."""
        try:
            return self._definition(template)
        except SendFailed as error:
            if error.remedy != "none":
                raise
            return None

    def _definition(self, template: TemplateMessage) -> TemplateInfo | None:
        account = self.settings.business_account_id or self._business_account()
        found = self._approved(account, f"&name={quote(template.name, safe='')}")
        wanted = template.name, template.language
        return next((one for one in found if (one.name, one.language) == wanted), None)

    def _approved(self, account: str, only: str = "") -> list[TemplateInfo]:
        path, after = f"{account}/message_templates?status=APPROVED&limit=250{only}", ""
        found: list[TemplateInfo] = []
        for _ in range(MAX_TEMPLATE_PAGES):
            page = self._call(path + after)
            found += map(templates.read, page.get("data", []))
            if "next" not in page.get("paging", {}):
                break
            after = "&after=" + quote(page["paging"]["cursors"]["after"], safe="")
        return found

    def _business_account(self) -> str:
        """A number's health names the account that it belongs to."""
        number = self._call(f"{self.settings.phone_number_id}?fields=health_status")
        for entity in number.get("health_status", {}).get("entities", []):
            if entity.get("entity_type") == "WABA":
                return quote(str(entity["id"]), safe="")
        raise SendFailed("set business_account_id, to tell which templates are marketing", "none")

    @property
    def _credentials(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.settings.access_token}"}

    def _upload(self, file: File) -> str:
        if not (kind := outbound.upload_type(file.mime_type)):
            raise SendFailed(f"WhatsApp takes no {file.mime_type}", "none")
        fields = {"messaging_product": "whatsapp", "type": kind}
        body = multipart({**fields, "file": (file.name, file.data, kind)})
        stored = self._call(f"{self.settings.phone_number_id}/media", *body)
        if "id" not in stored:
            raise SendFailed("the upload's answer has no id", "retry")
        return str(stored["id"])

    def _post(self, message: dict[str, Any]) -> dict[str, Any]:
        settings = self.settings
        message["messaging_product"] = "whatsapp"
        if settings.messaging_account_id:
            message["messaging_account_id"] = settings.messaging_account_id
        return self._call(f"{settings.phone_number_id}/messages", jsontext.dumps(message).encode())

    def _call(self, path: str, body: bytes | None = None, kind: str = JSON) -> dict[str, Any]:
        url = f"{self.settings.api_url.rstrip('/')}/{self.settings.api_version}/{path}"
        headers = self._credentials | ({"Content-Type": kind} if body else {})
        seconds = SEND_SECONDS if kind == JSON else TRANSFER_SECONDS
        request = Request("POST" if body else "GET", url, headers, body, seconds)
        status, answer = self.exchange(request, delivers=path.endswith("/messages"))
        if status != 200:
            raise errors.failure(status, answer)
        return answer
