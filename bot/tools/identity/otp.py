"""One-time codes: made here, delivered by the business's API, typed back by the customer."""

import hmac
import re
import secrets

from bot import clock
from bot.text.i18n import phrase
from bot.tools.context import RunContext
from bot.tools.identity.network_guesses import NetworkGuesses
from bot.tools.outcomes import Declined, Failed, NeedsCode, Stopped
from bot.tools.run import Challenge, Run

CODE_DIGITS = 6
CODE_SECONDS = 10 * 60
CODE_TRIES = 3


def issue(context: RunContext, tool: str) -> Challenge:
    code = f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
    return Challenge(tool, context.vault.seal(code), clock.now() + CODE_SECONDS, CODE_TRIES)


def codes_in(text: str) -> list[str]:
    return re.findall(rf"(?<!\d)[0-9]{{{CODE_DIGITS}}}(?!\d)", re.sub(r"(?<=\d)[ -]", "", text))


def check(context: RunContext, run: Run) -> None:
    """Raises `Stopped` unless the customer has typed the right code in time."""
    challenge = run.challenge
    assert challenge
    typed, challenge.typed = challenge.typed, None
    if clock.now() > challenge.expires:
        raise Stopped(
            Failed(challenge.tool, "expired", phrase("the code has expired"), definite=True)
        )
    if typed is None:
        raise Stopped(NeedsCode(challenge.tool))
    right, given = (context.vault.unseal(one).encode() for one in (challenge.code, typed))
    if hmac.compare_digest(right, given):
        del context.identity.failed_attempts[-1:]  # the one that sending it cost
        NetworkGuesses(context).give_back([], strike=True)
        return
    challenge.tries_left -= 1
    context.identity.record_failed_attempt()
    NetworkGuesses(context).strike()
    if context.identity.is_locked:
        raise Stopped(Declined(challenge.tool, "locked"))
    if not challenge.tries_left:
        raise Stopped(Declined(challenge.tool, "not_verified"))
    raise Stopped(NeedsCode(challenge.tool, was_wrong=True))
