"""The Twilio channel: WhatsApp or SMS, by how its number is written."""

import base64
import contextlib
import hmac
import time
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from bot import clock, jsontext
from bot.channels import links, numbering
from bot.channels.base import (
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
from bot.channels.events import Event, Inbound
from bot.channels.markdown import without_markdown
from bot.channels.media import download, is_providers
from bot.channels.payload_fields import MALFORMED
from bot.channels.splitting import in_parts
from bot.channels.templates import TemplateInfo
from bot.channels.twilio import errors, inbound, signing, templates
from bot.channels.twilio.templates import ContentInfo
from bot.definition.models.channels import TWILIO_WHATSAPP, TwilioSettings
from bot.outbound.client import Client, Request
from bot.store.db.message_content import Attachment, MediaReference, TemplateMessage
from bot.store.messaging.files import File

TEXT_LIMIT, CAPTION_LIMIT = 1600, 1024
LINK_SECONDS = 24 * 3600
PAGE_SIZE = 1000


class TwilioChannel(Channel[TwilioSettings]):
    receipt_seconds = 30
    has_buttons = False
    writes_first = True
    needs_catch_up = True
    throttle_codes = frozenset(errors.THROTTLED)

    def __init__(self, name: str, settings: TwilioSettings, client: Client) -> None:
        super().__init__(name, settings, client)
        self._webhook = f"{settings.public_url.rstrip('/')}/webhooks/{name}"
        self._account = f"{settings.api_url.rstrip('/')}/2010-04-01/Accounts/{settings.account_sid}"
        self._prefix = TWILIO_WHATSAPP if settings.number.startswith(TWILIO_WHATSAPP) else ""
        if self._prefix:
            self.window_seconds = WHATSAPP_WINDOW_SECONDS

    def is_authentic(self, webhook: WebhookRequest) -> bool:
        return signing.is_signed(self.settings, webhook)

    def parse(self, webhook: WebhookRequest) -> Iterable[tuple[str | None, Event]]:
        return inbound.parse(webhook)

    def acknowledge(self, webhook: WebhookRequest) -> tuple[str, str]:
        return "<Response/>", "text/xml"

    def received_between(self, start: float, end: float) -> list[Inbound]:
        bounds = {"DateSent>": start, "DateSent<": end}
        query = {name: time.strftime("%FT%TZ", time.gmtime(at)) for name, at in bounds.items()}
        found: list[Inbound] = []
        for item in self._listed("Messages", "messages", To=self.settings.number, **query):
            # One that cannot be read must not keep the others from their answers.
            with contextlib.suppress(*MALFORMED):
                if item["direction"] == "inbound" and start <= inbound.time_of(item) <= end:
                    found[:0] = inbound.from_list(item, self._files_of(item))
        return sorted(found, key=lambda message: message.sent_at)

    def fit(self, bubble: OutboundMessage) -> list[OutboundMessage]:
        if bubble.template:
            return [bubble]
        bold = "*" if self._prefix else ""
        text = without_markdown(bubble.text, bold) if bubble.markdown else bubble.text
        bubble = links.written_out(bubble, text)
        if bubble.options:
            bubble.text = (bubble.text + numbering.listed(bubble.options)).lstrip()
        # Beside any other file, Twilio drops the text.
        is_image = bubble.file and bubble.file.mime_type in ("image/jpeg", "image/png")
        return in_parts(bubble, TEXT_LIMIT, TEXT_LIMIT, CAPTION_LIMIT if is_image else 0)

    def send(self, outgoing: Outgoing) -> str:
        bubble = outgoing.bubble
        form = {
            "From": self.settings.number,
            "To": self._prefix + (f"+{outgoing.phone}" if outgoing.phone else outgoing.address),
            "StatusCallback": f"{self._webhook}?reply={outgoing.reference}",
        }
        if bubble.template:
            with preparing(bubble.template):
                form |= self._filled(bubble.template, bubble)
        else:
            form |= {"Body": bubble.text} if bubble.text else {}
            form |= {"MediaUrl": self._link_to(bubble.file)} if bubble.file else {}
        sent = self._call(f"{self._account}/Messages.json", form, delivers=True)
        if "sid" not in sent:
            raise SendFailed("the answer has no message id", "doubt")
        return str(sent["sid"])

    def may_download(self, file_id: str, query: Mapping[str, str]) -> bool:
        until = query.get("until", "")
        proof = self._proof(file_id, until).encode()
        is_ours = hmac.compare_digest(query.get("proof", "").encode(), proof)
        return is_ours and int(until) > clock.now()

    def show_typing(self, address: str, provider_id: str) -> None:
        if self._prefix:
            form = {"channel": "whatsapp", "messageId": provider_id}
            with contextlib.suppress(ProviderError):
                self._call(f"{self._host('messaging')}/v2/Indicators/Typing.json", form)

    def fetch_media(self, media: MediaReference) -> File:
        if not is_providers(media.id, self.settings.api_url, "twilio.com"):
            raise ProviderError("the file is not on one of Twilio's hosts")
        return download(self.client, media.id, self._credentials, media)

    def check(self) -> str:
        account = self._call(f"{self._account}.json")
        if account.get("status", "active") != "active":
            raise ProviderError(f"the account is {account['status']}")
        return str(account.get("friendly_name") or self.name)

    def templates(self) -> list[TemplateInfo]:
        return [one for one in map(self._definition, self.settings.templates) if one.is_fillable]

    def _files_of(self, item: dict[str, Any]) -> list[MediaReference]:
        if not int(item.get("num_media") or 0):
            return []
        path = f"Messages/{quote(item['sid'], safe='')}/Media"
        return [
            MediaReference(f"{self._account}/{path}/{one['sid']}", one["content_type"])
            for one in self._listed(path, "media_list")
        ]

    def _listed(self, path: str, key: str, **filters: str) -> Iterator[Any]:
        query = urlencode({**filters, "PageSize": PAGE_SIZE})
        while query:
            page = self._call(f"{self._account}/{path}.json?{query}")
            if not isinstance(page.get(key), list):
                raise ProviderError(f"the answer has no {key}")
            yield from page[key]
            query = urlsplit(page.get("next_page_uri") or "").query

    def _host(self, product: str) -> str:
        return self.settings.api_url.rstrip("/").replace("//api.", f"//{product}.")

    @cached_property
    def _credentials(self) -> dict[str, str]:
        pair = f"{self.settings.account_sid}:{self.settings.auth_token}"
        return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}

    def _proof(self, file_id: str, until: str) -> str:
        signed = f"file {file_id} {until}".encode()
        return hmac.digest(self.settings.auth_token.encode(), signed, "sha256").hex()

    def _link_to(self, file: Attachment) -> str:
        until = str(int(clock.now()) + LINK_SECONDS)
        proof = urlencode({"until": until, "proof": self._proof(file.id, until)})
        return f"{self._webhook}/files/{file.id}?{proof}"

    def _definition(self, name: str) -> ContentInfo:
        content = self._call(f"{self._host('content')}/v1/Content/{self.settings.templates[name]}")
        return templates.read(name, content, f"{self._webhook}/files", bool(self._prefix))

    def _filled(self, template: TemplateMessage, bubble: OutboundMessage) -> dict[str, str]:
        if not (sid := self.settings.templates.get(template.name)):
            raise SendFailed(f"the channel's `templates` has no {template.name}", "none")
        values = templates.by_number(template)
        if bubble.options or bubble.file or template.header is not None:
            info = self.known_templates.get(sid, lambda: self._definition(template.name))
            assert isinstance(info, ContentInfo)
            file_url = self._link_to(bubble.file) if bubble.file else None
            values = templates.variables(bubble, info, file_url)
        return {"ContentSid": sid, "ContentVariables": jsontext.dumps(values)}

    def _call(
        self, url: str, form: dict[str, str] | None = None, delivers: bool = False
    ) -> dict[str, Any]:
        request = Request("GET", url, self._credentials, timeout=SEND_SECONDS)
        if form:
            request.method, request.body = "POST", urlencode(form).encode()
            request.headers = {
                "Content-Type": "application/x-www-form-urlencoded",
                **request.headers,
            }
        status, answer = self.exchange(request, delivers)
        if status not in (200, 201):
            raise errors.failure(status, answer.get("code"), answer.get("message"))
        return answer
