"""The strikes and typed accounts of all the site chats that come from one network."""

from bot.definition.models.channels import WebSettings
from bot.store.accounts import attempts
from bot.store.db.database import Connection
from bot.tools.context import RunContext
from bot.tools.identity import networks
from bot.tools.identity.levels import LOCKOUT_SECONDS, TYPED_ACCOUNT_SECONDS


class NetworkGuesses:
    """Counts nothing on other channels, where a new conversation takes a new number."""

    def __init__(self, context: RunContext) -> None:
        self._lease = context.journal.lease
        self._strikes: dict[str, int] = {}
        self._accounts: dict[str, int] = {}
        conversation = self._lease.conversation
        settings = context.release.definition.channels.get(conversation.channel)
        if isinstance(settings, WebSettings) and not (context.vouches or context.writes_approved):
            # Strangers must not use up the tries of a portal's users.
            whose = f"{conversation.channel}\n{'portal' if conversation.portal else 'anonymous'}"
            near = conversation.networks
            self._strikes = networks.limits(near, f"strikes\n{whose}", settings.strikes_per_address)
            self._accounts = networks.limits(near, f"typed\n{whose}", settings.accounts_per_address)

    def take(self, accounts: list[str]) -> bool:
        """Takes a strike and a place for each account. False if there is no room for them all."""
        return not self._strikes or self._lease.write(self._take, accounts)

    def give_back(self, accounts: list[str], strike: bool) -> None:
        if self._strikes and (accounts or strike):
            self._lease.write(self._give_back, accounts, strike)

    def strike(self) -> None:
        """For a wrong code, which is never refused: it has its own few tries."""
        for source in self._strikes:
            self._lease.write(attempts.count, source, LOCKOUT_SECONDS)

    def _take(self, db: Connection, accounts: list[str]) -> bool:
        if not attempts.take(db, self._strikes, LOCKOUT_SECONDS):
            return False
        has_room = True
        for account in accounts:
            for source, most in self._accounts.items():
                if attempts.count(db, f"{source}\n{account}", TYPED_ACCOUNT_SECONDS) == 1:
                    has_room &= attempts.count(db, source, TYPED_ACCOUNT_SECONDS) <= most
        if not has_room:
            self._give_back(db, accounts, strike=True)
        return has_room

    def _give_back(self, db: Connection, accounts: list[str], strike: bool) -> None:
        if strike:
            attempts.give_back(db, *self._strikes)
        for account in accounts:
            for source in self._accounts:
                own = f"{source}\n{account}"
                is_only_one = attempts.made(db, own) == 1
                attempts.give_back(db, own, *[source] * is_only_one)
