"""Numbers, money and dates: read as APIs send them, written as a locale does."""

import decimal
import functools
import re
import time
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from babel import Locale, dates, numbers
from babel.core import get_global

from bot.definition.document import MAIN_ZONES, Bot

MAX_DIGITS = 100
EXACT = decimal.Context(prec=3 * MAX_DIGITS, rounding=decimal.ROUND_HALF_UP)
# Unix times above this are in milliseconds; in seconds it is the year 5138.
MILLISECONDS_FROM = 10**11
# Below this it would be before March 1973, and is rather a 0, a day or a YYMMDD.
SECONDS_FROM = 10**8
DATE_STYLES = ("short", "medium", "long", "full")
_PLAIN = re.compile(r"[-+]?([0-9]+(\.[0-9]+)?|\.[0-9]+)")
# Grouped forms that have only one reading. "1,250" has two, so it is not among them.
_POINT_DECIMAL = re.compile(r"-?[0-9]{1,3}((,[0-9]{3})+\.[0-9]+|(,[0-9]{3}){2,})")
ONE_POINT_GROUP = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_COMMA_DECIMAL = re.compile(
    r"-?([0-9]{1,3}((\.[0-9]{3})+,[0-9]+|(\.[0-9]{3}){2,})|[0-9]+,([0-9]{1,2}|[0-9]{4,}))"
)


@dataclass(frozen=True)
class Place:
    """How a bot's customers write, and their clock."""

    locale: Locale
    zone: ZoneInfo

    def now(self) -> datetime:
        return datetime.fromtimestamp(time.time(), self.zone)


def place_of(bot: Bot) -> Place:
    return _place(bot.locale, bot.timezone)


@functools.cache
def _place(locale_name: str, timezone: str | None) -> Place:
    locale = Locale.parse(locale_name)
    country = locale.territory or ""
    zone = timezone or MAIN_ZONES.get(country)
    return Place(locale, ZoneInfo(zone or get_global("territory_zones").get(country, ["UTC"])[0]))


def to_decimal(value: Any) -> Decimal:
    if isinstance(value, str):
        text = value.strip()
        if _PLAIN.fullmatch(text) or _POINT_DECIMAL.fullmatch(text):
            value = Decimal(text.replace(",", ""))
        elif _COMMA_DECIMAL.fullmatch(text):
            value = Decimal(text.replace(".", "").replace(",", "."))
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        raise ValueError("a value is not a number, or could be read as two")
    number = Decimal(value)
    if abs(number.adjusted()) > MAX_DIGITS or len(number.as_tuple().digits) > MAX_DIGITS:
        raise ValueError(f"a number has over {MAX_DIGITS} digits")
    return number


def rounded(value: Any, digits: int = 0) -> Decimal:
    return to_decimal(value).quantize(Decimal(1).scaleb(-digits), context=EXACT)


def currency_of(place: Place) -> str | None:
    return next(iter(numbers.get_territory_currencies(place.locale.territory or "")), None)


def has_two_readings(place: Place, value: Any) -> bool:
    """Where a point groups thousands, an API's text "15.000" may be fifteen or fifteen thousand."""
    is_grouped = isinstance(value, str) and ONE_POINT_GROUP.fullmatch(value.strip())
    return bool(is_grouped) and numbers.get_decimal_symbol(place.locale) == ","


def money(place: Place, value: Any, currency: str | None = None) -> str:
    """Never rounds: an amount with more decimals than its currency shows them."""
    if currency is None and not (currency := currency_of(place)):
        raise ValueError("the locale names no country, so money needs a currency")
    if not re.fullmatch("[A-Za-z]{3}", currency):
        raise ValueError("a currency is not a three-letter code")
    amount, currency = to_decimal(value), currency.upper()
    # Pesos that are written whole still take both digits of their cents: 85.400,50.
    has_cents = amount != amount.to_integral_value() and not numbers.get_currency_precision(
        currency
    )
    with decimal.localcontext(EXACT):
        return numbers.format_currency(
            amount,
            currency,
            locale=place.locale,
            currency_digits=not has_cents,
            decimal_quantization=False,
        )


def number(place: Place, value: Any, digits: int | None = None) -> str:
    amount = to_decimal(value) if digits is None else rounded(value, digits)
    decimals = len(f"{amount:f}".partition(".")[2])
    pattern = "#,##0." + "0" * decimals if decimals else "#,##0"
    with decimal.localcontext(EXACT):
        return numbers.format_decimal(amount, pattern, locale=place.locale)


def day(place: Place, value: Any, style: str = "long") -> str:
    """`style` is short, medium, long, full or a CLDR pattern such as `d MMM, HH:mm`."""
    moment = _moment(value)
    # APIs send a bare date as midnight UTC, which in the Americas would be the day before.
    shows_time = style not in DATE_STYLES and re.search("[HhKk]", _fields(style))
    is_bare_date = not moment.utcoffset() and moment.time() == datetime.min.time()
    if moment.tzinfo and (shows_time or not is_bare_date):
        moment = moment.astimezone(place.zone)
    if style in DATE_STYLES:
        return dates.format_date(moment, style, place.locale)
    return dates.format_datetime(moment, style, locale=place.locale)


def _fields(pattern: str) -> str:
    return re.sub("'[^']*'", "", pattern)


def is_wrong_style(style: str) -> bool:
    """In CLDR, DD is the day of the year, YYYY the week's year and mm the minutes."""
    fields = _fields(style)
    minutes_for_month = "m" in fields and not re.search("[HhKks]", fields)
    strange = re.search(r"%|[^\W\dyMLdEHhKkmsSaBzZvVxXQwT]", fields)
    return style not in DATE_STYLES and bool(strange or minutes_for_month)


def _moment(value: Any) -> datetime:
    if isinstance(value, date):
        value = value.isoformat()
    text = str(value).strip()
    if re.fullmatch("[0-9]{14}", text):
        text = f"{text[:8]}T{text[8:]}"
    elif _PLAIN.fullmatch(text) and (size := abs(float(text))) >= SECONDS_FROM:
        return datetime.fromtimestamp(float(text) / (1000 if size > MILLISECONDS_FROM else 1), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("a value is not an ISO date or a Unix time") from None
