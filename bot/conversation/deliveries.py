"""A webhook request kept with an item of it that could not be read, to be read again later."""

from dataclasses import replace
from wsgiref.headers import Headers

from bot import jsontext
from bot.channels.base import Delivery
from bot.channels.events import Unreadable
from bot.store.vault import Vault

MAX_KEPT_BYTES = 1_000_000
_read = jsontext.reader(Delivery)


def keep(vault: Vault, delivery: Delivery, unreadable: list[Unreadable]) -> None:
    """Encrypted, since it holds the provider's signature and perhaps a customer's secret."""
    if 0 < len(unreadable) * len(delivery.body) <= MAX_KEPT_BYTES:
        sealed = vault.seal(jsontext.dumps(replace(delivery, headers=dict(delivery.headers))))
        for event in unreadable:
            event.delivery = sealed


def kept(vault: Vault, sealed: str) -> Delivery:
    delivery = _read(vault.unseal(sealed))
    return replace(delivery, headers=Headers(list(delivery.headers.items())))
