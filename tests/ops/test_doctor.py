import socket
import ssl
import threading

import pytest

from tests.ops.test_data import run
from tests.outbound.test_tls import make_certificate
from tests.support.stand_ins.fake_services import Answer, completion

pytestmark = pytest.mark.parametrize("database_url", [None])


def line_of(result, part):
    return next(line for line in result.stdout.splitlines() if f"  {part}: " in line)


def test_the_model_is_tried_for_two_rounds_and_its_refusal_is_quoted(deploy, world):
    talcual = deploy(model=True)
    refusal = Answer({"error": {"code": "bad_role", "message": "No tool messages."}}, 400)
    world.first("/completions", completion(("ok", {})), refusal, completion(("ok", {})))
    assert "HTTP 400 bad_role: No tool messages." in line_of(run(talcual, "doctor"), "model")
    assert line_of(run(talcual, "doctor"), "model").endswith("calls a tool and reads its result")


def test_a_tls_error_from_redis_is_named(talcual, tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(make_certificate(tmp_path))

    def shake_hands():
        with pytest.raises(OSError):
            context.wrap_socket(server.accept()[0], server_side=True)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=shake_hands, daemon=True).start()
        result = run(talcual, "doctor", REDIS_URL=f"rediss://127.0.0.1:{server.getsockname()[1]}")
    assert "TLS failed: Redis's certificate is not trusted" in line_of(result, "queue")
