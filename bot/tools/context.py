"""The context of a run: whom it is for, what they have approved, and the services it uses."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from bot.definition.templating.formats import Region
from bot.definition.versions.catalog import Release
from bot.outbound.client import Client
from bot.store.content.vault import Vault
from bot.tools.identity.levels import Identity
from bot.tools.journal import Journal
from bot.tools.limits.limiter import Limiter, Meter
from bot.tools.protocols import BuiltinServices
from bot.tools.run import StepTrace


@dataclass
class RunContext:
    release: Release
    client: Client
    vault: Vault
    limiter: Limiter
    journal: Journal
    region: Region
    phone: str | None
    identity: Identity
    before_attempt: Callable[[], None]
    bot: str
    services: BuiltinServices
    preapproved: Collection[str] = ()
    just_written: Collection[str] = ()  # fingerprints of writes not to make again
    verify_with: Collection[str] = ()
    writes_approved: bool = (
        False  # a person's or an API caller's explicit run approves its own writes
    )
    vouches: bool = False  # a person answers for the customer's level
    person: str = ""  # the member of staff whose own connections it may use
    detailed: bool = False
    fails_fast: bool = False  # its caller would rather hear at once of a write that could not leave
    is_preview: bool = False  # a reply's files are named, and not fetched
    # For one step's requests.
    meter: Meter | None = None
    may_retry: bool = True
    trace: list[StepTrace] = field(default_factory=list)
