"""The keys in a vendor's sample: credentials, stand-ins for them, and idempotency keys."""

import re
from itertools import pairwise

from bot.text import field_names
from bot.text.i18n import phrase

_STAND_IN = re.compile(
    r"""<.*> | \[.*\] | \{.*\} | \$\(.*\) | .*(?:[*•]{4}|\.\.\.|…).* | (?:.*[-_])?[xX]{4,}
      | (?i:(?:your|tu|su|my|mi)[-_ ].*) | [A-Z_]*(?:KEY|TOKEN|SECRET|PASSWORD)[A-Z_]*""",
    re.VERBOSE,
)
_LABELLED = re.compile(r"(api[-_]?|access[-_]?)?(key|token|secret)|bot\d+:", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z]*(?:[-_][A-Za-z]*)*\d{0,4}|[\d-]+")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_HINTS = frozenset("key apikey token secret clave llave chave senha password pass".split())
_CURSORS = frozenset("page next cursor sort continuation".split())
_IDEMPOTENCY = re.compile(r"idempot|(?<![a-z])idem(?![a-z])|dedup|repeatability.request", re.I)
_PER_REQUEST = re.compile(
    r"(?:request|req|correlation|transaction|trace|message|reference|operation|unique)"
    r"[-_]?(?:id|uuid|key)$|nonce|id[-_]?(?:solicitud|peticion|transacc?i|transacao|requisicao)",
    re.IGNORECASE,
)
WRITE_KEY = "idempotency_key"  # the placeholder
FIXED_TOKEN = phrase(
    "OAuth became a fixed token. To have it renewed, give the integration its `auth`."
)
SHORTEST_RANDOM, LONGEST_RANDOM, LONGEST_MEAN_RUN = 10, 4096, 3.2
LONGEST_STAND_IN, SHORTEST_MIXED = 200, 6
LABELLED_LENGTH, HOOK_LENGTH, BARE_LENGTH = 8, 16, 24


def is_stand_in(value: str) -> bool:
    return len(value) <= LONGEST_STAND_IN and bool(_STAND_IN.fullmatch(value))


def is_word(text: str) -> bool:
    return all(_WORD.fullmatch(part) and not part.isdecimal() for part in text.split(".")) and (
        not re.search(r"\d{3}", text)
    )


def hints_at_secret(key: str) -> bool:
    return bool(_HINTS.intersection(field_names.words_of(key)))


def looks_secret(key: str, value: str) -> bool:
    """Whether a value looks random or, where its name hints at a credential, could be one."""
    words = set(field_names.words_of(key))
    if words & _CURSORS or "://" in value or len(value) > LONGEST_RANDOM:
        return False
    if words & _HINTS and is_stand_in(value):
        return True
    if re.search(r"\s", value):
        return False
    least = LABELLED_LENGTH if value.isalpha() or value.isdecimal() else SHORTEST_MIXED
    return _looks_random(value) or (bool(words & _HINTS) and len(value) >= least)


def _looks_random(value: str) -> bool:
    """Words and numbers make long runs of one kind of character, and chance makes short ones."""
    for chunk in re.findall(r"[A-Za-z0-9]+", value):
        if len(chunk) < SHORTEST_RANDOM or chunk.isdecimal():
            continue
        runs = _RUN.findall(chunk)
        is_mixed = sum(map(str.isdecimal, runs)) > 1 and len(chunk) >= HOOK_LENGTH
        has_no_vowels = re.search(r"(?i)[b-df-hj-np-tv-xz]{7}", chunk)
        if is_mixed or has_no_vowels or len(chunk) / len(runs) <= LONGEST_MEAN_RUN:
            return True
    groups = [part for part in re.split(r"[-_]", value) if part.isalnum()]
    mixed = [part for part in groups if len(_RUN.findall(part)) > 2]
    return bool(UUID.fullmatch(value)) or (len(mixed) > 1 and len(value) >= HOOK_LENGTH)


def is_idempotency(name: str) -> bool:
    return bool(_IDEMPOTENCY.search(name))


def is_per_request(header: str) -> bool:
    """Whether a header's value must differ from one request to the next."""
    return is_idempotency(header) or bool(_PER_REQUEST.search(header))


def idempotency_setting(header: str | None) -> dict[str, str]:
    is_other = header and header.lower() != "idempotency-key"
    return {"idempotency_header": header} if header and is_other else {}


def in_path(host: str, path: str) -> list[str]:
    """Finds credentials in a URL's path. It spares ids: a secret is masked in every answer."""
    parts = re.sub(r"/(bot\d+:)", r"/\1/", path).split("/")
    is_hook = re.search(r"hook|/rest/\d+/", host + path)
    found = []
    for before, part in pairwise(parts):
        if not re.fullmatch(r"[\w-]{1,500}", part, re.ASCII):
            continue
        if _LABELLED.fullmatch(before) and re.search(r"\d", part):
            least = LABELLED_LENGTH
        elif _WORD.fullmatch(part):
            continue
        elif is_hook:
            least = HOOK_LENGTH
        elif before.endswith("s") or UUID.fullmatch(part):
            continue
        else:
            least = BARE_LENGTH
        found += [part] if len(part) >= least else []
    return found
