"""The Procfile's processes as on many machines: two web, two workers, PostgreSQL and Redis."""

import contextlib
import itertools
import os
from pathlib import Path

import requests

from bot.cli.serve.private_redis import private_redis
from bot.store.ops import heartbeats
from tests.support.running.deployment import until
from tests.support.running.server import TALCUAL, Program, Server, free_port
from tests.support.users.customers import signed

PROCFILE = Path(__file__).parents[3] / "Procfile"
COMMANDS = dict(line.split(": ", 1) for line in PROCFILE.read_text().splitlines())


class Fleet(Server):
    def __init__(self, world, folder, database_url, changes="", size=2):
        self._stack = contextlib.ExitStack()
        self._redis_argv, url = self._stack.enter_context(private_redis(folder))
        super().__init__(world, folder, database_url, changes, redis_url=url)
        self.environment["PATH"] = f"{Path(TALCUAL).parent}{os.pathsep}{os.environ['PATH']}"
        self.size, self.workers = size, []
        self._ports = [self.port, *(free_port() for _ in range(size - 1))]
        self._urls = itertools.cycle([f"http://127.0.0.1:{port}" for port in self._ports])

    def start(self):
        self.start_redis()
        releases = [self._process("release") for _ in range(self.size)]
        assert [release.process.wait(120) for release in releases] == [0] * self.size
        assert self.run("apply", "bot.yaml").returncode == 0
        webs = [self._process("web", PORT=str(port)) for port in self._ports]
        self.replace_workers()
        for web in webs:
            web.wait_until_ready(next(self._urls))
        self.services.catalog.refresh()

    def start_redis(self):
        self.redis = self._start(self._redis_argv, self.environment)

    def replace_workers(self):
        self.workers = [worker for worker in self.workers if worker.process.poll() is None]
        self.workers += [self._process("worker") for _ in range(self.size - len(self.workers))]
        until(lambda: len(self._loads()) == self.size, 120)

    def busiest_worker(self, total):
        """Once the workers say that they attend `total` conversations."""
        until(lambda: sum(self._loads().values()) == total)
        loads = self._loads()
        return max(loads, key=loads.get)

    def post(self, body, headers=None, path="/webhooks/main"):
        """As a provider does: to either machine, and again until it is taken."""

        def taken():
            return requests.post(next(self._urls) + path, body, headers=signed(body), timeout=60).ok

        until(taken, 120)
        return 200

    def close(self):
        self._stack.close()
        super().close()

    def _loads(self):
        beats = self.database.read(heartbeats.alive, "worker")
        by_pid = {int(beat.name.rpartition(":")[2]): beat.load for beat in beats}
        processes = [worker.process for worker in self.workers]
        return {process: by_pid[process.pid] for process in processes if process.pid in by_pid}

    def _process(self, name, **variables):
        command = COMMANDS[name].replace("0.0.0.0", "127.0.0.1")
        return self._start(["sh", "-c", f"exec {command}"], self.environment | variables)

    def _start(self, argv, environment):
        program = Program(argv, self.folder, environment)
        self._stack.callback(program.kill)
        return program
