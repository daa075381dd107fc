"""How soon a visitor sees an agent's reply, and what chats that are left open cost the server."""

import contextlib
import multiprocessing
import secrets
import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

import requests
from playwright.sync_api import sync_playwright

from bot.channels.base import OutboundMessage
from bot.inbox.actions import AgentActions
from tests.support.running.server import Server
from tests.support.stand_ins.fake_services import Answer, World

IDLE_CHATS, REPLIES, SECONDS = 400, 20, 25


def leave_open(url, number):
    """As the chat's script does."""
    session, query = requests.Session(), {}
    session.headers["X-Visitor-Key"] = secrets.token_hex(16)
    session.headers["X-Forwarded-For"] = f"198.51.100.{number % 200}"
    time.sleep(number / 100)
    while True:
        query["wait"] = session.get(url, params=query, timeout=60).json()["stamp"]


def leave_all_open(url):
    for number in range(IDLE_CHATS):
        threading.Thread(target=leave_open, args=(url, number)).start()


def measure(server, page, what):
    web = max(server.program.named("bot.web.server"), key=lambda one: sum(one.cpu_times()[:2]))
    before = sum(web.cpu_times()[:2])
    time.sleep(SECONDS)
    share = (sum(web.cpu_times()[:2]) - before) / SECONDS
    (conversation,), channel = server.rows("conversations"), server.services.channels()["sitio"]

    def reply(db, text):
        AgentActions(db, conversation.id, "eva").reply(channel, OutboundMessage(text))

    times = []
    for number in range(REPLIES):
        time.sleep(number * 0.37 % 1.5)
        text, start = secrets.token_hex(4), time.perf_counter()
        server.database.write(reply, text)
        server.services.wake()
        page.frames[1].wait_for_function("t => document.body.textContent.includes(t)", arg=text)
        times.append(1000 * (time.perf_counter() - start))
    delay = f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    print(f"{what}: {delay}; the web process takes {share:.1%} of a core meanwhile", flush=True)


def main():
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        world = stack.enter_context(contextlib.closing(World()))
        channel = f"channels: {{sitio: {{type: web, bot: soporte, sites: '{world.url}'}}}}"
        server = stack.enter_context(contextlib.closing(Server(world, folder, None, channel)))
        server.environment["TALCUAL_TRUSTED_PROXIES"] = "127.0.0.1"
        server.start()
        chats = multiprocessing.get_context("spawn").Process(
            target=leave_all_open, args=(f"{server.url}/widget/sitio/chat",)
        )
        tag = f'<script src="{server.url}/widget/sitio.js"></script>'
        world.route("/shop", Answer(tag.encode(), 200, {"Content-Type": "text/html"}))
        playwright = stack.enter_context(sync_playwright())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(locale="es", bypass_csp=True)  # for `wait_for_function`
        page.goto(f"{world.url}/shop")
        page.get_by_role("button").click()
        chat = page.frame_locator("iframe")
        chat.get_by_label("Escribe un mensaje").fill("asesor")
        page.keyboard.press("Enter")
        chat.get_by_text("en espera").last.wait_for()
        measure(server, page, "One open chat")
        chats.start()
        stack.callback(chats.kill)
        time.sleep(10)
        measure(server, page, f"With {IDLE_CHATS} more")


if __name__ == "__main__":
    main()
