"""The numbers that a customer's words may name. Half a number is never returned for the whole."""

import re
from decimal import Decimal

from babel import numbers

from bot.definition.templating.formats import EXACT, MAX_DIGITS, Region
from bot.nlu.parse.commands import without_courtesies
from bot.nlu.parse.plain import IDIOM_OF_A_NUMBER, without_idioms
from bot.nlu.parse.spelled import MAX_WORDS, SCALES, in_digits, resembles_a_number
from bot.text.normalize import fold, is_too_long, normalize
from bot.text.numerals import conventions
from bot.text.vocabulary import entries, expand, keys, words

_CURRENCIES = {code: {code.lower(), *entries(f"currency.{code}")} for code in keys("currency")}
_NAMES = sorted(set().union(*_CURRENCIES.values()), key=lambda name: (-len(name), name))
CURRENCY = "(?:{})".format(
    "|".join(rf"(?<![a-z]){re.escape(name)}(?![a-z])" for name in _NAMES) + "|[€£¥₡₲]"
)
_CURRENCY = re.compile(rf"{CURRENCY}|\$")

_MULTIPLES = SCALES | dict.fromkeys(words("number.dozen"), 12)
_SPELLED = "\ue000"  # stands before the digits of a number that was written in words
_FIGURE = (
    rf"{_SPELLED}[0-9]+|"
    r"(?:(?<![\w.,])-)?(?:(?<![a-z.])[.,])?[0-9]+(?:[.,'][0-9]+| [0-9]{3}(?![0-9]))*"
)
_TERM = expand(rf"(?:{_FIGURE}|(?<![a-z])(?:{'|'.join(_MULTIPLES)}|<number.one>|<number.half>)\b)")
_LINK = expand(rf"(?:<grammar.and>|<number.point>|<number.with_cents>(?= {_SPELLED}))")
_PHRASE = re.compile(rf"{_TERM}(?: ?(?:{_LINK} )?{_TERM})*")
_PART = re.compile(rf"{_FIGURE}|[a-z]+")
# Apart from its figure and before more words, "k" is short for "que".
_K = re.compile(rf"(?<=[0-9])(?:k\b| k\b(?! (?!{CURRENCY})[a-z]))")
_SLANG = {
    country: re.compile(expand(rf"(?:^<number.one> | ?(?<![a-z]))<number.thousand.{country}>\b"))
    for country in keys("number.thousand")
}
_MINUS = re.compile(r"(?<![\w.,])[-−–](?:r?\$ ?)?(?=\d)")
# What is left once each number stands as "§" may show that they are parts of another.
_UNREAD = re.compile(
    expand(
        rf"\b<number.unread>\b|¢|§:§|^[-−–] §|§ ?{IDIOM_OF_A_NUMBER}|§ ?[/^*×][ +-]*§|"
        r"(?:§|\b<number.one>) <number.over> §|§ <grammar.of> §|"
        r"§ <number.with_cents> (?:§|<number.one>\b)|"
        r"§ (?:<grammar.and> )?(?:<number.one> )?<number.parts>\b|"
        r"\b(?:<number.point>|<number.other_than>) \$? ?§"
    )
)
_ONE_AMONG_OTHERS = re.compile(
    expand(
        r"\b<number.one> (?:\w+ )?(?:<grammar.and>|<grammar.or>) §|"
        r"§ (?:\w+ )?(?:<grammar.and>|<grammar.or>) <number.one>\b"
    )
)
# In "20 pesos con 50" and "20 reais e 50", the second figure may be the cents.
_CENTS = re.compile(expand(r"§ ?¤ (?:<number.with_cents> |<grammar.and> )?§(?! ?¤)"))
_NEIGHBOURS = re.compile(expand(r"\b(?P<word>[a-z]+) (?:<grammar.and> )?$"))
_FOLLOWER = re.compile(expand(r" (?:<grammar.and> )?(?P<word>[a-z]+)"))
_HALF = Decimal("0.5")


def numbers_in(text: str, region: Region) -> list[Decimal]:
    """Returns every number in the text, in each way that it can be read."""
    return read_numbers(text, region)[0]


def read_numbers(text: str, region: Region) -> tuple[list[Decimal], str]:
    """Returns the numbers, and the words around them and their currency."""
    # 5² would fold to 52.
    if is_too_long(text) or any(one.isnumeric() and not one.isdecimal() for one in text):
        return [], text
    text = _MINUS.sub("-", " ".join(fold(re.sub(f"[’´`§¤{_SPELLED}]", "'", text)).split()))
    thousand, country = f" {min(SCALES, key=SCALES.__getitem__)}", region.locale.territory
    text = _K.sub(thousand, without_idioms(text))
    text = _SLANG[country].sub(thousand, text) if country in _SLANG else text
    is_one_word = " " not in without_courtesies(normalize(text))
    text = in_digits(text, None if is_one_word else region.locale.language, False, _SPELLED)
    text = _CURRENCY.sub(lambda name: "$" if name[0] == "$" else "¤", text)
    values: list[Decimal] = []
    pieces, done = [], 0
    for phrase in _PHRASE.finditer(text):
        if phrase[0] in words("number.one") and not text.startswith(" ¤", phrase.end()):
            continue
        if _is_cut_short(phrase) or not (found := _listed(_PART.findall(phrase[0]), region)):
            return [], text
        values += found
        pieces += [text[done : phrase.start()], "§"]
        done = phrase.end()
    rest = "".join(pieces) + text[done:]
    if _UNREAD.search(rest) or _CENTS.search(rest):
        return [], text
    said = set(without_courtesies(normalize(rest)).split())
    is_just_one = said & words("number.one") and said <= words("number.one") | words(
        "answer.padding"
    )
    if _ONE_AMONG_OTHERS.search(rest) or (is_just_one and not values and "no" not in said):
        return [Decimal(1), *values], " ".join(said - words("number.one"))
    return values, rest


