"""What a site's visitors share with their network. A new chat is free; a new network is not."""

from ipaddress import IPv6Network

from bot.store.accounts.users import digest

# A subscriber may hold every /64 of a /48, and a mobile carrier puts many people in one.
WIDE_PREFIX, WIDE_SHARES = 48, 4


def around(address: str) -> str:
    """The digests of an IPv4 address, or of an IPv6 /64 and its /48."""
    wide = [IPv6Network(address).supernet(new_prefix=WIDE_PREFIX)] if ":" in address else []
    return " ".join(digest(str(one)) for one in (address, *wide))


def limits(networks: str | None, what: str, most: int) -> dict[str, int]:
    """The count that each of these networks keeps of `what`, and its limit."""
    shares = zip((networks or "").split(), (1, WIDE_SHARES), strict=False)
    return {f"{what}\n{network}": most * share for network, share in shares}
