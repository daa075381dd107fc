"""The retry policy: 5xx and network errors only, with jittered backoff and `Retry-After`."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bot.outbound.client import Response, TransportError

FIRST_PAUSE = 0.25
LONGEST_PAUSE = 8.0
PASSING = ("network", "timeout", "proxy")


def backoff(failures: int, first: float = FIRST_PAUSE, longest: float = LONGEST_PAUSE) -> float:
    return min(longest, first * 2.0 ** min(failures - 1, 30)) * random.uniform(0.5, 1)


@dataclass(slots=True)
class Attempts:
    last: Response | TransportError
    log: list[str] = field(default_factory=list)  # each attempt's status or trouble
    in_doubt: bool = False  # some attempt may have taken effect without saying so


def with_retries(
    send: Callable[[], Response],
    retries: int,
    within: float,
    idempotent: bool,
    pause: Callable[[float], None] = time.sleep,
    is_refusal: Callable[[Response], bool] = lambda _: False,
) -> Attempts:
    """Makes the attempts. Retries may start up to `within` seconds after the first failure.

    `is_refusal` knows a 5xx that is the API's considered no, as some of SOAP's faults are.
    """
    log: list[str] = []
    in_doubt = False
    deadline = None
    while True:
        answer: Response | TransportError
        try:
            answer = send()
            log.append(str(answer.status))
            passing = doubtful = answer.status >= 500 and not is_refusal(answer)
        except TransportError as error:
            answer = error
            log.append(error.kind)
            passing, doubtful = error.kind in PASSING, error.may_have_been_sent
        in_doubt |= doubtful
        if not passing or len(log) > retries or (doubtful and not idempotent):
            break
        deadline = deadline or time.monotonic() + within
        remaining, asked = deadline - time.monotonic(), _retry_after(answer)
        if asked >= remaining:
            break
        pause(max(asked, min(backoff(len(log)), remaining / (retries - len(log) + 2))))
    return Attempts(answer, log, in_doubt)


def _retry_after(answer: Response | TransportError) -> float:
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    if isinstance(answer, TransportError):
        return 0
    try:
        return Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0
