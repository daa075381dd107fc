"""Wakes the requests that wait for something new in their chat. One loop looks for all of them."""

import collections
import contextlib
import threading
import time
from collections.abc import Iterator

from bot.store.db.database import Database
from bot.store.queries import chat_news

TICK_SECONDS = 0.2
# Rows may commit out of order, so each look goes back this many ticks, and the first, rows.
OVERLAP_TICKS, OVERLAP_ROWS = 10, 1000
# A waiting request holds a connection, and webhooks need theirs.
MAX_WAITING, MAX_WAITING_PER_NETWORK = 500, 50


class News:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._waiting: dict[tuple[str, str], set[threading.Event]] = {}
        self._by_network = collections.Counter[str]()
        self._is_looking = False

    @contextlib.contextmanager
    def of(self, channel: str, address: str, network: str) -> Iterator[threading.Event | None]:
        """Gives an event that is set when the chat may have changed, or None if too many wait."""
        chat, event = (channel, address), threading.Event()
        if not self._add(chat, network, event):
            yield None
            return
        try:
            yield event
        finally:
            self._remove(chat, network, event)

    def _add(self, chat: tuple[str, str], network: str, event: threading.Event) -> bool:
        with self._lock:
            waiting = self._by_network
            if waiting.total() >= MAX_WAITING or waiting[network] >= MAX_WAITING_PER_NETWORK:
                return False
            waiting[network] += 1
            self._waiting.setdefault(chat, set()).add(event)
            if not self._is_looking:
                self._is_looking = True
                threading.Thread(target=self._keep_looking, daemon=True).start()
            return True

    def _remove(self, chat: tuple[str, str], network: str, event: threading.Event) -> None:
        with self._lock:
            self._by_network -= collections.Counter([network])
            self._waiting[chat].remove(event)
            if not self._waiting[chat]:
                del self._waiting[chat]

    def _channels(self) -> set[str]:
        """Those in which somebody waits. With none, the loop is over."""
        with self._lock:
            self._is_looking = bool(self._waiting)
            return {channel for channel, _ in self._waiting}

    def _keep_looking(self) -> None:
        newest = collections.deque[int](maxlen=OVERLAP_TICKS)
        known: set[chat_news.Mark] = set()
        while channels := self._channels():
            with contextlib.suppress(*self._database.errors):
                last = self._database.read(chat_news.newest_message)
                newest.extend([last] if newest else [last - OVERLAP_ROWS, last])
                found = self._database.read(chat_news.marks, channels, newest[0])
                with self._lock:
                    for channel, address, _ in found ^ known:
                        for event in self._waiting.get((channel, address), ()):
                            event.set()
                known = found
            time.sleep(TICK_SECONDS)
