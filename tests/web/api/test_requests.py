"""Bad requests, limits, and the document that describes the good ones."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from bot.cli.serve.private_redis import private_redis
from bot.web.app import build_app
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.users.channel_drivers import Sms, Telegram

sqlite_only = pytest.mark.parametrize("database_url", [None])
RUN = "/tools/pago_recibido/run"
BAD = [
    ("/chat", {"text": "hola"}, "user"),
    ("/chat", {"user": "a"}, "text"),
    ("/chat", {"user": "a", "text": "x" * 4097}, "text"),
    ("/chat", {"user": "a", "txet": "hola"}, "txet"),
    ("/chat", {"user": "a", "text": "hola", "phone": "5512345678"}, "phone"),
    ("/chat", [1], "body"),
    (RUN, {}, "parameters.monto"),
    (RUN, {"parameters": {"monto": "mucho"}}, "parameters.monto"),
    (RUN, {"parameters": {"monto": 10**200}}, "parameters.monto"),
    (RUN, {"parameters": {"monto": 1}, "customer": {"phone": 5}}, "customer.phone"),
    (RUN, {"parameters": {"monto": 1}, "customer": {"x": 5}}, "customer.x"),
    (
        RUN,
        {"parameters": {"monto": 1}, "customer": {"conversation_id": 9}},
        "customer.conversation_id",
    ),
]


@sqlite_only
def test_a_bad_request_names_its_field_and_stores_nothing(api, talcual):
    for path, body, field in BAD:
        answer = api.post(path, body)
        assert (answer.status_code, answer.json["error"]["field"]) == (422, field)
    assert api.get("/conversations?limit=0").json["error"]["field"] == "limit"
    assert api.get("/conversations?staus=bot").json["error"]["field"] == "staus"
    assert not talcual.rows("conversations")


@sqlite_only
def test_every_refusal_has_the_same_shape(api, talcual, script):
    number = b'{"parameters": {"monto": %s}}'
    deep = b"[" * 900 + b"]" * 900
    answers = [
        (400, api.post("/chat", data=b"\xff{")),
        (400, api.post("/chat", data=b"[" * 100_000)),
        *((4, api.post(RUN, data=number % odd)) for odd in (b"9" * 9000, b"1e999999999", deep)),
        (401, talcual.http.get("/api/v1/conversations")),
        (403, script(talcual, ["chat"], name="widget").get("/conversations")),
        (404, api.get("/conversations/" + "9" * 30)),
        (405, api.get("/chat")),
        (413, api.post("/chat", data=b" " * 256_001)),
    ]
    for status, answer in answers:
        assert str(answer.status_code).startswith(str(status))
        assert answer.json["error"].keys() == {"code", "message", "field"}


@sqlite_only
def test_each_key_has_its_own_rate_limit(deploy, script, clock):
    talcual = deploy(api_requests_per_minute=2)
    first, second = script(talcual), script(talcual, name="other")
    clock.set(1_800_000_000)
    assert [first.get("/conversations").status_code for _ in range(3)] == [200, 200, 429]
    assert second.get("/conversations").status_code == 200
    clock.skip(int(first.get("/conversations").headers["Retry-After"]))
    assert first.get("/conversations").status_code == 200


@sqlite_only
def test_web_processes_share_a_rate_limit_and_outlive_redis(deploy, script, clock, tmp_path):
    with private_redis(tmp_path) as (argv, url), subprocess.Popen(argv) as redis:
        try:
            talcual = deploy(api_requests_per_minute=3, redis_url=url)
            until(talcual.services.wakeup.is_reachable)
            key, webs = script(talcual).key, [talcual.app, build_app(talcual.services)]
            clock.set(1_800_000_000)

            def status(web):
                return web.test_client().get("/api/v1/conversations", headers=key).status_code

            assert [status(web) for web in webs * 2] == [200, 200, 200, 429]
        finally:
            redis.kill()
    assert [status(webs[0]) for _ in range(2)] == [200, 429]


def test_a_real_server_answers_at_each_door_and_schemathesis_finds_no_fault(
    serve, definition, script, tmp_path, world
):
    world.route("/events", {})
    (tmp_path / ".env").write_text(
        f"TALCUAL_EVENTS_URL={world.url}/events\nTALCUAL_WEBHOOK_SECRET=s"
    )
    server = serve(definition)
    key, url = script(server).key, f"{server.url}/api/v1"
    said = {"user": "ana", "phone": "+525512345678", "text": "saldo"}
    answer = requests.post(f"{url}/chat", json=said, headers=key, timeout=60)
    assert [one["text"] for one in answer.json()["replies"]] == [BALANCE]
    body = {"parameters": {"cuenta": "A"}}
    answer = requests.post(f"{url}/tools/facturar/run", json=body, headers=key, timeout=60)
    assert (answer.status_code, answer.json()["outcome"]) == (200, "done")
    assert until(lambda: world.hits("/events"))[0].json["type"] == "write_finished"
    for ana in (Sms(server), Telegram(server)):
        ana.arrive()
        assert ana.say("saldo") == [BALANCE]
    chunks = (b" " * 100_000 for _ in range(3))
    assert requests.post(f"{url}/chat", chunks, headers=key, timeout=60).status_code == 413

    # Random ids and names would all stop at a 404.
    document = requests.get(f"{url}/openapi.json", headers=key, timeout=60).json()
    real = {"conversation_id": [1, 3, 4], "name": ["pago_recibido", "facturar", "saldo"]}
    for methods in document["paths"].values():
        for parameter in (one for method in methods.values() for one in method["parameters"]):
            if parameter["name"] in real:
                parameter["schema"]["enum"] = real[parameter["name"]]
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance,ignored_auth"
    options = f"--url {server.url} --checks {checks} --phases coverage,fuzzing -n 15 --seed 1"
    run = subprocess.run(
        [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", *options.split()]
        + [f"--header={name}: {value}" for name, value in key.items()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=380,
    )
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
