"""The ways in which a run can stop. Callers turn these into words."""

from typing import Any, Literal

from msgspec import Struct

from bot.channels.base import OutboundMessage
from bot.definition.models.fields import Level
from bot.text.i18n import Text
from bot.tools.run import Run


class _Outcome(Struct, tag=True):
    tool: str  # the step at which the run stopped


class Done(_Outcome):
    """The tool ran. `reply` is empty if it has none, or if it failed after a successful write."""

    result: Any
    reply: list[OutboundMessage]
    reply_error: Text | None = None
    next: Run | None = None  # what is to start after the reply


class NeedsValue(_Outcome):
    name: str
    question: str | None
    why: str = ""  # the value that was given could not be taken


class NeedsChoice(_Outcome):
    labels: list[str]
    question: str | None = None


class NeedsCode(_Outcome):
    was_wrong: bool = False


class NeedsLevel(_Outcome):
    level: Level


class NeedsPhone(_Outcome):
    pass


class NeedsApproval(_Outcome):
    by: Literal["customer", "agent"]
    text: str | None  # the tool's own `confirm`
    values: dict[str, str]


class Refused(_Outcome):
    """One of the tool's `refuse` rules applies."""

    text: str
    about: list[str] = []  # the parameters and the prerequisites that the rule rests on


class Declined(_Outcome):
    """This customer may not run it now. `why` is a key of the bot's texts."""

    why: Literal["locked", "not_verified", "other_account", "repeated", "withdrawn"]


class Failed(_Outcome):
    """The step changed nothing. `definite` means that the API said no, rather than breaking."""

    key: str
    reason: Text
    definite: bool = False
    text: str | None = None  # from `on_error`

    @property
    def text_keys(self) -> tuple[str, ...]:
        """The keys of `on_error` that name this very failure, the closest first."""
        return (self.key, "not_found") if self.key == "404" else (self.key,)


class Unknown(_Outcome):
    """A write may or may not have happened."""


class Pending(Unknown):
    """An idempotent write met an outage, and is to be tried again under the same key.

    It is the run's own if the run is still `writing`, and otherwise an earlier request's.
    """

    reason: Text = ""


# The run waits for something, and can be advanced again once it has it.
Need = NeedsValue | NeedsChoice | NeedsCode | NeedsLevel | NeedsPhone | NeedsApproval
Outcome = Done | Need | Refused | Declined | Failed | Unknown


def name_of(outcome: Outcome) -> str:
    return type(outcome).__name__.lower().replace("needs", "needs_")


class Stopped(Exception):
    """Carries an outcome out of a chain."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
