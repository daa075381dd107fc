"""The days that a customer's words may name.

Each rule reads one way of naming a day and takes its words out of the text. If what is left could
still move the day, as "antes del" or "la otra semana" would, nothing is read.
"""

import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache

from babel import Locale, dates

from bot.definition.templating.formats import Region
from bot.nlu.parse import days
from bot.nlu.parse.numbers import CURRENCY
from bot.nlu.parse.plain import casts_doubt, plain_words
from bot.nlu.parse.spelled import in_digits
from bot.nlu.parse.times import without_times
from bot.text.normalize import fold, is_too_long, normalize
from bot.text.vocabulary import expand, keys, pattern, words

Match = re.Match[str]
_ORDINALS = {int(number): pattern(f"ordinal.{number}") for number in keys("ordinal")}
_AHEAD = {int(ahead): pattern(f"date.ahead.{ahead}") for ahead in keys("date.ahead")}
_OF = r"(?:<grammar.of> )?(?:<date.article> )?"
_ORDINAL = "|".join(_ORDINALS.values())
_DAY = rf"(?P<day>\d\d?(?:<date.suffix>)?|{_ORDINAL})"
_SHIFT = "<date.this>|<date.next>|<date.past>|<date.last>"


def _shifted(unit: str) -> str:
    """A pattern for "este mes", "el mes que viene" and the like."""
    return rf"(?:(?:{_SHIFT}) {unit}|{unit} (?:{_SHIFT}))"


_YEAR = (
    rf"(?: {_OF}(?:(?:<date.year> )?(?P<year>[12]\d\d\d(?! (?:{CURRENCY}|<time.unit>)\b)|"
    rf"\d\d$)|(?P<years>{_shifted('<date.year>')})))?"
)


def dates_in(text: str, region: Region, looks_back: bool = False) -> list[date]:
    """Returns every day that the text may mean. With `looks_back`, "el viernes" may be past."""
    return read_dates(text, region, looks_back)[0]


def read_dates(text: str, region: Region, looks_back: bool = False) -> tuple[list[date], str]:
    """Returns the days, and the words around them."""
    if is_too_long(text):
        return [], text
    return _Reader(region, looks_back or bool(_PAST_TENSE.search(text.casefold()))).read(text)


def days_around(day: str, text: str, region: Region) -> list[str]:
    """Returns the days near `day` that a mere "el 15" or "el lunes" may mean, nearest first."""
    reader = _Reader(region, looks_back=True)
    reader.today = centre = date.fromisoformat(day)
    found = reader.read(text)[0]
    is_floating = reader.rules_used in ({"day"}, {"weekday"}) and not _SHIFTED.search(fold(text))
    return [*map(str, sorted(found, key=lambda one: abs(one - centre)))] if is_floating else []


def month_names(region: Region) -> str:
    """As a pattern for plain words."""
    return "|".join(_grammar(region.locale).months.values())


class _Grammar:
    """The patterns of a locale's dates."""

    def __init__(self, locale: Locale) -> None:
        wide, short = (dates.get_month_names(one, locale=locale) for one in ("wide", "abbreviated"))
        self.full_months = {number: normalize(name) for number, name in wide.items()}
        self.months = {n: f"{name}|{normalize(short[n])}" for n, name in self.full_months.items()}
        self.months[9] += "|" + pattern("date.september")
        self.weekdays = {
            number: expand(f"{normalize(name).split()[0]}(?: <date.weekday_suffix>)?")
            for number, name in dates.get_day_names("wide", locale=locale).items()
        }
        order = dates.get_date_format("short", locale).pattern
        self.is_day_first = order.index("d") < order.index("M")
        months, weekday = "|".join(self.months.values()), "|".join(self.weekdays.values())
        name = f"(?P<month>{months})"
        shifted = rf"(?P<months>{_shifted('<date.months>')}|<date.this_month>)"
        month = rf"(?:{name}{_YEAR}|{shifted}|<date.months>)"
        count = r"(?P<count>\d{1,3}|<number.one>|<number.article>)"
        unit = "(?:<date.days>|(?P<weeks><date.weeks>)|(?P<months><date.months>))"
        week = _shifted("<date.weeks>")
        rules = {
            "numeric": rf"(?P<figures>\d{{1,4}}[/.-]\d\d?(?:[/.-]\d{{1,4}})?){_YEAR}",
            "nth": rf"(?P<nth>{_ORDINAL}|<date.last>) (?P<weekday>{weekday}) {_OF}{month}",
            "end": rf"<date.end> {_OF}{month}",
            "day_first": rf"{_DAY} {_OF}(?:(?=<date.this_month>)|"
            rf"(?!<date.months>\b(?! (?:{_SHIFT})))){month}",
            "payday": "<date.payday>",
            "month_first": rf"{name} (?:<grammar.the> )?{_DAY}{_YEAR}",
            "ahead": rf"<date.within> {count} {unit}",
            "weeks_on": r"<date.from_today> (?P<count>8|15)(?: <date.days>)?",
            "ago": rf"(?P<since><date.ago_before> )?{count} {unit}"
            r"(?(since)(?: <date.ago_after>)?| <date.ago_after>)",
            "relative": "|".join(_AHEAD.values()),
            "day": rf"(?:(?:<grammar.the>|<date.day>|(?P<weekday>{weekday})) |^(?=\d\d?$))"
            rf"(?P<day>\d\d?)(?:<date.suffix>)?(?! (?:\d|<grammar.of> \w|{CURRENCY}\b))",
            "weekday": rf"(?:(?P<week>{week}) (?:<date.article> )?|(?P<before>{_SHIFT}) )?"
            rf"(?P<weekday>{weekday})(?: {_OF}(?P<of_week>{week})| (?P<after>{_SHIFT}))?",
        }
        self.rules = {
            rule: re.compile(expand(rf"(?<![\w/.:-])(?:{source})(?![\w/.:-])"))
            for rule, source in rules.items()
        }
        self.month_after_figure = re.compile(expand(rf"(?<=\d) ?{_OF}{name}\b"))
        self.unread = re.compile(
            expand(
                rf"\b(?:<date.unread>|{'|'.join(self.full_months.values())})\b|\d/\d|"
                rf"§ (?:<grammar.of> )?(?:<date.year> )?(?:19|20)\d\d\b(?! {CURRENCY})"
            )
        )


