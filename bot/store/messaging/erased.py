"""What outlives an erasure, as keyed hashes: recent messages' ids, and opt-outs.

The hashes have a key of their own, which is stored encrypted, so rotating the deployment's key
changes none of them.
"""

import hashlib
import hmac
import secrets
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, insert, or_, select

from bot import clock
from bot.store.content.vault import Vault
from bot.store.db.prepared import Prepared, insert_for
from bot.store.db.tables import erased_messages, erased_opt_outs, erasure_key, messages

# Providers deliver a message again for up to 7 days, and only its id shows that it is not new.
REDELIVERY_SECONDS = 8 * 86400
m, o = messages.c, erased_opt_outs.c

_sealed_key = select(erasure_key.c.sealed)
_KEY = Prepared(_sealed_key)
# One statement, so that an erasure cannot commit between its parts.
_SEEN = Prepared(
    select(
        exists()
        .where(m.channel == bindparam("channel"), m.provider_id == bindparam("provider_id"))
        .label("is_stored"),
        select(erased_messages).exists().label("any_erased"),
        _sealed_key.scalar_subquery().label("sealed"),
    )
)
_ERASED = Prepared(
    select(erased_messages).where(
        or_(*(erased_messages.c.digest == bindparam(name) for name in ("keyed", "plain")))
    )
)
_OPT_OUTS = Prepared(
    select(erased_opt_outs).where(
        (o.address_digest == bindparam("address")) | (o.phone_digest == bindparam("phone"))
    )
)


def is_redelivery(db: Connection, vault: Vault, channel: str, provider_id: str) -> bool:
    """Whether this message is stored, or was until an erasure."""
    seen = _SEEN.one(db, channel=channel, provider_id=provider_id)
    if seen.is_stored or not seen.any_erased:
        return bool(seen.is_stored)
    name = f"{channel} {provider_id}"
    keyed = seen.sealed and _digest(vault.unseal(seen.sealed), name)
    plain = hashlib.sha256(name.encode()).hexdigest()  # migration 0002 has no key
    return _ERASED.first(db, keyed=keyed, plain=plain) is not None


def keep_message_ids(db: Connection, vault: Vault, conversation_ids: Collection[int]) -> None:
    now, key = clock.now(), _key(db, vault)
    recent = select(m.channel, m.provider_id).where(
        m.conversation_id.in_(conversation_ids),
        m.author.in_(("customer", "phone_app")),
        m.created_at > now - REDELIVERY_SECONDS,
    )
    rows = [
        {"digest": _digest(key, f"{channel} {provider_id}"), "created_at": now}
        for channel, provider_id in db.execute(recent)
    ]
    if rows:
        db.execute(insert_for(db.dialect)(erased_messages).on_conflict_do_nothing(), rows)


def keep_opt_out(db: Connection, vault: Vault, conversation: Any, phone: str | None) -> None:
    """`phone` is in the one spelling by which `take_opt_outs` will be asked."""
    key = _key(db, vault)
    db.execute(
        insert(erased_opt_outs).values(
            channel=conversation.channel,
            address_digest=_digest(key, f"{conversation.channel} {conversation.address}"),
            phone_digest=phone and _digest(key, phone),
            opted_out=conversation.opted_out,
            no_marketing=conversation.no_marketing,
            marketing_at=conversation.marketing_at,
        )
    )


def take_opt_outs(
    db: Connection, vault: Vault, channel: str, address: str, phone: str | None
) -> list[Any]:
    """Those of this address or phone. Deletes the channel's own, which its conversation takes."""
    if not (stored := _KEY.first(db)):
        return []
    key = vault.unseal(stored.sealed)
    found = _OPT_OUTS.all(
        db, address=_digest(key, f"{channel} {address}"), phone=phone and _digest(key, phone)
    )
    if own := [one.id for one in found if one.channel == channel]:
        db.execute(delete(erased_opt_outs).where(o.id.in_(own)))
    return found


def opted_out_among(db: Connection, vault: Vault, phones: Collection[str]) -> set[str]:
    """Those of these canonical phones whose owners opted out before they were erased."""
    if not (stored := _KEY.first(db)):
        return set()
    key = vault.unseal(stored.sealed)
    named = {_digest(key, phone): phone for phone in phones}
    query = select(o.phone_digest).where(o.opted_out, o.phone_digest.in_(named))
    return {named[digest] for digest in db.scalars(query)}


def _key(db: Connection, vault: Vault) -> str:
    """The first erasure makes it."""
    new = insert_for(db.dialect)(erasure_key).values(id=1, sealed=vault.seal(secrets.token_hex(32)))
    db.execute(new.on_conflict_do_nothing())
    return vault.unseal(_KEY.one(db).sealed)


def _digest(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode(), "sha256").hex()
