"""On whose behalf a chain runs, and what they have consented to."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from bot.definition.catalog import Release
from bot.definition.formats import Place
from bot.outbound.client import Client
from bot.store.vault import Vault
from bot.tools.access import Access
from bot.tools.guard import Guard, Meter
from bot.tools.journal import Journal
from bot.tools.means import Means
from bot.tools.run import StepTrace


@dataclass
class Caller:
    release: Release
    client: Client
    vault: Vault
    guard: Guard
    journal: Journal
    place: Place
    phone: str | None
    access: Access
    before_attempt: Callable[[], None]
    bot: str
    means: Means
    preapproved: Collection[str] = ()
    verify_with: Collection[str] = ()
    consents: bool = False  # a person's or an API caller's explicit run approves its own writes
    vouches: bool = False  # a person answers for the customer's level
    person: str = ""  # the member of staff whose own connections it may use
    detailed: bool = False
    meter: Meter | None = None  # for one step's requests
    trace: list[StepTrace] = field(default_factory=list)
