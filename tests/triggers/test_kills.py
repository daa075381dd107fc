import json
import time
from collections import Counter

import pytest

from tests.support.businesses.triggers import COMPLAINTS, TOKEN, letters, merged, states
from tests.support.running.deployment import until
from tests.support.running.kills import kill_everything
from tests.support.stand_ins.fake_services import completion

EVENTS = 40


@pytest.mark.parametrize("database_url", [None])
def test_a_kill_of_everything_loses_no_event_and_repeats_no_write(serve, world):
    def model(request):
        prompt, *later = request.json["messages"][1:]
        opens = ("incidencia", {"resumen": prompt["content"]})
        return completion(("finish_task", {"area": "red", "urgente": True}) if later else opens)

    def incident(request):
        time.sleep(0.05)
        return {"folio": request.json["resumen"]}

    world.route("/model/chat/completions", model)
    world.route("/api/incidents", incident)
    world.route("/api/archive", {})
    safe = "tools: {incidencia: {idempotent: true}, archivar: {idempotent: true}}"
    server = serve(merged(COMPLAINTS, safe), model=True)
    for number in range(EVENTS):
        body = json.dumps({"text": f"queja {number}"}).encode()
        assert server.post(body, {"Authorization": f"Bearer {TOKEN}"}, "/triggers/queja") == 200
    until(lambda: len(world.hits("/incidents")) >= 3)
    kill_everything(server)
    assert len(world.hits("/archive")) < EVENTS
    server.start()
    until(lambda: states(server) == EVENTS * ["done"], 60)
    for path in ("/incidents", "/archive"):
        keys = {one.headers["Idempotency-Key"]: one.body for one in world.hits(path)}
        assert list(Counter(keys.values()).values()) == EVENTS * [1]
    assert not letters(server)
