"""What every bot understands with no model. The words are the languages' `talk` tables."""

import functools
import re
from typing import Literal

from bot.text.normalize import is_too_long, normalize
from bot.text.vocabulary import expand

Command = Literal[
    "greeting", "thanks", "menu", "cancel", "yes", "no", "wait", "repeat", "person", "call",
    "switch", "other", "opt_out", "opt_in",
]  # fmt: skip
URGENT = ("opt_out", "opt_in", "person")  # these outrank a bot's own examples
LONGEST = 160


def _compiled(template: str) -> re.Pattern[str]:
    return re.compile(expand(template))


_AGREES = "(<talk.yes>|<talk.okay>)"
_SIR = "( <talk.sir>)?"
_LEAD = "((<talk.no>|<talk.yes>|<talk.then>|<picks.fillers>) ){0,6}?"
_WHOLE: dict[Command, str] = {
    "thanks": f"(<talk.okay> ){{0,4}}<talk.thanks>( <talk.thanks>){{0,4}}{_SIR}",
    "menu": "<talk.menu>",
    "cancel": "((<talk.no>|<talk.sorry>|<talk.wait>|<talk.okay>) ){0,4}<talk.cancel>"
    "( (<talk.cancel>|<talk.please>|<talk.no>)){0,4}",
    "yes": f"{_AGREES}{_SIR}( ({_AGREES}|<talk.thank_you>)){{0,6}}",
    "no": f"<talk.no>( <talk.no>){{0,4}}{_SIR}( (<talk.thank_you>|<talk.no_tail>))?",
    "wait": "(<talk.no> )?<talk.wait>",
    "repeat": "<talk.repeat>",
    "call": "<talk.call>( <talk.call_when>){0,4}",
    "other": f"{_LEAD}(?!a )<talk.the> <talk.other>( <talk.account>)?",
    "switch": f"<talk.switch>|{_LEAD}<talk.other> <talk.account>",
    "person": "(<talk.person_filler> ){0,12}(<talk.person>|<talk.help_desk>)"
    "( (<talk.person_filler>|<talk.person>)){0,12}|<talk.no_bot>",
    "opt_out": "<talk.opt_out>",
    "opt_in": "<talk.opt_in>",
    "greeting": "<talk.opener>( (<talk.then> )?<talk.opener>)?",
}
_COMMANDS = {command: _compiled(template) for command, template in _WHOLE.items()}
_OPENING = _compiled("((<talk.hello>( <talk.sir>)?|<talk.please>|<talk.hey>)( |$))+")
_CLOSING = _compiled(" (<talk.please>|<talk.thank_you>)$")
_ASKS_FOR_PERSON = _compiled(r"\b<talk.asks_for_person>\b")
# Not wanting to, telling of it, or asking whether one must.
_NOT_ASKING = _compiled(r"\b<talk.not_asking> $")
_ORDINARY = _compiled(
    "(<talk.the> )?(<talk.person>|<talk.help_desk>|<talk.other>)|<talk.opener>|<talk.repeat>|"
    r"(?!<talk.stop>)(?=\w++$)(<talk.opt_out>|<talk.opt_in>)"
)
_HESITATION = _compiled(r"(<talk.sorry>|<talk.wait>|<talk.refusal>)\b")
_THEN = _compiled("(<talk.then> )+")
_THUMBS: dict[str, Command] = {"👍": "yes", "✅": "yes", "👌": "yes", "👎": "no", "❌": "no"}
_TONES = re.compile("[\U0001f3fb-\U0001f3ff\ufe0f]")
_CLAUSE_END = re.compile(r"[.,;:!?\n]")
_WORD = re.compile(r"[^\W_]+")
MAX_LEADING_WORDS = 6


@functools.cache
def _phrases(key: str, language: str | None = None) -> re.Pattern[str]:
    return re.compile(expand(rf"\b<{key}>\b", language))


def says(key: str, text: str, language: str | None = None) -> bool:
    """Whether the text, less its courtesies, is one of a key's phrases."""
    words = without_courtesies(normalize(text[:LONGEST]))
    return bool(_phrases(key, language).fullmatch(words))


def mentions(key: str, text: str) -> bool:
    """Whether one of a key's phrases is somewhere in the text's opening."""
    return bool(_phrases(key).search(normalize(text[:LONGEST])))


def without_courtesies(words: str) -> str:
    """`words` is normalized. A greeting before a question, or a please after it, is dropped."""
    if opening := _OPENING.match(words):
        words = words[opening.end() :]
    head, tail = words[:-LONGEST], words[-LONGEST:]
    while closing := _CLOSING.search(tail):
        tail = tail[: closing.start()]
    return head + tail


def command_in(text: str) -> Command | None:
    """Only a whole message is a command, but for a plain request to talk to a person."""
    if is_too_long(text):
        return None
    words = normalize(text)
    core = without_courtesies(words)
    if words and not core:
        return "greeting"
    if len(words) <= LONGEST:
        for candidate in dict.fromkeys((words, core)):
            for command, pattern in _COMMANDS.items():
                if pattern.fullmatch(candidate):
                    return None if command == "yes" and "?" in text else command
    if _ASKS_FOR_PERSON.search(words):
        for clause in map(normalize, _CLAUSE_END.split(text)):
            asking = _ASKS_FOR_PERSON.search(clause)
            if asking and not _NOT_ASKING.search(clause[: asking.start()][-LONGEST:]):
                return "person"
    return _THUMBS.get(_TONES.sub("", text.strip()))


def is_ordinary(text: str) -> bool:
    """Whether a command's words may as well be an answer, as "Gerente" or "Alto" may."""
    words = without_courtesies(normalize(text[:LONGEST]))
    return bool(_ORDINARY.fullmatch(words)) or mentions("talk.opinion", text)


def split_lead(text: str) -> tuple[Command | None, str]:
    """Splits "mejor no, quiero pagar" into its opening command and the rest, as it was typed.

    With no such opening, the rest is the text without a word such as "and" at its start.
    """
    words = [*_WORD.finditer(text[:LONGEST])]
    for count in range(min(MAX_LEADING_WORDS, len(words) - 1), 0, -1):
        end, start = words[count - 1].end(), words[count].start()
        rest = without_then(text[start:])
        # The "no" of "no tengo internet" stands apart from nothing.
        is_apart = (
            _CLAUSE_END.search(text[end:start])
            or rest != text[start:]
            or says("talk.forget", text[:end])
        )
        command = command_in(text[:end]) if is_apart else None
        if command in ("cancel", "no", "yes", "wait", "thanks", "greeting"):
            return command, rest
    return None, without_then(text)


def without_then(text: str) -> str:
    opening = _THEN.match(normalize(text[:LONGEST]))
    words = [*_WORD.finditer(text[: 2 * LONGEST])]
    count = len(opening[0].split()) if opening else 0
    return text[words[count].start() :] if 0 < count < len(words) else text


def takes_back(text: str) -> bool:
    """Whether the words may withdraw or hold up the request: "ya se resolvió, olvídalo"."""
    if _HESITATION.match(normalize(text[:LONGEST])) or mentions("talk.forget", text):
        return True
    return not {"cancel", "wait"}.isdisjoint(commands_within(text))


def commands_within(text: str) -> list[Command | None]:
    """The command that each clause is, as the last of "el de Sofía ya no, cancélalo" is."""
    return [command_in(one) for one in _CLAUSE_END.split(text[:LONGEST])]
