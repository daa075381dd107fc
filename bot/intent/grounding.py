"""The model's own text is sent only if its figures and links come from somewhere."""

import re
from collections.abc import Iterable
from decimal import Decimal

from bot.intent.wording import conventions, plain

_LINK = re.compile(
    r"(?i:https?://|www\.)[^\s<>\"'\])]+|"
    r"(?<![\w.+-])(?:[\w.+-]+@)?(?:[A-Za-z0-9-]+\.)+(?:[a-z]{2,24}|(?i:com|net|org|mx|br|co|ly))\b"
    r"(?:/[^\s<>\"'\])]*)?"
)
_FIGURE = re.compile(r"(?<![^\W_])(?:[^\W_]|(?<=\d)[.,](?=\d)|(?<=[^\W_])-(?=[^\W_]))+")
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)*")
_LIST_MARK = re.compile(r"^\s*\d{1,2}[.)] ", re.MULTILINE)
_CURRENCY = r"pesos?|d[oó]lares|dollars?|reais|soles|euros?|mxn|usd|cop|ars|brl|clp|pen|eur"
_MONEY_BEFORE = re.compile(
    rf"([$€£]|s/\.?|\b({_CURRENCY}|debes?|deves?|owe|saldo|total|adeudo|monto|valor|cuesta|custa|"
    r"costs?|precio|pre[cç]o|price|balance|descuento|desconto|discount|pagar[aá]?s?|pay)\b"
    r"(\W+(es|de|é|is|of|solo|only))*)[\s:*_]*$",
    re.IGNORECASE,
)
_MONEY_AFTER = re.compile(rf"[\s*_]*([%$€£]|({_CURRENCY}|mil)\b)", re.IGNORECASE)
_SCALE = re.compile(r" (mil|thousand|mill[oó]n(?:es)?|milh(?:ão|ões)|million)\b", re.IGNORECASE)
_IN_WORDS = re.compile(
    r"\b(\w*cient[oa]s|\w*(?:cent|zent|hent|nient)os|cien|cem|mil|millones|veinte|\w+(?:e|i)nta|"
    r"diez|quince|hundred|thousand|ten|\w+ty) (?:de )?(?:pesos|dolares|dollars|reais|soles|euros)\b"
)


def ungrounded(text: str, trusted: Iterable[str], said: Iterable[str]) -> list[str]:
    """What in `text` has no source.

    Amounts and links must be in `trusted` (instructions and results); codes may also be in `said`.
    """
    trusted_text = "\n".join(trusted)
    links = set(_links(trusted_text))
    amounts = _meanings(trusted_text)
    codes = amounts | _meanings("\n".join(said))
    loose = [link for link in _LINK.findall(text) if _link_key(link) not in links]
    rest = _LIST_MARK.sub("", _LINK.sub(" ", text))
    for figure in _FIGURE.finditer(rest):
        token = figure[0]
        if not re.search(r"\d", token):
            continue
        is_amount = (
            _MONEY_BEFORE.search(rest[max(0, figure.start() - 30) : figure.start()])
            or _MONEY_AFTER.match(rest, figure.end())
            or re.fullmatch(r"[\d.,]+[.,]\d+", token)
        )
        meant = _readings(token, bool(is_amount))
        # A reader takes "1,250" for thousands, whatever else it could be.
        if values := [one for one in meant if isinstance(one, Decimal)]:
            scale = _SCALE.match(rest, figure.end())
            factor = 1 if not scale else 1000 if scale[1].lower() in ("mil", "thousand") else 10**6
            meant = {max(values) * factor, f"{token} {scale[1]}".casefold() if scale else token}
        if (amounts if is_amount else codes).isdisjoint(meant):
            loose.append(token)
    spelled = plain(trusted_text)
    return loose + [one[0] for one in _IN_WORDS.finditer(plain(rest)) if one[0] not in spelled]


def _links(text: str) -> list[str]:
    return [_link_key(link) for link in _LINK.findall(text)]


def _link_key(link: str) -> str:
    bare = re.sub(r"(?i)^(https?://)?(www\.)?", "", link).rstrip("/.,;:!?*_")
    host, _, path = bare.partition("/")
    return f"{host.lower()}/{path}"


def _meanings(text: str) -> set[str | Decimal]:
    found: set[str | Decimal] = set()
    for figure in _FIGURE.finditer(text):
        if re.search(r"\d", token := figure[0]):
            if scale := _SCALE.match(text, figure.end()):
                found.add(f"{token} {scale[1]}".casefold())
            # A date's or a time's parts may be quoted apart: 2027-01-05 is "5 de enero".
            is_date = re.match(r"\d{4}-\d\d-\d\d", token)
            parts = (
                re.findall(r"\d+", token) if is_date else re.findall(r"^\d+(?=[^\W\d]+$)", token)
            )
            for part in (token, *parts):
                found |= _readings(part, by_value=False)
    return found


def _readings(token: str, by_value: bool) -> set[str | Decimal]:
    """A code is its characters; a number may be written in either convention."""
    readings: set[str | Decimal] = {token.casefold()}
    if _NUMBER.fullmatch(token) and (by_value or not re.match(r"0\d\d", token)):
        readings.update(conventions(token).values())
    return readings