_grammar = cache(_Grammar)
_SHIFTED = re.compile(expand(rf"\b(?:{_SHIFT})\b"))
_PAST_TENSE = re.compile(expand(r"\b<date.past_tense>\b"))
_NO_DAY = re.compile(expand(r"\b<date.no_day>\b"))


class _Reader:
    """Reads one text. Each method named after a rule returns the days that its match may mean."""

    def __init__(self, region: Region, looks_back: bool) -> None:
        self.region, self.today, self.looks_back = region, region.now().date(), looks_back
        self.grammar = _grammar(region.locale)
        self.named_weekdays: set[int] = set()
        self.rules_used: set[str] = set()

    def read(self, text: str) -> tuple[list[date], str]:
        # "10 dez" is in December, although "dez" is a number too.
        said = self.grammar.month_after_figure.sub(self._in_full, plain_words(text))
        said = in_digits(said, self.region.locale.language)
        said = " ".join(_NO_DAY.sub(" ", without_times(said).replace("§", ";")).split())
        found: dict[str, list[list[date]]] = {}
        for name, rule in self.grammar.rules.items():
            read: Callable[[Match], list[date] | None] = getattr(self, name)
            pieces, done = [], 0
            for match in rule.finditer(said):
                if (readings := read(match)) is not None:
                    found.setdefault(name, []).append(readings)
                    pieces += [said[done : match.start()], "§"]
                    done = match.end()
            said = "".join(pieces) + said[done:]
        if self.grammar.unread.search(said) or casts_doubt(said, self.region.locale.language):
            return [], text
        self.rules_used = set(found)
        return self._agreed(found), said

    def _agreed(self, found: dict[str, list[list[date]]]) -> list[date]:
        """In "mañana lunes 11" all name one day. Where they differ, it may be any of them."""
        readings = [one for some in found.values() for one in some]
        is_counted = "ahead" in found or "ago" in found  # from what, in "el lunes en dos semanas"?
        if not readings or not all(readings) or (is_counted and len(readings) > 1):
            return []
        every = list(dict.fromkeys(day for some in readings for day in some))
        others = [some for name in found.keys() - {"weekday"} for some in found[name]]
        if not others or any(len(some) > 1 for some in found.values()):
            return every
        agreed = [day for day in every if all(day in some for some in others)]
        if self.named_weekdays:
            agreed = [day for day in agreed if {day.weekday()} == self.named_weekdays]
        return agreed or every

    def numeric(self, match: Match) -> list[date] | None:
        first, second, *third = re.split("[/.-]", match["figures"])
        # Among words, "10.30" and "9-11" are times.
        if not (third or "/" in match[0] or match[0] == match.string):
            return None
        if len(first) == 4:
            return days.on(first, int(second), int(third[0]), self.today) if third else []
        year = third[0] if third else self._year(match)
        day, month = (int(first), int(second))[:: 1 if self.grammar.is_day_first else -1]
        ours, swapped = days.on(year, month, day, self.today), days.on(year, day, month, self.today)
        # "08/12, 2015" is not how a day-first locale writes it, so its order is in doubt.
        is_foreign = self.grammar.is_day_first and _is_year_loose(match)
        return ours + swapped if is_foreign else ours or swapped

    def nth(self, match: Match) -> list[date]:
        weekday = _key_of(self.grammar.weekdays, match["weekday"])
        is_last = re.fullmatch(pattern("date.last"), match["nth"])
        place = 0 if is_last else _key_of(_ORDINALS, match["nth"])
        return self._in_month(match, lambda first: days.nth_weekday(first, weekday, place))

    def end(self, match: Match) -> list[date]:
        return self._in_month(match, lambda first: [days.end_of_month(first)])

    def day_first(self, match: Match) -> list[date]:
        digits = re.match(r"\d+", match["day"])
        day = int(digits[0]) if digits else _key_of(_ORDINALS, match["day"])
        return self._in_month(match, lambda first: days.valid(first.year, first.month, day))

    month_first = day_first

    def payday(self, _: Match) -> list[date]:
        firsts = [days.month_start(self.today, ahead) for ahead in (0, 1)]
        paydays = [day for one in firsts for day in (one.replace(day=15), days.end_of_month(one))]
        return [day for day in paydays if day > self.today][:2]

    def ahead(self, match: Match, sign: int = 1) -> list[date]:
        count = int(match["count"]) if match["count"].isdigit() else 1
        if match["months"]:
            first = days.month_start(self.today, sign * count)
            return days.valid(first.year, first.month, self.today.day)
        spans = [count * 7 if match["weeks"] else count]
        if str(spans[0]) in words("date.rounded_weeks", self.region.locale.language):
            spans.insert(0, count - 1)
        return [self.today + timedelta(sign * span) for span in spans]

    def weeks_on(self, match: Match) -> list[date]:
        return [self.today + timedelta(weeks=int(match["count"]) // 7)]

    def ago(self, match: Match) -> list[date]:
        return self.ahead(match, -1)

    def relative(self, match: Match) -> list[date]:
        return [self.today + timedelta(_key_of(_AHEAD, match[0]))]

    def day(self, match: Match) -> list[date]:
        around = (self.today + timedelta(ahead) for ahead in range(-30, 62))
        found = [one for one in around if one.day == int(match["day"])]
        if not match["weekday"]:
            return found[:2]
        # "lunes 5" when the 5th is a Tuesday may be either.
        weekday = _key_of(self.grammar.weekdays, match["weekday"])
        agreeing = [one for one in found if one.weekday() == weekday]
        return agreeing or (found and found[:2] + days.coming(weekday, self.today))

    def weekday(self, match: Match) -> list[date]:
        weekday = _key_of(self.grammar.weekdays, match["weekday"])
        self.named_weekdays.add(weekday)
        this_week = self.today + timedelta(weekday - self.today.weekday())
        if week := match["week"] or match["of_week"]:
            return [this_week + timedelta(7 * _shift(week))]
        word = f"{match['before'] or ''} {match['after'] or ''}"
        if not (shift := _shift(word)):
            coming = days.coming(weekday, self.today)
            return [coming[0] - timedelta(7), *coming] if self.looks_back else coming
        # On a Monday, "el próximo viernes" is this week's to some and next week's to others.
        other_week = this_week + timedelta(7 * shift)
        if (this_week - self.today).days * shift <= 0:
            return [other_week]
        return [this_week] if _has("date.last", word) else [this_week, other_week]

    def _in_month(self, match: Match, pick: Callable[[date], list[date]]) -> list[date]:
        """The days that `pick` takes from the month that is named, given its first day."""
        if not match["month"]:
            return pick(days.month_start(self.today, _shift(match["months"] or "")))
        month = _key_of(self.grammar.months, match["month"])
        found = days.in_month(self._year(match), month, pick, self.today)
        if _is_year_loose(match) and int(match["year"]) < 24:  # "10 de enero 11" may end in an hour
            found += days.in_month(None, month, pick, self.today)
        return found

    def _year(self, match: Match) -> str | None:
        return str(self.today.year + _shift(match["years"])) if match["years"] else match["year"]

    def _in_full(self, match: Match) -> str:
        return " " + self.grammar.full_months[_key_of(self.grammar.months, match["month"])]


def _is_year_loose(match: Match) -> bool:
    """Whether a year follows with no word to say that it is one."""
    before = match.string[match.start() : match.start("year")].split()
    return bool(match["year"]) and before[-1] not in words("grammar.of") | words("date.year")


def _key_of(patterns: dict[int, str], said: str) -> int:
    return next(key for key, source in patterns.items() if re.fullmatch(source, said))


def _shift(said: str) -> int:
    """1 for the next week, month or year, -1 for the last, and 0 for this one."""
    return _has("date.next", said) - (_has("date.past", said) or _has("date.last", said))


def _has(key: str, said: str) -> bool:
    return bool(re.search(rf"\b{pattern(key)}\b", said))
