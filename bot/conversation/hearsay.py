"""Words from a voice note or a file are data: they approve nothing and prove nobody."""

import time

from bot.conversation.state import Errand, Told
from bot.conversation.turn import Turn
from bot.store.messages import Message
from bot.tools.deferring import BOOK
from bot.tools.gate import is_attempt

FILES_KEPT, FILE_SECONDS = 5, 30 * 60


def is_transcript(message: Message) -> bool:
    return bool(message.content) and "transcript" in message.content


def files_read(past: list[Message]) -> list[Told]:
    """The customer's recent files, given to the model as a tool's results rather than as words."""
    since = time.time() - FILE_SECONDS
    return [
        Told("read_customers_file", "{}", message.content["read"], [])
        for message in past
        if message.content and message.content.get("read_at", 0) > since
        if message.status != "deleted"
    ][-FILES_KEPT:]


def distrust(turn: Turn, errand: Errand) -> None:
    """Values that would say who the customer is are dropped, to be asked for and typed."""
    steps, pinned = turn.release.steps, turn.state.access.pinned()
    for run in errand.runs if errand.hearsay else []:
        requests = [(run.tool, run.inputs)]
        if steps[run.tool].function == BOOK:
            requests.append((run.inputs.get("tool", ""), run.inputs.get("arguments", {})))
        for tool, inputs in requests:
            for step in steps[tool].chain if tool in steps else []:
                if is_attempt(step) and (step.name == tool or step.name not in pinned):
                    for name in step.parameters:
                        inputs.pop(name, None)


def needs_typing(turn: Turn) -> bool:
    """Whether the open question is for a secret, or for who the customer is."""
    errand, question = turn.state.errand, turn.question
    if not errand or not question:
        return False
    chain = turn.services.catalog.version(errand.version).steps[errand.current.tool].chain
    proves = any(is_attempt(step) and question.parameter in step.parameters for step in chain)
    return question.sensitive or (question.kind == "value" and proves)
