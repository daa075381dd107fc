"""The WhatsApp Cloud API channel."""

import contextlib
import hmac
import re
from collections.abc import Iterator, Mapping
from typing import Any

from bot import jsontext
from bot.channels.base import Bubble, Channel, Delivery, SendFailed
from bot.channels.events import Event
from bot.channels.whatsapp import errors, inbound, outbound
from bot.definition.channels import WhatsAppSettings
from bot.outbound.client import NoAnswer, Request, Response

SEND_SECONDS = 15


class WhatsAppChannel(Channel[WhatsAppSettings]):
    window_seconds = 24 * 3600

    def handshake(self, query: Mapping[str, str]) -> str | None:
        token = query.get("hub.verify_token", "").encode()
        genuine = hmac.compare_digest(token, self.settings.verify_token.encode())
        return (
            query.get("hub.challenge") if genuine and query.get("hub.mode") == "subscribe" else None
        )

    def is_authentic(self, delivery: Delivery) -> bool:
        digest = hmac.digest(self.settings.app_secret.encode(), delivery.body, "sha256").hex()
        signature = delivery.headers.get("X-Hub-Signature-256", "")
        return hmac.compare_digest(signature.encode(), f"sha256={digest}".encode())

    def parse(self, delivery: Delivery) -> Iterator[tuple[str | None, Event]]:
        return inbound.parse(delivery.body)

    def fit(self, bubble: Bubble) -> list[Bubble]:
        return outbound.fit(bubble)

    def send(self, address: str, phone: str | None, bubble: Bubble, reference: int) -> str | None:
        if phone and self.settings.test_number:
            phone = re.sub(r"^(?:(52)1|(54)9)(?=\d{10}$)", r"\1\2", phone)
        # Without the +, Meta may put the business's own country code in front.
        recipient = {"to": f"+{phone}"} if phone else {"recipient": address}
        message = {"recipient_type": "individual", **recipient, **outbound.render(bubble)}
        try:
            response = self._post(message | {"biz_opaque_callback_data": f"outbox:{reference}"})
        except NoAnswer as error:
            if error.trouble == "private_address":
                raise SendFailed("api_url is a private address", "hold", alarm=True) from None
            raise SendFailed(error.trouble, "doubt" if error.left else "retry") from None
        try:
            body = response.json()
        except jsontext.NotJson:
            body = None
        if response.status != 200:
            raise errors.failure(response.status, body)
        try:
            return str(body["messages"][0]["id"])
        except (TypeError, LookupError):
            raise SendFailed("the answer has no message id", "doubt") from None

    def show_typing(self, address: str, provider_id: str) -> None:
        typing = {"status": "read", "message_id": provider_id, "typing_indicator": {"type": "text"}}
        with contextlib.suppress(NoAnswer):
            self._post(typing)

    def _post(self, message: dict[str, Any]) -> Response:
        settings = self.settings
        message["messaging_product"] = "whatsapp"
        if settings.messaging_account_id:
            message["messaging_account_id"] = settings.messaging_account_id
        base = f"{settings.api_url.rstrip('/')}/{settings.api_version}"
        headers = {
            "Authorization": f"Bearer {settings.access_token}",
            "Content-Type": "application/json",
        }
        url, body = f"{base}/{settings.phone_number_id}/messages", jsontext.dumps(message).encode()
        return self.client.send(Request("POST", url, headers, body, SEND_SECONDS))
