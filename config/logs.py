"""Logs: one JSON object a line, with no message text, phone number or secret."""

import json
import logging
import threading
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

FIELDS = ("conversation", "channel", "tool")
# These libraries log URLs or bodies below WARNING.
TALKATIVE = ("alembic", "httpx2", "httpcore2", "openai", "rq")

# The conversation and the first message of the turn, which name it before it is stored, and
# name it the same after a crash.
current_turn: ContextVar[tuple[int, int] | None] = ContextVar("current_turn", default=None)


def origin(error: BaseException) -> str:
    """What was raised and where, without its message."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        line |= {name: getattr(record, name) for name in FIELDS if hasattr(record, name)}
        turn = current_turn.get()
        # A shared commit runs one turn's changes in another's greenlet.
        if turn and line.setdefault("conversation", turn[0]) == turn[0]:
            line["turn"] = f"{turn[0]}-{turn[1]}"
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's own message may quote a customer or a credential.
            line["error"] = type(error).__name__
            line["stack"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(line, ensure_ascii=False)


def log_uncaught(error: BaseException | None) -> None:
    """Python and gevent would print its message, and gevent the greenlet's arguments too."""
    logging.getLogger(__name__).error("a background task failed", exc_info=error)


def configure_logging(level: str) -> None:
    # No line shows these, and each turn writes one.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=level, handlers=[handler], force=True)
    threading.excepthook = lambda failure: log_uncaught(failure.exc_value)
    gunicorn = logging.getLogger("gunicorn.error")
    gunicorn.handlers, gunicorn.propagate = [], True
    for name in TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("urllib3").setLevel(logging.ERROR)
