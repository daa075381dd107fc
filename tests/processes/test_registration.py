import contextlib

from redis import Redis
from rq import Queue, Worker

from bot.cli.serve.private_redis import private_redis
from bot.store.redis.wakeup import QUEUE
from tests.support.running.deployment import until
from tests.support.running.server import Program, clean_environment
from workers.worker import GeventWorker


def test_a_worker_is_counted_again_once_redis_has_forgotten_it(tmp_path):
    with private_redis(tmp_path) as (argv, url), contextlib.ExitStack() as stack:
        stack.callback(Program(argv, tmp_path, clean_environment()).kill)
        redis = stack.enter_context(Redis.from_url(url))

        def answers():
            with contextlib.suppress(Exception):
                return redis.ping()

        until(answers)
        worker = GeventWorker([QUEUE], connection=redis)
        worker.register_birth()
        redis.flushall()
        worker.heartbeat()
        assert Worker.count(queue=Queue(QUEUE, connection=redis)) == 1
