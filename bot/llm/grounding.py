"""Checks that every figure and link in the model's own text has a source."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from bot import jsontext
from bot.nlu.parse.numbers import CURRENCY
from bot.nlu.parse.plain import without_idioms
from bot.nlu.parse.spelled import SCALES, spelled_in
from bot.text.normalize import fold
from bot.text.numerals import conventions
from bot.text.vocabulary import expand, words

_LINK = re.compile(
    r"(?i:https?://|www\.)[^\s<>\"'\])]+|"
    r"(?<![\w.+-])(?:[\w.+-]+@)?(?:(?:[^\W_]|-)+\.)+"
    r"(?:[a-z]{2,24}|(?i:com|net|org|app|info|io|mx|br|co|ar|cl|pe|ly))\b"
    r"(?:/[^\s<>\"'\])]*)?"
)
_FIGURE = re.compile(r"(?<![^\W_])(?:[^\W_]|(?<=\d)[.,](?=\d)|(?<=[^\W_])-(?=[^\W_]))+")
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)*")
_LIST_MARK = re.compile(r"^[^\S\n]*\d{1,2}[.)] ", re.MULTILINE)
_MONEY = expand(rf"(?:{CURRENCY}|\b<money.words>\b)")
_MONEY_BEFORE = re.compile(expand(rf"(\$|s/\.|{_MONEY}(\W{{1,9}}<money.is>){{0,6}})[\s:*_]*$"))
# In "tu saldo pendiente asciende a 5000", but not in "el saldo del contrato 4417".
_MONEY_NEARBY = re.compile(expand(rf"{_MONEY}((?!<money.other_things>|#)[^\d.,;!?\n]){{0,50}}$"))
_MONEY_AFTER = re.compile(expand(rf"[\s*_]*([%$]|(<grammar.of> )?{CURRENCY}|<number.scale.3>\b)"))
_SCALE = re.compile(rf" (k|{'|'.join(SCALES)})\b")
_NEXT_WORD = re.compile(r" ([a-z]+)")
_ONE_COIN = re.compile(expand(rf"\b<number.one> (?P<name>{CURRENCY})"))
NEARBY = 50  # characters
LARGEST_COUNT = 12  # in words, it counts things unless only money can be meant
# "9300 0012 3456" is one reference, whose groups may be neither dropped nor moved.
_INSIDE_A_FIGURE = re.compile(r"(?<=\d)([ \xa0\u202f'](?=\d{3})|\*+(?=\d))")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d[\dT:.Z-]*")


def ungrounded(text: str, trusted: Iterable[str], said: Iterable[str]) -> list[str]:
    """Returns the figures and links in `text` that have no source.

    Amounts and links must be in `trusted` (instructions and results); codes may also be in `said`.
    """
    values = [value for source in trusted for value in _values_in(source)]
    trusted_text = "\n".join(value for value in values if isinstance(value, str))
    links = set(_links(trusted_text))
    # A date's parts are no amounts, and the JSON number 12.500 is no thousands.
    amounts = _meanings(_ISO_DATE.sub(" ", trusted_text))
    amounts.update(
        one for value in values if isinstance(value, Decimal) for one in (value, str(value))
    )
    codes = amounts | _meanings("\n".join([trusted_text, *said]))
    loose = [link for link in _LINK.findall(text) if _link_key(link) not in links]
    rest = _INSIDE_A_FIGURE.sub("", _LIST_MARK.sub("", _LINK.sub(" ", text)))
    for figure in _FIGURE.finditer(rest):
        token = figure[0]
        if not re.search(r"\d", token):
            continue
        before, after = _around(rest, figure.start(), figure.end())
        is_amount = (
            _MONEY_BEFORE.search(before)
            or _MONEY_AFTER.match(after)
            or re.fullmatch(r"[\d.,]+[.,]\d+", token)
            or (re.fullmatch(r"(?!20[23]\d$)[1-9]\d{2,}", token) and _MONEY_NEARBY.search(before))
        )
        meant = _readings(token, bool(is_amount))
        # A reader takes "1,250" for thousands, whatever else it could be.
        if numbers := [one for one in meant if isinstance(one, Decimal)]:
            scale = _SCALE.match(after)
            factor = SCALES.get(scale[1], 1000) if scale else 1
            meant = {max(numbers) * factor, (token + scale[0]).casefold() if scale else token}
        if (amounts if is_amount else codes).isdisjoint(meant):
            loose.append(token)
    if in_words := list(_amounts_in_words(rest)):
        amounts.update(Decimal(value) for _, value in _amounts_in_words(trusted_text))
    return loose + [said for said, value in in_words if Decimal(value) not in amounts]


def _amounts_in_words(text: str) -> Iterator[tuple[str, int]]:
    """Yields the "quinientos" of "Debes quinientos", but not the "dos" of "dos opciones"."""
    text = without_idioms(fold(text))
    for coin in _ONE_COIN.finditer(text):
        if coin["name"] not in words("money.only_by_a_figure"):
            yield coin[0], 1
    for start, end, value in spelled_in(text, None):
        before, after = _around(text, start, end)
        if text[start:end] in SCALES and before.rstrip()[-1:].isdigit():
            continue  # "20 mil" is checked as a figure
        follower = _NEXT_WORD.match(after)
        counts = follower and (value <= LARGEST_COUNT or follower[1] not in words("router.light"))
        context = _MONEY_BEFORE if value <= LARGEST_COUNT else _MONEY_NEARBY
        is_owed = not counts and (context.search(before) or _MONEY_BEFORE.search(before))
        if value >= 100 or is_owed or _MONEY_AFTER.match(after):
            yield text[start:end], value


def _around(text: str, start: int, end: int) -> tuple[str, str]:
    """Returns what comes just before and just after, folded."""
    return fold(text[max(0, start - NEARBY) : start]), fold(text[end : end + NEARBY])


def _values_in(source: str) -> list[str | Decimal]:
    """Returns a source's values one by one, so that JSON's [100,250] is not $100,250."""
    try:
        return list(_leaves(jsontext.loads(source))) if source.startswith(("{", "[")) else [source]
    except (jsontext.NotJson, RecursionError):
        return [source]


def _leaves(data: Any) -> Iterator[str | Decimal]:
    if isinstance(data, dict | list):
        for item in [*data, *data.values()] if isinstance(data, dict) else data:
            yield from _leaves(item)
    else:
        yield data.copy_abs() if isinstance(data, Decimal) else str(data)


def _links(text: str) -> list[str]:
    return [_link_key(link) for link in _LINK.findall(text)]


def _link_key(link: str) -> str:
    bare = re.sub(r"(?i)^(https?://)?(www\.)?", "", link).rstrip("/.,;:!?*_")
    host, _, path = bare.partition("/")
    return f"{host.lower()}/{path}"


def _meanings(text: str) -> set[str | Decimal]:
    found: set[str | Decimal] = set()
    if (joined := _INSIDE_A_FIGURE.sub("", text)) != text:
        text += "\n" + joined
    for figure in _FIGURE.finditer(text):
        if re.search(r"\d", token := figure[0]):
            if scale := _SCALE.match(_around(text, figure.start(), figure.end())[1]):
                found.add((token + scale[0]).casefold())
            # A date's or a time's parts may be quoted apart: 2027-01-05 is "5 de enero".
            is_date = re.match(r"\d{4}-\d\d-\d\d", token)
            parts = (
                re.findall(r"\d+", token) if is_date else re.findall(r"^\d+(?=[^\W\d]+$)", token)
            )
            for part in (token, *parts):
                found |= _readings(part, by_value=False)
    return found


def _readings(token: str, by_value: bool) -> set[str | Decimal]:
    """Returns what a token may mean: its characters, and its value under either decimal mark."""
    readings: set[str | Decimal] = {token.casefold()}
    if _NUMBER.fullmatch(token) and (by_value or not re.match(r"0\d\d", token)):
        readings.update(conventions(token).values())
    return readings
