"""The one interface that a channel implements: parse in, render out."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

from msgspec import Struct

from bot.channels.events import Event
from bot.definition.channels import ChannelSettings
from bot.outbound.client import Client

Settings = TypeVar("Settings", bound=ChannelSettings)
MAX_OPTIONS = 10


class Option(Struct, omit_defaults=True):
    id: str  # at most 64 bytes
    title: str


class Approved(Struct, omit_defaults=True):
    """A template that the provider has approved, which may be sent outside the window."""

    name: str
    language: str
    values: list[str] | dict[str, str] = []


class Bubble(Struct, omit_defaults=True):
    text: str
    options: list[Option] = []
    options_label: str = ""  # for the button that opens a list
    asks_phone: bool = False
    template: Approved | None = None
    markdown: bool = False  # the model wrote it


@dataclass(slots=True)
class Delivery:
    """A webhook request."""

    query: str
    headers: Any
    body: bytes


class SendFailed(Exception):
    """`remedy` says what can help.

    retry: it surely did not leave. doubt: it may have, so wait for a receipt first.
    hold: nothing leaves until a person mends the channel. none: it never will.
    """

    def __init__(
        self,
        reason: str,
        remedy: Literal["retry", "doubt", "hold", "none"],
        wait: float | None = None,
        alarm: bool = False,
    ) -> None:
        super().__init__(reason)
        self.reason, self.remedy, self.wait, self.alarm = reason, remedy, wait, alarm


class Channel(ABC, Generic[Settings]):
    """`settings` has its credentials filled in."""

    # How long after a customer's message free text may be sent.
    window_seconds: ClassVar[float] = float("inf")

    def __init__(self, name: str, settings: Settings, client: Client) -> None:
        self.name, self.settings, self.client = name, settings, client

    def handshake(self, query: Mapping[str, str]) -> str | None:
        """The answer to the provider's GET, if it is genuine."""
        return None

    def is_authentic(self, delivery: Delivery) -> bool:
        return False

    def parse(self, delivery: Delivery) -> Iterator[tuple[str | None, Event]]:
        """Each event with the account that it is for; None stands for this channel's own."""
        return iter(())

    def fit(self, bubble: Bubble) -> list[Bubble]:
        """The bubble in as many parts as the provider's limits call for."""
        return [bubble]

    @abstractmethod
    def send(self, address: str, phone: str | None, bubble: Bubble, reference: int) -> str | None:
        """Returns the provider's id for the message, or raises `SendFailed`."""

    def show_typing(self, address: str, provider_id: str) -> None:
        """Best effort, where the provider has an indicator."""
        return
