"""What surrounds a stored deployment, both when it is made and when it is opened."""

import socket

from click.testing import CliRunner

from bot.cli.main import main
from tests.support.running.deployment import KEY
from tests.support.users.console import Visitor

# Stored definitions and OAuth connections name their host, so it cannot be a random port.
HOST = "outside.test"
PASSWORD = "una clave bastante larga"


def resolve_host(monkeypatch, world):
    """Leads connections to HOST to the stand-ins."""
    resolve = socket.getaddrinfo

    def getaddrinfo(host, port, *args, **named):
        # The client looks up the name, then connects to that address at the URL's port.
        if host == HOST or (host, port) == ("127.0.0.1", 80):
            host, port = "127.0.0.1", world.port
        return resolve(host, port, *args, **named)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


def command_line(folder, database_url):
    """A function that runs `talcual WORDS` and returns what it printed."""
    environment = {
        "DATABASE_URL": database_url,
        "REDIS_URL": None,
        "OPENAI_API_KEY": None,
        "TALCUAL_DATA_DIR": str(folder / "data"),
        "TALCUAL_SECRET_KEY": KEY,
        "TALCUAL_PRIVATE_HOSTS": HOST,
    }

    def run(*words, typed=None, **variables):
        result = CliRunner().invoke(
            main, list(map(str, words)), typed, environment | variables, catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def log_in(talcual, name):
    client = Visitor(talcual)
    assert client.post("/login", data={"name": name, "password": PASSWORD}).status_code == 302
    return client
