import contextlib
import sys
from pathlib import Path

from bot.cli.serve.private_redis import private_redis
from tests.support.businesses import sample
from tests.support.running.deployment import KEY
from tests.support.running.server import Program, clean_environment

WORKER = [sys.executable, Path(__file__).parents[1] / "support/running/stalling_worker.py"]


def test_a_turn_that_stalls_ends_its_worker_and_alone_becomes_a_dead_letter(
    talcual, tmp_path, database_url
):
    before, culprit, after = (talcual.customer() for _ in range(3))
    before.post("saldo"), culprit.post("traba"), after.post("saldo")
    with contextlib.ExitStack() as stack:
        redis_argv, redis_url = stack.enter_context(private_redis(tmp_path))
        environment = clean_environment(
            DATABASE_URL=database_url,
            REDIS_URL=redis_url,
            TALCUAL_DATA_DIR=talcual.settings.data_dir,
            TALCUAL_SECRET_KEY=KEY,
            TALCUAL_PRIVATE_HOSTS="127.0.0.1",
        )
        stack.callback(Program(redis_argv, tmp_path, environment).kill)

        def run_a_worker():
            worker = Program(WORKER, tmp_path, environment)
            stack.callback(worker.kill)
            return worker.process.wait(90)

        assert run_a_worker() == 70
        assert before.heard == after.heard == [sample.BALANCE]
        assert [one.conversation.claims for one in (before, culprit, after)] == [0, 1, 0]
        assert run_a_worker() == 70
    talcual.settle()
    assert culprit.heard == [f"{talcual.text('trouble')} {talcual.text('handoff')}"]
    assert {(one.kind, one.conversation_id) for one in talcual.rows("incidents")} == {
        ("worker_stalled", None),
        ("failed_turn", culprit.conversation.id),
    }
