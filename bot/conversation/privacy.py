"""A customer's right to see all that is stored about them, and to have it erased."""

import re
from typing import Any

from bot import jsontext
from bot.conversation import contacts, deliveries
from bot.conversation.services import Services
from bot.definition.parameters import MASK
from bot.store import audit, customers, incidents
from bot.store.conversations import Conversation
from bot.store.database import Connection
from bot.store.incidents import Incident
from bot.store.vault import Vault

MIN_MENTION = 7  # a shorter address could turn up in anybody's message by chance


class Refusal(Exception):
    """Nothing was read or changed. The message is `no_customer` or `write_in_doubt`."""


def spellings(typed: str) -> set[str]:
    """A provider's user id, or a phone with its country code, however it is punctuated."""
    typed = typed.strip()
    if not re.fullmatch(r"[0-9+().\s\-\u2010-\u2015\u202a-\u202e]+", typed):
        return {typed}
    number = re.sub(r"[^0-9]", "", typed).removeprefix("00")
    forms = {number, *contacts.spellings(number)}
    return {typed, *forms, *(f"+{form}" for form in forms)}


def export(services: Services, who: str, person: str) -> str:
    """As JSON. Files are in Base64, and what is stored encrypted stays so."""

    def read(db: Connection) -> dict[str, Any]:
        found, strays = _everything(db, services.vault, who)
        return {
            "conversations": [one._asdict() | customers.rows_of(db, one.id) for one in found],
            "unreadable_items": [
                one.detail["item"] for one, names in strays if _has(one.detail["item"], names)
            ],
        }

    data = services.database.read(read)
    services.database.write(_record, person, "export", [one["id"] for one in data["conversations"]])
    return jsontext.dumps(data)


def erase(services: Services, who: str, person: str) -> int:
    """Returns the number of conversations."""
    found, strays = services.database.read(_everything, services.vault, who)
    ids = [conversation.id for conversation in found]

    def change(db: Connection) -> None:
        if customers.has_write_in_doubt(db, ids):
            raise Refusal("write_in_doubt")
        for incident, names in strays:
            if _has(incident.detail["item"], names):
                incidents.close(db, incident)
            else:  # another customer's item, which only came in the same request
                incidents.amend(db, incident, delivery=None)
        customers.erase(db, ids, MASK)
        _record(db, person, "erase", ids)

    services.database.write(change)
    customers.scrub(services.database)
    return len(ids)


def _everything(
    db: Connection, vault: Vault, who: str
) -> tuple[list[Conversation], list[tuple[Incident, set[str]]]]:
    """Their conversations, and the unreadable items that name them, which belong to none."""
    names = spellings(who)
    found = customers.known_by(db, names)
    names |= {name for one in found for name in (one.phone, one.address) if name}
    names = {name for name in names if len(name) >= MIN_MENTION}
    strays = []
    for incident in incidents.unsettled(db, ["unreadable_item"]):
        sealed = incident.detail.get("delivery")
        body = deliveries.kept(vault, sealed).body.decode("latin-1") if sealed else ""
        if _has(f"{incident.detail['item']} {body}", names):
            strays.append((incident, names))
    if not found and not strays:
        raise Refusal("no_customer")
    return found, strays


def _has(text: str, names: set[str]) -> bool:
    return any(re.search(rf"(?<![0-9]){re.escape(name)}(?![0-9])", text) for name in names)


def _record(db: Connection, person: str, verb: str, ids: list[int]) -> None:
    audit.record(db, person, f"customer.{verb}", " ".join(f"#{one}" for one in ids))
