"""What `talcual serve` becomes once all is prepared. It only supervises, so it imports little."""

import contextlib
import json
import os
import socket
import sys
from pathlib import Path
from typing import NamedTuple

from bot.cli.serve.private_redis import private_redis
from bot.cli.serve.supervisor import Child, Supervisor
from config.logs import configure_logging


class Plan(NamedTuple):
    python: list[str]  # runs a module
    app: str
    host: str
    port: int
    page: str  # to which the announcement points
    workers: int
    log_level: str
    data: str
    has_redis: bool

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"http://{self.address}"


def run(plan: Plan) -> None:
    configure_logging(plan.log_level)
    with contextlib.ExitStack() as stack:
        environment, children = dict(os.environ), []
        if not plan.has_redis:
            argv, environment["REDIS_URL"] = stack.enter_context(private_redis(Path(plan.data)))
            children.append(Child("redis", argv, stops=2))
        # The web process outlasts the workers, to take the receipts of their last sends.
        children.append(
            Child("web", [*plan.python, "bot.web.server", plan.app, plan.address], stops=1)
        )
        children += [
            Child("worker", [*plan.python, "workers"], stops=0) for _ in range(plan.workers)
        ]
        announced = False

        def announce() -> None:
            nonlocal announced
            if not announced and (announced := _is_ready(plan)):
                print(f"talcual is ready at {plan.url}{plan.page}", flush=True)

        Supervisor(children, environment).run(announce)


def _is_ready(plan: Plan) -> bool:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(plan.host, plan.host)
    try:
        with socket.create_connection((reachable, plan.port), timeout=1) as connection:
            connection.sendall(b"GET /readyz HTTP/1.0\r\n\r\n")
            with connection.makefile("rb") as answer:
                return b" 200 " in answer.readline()
    except OSError:
        return False


if __name__ == "__main__":
    run(Plan(*json.loads(sys.argv[1])))
