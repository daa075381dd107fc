"""Phone numbers as businesses keep them, which is not always how WhatsApp writes them."""

import functools
import re
from typing import TYPE_CHECKING

from bot.text.i18n import phrase

if TYPE_CHECKING:
    from phonenumbers import PhoneNumber

TYPED = r"\+?[0-9 ().-]{8,24}"  # as a person types one
# Spaces, dashes, a spreadsheet's mark of text, and the marks of direction that come with a paste.
_DECORATION = re.compile(r"^'|[\s\u200b-\u2015\u202a-\u202e\u2212]")
_NOT_DIGITS = re.compile(r"[^0-9]")
_BARE = re.compile(r"\(?\+?[0-9().-]{6,30}")
_ARGENTINE = re.compile(r"549?([0-9]{10})")
_AS_NUMBER = re.compile(r"(?:[0-9]{7,15}|[0-9]{1,3}(?:,[0-9]{3}){2,4})(?:\.00?)?")


def normalised(number: str) -> str:
    """Digits with the country code: Mexico without its old 1, Brazil with its ninth digit."""
    digits = _NOT_DIGITS.sub("", number)
    if len(digits) == 13 and digits.startswith("521"):
        return "52" + digits[3:]
    if len(digits) == 12 and digits.startswith("55") and digits[4] in "6789":
        return f"{digits[:4]}9{digits[4:]}"
    return digits


def e164(number: str) -> str:
    return "+" + normalised(number)


def national(number: str) -> str:
    """Without the country code, or the 9 that marks an Argentine mobile abroad."""
    import phonenumbers

    parsed = phonenumbers.parse(e164(number))
    digits = phonenumbers.national_significant_number(parsed)
    return digits.removeprefix("9") if parsed.country_code == 54 else digits


def legacy(number: str) -> str:
    """The older spelling: Mexico with its 1, Brazil without the ninth digit."""
    digits = normalised(number)
    if len(digits) == 12 and digits.startswith("52"):
        return "521" + digits[2:]
    if len(digits) == 13 and digits.startswith("55"):
        return digits[:4] + digits[5:]
    return digits


def spellings(phone: str | None) -> list[str]:
    """Returns the ways in which a business or a provider may write one mobile number."""
    if not phone:
        return []
    if argentine := _ARGENTINE.fullmatch(phone):
        return [f"549{argentine[1]}", f"54{argentine[1]}"]
    usual = normalised(phone)
    return [phone, legacy(phone) if usual == phone else usual]


@functools.lru_cache(maxsize=512)  # a list's check asks twice for each row
def canonical(phone: str | None) -> str | None:
    """Returns the one spelling that stands for all of a number's."""
    return min(spellings(phone), default=None)


def can_exist(number: str) -> bool:
    """Whether it starts with a country code, and is as long as that country's numbers are."""
    return _parsed(e164(number), None) is not None


def read(typed: str, country: str | None) -> str:
    """Returns the digits, with the country code, of a phone in a list. Raises `ValueError`.

    A number without `country`'s code or a + must be in a range that is in use, there or else
    abroad, so that a slip does not pass for somebody else's.
    """
    import phonenumbers

    text = _DECORATION.sub("", typed)
    if _AS_NUMBER.fullmatch(text):
        text = text.partition(".")[0].replace(",", "")
    digits = _NOT_DIGITS.sub("", text)
    if not _BARE.fullmatch(text):
        raise ValueError(phrase("is not a phone"))
    if "+" in text or digits.startswith("00"):
        digits = digits.removeprefix("00")
        if found := _parsed(e164(digits), None):
            return _dialled(found, digits)
        raise ValueError(phrase("cannot exist: check its country code and its number of digits"))
    if len(digits) > 11 and not digits[6:].strip("0"):
        raise ValueError(phrase("looks rounded by a spreadsheet; if it is right, write it with +"))
    if country and (home := _parsed(digits, country)) and phonenumbers.is_valid_number(home):
        return _dialled(home, digits)
    if whole := _parsed(e164(digits), None):
        is_ours = whole.country_code == phonenumbers.country_code_for_region(country or "ZZ")
        if is_ours or phonenumbers.is_valid_number(whole):
            return _dialled(whole, digits)
    raise ValueError(phrase("is not a whole phone: write it with + and the country code"))


def _parsed(text: str, country: str | None) -> "PhoneNumber | None":
    import phonenumbers

    try:
        number = phonenumbers.parse(text, country)
    except phonenumbers.NumberParseException:
        return None
    verdict = phonenumbers.is_possible_number_with_reason(number)
    return number if verdict == phonenumbers.ValidationResult.IS_POSSIBLE else None


def _dialled(number: "PhoneNumber", typed: str) -> str:
    """Keeps an older spelling, by which the provider may know the customer."""
    import phonenumbers

    digits = f"{number.country_code}{phonenumbers.national_significant_number(number)}"
    return typed if normalised(typed) == digits else digits
