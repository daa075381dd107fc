"""The inbox of a running `talcual serve` with 100,000 conversations and a million messages."""

import argparse
import contextlib
import itertools
import multiprocessing
import random
import re
import shutil
import statistics
import tempfile
import threading
import time
from pathlib import Path

import requests
from sqlalchemy import text

from bot.store.queries import search
from tests.support.businesses import sample
from tests.support.running import postgres
from tests.support.running.server import Server
from tests.support.stand_ins.fake_services import World
from tests.support.users.console import log_in, login_link

INBOXES = 50
WEBHOOKS_PER_SECOND = 25
SYLLABLES = [a + b for a in "bcdfglmnprst" for b in "aeiou"]
STATUSES = ["waiting"] * 1 + ["agent"] * 1 + ["closed"] * 28 + ["bot"] * 70


def report(what, seconds):
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    median = statistics.median(seconds)
    print(f"  {what:50} median {1000 * median:6.1f} ms   p95 {1000 * p95:6.1f} ms", flush=True)


def timed(action, *args, **named):
    start = time.perf_counter()
    action(*args, **named)
    return time.perf_counter() - start


def bulk(server, table, columns, rows):
    def load(db):
        driver = db.connection.dbapi_connection
        if server.database.is_sqlite:
            marks = ",".join("?" * len(columns.split(",")))
            driver.executemany(f"INSERT INTO {table} ({columns}) VALUES ({marks})", rows)
            return
        with driver.cursor().copy(f"COPY {table} ({columns}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    server.database.write(load)


def analyze(server):
    """As autovacuum would have by now."""
    if not server.database.is_sqlite:
        server.database.write(lambda db: db.execute(text("ANALYZE")))


def fill(server, count, chance):
    """Words follow Zipf's law, and one message in fifty is in a single, very long thread."""
    words = list({"".join(chance.choices(SYLLABLES, k=3)): 0 for _ in range(20_000)})
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    start, total = time.time() - 20 * 86400, 10 * count
    pace = 19 * 86400 / total
    people = [
        (f"{chance.choice(words[-300:])} {chance.choice(words[-2000:])}", f"5233{n:08}")
        for n in range(count)
    ]

    def conversation(n):
        (name, phone), status = people[n], chance.choice(STATUSES)
        assignee = f"agent{n % INBOXES}" if status == "agent" else None
        at = start + 10 * n * pace
        owed = at if status == "waiting" or (assignee and n % 2) else None
        return "main", phone, name, phone, status, assignee, owed, *[at] * 4

    columns = "channel, address, name, phone, status, assignee, unanswered_since, "
    columns += "status_at, active_at, inbound_at, created_at"
    bulk(server, "conversations", columns, map(conversation, range(count)))

    def message(n):
        owner = 1 if n % 50 == 0 else max(1, n // 10 + 1 - chance.randrange(20))
        said = " ".join(chance.choices(words, cum_weights=weights, k=8))
        author, status = (("customer", "handled"), ("bot", "read"))[n % 2]
        return owner, "main", author, "text", said, status, start + n * pace, start + n * pace

    columns = "conversation_id, channel, author, kind, text, status, sent_at, created_at"
    bulk(server, "messages", columns, map(message, range(total)))
    analyze(server)
    began = time.perf_counter()
    while ids := server.database.read(search.pending):
        server.database.write(search.catch_up, ids)
    spent = time.perf_counter() - began
    print(f"  {count:,} conversations, {total:,} messages, indexed in {spent:.0f} s")
    analyze(server)
    return words, people


def session_of(server, name):
    session, link = requests.Session(), server.url + login_link(server, "agent", name)
    token = re.search(r'name="csrf-token" content="(.*?)"', session.get(link).text)[1]
    session.post(link, {"csrf_token": token}, allow_redirects=False)
    return session


def look(server, session, **query):
    answer = session.get(f"{server.url}/inbox/live", params=query, timeout=30)
    answer.raise_for_status()
    return answer.json()


def measure_pages(server, words, people, chance):
    session = session_of(server, "agent0")
    look(server, session, open=1)

    def series(what, queries):
        report(what, [timed(look, server, session, **query) for query in queries])

    def uncached(view, page):
        time.sleep(0.51)  # or the lists' shared copy would answer
        return {"view": view, "page": page}

    views = ("waiting", "mine", "team", "bot", "closed")
    series("list, pages 1 and 20 of each", (uncached(v, p) for v in views for p in (1, 20)))
    series("thread", ({"open": chance.randint(2, len(people))} for _ in range(40)))
    series("the longest thread", [{"open": 1}] * 20)
    for what, phrases in {
        "the commonest words": words[:20],
        "middling words": words[100:2000:50],
        "rare words": words[-5000::125],
        "two words": [f"{words[n]} {words[n + 60]}" for n in range(30)],
        "three letters": [word[:3] for word in words[:30]],
        "a name": [name for name, _ in chance.sample(people, 30)],
        "a name, cut short": [name[:-4] for name, _ in chance.sample(people, 30)],
        "part of a phone": [phone[6:11] for _, phone in chance.sample(people, 30)],
        "a phone": [f"+52 33 {phone[4:8]} {phone[8:]}" for _, phone in chance.sample(people, 30)],
    }.items():
        series(f"search, {what}", ({"q": phrase} for phrase in phrases))


def post_steadily(server, customers, seconds):
    times, start = [], time.monotonic()
    for number in range(int(seconds * WEBHOOKS_PER_SECOND)):
        time.sleep(max(0, start + number / WEBHOOKS_PER_SECOND - time.monotonic()))
        # One in ten is for a thread that an agent has open.
        customer = server.customer() if number % 10 else customers[number // 10 % len(customers)]
        times.append(timed(customer.post, "saldo"))
    return times


def keep_open(server, session, shown):
    """As the page's script does."""
    options = {}
    while True:
        stamps = look(server, session, **shown, **options)["stamps"]
        shown |= stamps
        options = {"wait": 1} | ({"calm": 1} if options and "list" in stamps else {})


def keep_all_open(inboxes):
    for inbox in inboxes:
        threading.Thread(target=keep_open, args=inbox).start()


def measure_live(server, seconds):
    customers = [server.customer() for _ in range(INBOXES)]
    server.deliver(*(customer.message("asesor") for customer in customers))
    server.settle()
    web = max(server.program.named("bot.web.server"), key=lambda one: sum(one.cpu_times()[:2]))

    def webhooks(what):
        before = sum(web.cpu_times()[:2])
        report(f"webhook, {what}", post_steadily(server, customers, seconds))
        print(f"    web process: {(sum(web.cpu_times()[:2]) - before) / seconds:.0%} of a core")

    post_steadily(server, customers, 1)
    webhooks("no inbox open")
    views = itertools.cycle(["waiting", "mine", "mine", "bot"])
    inboxes = [
        (
            server,
            session_of(server, f"agent{n}"),
            {"view": next(views), "open": one.conversation.id},
        )
        for n, one in enumerate(customers)
    ]
    # In a process of their own, or they would hold up this one's stopwatch.
    browsers = multiprocessing.get_context("fork").Process(target=keep_all_open, args=(inboxes,))
    browsers.start()
    try:
        time.sleep(2)
        webhooks(f"{INBOXES} inboxes open")
        if chromium := shutil.which("chromium"):
            measure_screen(server, customers[0], chromium)
    finally:
        browsers.kill()


def measure_screen(server, customer, chromium):
    from playwright.sync_api import sync_playwright

    def arrives(words):
        customer.post(words)
        page.wait_for_function("words => thread.textContent.includes(words)", arg=words)

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(locale="es", bypass_csp=True)  # for `wait_for_function`
        log_in(page, server, f"/inbox/{customer.conversation.id}", "agent")
        arrives("hola")
        times = []
        for number in range(15):
            time.sleep(number / 30)  # at every moment between two of the poll's looks
            times.append(timed(arrives, f"n{number}."))
        report("from a webhook to Chromium's screen", times)


def measure(url, scale):
    chance = random.Random(7)
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(World()) as world:
        sample.serve_api(world)
        with contextlib.closing(Server(world, Path(folder), url)) as server:
            words, people = fill(server, int(100_000 * scale), chance)
            server.start()
            measure_pages(server, words, people, chance)
            measure_live(server, max(3, 8 * scale))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--postgresql", action="store_true", help="instead of SQLite")
    options = parser.parse_args()
    if not options.postgresql:
        return measure(None, options.scale)
    with contextlib.closing(postgres.Cluster()) as cluster:
        return measure(cluster.new_database(), options.scale)


if __name__ == "__main__":
    main()
