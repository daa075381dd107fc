"""The one interface that a channel implements: parse in, render out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

from bot import jsontext
from bot.channels.events import Event, Inbound, Remedy
from bot.channels.templates import Mismatch, TemplateCache, TemplateInfo
from bot.definition.models.channels import ChannelSettings
from bot.outbound.client import Client, Request, TransportError
from bot.store.db.message_content import (
    Attachment,
    Binding,
    MediaReference,
    Option,
    TemplateMessage,
)
from bot.store.messaging.conversations import Conversation
from bot.store.messaging.files import File

Settings = TypeVar("Settings", bound=ChannelSettings)
MAX_OPTIONS = 10
SEND_SECONDS = 15
WHATSAPP_WINDOW_SECONDS = 24 * 3600
JSON = "application/json"


class OutboundMessage(Struct, omit_defaults=True):
    text: str  # with a file, its caption, which may be empty
    options: list[Option] = []  # with a template, they fill its own buttons
    options_label: str = ""  # for the button that opens a list, or shares the phone
    asks_phone: bool = False
    template: TemplateMessage | None = None
    markdown: bool = False  # the model wrote it
    file: Attachment | None = None  # with a template, its header
    bindings: dict[str, Binding] = {}  # by their options' ids


@dataclass(slots=True)
class Outgoing:
    address: str
    phone: str | None
    bubble: OutboundMessage
    reference: int  # the reply's own id, for the provider to hand back in its receipts
    file: File | None = None
    is_repeat: bool = False  # an earlier attempt may have arrived


@dataclass(slots=True)
class WebhookRequest:
    """A webhook request."""

    path: str
    query: str
    headers: Any
    body: bytes


class ProviderError(Exception):
    """A call to the provider failed. The message says why, and holds no credential."""


class FileTooLarge(ProviderError):
    pass


class SendFailed(ProviderError):
    """A message was refused or lost. `alarm`: the whole channel needs a person."""

    def __init__(
        self, reason: str, remedy: Remedy, wait: float | None = None, alarm: bool = False
    ) -> None:
        super().__init__(reason)
        self.reason, self.remedy, self.wait, self.alarm = reason, remedy, wait, alarm


@contextmanager
def preparing(template: TemplateMessage) -> Iterator[None]:
    """For the steps before a template is sent, when nothing can have left yet."""
    try:
        yield
    except Mismatch as error:
        raise SendFailed(f"the template {template.name} does not fit: {error}", "none") from None
    except SendFailed as error:
        if error.remedy == "doubt":
            raise SendFailed(error.reason, "retry") from None
        raise


class Channel(ABC, Generic[Settings]):
    """A provider's adapter. `settings` has its credentials filled in."""

    # How long after a customer's message free text may be sent.
    window_seconds = float("inf")
    # How long a send in doubt waits for a receipt before it is repeated; 0 if none ever comes.
    receipt_seconds: ClassVar[float] = 0
    # How often a send in doubt is repeated, where no receipt can show that the last one was lost.
    max_repeats: ClassVar[int] = 3
    # Without them, `fit` lists the options, and a typed number is taken for a tap.
    has_buttons: ClassVar[bool] = True
    # Whether it can reach a phone that has never written.
    writes_first: ClassVar[bool] = False
    # Whether a message that its webhook missed is lost, unless `received_between` finds it.
    needs_catch_up: ClassVar[bool] = False
    # The codes with which the provider says that too much is being sent.
    throttle_codes: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, name: str, settings: Settings, client: Client) -> None:
        self.name, self.settings, self.client = name, settings, client
        self.known_templates = TemplateCache()

    def window_ends(self, conversation: Conversation) -> float:
        """Returns the time after which only an approved template can be sent."""
        return conversation.inbound_at + self.window_seconds

    def handshake(self, query: Mapping[str, str]) -> str | None:
        """The answer to the provider's GET, if it is genuine."""
        return None

    def is_authentic(self, webhook: WebhookRequest) -> bool:
        return False

    def parse(self, webhook: WebhookRequest) -> Iterable[tuple[str | None, Event]]:
        """Each event with the account that it is for; None stands for this channel's own."""
        return ()

    def acknowledge(self, webhook: WebhookRequest) -> tuple[str, str]:
        """The body and type of the answer to a delivery that has been stored."""
        return "", "text/plain"

    def received_between(self, start: float, end: float) -> list[Inbound]:
        """Customers' messages, oldest first, from a provider that soon gives up on a webhook.

        Raises `ProviderError`.
        """
        return []

    def takes(self, mime_type: str) -> bool:
        """Whether a file of this type can be sent."""
        return True

    def fit(self, bubble: OutboundMessage) -> list[OutboundMessage]:
        """The bubble in as many parts as the provider's limits call for."""
        return [bubble]

    @abstractmethod
    def send(self, outgoing: Outgoing) -> str | None:
        """Sends one message. Returns the provider's id for it, or raises `SendFailed`."""

    def show_typing(self, address: str, provider_id: str) -> None:
        """Shows a typing indicator, if the provider has one. It never fails."""
        return

    def fetch_media(self, media: MediaReference) -> File:
        """Downloads the file of a customer's message. Raises `ProviderError`."""
        raise ProviderError("this channel has no media")

    def may_download(self, file_id: str, query: Mapping[str, str]) -> bool:
        """Whether this request for `/webhooks/<channel>/files/<id>` is the provider's."""
        return False

    def register(self, url: str) -> None:
        """Tells the provider where the webhook is. Raises `ProviderError`."""
        raise ProviderError(f"enter {url} in the provider's own console instead")

    def check(self) -> str:
        """Tries the credentials harmlessly. Returns whose they are, or raises `ProviderError`."""
        return self.name

    def templates(self) -> list[TemplateInfo]:
        """The approved templates that can be filled. Raises `ProviderError`."""
        return []

    def is_marketing(self, template: TemplateMessage) -> bool:
        """Where customers can stop marketing, the provider's word on it. Raises `SendFailed`."""
        return False

    def exchange(self, request: Request, delivers: bool = False) -> tuple[int, dict[str, Any]]:
        """Returns the provider's status and JSON object. `delivers`: the call sends a message."""
        try:
            response = self.client.send(request)
        except TransportError as error:
            if error.kind == "private_address":
                raise SendFailed("api_url is a private address", "hold", alarm=True) from None
            in_doubt = error.may_have_been_sent and delivers
            raise SendFailed(error.kind, "doubt" if in_doubt else "retry") from None
        try:
            answer = response.json()
        except jsontext.NotJson:
            answer = None
        return response.status, answer if isinstance(answer, dict) else {}
