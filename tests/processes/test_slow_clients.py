"""Clients that never finish, against gunicorn as it is configured, with smaller limits."""

import contextlib
import http.client
import select
import socket
import sys

import psutil
import pytest
import requests

from tests.support.running.deployment import until
from tests.support.running.server import Program, clean_environment, free_port

APP = """
import os, sys
from flask import Flask, request
from config import gc

app = Flask("sizes")
app.config["MAX_CONTENT_LENGTH"] = 4_000_000
app.add_url_rule("/readyz", "ready", lambda: str(os.getpid()))
app.add_url_rule("/", "size", lambda: str(len(request.get_data())), methods=["POST"])
app.add_url_rule("/large", "large", lambda: b"x" * 30_000_000)
if worker := sys.modules.get("bot.web.gevent_worker"):
    vars(worker).update(%r)
gc.tune_gc()
"""


class Web:
    def __init__(self, stack, folder, *options, **limits):
        self.stack, self.port = stack, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "sizes.py").write_text(APP % limits)
        argv = [sys.executable, "-m", "gunicorn", "-c", "python:config.gunicorn", *options]
        argv += ["--bind", f"127.0.0.1:{self.port}", "sizes:app"]
        program = Program(argv, folder, clean_environment())
        stack.callback(program.kill)
        program.wait_until_ready(self.url)
        self.log = program.log

    def send(self, data):
        sock = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.port), 15))
        with contextlib.suppress(ConnectionError):
            sock.sendall(data)
        return sock

    def post(self, size):
        return requests.post(self.url, b"x" * size, timeout=15)


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda *options, **limits: Web(stack, tmp_path, *options, **limits)


def head(length):
    return b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n" % length


def has_ended(sock):
    return bool(select.select([sock], [], [], 0)[0])


def test_a_request_that_drips_is_dropped_and_an_idle_connection_is_kept(start):
    web = start(REQUEST_SECONDS=0.5)
    idle = web.stack.enter_context(contextlib.closing(http.client.HTTPConnection("127.0.0.1")))
    idle.sock = web.send(b"")
    idle.request("POST", "/", b"abc")
    assert idle.getresponse().read() == b"3"
    slow = [web.send(b"POST / HTTP/1.1\r\nX: "), web.send(head(100_000))]

    def drip():
        for sock in slow:
            with contextlib.suppress(ConnectionError):
                sock.send(b"x")
        return all(map(has_ended, slow))

    until(drip, 15)
    idle.request("POST", "/", b"abcd")
    assert idle.getresponse().read() == b"4"
    assert "Traceback" not in web.log.read_text()


def test_unfinished_requests_that_take_every_connection_make_room(start):
    web = start("--worker-connections", "20", REQUEST_SECONDS=600, CROWDED_SECONDS=0.5)
    for _ in range(25):
        web.send(head(100) + b"x")
    assert web.post(10).text == "10"


def test_a_client_that_does_not_read_its_answer_makes_room(start):
    web = start("--worker-connections", "1", CROWDED_SECONDS=0.5, MIN_BYTES_A_SECOND=10**9)
    web.send(b"GET /large HTTP/1.1\r\nHost: a\r\n\r\n")
    assert web.post(10).text == "10"


def test_unfinished_bodies_are_capped_and_others_still_pass(start):
    web = start(REQUEST_SECONDS=600, MAX_BYTES_IN_FLIGHT=10_000_000)
    large = [web.send(head(3_000_001) + b"x" * 3_000_000) for _ in range(8)]
    until(lambda: sum(map(has_ended, large)) >= 5, 15)
    assert [web.post(2_000_000).text for _ in range(8)] == ["2000000"] * 8


def test_the_memory_of_dropped_bodies_is_freed(start):
    web = start(REQUEST_SECONDS=600, MAX_BYTES_IN_FLIGHT=10_000_000)
    process = psutil.Process(int(requests.get(f"{web.url}/readyz", timeout=15).text))
    before = process.memory_info().rss
    for _ in range(60):
        web.send(head(3_000_001) + b"x" * 3_000_000)
    assert web.post(2_000_000).ok
    assert process.memory_info().rss - before < 100_000_000


def test_a_body_that_is_too_large_is_still_told_so(start):
    assert start(MAX_BYTES_IN_FLIGHT=10_000_000).post(30_000_000).status_code == 413


def test_half_a_body_is_not_taken_for_a_whole_one(start):
    sock = start().send(head(100) + b"half")
    sock.shutdown(socket.SHUT_WR)
    assert sock.recv(100).startswith(b"HTTP/1.1 400")
