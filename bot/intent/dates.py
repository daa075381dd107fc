"""The days that a customer's words may name."""

import re
from datetime import date, timedelta
from typing import Any

from babel import dates

from bot.definition.formats import Place
from bot.intent.wording import NEGATIONS, plain

_NUMERIC_DATE = re.compile(r"\b(\d{1,4})[/.-](\d{1,2})(?:[/.-](\d{1,4}))?\b")
_DAYS_AHEAD = {
    2: ("pasado manana", "depois de amanha", "day after tomorrow"),
    -2: ("anteayer", "antier", "antes de ayer", "anteontem", "day before yesterday"),
    1: ("manana", "amanha", "tomorrow"),
    -1: ("ayer", "ontem", "yesterday"),
    0: ("hoy", "hoje", "today"),
}
_MORNING = re.compile(r"\b(la|esta) manana\b")


def dates_in(text: str, place: Place) -> list[date]:
    today, words = place.now().date(), f" {_MORNING.sub('', plain(text))} "
    if NEGATIONS.intersection(words.split()) - {"no"} or words.startswith(" no "):
        return []
    found = [day for match in _NUMERIC_DATE.finditer(text) for day in _numeric(match, today, place)]
    for number, names in _names(dates.get_month_names, place).items():
        for day, year, day_after, year_after in re.findall(
            rf"\b(\d{{1,2}})(?:st|nd|rd|th|o)? (?:de |of )?(?:{names})\b(?: (?:del? )?(\d{{4}}))?|"
            rf"\b(?:{names}) (\d{{1,2}})(?:st|nd|rd|th)?\b(?: (\d{{4}}))?",
            words,
        ):
            found += _days(year or year_after, number, int(day or day_after), today)
    if found or re.search(r"\b(semanas?|mes|weeks?|month|\d+ (dias|days))\b", words):
        return found
    for ahead, phrases in _DAYS_AHEAD.items():
        for phrase in phrases:
            if f" {phrase} " in words:
                found.append(today + timedelta(ahead))
                words = words.replace(phrase, "")
    for weekday, names in _names(dates.get_day_names, place).items():
        if re.search(rf"\b({names})\b", words):
            ahead = (weekday - today.weekday()) % 7
            if re.search(r"\b(pasado|passad[oa]|last)\b", words):
                found.append(today + timedelta(ahead - 7))
            else:
                found += [today + timedelta(days) for days in ([ahead] if ahead else [0, 7])]
    return found


def _names(names_of: Any, place: Place) -> dict[int, str]:
    wide, short = (names_of(width, locale=place.locale) for width in ("wide", "abbreviated"))
    if names_of is dates.get_day_names:
        return {number: plain(name).split()[0] for number, name in wide.items()}
    return {number: f"{plain(name)}|{plain(short[number])}" for number, name in wide.items()}


def _numeric(match: re.Match[str], today: date, place: Place) -> list[date]:
    first, second, third = match.groups()
    if len(first) == 4:
        return _days(first, int(second), int(third or 0), today)
    pattern = dates.get_date_format("short", place.locale).pattern
    day, month = (first, second) if pattern.index("d") < pattern.index("M") else (second, first)
    return _days(third, int(month), int(day), today) or _days(third, int(day), int(month), today)


def _days(year: str | None, month: int, day: int, today: date) -> list[date]:
    """Without a year: the nearest such day, or both if the past and the coming one are far off."""
    years = [today.year - 1, today.year, today.year + 1]
    if year:
        years = [int(year)] if len(year) == 4 else [2000 + int(year), 1900 + int(year)]
        years = years[: 1 if years[0] <= today.year + 10 or len(year) == 4 else 2]
    found = []
    for one in years:
        try:
            found.append(date(one, month, day))
        except ValueError:
            continue
    if year:
        return found
    near = [one for one in found if abs((one - today).days) <= 90]
    return near or [one for one in found if abs((one - today).days) < 365]
