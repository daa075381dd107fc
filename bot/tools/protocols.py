"""The interfaces through which built-ins use services of the layers above."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from bot.channels.base import Channel
from bot.definition.models.tools import Parameter
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.templating.formats import Region

if TYPE_CHECKING:
    from bot.knowledge.library import Library

FINISH = "finish_task"  # the call with which the model ends a task


class MediaFailed(Exception):
    """Sound or a picture failed. `refused` means that trying again cannot help."""

    def __init__(self, reason: str, refused: bool = False) -> None:
        super().__init__(reason)
        self.refused = refused


class ImageGenerator(Protocol):
    def draw(self, prompt: str, size: str) -> bytes: ...


class TaskFailed(Exception):
    """The model did not answer."""


class TaskModel(Protocol):
    def ask(
        self,
        talk: list[dict[str, Any]],
        tools: Sequence[ResolvedTool],
        returns: Mapping[str, Parameter],
        region: Region,
    ) -> tuple[dict[str, Any], int]: ...


class BuiltinServices(Protocol):
    @property
    def task_model(self) -> TaskModel | None: ...

    @property
    def library(self) -> "Library": ...

    @property
    def media(self) -> ImageGenerator | None: ...

    def channels(self, version: int | None = None) -> dict[str, Channel[Any]]: ...
