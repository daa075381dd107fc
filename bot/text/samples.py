"""Finds the phones, e-mail addresses, ids and dates in a request's text, in any query language."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from urllib.parse import unquote

from bot.text import field_names

Kind = Literal["phone", "id", "date"]
BLANK = "\0"  # stands for what is not literal
SHORTEST_PATH_ID = 3
_URL_ESCAPE = re.compile(r"%[cd][0-9a-f]%[89ab][0-9a-f]|%[0-7][0-9a-f]|\+", re.IGNORECASE)
# After a quote, % is SQL's wildcard. Nobody escapes a letter or a digit.
_ESCAPE = re.compile(
    r"(?<!['\"])%(?:2[0-9a-f]|3[a-f]|40|[57][b-d]|0[9ad])|\\u[0-9a-f]{4}|\\[nrt]"
    r"|&(?:#x?[0-9a-f]{1,6}|quot|apos|amp|lt|gt);",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    r"""(?P<address>(?<![\w.+-])(?!\+?\d++@)[\w.+-]++@(?:[\w-]++\.)+[a-z]{2,})
      | (?P<date>(?:19|20)\d\d-[01]\d-[0-3]\d(?:[T ]\d\d:[\d:.]++Z?)?(?![\w-])
          | [0-3]?\d/[0-3]?\d/20\d\d\b | \b[a-z]{3},\ \d\d\ [a-z]{3}\ \d{4}\ [\d:]++)
      | (?P<number>\+?(?:\d{10,15}|(?:\((?=\+?\d{2,4}\))\+?)?\d(?:[ ().-]{0,3}\d){7,14})(?!-?\w))
      | \w[\w-]*+ | \0""",
    re.VERBOSE | re.IGNORECASE,
)
_AFTER_FIELD = re.compile(r"""[=(\[]|["']?:""")
_BETWEEN_FIELDS = re.compile(r"[\s,{]{1,80}")
_DIGITS = re.compile(r"(?<!\d)\d{8,15}(?!\d)")
_MOBILE = re.compile(r"\+\d{10,15}|(?:34|351|5[1-8]|59\d|50\d)\d{8,11}")
_NATIONAL = re.compile(r"[2-9]\d{9}|[1-9]\d9\d{8}")
_DECIMAL_OR_IP = re.compile(r"\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}")
_UNIX_TIME = re.compile(r"1\d{9}(?:\d{3})?")
# What query languages put between a field's name and its value.
_OPERATORS = frozenset(
    """eq neq ne gt gte ge lt lte le in is like ilike equal equals exact iexact contains icontains
    match matches op operator value values valor c guid datetime string""".split()
)
_NUMBER = frozenset("numero number num nro".split())
_SENDERS = (["from"], ["sender"])  # in a body, the business; in an address, a filter
_CLOCK = frozenset("time timestamp date fecha ts".split())
_SEARCH = frozenset("q query search filter where term buscar busca filtro".split())


class Sample(NamedTuple):
    kind: Kind
    text: str  # as the API reads it
    start: int  # in the text as it is written
    end: int
    is_named: bool  # whether its field's name says what it is, and not just its shape


def in_text(written: str, lead: str = "", is_url: bool = False) -> Iterator[Sample]:
    """`lead` is what comes before the text, such as the name of its field."""
    text, places = _decoded(written, is_url)
    path_end = len(text.partition("?")[0]) if is_url else 0
    name: list[str] = []
    name_end = len(text)
    for word in re.findall(r"[\w-]+", lead):
        name = _name_after(name, word)
    for token in _TOKEN.finditer(text):
        (start, end), word = token.span(), token[0]
        # A field such as address1 has a digit too.
        is_field = word[0].isalpha() and (
            _AFTER_FIELD.match(text, end)
            or _BETWEEN_FIELDS.fullmatch(text, name_end, start)
            or text.endswith(("<", "</"), 0, start)
        )
        if not token.lastgroup and (is_field or not re.search(r"\d", word)):
            name_end = name_end if word.lower() in _OPERATORS else end
            name = _name_after(name, word)
            continue
        if token["number"] and not is_url and name in _SENDERS:
            continue
        kind, is_named = _kind(token, name, start < path_end)
        if not token.lastgroup and (digits := _DIGITS.search(word)):
            glued = field_names.words_of(word)
            if field_names.has_phone(name + glued):
                kind, is_named, (start, end) = "phone", True, (start + at for at in digits.span())
            elif field_names.is_record(" ".join(glued)):
                kind = "id"
        if kind:
            yield Sample(kind, text[start:end], places[start], places[end], is_named)


def _name_after(name: list[str], word: str) -> list[str]:
    """The words that name the next value, once this one has been read."""
    words = [one for one in field_names.words_of(word) if one not in _OPERATORS]
    if word == BLANK:
        return []
    if words and set(words) <= _NUMBER and field_names.is_record(" ".join(name)):
        return name  # cliente(numero: 7)
    return words or name


def _kind(token: re.Match[str], name: list[str], is_in_path: bool) -> tuple[Kind | None, bool]:
    word, words, is_record = token[0], set(name), field_names.is_record(" ".join(name))
    if token["address"]:
        return "id", True
    if token["date"] or (words & _CLOCK and _UNIX_TIME.fullmatch(word)):
        is_version = "version" in words or token.string.endswith("/", 0, token.start())
        return None if is_version else "date", False
    if token["number"]:
        if field_names.has_phone(name) or (words and words <= _NUMBER | {"to", "para"}):
            return "phone", True
        number = "" if _DECIMAL_OR_IP.fullmatch(word) else re.sub(r"[ ().-]", "", word)
        is_free = not is_record and "id" not in words
        if _MOBILE.fullmatch(number) or (is_free and _NATIONAL.fullmatch(number)):
            return "phone", False
    if is_in_path:
        is_many = sum(map(str.isdecimal, word)) >= SHORTEST_PATH_ID
        return "id" if is_many or (is_record and word.isdecimal()) else None, False
    if is_record:
        return "id", True
    is_sought = words & _SEARCH and sum(map(str.isdecimal, word)) > SHORTEST_PATH_ID
    return "id" if is_sought else None, False


def _decoded(written: str, is_url: bool) -> tuple[str, Sequence[int]]:
    """The text without its escapes, and where each character of it, and its end, was written."""
    text = written
    places: Sequence[int] = range(len(written) + 1)
    for pattern in [_URL_ESCAPE, _ESCAPE] if is_url else [_ESCAPE]:
        pieces, kept, done = [], list[int](), 0
        for escape in pattern.finditer(text):
            pieces += [text[done : escape.start()], _character(escape)]
            kept += places[done : escape.start() + 1]
            done = escape.end()
        text, places = "".join(pieces) + text[done:], [*kept, *places[done:]]
    return text, places


def _character(escape: re.Match[str]) -> str:
    code, text, at = escape[0], escape.string, escape.start()
    if code == "+":  # a space, unless it starts a number with its country's code
        is_sign = not text[at - 1].isalnum() and re.match(
            r"(?:[+ -]?\d){11}", text[at + 1 : at + 30]
        )
        return "+" if is_sign else " "
    if code[0] == "\\":
        return chr(int(code[2:], 16)) if code[2:] else "\n"
    return (unquote(code) if code[0] == "%" else html.unescape(code))[:1] or " "