def names_other_currency(text: str, region: Region) -> bool:
    """Whether the text names a currency that is not of the bot's country."""
    codes = numbers.get_territory_currencies(region.locale.territory or "")
    own = {name for code in codes for name in _CURRENCIES.get(code, ())}
    if any("$" in numbers.get_currency_symbol(code, region.locale) for code in codes):
        own.add("$")
    text = in_digits(fold(text), region.locale.language)
    for name in _CURRENCY.finditer(text if codes else ""):
        around = text[max(0, name.start() - 2) : name.end() + 3]
        is_money = name[0] not in entries("money.only_by_a_figure") or re.search(r"\d", around)
        if is_money and name[0] not in own:
            return True
    return False


def currencies_in(text: str) -> set[str]:
    """The codes of the currencies that the text may name."""
    names = set(_CURRENCY.findall(fold(text)))
    return {code for code, own in _CURRENCIES.items() if own & names}


def _is_cut_short(phrase: re.Match[str]) -> bool:
    """Whether letters touch it, as in "1O0", or a word beside it may be a misspelt part of it."""
    text, start, end = phrase.string, phrase.start(), phrase.end()
    if text[start - 1 : start].isalpha() or text[end : end + 1].isalpha():
        return True
    beside = (_NEIGHBOURS.search(text[max(0, start - 30) : start]), _FOLLOWER.match(text, end))
    has_words = re.search(f"[a-z{_SPELLED}]", phrase[0])
    others = {one["word"] for one in beside if one} - (
        words("answer.padding") - words("number.one")
    )
    return bool(has_words) and any(map(resembles_a_number, others))


def _listed(parts: list[str], region: Region) -> list[Decimal]:
    """The values of one number, or of several in digits, as in "200 y 300"."""
    if len(parts) > 2 * MAX_WORDS:
        return []
    figures = [part for part in parts if part not in words("grammar.and")]
    if any(part[0] == _SPELLED or part.isalpha() for part in figures):
        return _scaled(parts, region)
    found = [_amounts(figure, region) for figure in figures]
    return [value for values in found for value in values] if all(found) else []


def _scaled(parts: list[str], region: Region) -> list[Decimal]:
    """Reads "2 mil 500" as what stands before its largest scale, times it, plus what follows."""
    scale = max((_MULTIPLES.get(part, 1) for part in parts), default=1)
    if scale == 1:
        return _plain(parts, region)
    at = [_MULTIPLES.get(part) for part in parts].index(scale)
    before, after = parts[:at], parts[at + 1 :]
    if after and after[0] in words("grammar.and"):
        after = after[1:]
    times = [_HALF] if _is_half(before) else _scaled(before, region) if before else [Decimal(1)]
    plus = [_HALF * scale] if _is_half(after) else _scaled(after, region) if after else [Decimal()]
    if any(not 0 <= one < scale for one in plus) or (after and any(one % 1 for one in times)):
        return []
    if len(after) == 1 and plus and scale == 10**6 and 100 <= plus[0] < 1000:
        plus.append(plus[0] * 1000)  # "un millón doscientos" often leaves out its "mil"
    elif len(after) == 1 and len(after[0]) == 1 and after[0].isdigit():
        return []  # "2 mil 5" may be short for 2500
    return [EXACT.fma(one, scale, more.copy_sign(one)) for one in times for more in plus]


def _plain(parts: list[str], region: Region) -> list[Decimal]:
    """Reads a number with no scale: "veinte", "dos y medio", "tres punto cero cinco"."""
    digits = ["1" if part in words("number.one") else part.lstrip(_SPELLED) for part in parts]
    if len(parts) == 1:
        return _amounts(digits[0], region)
    if parts and parts[0] in words("number.point") | words("number.with_cents"):
        digits.insert(0, "0")  # what follows the scale in "mil punto cinco"
    if len(digits) < 3 or not (digits[0].isdigit() and len("".join(digits)) <= MAX_DIGITS):
        return []
    whole, link, tail = int(digits[0]), digits[1], "".join(digits[2:])
    if link in words("grammar.and") and _is_half(digits[2:]):
        return [EXACT.add(whole, _HALF)]
    if not tail.isdigit():
        return []
    if link in words("grammar.and"):  # "diez y seis", which text2num does not read
        return [Decimal(whole + int(tail))] if whole in (10, 20) and len(tail) == 1 else []
    if link in words("number.point") or (link in words("number.with_cents") and len(tail) == 2):
        return [Decimal(f"{whole}.{tail}")]
    return []


def _is_half(parts: list[str]) -> bool:
    return len(parts) == 1 and parts[0] in words("number.half")


def _amounts(numeral: str, region: Region) -> list[Decimal]:
    if len(numeral) > MAX_DIGITS:
        return []
    if region.locale.territory == "ES":
        numeral = re.sub(r"'(?=\d\d$)", ",", numeral)  # 86'50
    # A space or an apostrophe groups digits as either mark would: 1'250.000 is over a million.
    found = {
        mark: value
        for mark, group in (".,", ",.")
        if (value := conventions(re.sub("[ ']", group, numeral)).get(mark)) is not None
    }
    if len(set(found.values())) < 2:
        return list(found.values())[:1]
    # "85.000" is plain where the point groups thousands. Where it marks decimals, three of
    # them are so unusual that the customer may well mean thousands.
    point = numbers.get_decimal_symbol(region.locale)
    return [found[point]] if point in found and point not in numeral else sorted(found.values())
