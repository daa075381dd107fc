"""`talcual serve` and `talcual demo`: the checks, after which the process becomes `running`."""

import fcntl
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from importlib import resources
from pathlib import Path
from typing import IO

import click

from bot import recipes
from bot.cli.serve import running
from bot.cli.serve.private_redis import server_program
from config.settings import Settings, SetupError, load_settings

# -P keeps a `config` or `bot` folder of the user's from shadowing ours.
PYTHON = [sys.executable, "-P", "-m"]
PORT_WAIT_SECONDS = 3
port_option = click.option(
    "--port", type=click.IntRange(1, 65535), default=8000, envvar="PORT", show_default=True
)
recipe_option = click.option(
    "--recipe", type=click.Choice(recipes.NAMES, case_sensitive=False), help="A ready-made bot."
)


@click.command()
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False
)
@click.option("--host", default="127.0.0.1", show_default=True)
@port_option
def serve(file: Path | None, host: str, port: int) -> None:
    """Migrate, publish FILE if it changed, then run the web process, workers and queue."""
    _run(file, host, port, "wsgi:app", "")


@click.command()
@port_option
@recipe_option
def demo(port: int, recipe: str | None) -> None:
    from bot.definition.models.yaml_io import Document

    data = load_settings().data_folder() / (f"demo-{recipe}" if recipe else "demo")
    data.mkdir(exist_ok=True)
    file = data / "bot.yaml"
    folder = recipes.FOLDER / recipe if recipe else resources.files("bot.demo")
    sample = folder.joinpath("bot.yaml").read_text("utf-8")
    file.write_text(sample.replace("127.0.0.1:8000", f"127.0.0.1:{port}"), "utf-8")
    # The demo keeps to its own folder, away from any real database, queue or model.
    for name in ("DATABASE_URL", "REDIS_URL", "OPENAI_API_KEY"):
        os.environ.pop(name, None)
    os.environ["TALCUAL_DATA_DIR"] = str(data)
    os.environ["TALCUAL_PRIVATE_HOSTS"] = f"127.0.0.1:{port}"
    # Each secret of a sample is its API's token.
    names = ["DEMO_API_TOKEN", *Document(sample).data["secrets"]]
    os.environ.update(dict.fromkeys(names, secrets.token_urlsafe()))
    os.chdir(data)  # and from the user's .env
    _run(file, "127.0.0.1", port, f"bot.demo.app:create_app({recipe or 'isp'!r})", "/demo")


def _run(file: Path | None, host: str, port: int, app: str, page: str) -> None:
    settings = load_settings()
    plan = running.Plan(
        PYTHON,
        app,
        host,
        port,
        page,
        settings.workers,
        settings.log_level,
        str(settings.data_folder()),
        has_redis=bool(settings.redis_url),
    )
    with _sole_server(settings):
        _wait_for_port(host, port)
        if not plan.has_redis:
            server_program()
        prepare = [*PYTHON, "bot.cli.serve.prepare"]
        prepare += [str(file.resolve())] if file else []
        if status := subprocess.call(prepare + (["--demo", plan.url] if page else [])):
            sys.exit(status)
        # A new program in this process holds none of what the checks imported.
        os.execv(sys.executable, [sys.executable, "-P", "-m", running.__name__, json.dumps(plan)])


def _sole_server(settings: Settings) -> IO[str]:
    """Returns the locked file, which stays open through `exec`."""
    lock = (settings.data_folder() / "serve.lock").open("w")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        raise SetupError(f"Another talcual is already serving {settings.data_dir}.") from None
    os.set_inheritable(lock.fileno(), True)
    return lock


def _wait_for_port(host: str, port: int) -> None:
    """The web process of a server that was just killed may still be letting go of it."""
    deadline = time.monotonic() + PORT_WAIT_SECONDS
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    while True:
        try:
            return socket.create_server((host, port), family=family).close()
        except OSError as error:
            if time.monotonic() > deadline:
                reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error
                raise SetupError(
                    f"Cannot listen on {host}:{port}: {reason}. Try another --port."
                ) from None
        time.sleep(0.1)
