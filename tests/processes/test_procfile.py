import contextlib
import os
from pathlib import Path

from bot.cli.private_redis import private_redis
from tests.support.sample import BALANCE
from tests.support.server import TALCUAL, Program, Server

PROCFILE = Path(__file__).parents[2] / "Procfile"


def test_the_procfiles_processes_answer_a_customer(world, tmp_path, database_url):
    commands = dict(line.split(": ", 1) for line in PROCFILE.read_text().splitlines())
    with contextlib.ExitStack() as stack:
        argv, url = stack.enter_context(private_redis(tmp_path))
        server = Server(world, tmp_path, database_url, redis_url=url)
        stack.callback(server.close)
        path = f"{Path(TALCUAL).parent}{os.pathsep}{os.environ['PATH']}"
        environment = server.environment | {"PORT": str(server.port), "PATH": path}

        def start(argv):
            program = Program(argv, tmp_path, environment)
            stack.callback(program.kill)
            return program

        start(argv)
        assert start(["sh", "-c", commands["release"]]).process.wait(120) == 0
        assert server.run("apply", "bot.yaml").returncode == 0
        start(["sh", "-c", commands["worker"]])
        web = start(["sh", "-c", commands["web"].replace("0.0.0.0", "127.0.0.1")])
        web.wait_until_ready(server.url)
        assert server.customer().say("saldo") == [BALANCE]
