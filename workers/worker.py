"""An RQ worker whose turns run on gevent, so that hundreds of slow calls wait side by side."""

import contextlib
import logging
import resource
import signal
import threading
import time
from typing import Any

import gevent
from gevent.event import Event
from redis import Redis, RedisError
from rq import Queue, SimpleWorker, worker_registration
from rq.exceptions import StopRequested
from rq.job import Job
from rq.serializers import JSONSerializer
from rq.timeouts import BaseDeathPenalty

from bot.services import Services
from bot.store.ops import heartbeats, incidents
from bot.store.redis.wakeup import QUEUE
from config.gc import tune_gc
from config.logs import log_uncaught
from workers import jobs, watchdog
from workers.periodic import TASKS, repeat_forever
from workers.pool import TurnPool
from workers.sweeper import sweep_forever

DRAIN_SECONDS = 25
RECONNECT_SECONDS = 1
OPEN_FILES = 10_240  # each slow call holds a socket

_at_work = threading.Lock()  # a stop waits for the job, which RQ would otherwise count as failed
log = logging.getLogger(__name__)


class _NoTimeout(BaseDeathPenalty):
    """The job bounds itself, and RQ's alarm signal would strike whichever greenlet was running."""

    def setup_death_penalty(self) -> None:
        pass

    def cancel_death_penalty(self) -> None:
        pass


class GeventWorker(SimpleWorker):
    death_penalty_class: Any = _NoTimeout
    max_connection_wait_time = 2.0

    def execute_job(self, job: Job, queue: Queue) -> None:
        with _at_work:
            super().execute_job(job, queue)

    def heartbeat(self, timeout: int | None = None, pipeline: Any = None) -> None:
        """RQ registers a worker only at its birth, which an emptied Redis has forgotten."""
        if pipeline is not None:
            super().heartbeat(timeout, pipeline)
            return
        with self.connection.pipeline() as own:
            super().heartbeat(timeout, own)
            worker_registration.register(self, own)
            own.execute()

    def handle_exception(self, job: Job, *exc_info: Any) -> None:
        """RQ would log the exception's message."""
        log_uncaught(exc_info[1])

    def _install_signal_handlers(self) -> None:
        """`run` takes the signals."""

    def subscribe(self) -> None:
        """RQ's remote commands act on forked jobs, of which there are none."""


def run(services: Services) -> None:
    gevent.get_hub().print_exception = lambda where, kind, error, stack: log_uncaught(error)
    stop = Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        gevent.signal_handler(number, stop.set)
    # Neither a bad setting nor a slow import waits for a turn.
    _ = services.wakeup, services.model, services.client.transport
    tune_gc()
    _allow_open_files()
    pool = TurnPool(services)
    listener, sweeper = gevent.spawn(_listen_until_stopped, pool), gevent.spawn(sweep_forever, pool)
    tasks = [gevent.spawn(repeat_forever, services, task) for task in TASKS]
    tasks.append(gevent.spawn(pool.keep_pace))
    # An interrupted greenlet may leave anything half done, so the process makes way for a new one.
    stalls = watchdog.Watchdog(pool.is_in_turn, on_stall=stop.set)
    stalls.start()
    stop.wait()
    pool.is_closing = True
    with _at_work:
        listener.kill(StopRequested, timeout=RECONNECT_SECONDS)
    with contextlib.suppress(*services.database.errors):
        services.database.write(heartbeats.leave, "worker")
        if stalls.has_fired:
            services.database.write(incidents.report, "worker_stalled", "worker")
    pool.drain(DRAIN_SECONDS)
    gevent.killall([sweeper, *tasks])
    stalls.stop()
    if stalls.has_fired:
        log.error("the worker stalled, and ends")
        raise SystemExit(watchdog.EXIT_STATUS)


def _allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        most = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _listen_until_stopped(pool: TurnPool) -> None:
    with contextlib.suppress(StopRequested):
        _listen(pool)


def _listen(pool: TurnPool) -> None:
    jobs.current_pool.set(pool)
    while not pool.is_closing:
        # A client of its own, because RQ lifts the read timeout only for new connections.
        redis = Redis.from_url(pool.services.settings.redis_url or "")
        try:
            worker = GeventWorker(
                [QUEUE], connection=redis, serializer=JSONSerializer, worker_ttl=45
            )
            worker.work(logging_level="WARNING")
        except RedisError:
            log.warning("Redis is unreachable; sweeping goes on")
        time.sleep(RECONNECT_SECONDS)
