"""What built-ins use that the layers above this one own."""

from typing import TYPE_CHECKING, Any, Protocol

from bot.channels.base import Channel

if TYPE_CHECKING:
    from bot.knowledge.library import Library


class MediaFailed(Exception):
    """`refused`: the provider will not take this input, so trying again cannot help."""

    def __init__(self, reason: str, refused: bool = False) -> None:
        super().__init__(reason)
        self.refused = refused


class Painter(Protocol):
    def draw(self, prompt: str, size: str) -> bytes: ...


class Means(Protocol):
    @property
    def library(self) -> "Library": ...

    @property
    def media(self) -> Painter | None: ...

    def channels(self, version: int | None = None) -> dict[str, Channel[Any]]: ...
