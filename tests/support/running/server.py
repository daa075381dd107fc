"""talcual as real processes."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import requests

from bot.definition.models import yaml_io
from tests.support.businesses import sample
from tests.support.running import forks
from tests.support.running.deployment import KEY, Installation, until
from tests.support.users.customers import signed

TALCUAL = str(Path(sys.executable).with_name("talcual"))
OURS = ("TALCUAL_", "OPENAI_", "DATABASE_URL", "REDIS_URL", "PORT")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(OURS)}
    return inherited | {name: str(value) for name, value in variables.items() if value}


def is_running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _tree(process):
    """The process and its descendants, with those that were forked for them."""
    with contextlib.suppress(psutil.NoSuchProcess):
        for one in (process, *process.children(recursive=True)):
            yield one
            if (forked := forks.process_behind(one)) is not one:
                yield from _tree(forked)


class Program:
    """A command and all that it starts."""

    def __init__(self, argv, folder, environment):
        self.log = folder / "output.log"
        with self.log.open("ab") as log:
            self._start = len(self.log.read_text())
            self.process = psutil.Popen(argv, cwd=folder, env=environment, stdout=log, stderr=log)
        self._seen = {self.process}

    def family(self):
        self._seen.update(_tree(self.process))
        return [process for process in self._seen if is_running(process)]

    def named(self, word):
        """Its processes with `word` in their command line."""
        found = []
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                if word in " ".join(process.cmdline()[1:] or process.cmdline()):
                    found.append(forks.process_behind(process))
        return found

    def wait_for_output(self, text):
        until(
            lambda: self.process.poll() is not None or text in self.log.read_text()[self._start :],
            120,
        )

    def wait_until_ready(self, url):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            with contextlib.suppress(requests.ConnectionError, requests.Timeout):
                return requests.get(f"{url}/readyz", timeout=10).ok
            return False

        until(ready, 120)
        self.family()

    def kill(self):
        for process in self.family():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


class Server(Installation):
    """`talcual serve` on the sample definition. If `cold`, no process of it is forked."""

    def __init__(self, world, folder, database_url, changes="", cold=False, **settings):
        super().__init__(world, folder, database_url, **settings)
        self.command = [TALCUAL] if cold or not forks.folder() else forks.python_m("bot.cli.main")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.program = None
        (folder / "bot.yaml").write_text(yaml_io.dump(sample.document(world, changes)))
        key = self.settings.openai_api_key
        self.environment = clean_environment(
            **sample.SECRETS,
            TMPDIR=forks.folder(),  # which is removed, with all that a killed server leaves
            DATABASE_URL=database_url,
            REDIS_URL=self.settings.redis_url,
            TALCUAL_SECRET_KEY=KEY,
            TALCUAL_PRIVATE_HOSTS="127.0.0.1",
            TALCUAL_WORKERS=self.settings.workers,
            OPENAI_API_KEY=key and key.get_secret_value(),
            OPENAI_BASE_URL=self.settings.openai_base_url,
        )

    def start(self):
        argv = [*self.command, "serve", "bot.yaml", "--port", str(self.port)]
        self.program = Program(argv, self.folder, self.environment)
        self.program.wait_for_output("talcual is ready")
        self.program.wait_until_ready(self.url)
        self.services.catalog.refresh()

    def run(self, *arguments, **options):
        """Another `talcual` command, on the same data."""
        options |= {"cwd": self.folder, "env": self.environment, "timeout": 120}
        return subprocess.run(
            [*self.command, *arguments], capture_output=True, text=True, **options
        )

    def post(self, body, headers=None, path="/webhooks/main"):
        headers = signed(body) if headers is None else headers
        return requests.post(self.url + path, body, headers=headers, timeout=30).status_code

    def settle(self, seconds=60):
        def idle():
            return all(
                row.due_at is None or row.due_at > time.time() + 60
                for row in self.rows("conversations")
            )

        until(idle, seconds)

    def close(self):
        if self.program:
            self.program.kill()
        super().close()
