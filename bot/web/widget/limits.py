"""How much a visitor, and their network, may ask of the site chat."""

from ipaddress import ip_network

from flask import request

from bot import clock
from bot.channels.web.channel import WebChannel
from bot.conversation.visitor_allowance import DAY_SECONDS, PROXY, report_proxy
from bot.services import Services
from bot.store.accounts import attempts, users
from bot.store.db.database import Connection
from bot.store.ops import incidents
from bot.store.redis.rate_limit import Rates
from bot.tools.identity import networks
from bot.web.chat_api import refuse
from bot.web.proxies import client_address
from bot.web.widget.visitors import Visitor

# Many people may share an address, such as an office's or a mobile network's.
REQUESTS_PER_ADDRESS = 3000  # in a minute
VISITORS_AT_FULL_RATE = 10
FILES_PER_VISITOR, FILES_PER_ADDRESS = 10, 50  # in a day


class Limits:
    """Each public method but `networks` counts the current request, or refuses it."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._rates = Rates(services.wakeup.redis if services.settings.redis_url else None)

    def networks(self) -> str:
        return networks.around(self._address())

    def request(self) -> None:
        self._by_minute(self._shared("widget", REQUESTS_PER_ADDRESS))

    def message(self, channel: WebChannel, visitor: Visitor) -> None:
        most = channel.settings.messages_per_visitor
        shared = {} if visitor.user else self._shared(channel.name, most * VISITORS_AT_FULL_RATE)
        self._by_minute({f"{channel.name}:{visitor.address}": most} | shared)

    def new_chat(self, channel: WebChannel) -> None:
        limits = self._shared(f"chats\n{channel.name}", channel.settings.chats_per_address)
        address, is_forwarded = self._address(), "X-Forwarded-For" in request.headers
        is_peer = address == client_address(request, [])

        def take(db: Connection) -> bool:
            has_room = attempts.take(db, limits, DAY_SECONDS)
            if not is_peer:
                incidents.settle(db, "channel_alarm", f"{channel.name}:{PROXY}")
            elif (is_forwarded or not has_room) and address and ip_network(address).is_private:
                report_proxy(db, channel.name, address)
            return has_room

        if not self._services.database.write(take):
            refuse(429, "too_many_chats")

    def file(self, visitor: Visitor) -> None:
        shared = {} if visitor.user else self._shared("files", FILES_PER_ADDRESS)
        limits = {f"files\n{visitor.address}": FILES_PER_VISITOR} | shared
        if not self._services.database.write(attempts.take, limits, DAY_SECONDS):
            refuse(429, "too_many_files")

    def _by_minute(self, limits: dict[str, int]) -> None:
        for who, most in limits.items():
            # As a digest, since Redis holds no customer data.
            if self._rates.count(users.digest(who), int(clock.now()) // 60) > most:
                refuse(429, "too_fast")

    def _shared(self, what: str, most: int) -> dict[str, int]:
        return networks.limits(self.networks(), what, most)

    def _address(self) -> str:
        return client_address(request, self._services.settings.trusted_proxies)
