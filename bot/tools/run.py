"""One request for a tool, with all that is needed to resume it later."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from bot import jsontext
from bot.store.content.vault import Vault
from bot.text.i18n import Text


class Choosing(Struct):
    tool: str
    items: list[Any]
    labels: list[str]
    picked: int | None = None


class Challenge(Struct, omit_defaults=True):
    """A one-time code on its way to the customer."""

    tool: str
    code: str  # sealed
    expires: float
    tries_left: int
    sent: bool = False
    result: Any = None
    typed: str | None = None  # sealed


class Task(Struct, omit_defaults=True):
    """How far a `model.task` has got."""

    epoch: int
    talk: list[dict[str, Any]]
    calls: int = 0
    inputs: dict[str, Any] = {}  # of the call under way
    results: dict[str, Any] = {}  # each tool's latest
    written: dict[str, str] = {}  # what the model was told of each write, by its tool and values


class Run(Struct, omit_defaults=True):
    tool: str
    inputs: dict[str, Any] = {}
    sealed: dict[str, str] = {}  # sensitive inputs, encrypted
    bound: list[str] = []  # inputs that a button or a `next` rule gave
    picks: dict[str, str] = {}  # the label picked for each `choose` step
    results: dict[str, Any] = {}
    # What requests are built from stays as an approval card showed it.
    now: float = 0
    phone: str | None = None
    customer: Any = None
    epoch: int = 0
    approved: list[str] = []
    keys: dict[str, str] = {}  # each write's Idempotency-Key, from before it starts
    writing: str | None = None
    conflicts: int = 0  # the 409s that its writes have met while in doubt
    fingerprint: str = ""  # the same for the same write, asked for twice
    choosing: Choosing | None = None
    challenge: Challenge | None = None
    cookies: str | None = None  # sealed: what the APIs set during this run
    other_account: bool = False  # the inputs named an account that is not the pinned one
    # For `schedule_action`: see `scheduling`.
    due_at: float = 0
    scheduler: "Run | None" = None
    prepared: "Run | None" = None
    # For `model.task`: see `builtins.model_task`.
    tasks: dict[str, Task] = {}
    calling: str = ""  # the task whose call is under way
    caller: "Run | None" = None

    def become(self, other: "Run") -> None:
        """Makes this a copy of `other` in place, since whoever runs it stores this very object."""
        for field in self.__struct_fields__:
            setattr(self, field, getattr(other, field))

    def supply(self, name: str, value: Any, vault: Vault | None = None) -> None:
        """Gives a parameter its value. With `vault`, it is kept encrypted."""
        if vault:
            self.sealed[name] = vault.seal(jsontext.dumps(value))
        else:
            self.inputs[name] = value

    def afresh(
        self,
        inputs: Mapping[str, Any] | None = None,
        picks: Mapping[str, str | None] | None = None,
        without: str = "",
    ) -> "Run":
        """The same request with these changes, and with nothing of it done yet."""
        run = Run(self.tool, {**self.inputs, **(inputs or {})}, dict(self.sealed), self.bound)
        both = {**self.picks, **(picks or {})}
        run.picks = {tool: label for tool, label in both.items() if label is not None}
        run.caller = self.caller
        run.inputs = {name: one for name, one in run.inputs.items() if one is not None}
        run.inputs.pop(without, None)
        run.picks.pop(without, None)
        return run

    def choose(self, index: int) -> bool:
        """Picks an item of the list that the run waits on. Returns whether there is one."""
        if not self.choosing or not 0 <= index < len(self.choosing.items):
            return False
        self.choosing.picked = index
        return True

    def enter_code(self, code: str, vault: Vault) -> None:
        if self.challenge:
            self.challenge.typed = vault.seal("".join(code.split()))


class StepTrace(Struct, omit_defaults=True):
    tool: str
    ms: int
    attempts: list[str]
    error: Text | None = None
    detail: dict[str, Any] | None = None  # request, response and result, for a test run
    tokens: int | None = None  # if it is a task's call to the model
