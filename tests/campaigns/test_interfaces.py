"""A campaign through the API, the console's forms and the command."""

import base64
import io

import pytest

from bot.campaigns import feeder
from tests.support.businesses.campaigns import REMINDERS, listed, phone
from tests.support.running.deployment import until
from tests.support.users.console import key_headers, logged_in

pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def talcual(deploy):
    return deploy(REMINDERS)


def work(talcual):
    until(lambda: talcual.settle() or not feeder.feed(talcual.services))


def test_the_api_checks_then_sends_once(talcual, world):
    key = key_headers(talcual, "tools", tools=["aviso"])

    def post(path, once=None, **body):
        headers = key | ({"Idempotency-Key": once} if once else {})
        return talcual.http.post(f"/api/v1/campaigns{path}", json=body, headers=headers)

    rows = [
        {"phone": f"+{phone(1)}", "contrato": "=A1", "monto": 10.5, "zona": "norte"},
        {"phone": "+52551", "contrato": "B", "monto": 1},
    ]
    draft = post("", "a", tool="aviso", rows=rows).json
    assert post("", "a", tool="aviso", rows=rows).json == draft
    assert (draft["status"], draft["states"]["waiting"]) == ("draft", 1)
    assert [row["line"] for row in draft["skipped"]] == [2]
    assert post("", tool="cobro", rows=rows).status_code == 403
    assert post("", tool="aviso", file="ñ").json["error"]["field"] == "file"
    assert post(f"/{draft['id']}/pause").status_code == 409
    assert [post(f"/{draft['id']}/start").status_code for _ in "12"] == [200, 200]
    work(talcual)
    path = f"/api/v1/campaigns/{draft['id']}"
    assert len(world.sent) == talcual.http.get(path, headers=key).json["states"]["sent"] == 1
    (row,) = talcual.http.get(f"{path}/rows?state=sent", headers=key).json["data"]
    assert row["cells"]["zona"] == "norte"
    report = talcual.http.get(f"{path}/report", headers=key).text.splitlines()
    assert report[1] == f"'+{phone(1)},'=A1,'10.5,norte,1,sent,,no,"
    other = key_headers(talcual, "tools", name="other", tools=["aviso"])
    assert talcual.http.get(path, headers=other).status_code == 404

    file = base64.b64encode(f"phone,contrato,monto\n{phone(1)},=A1,10.50".encode()).decode()
    again = post("", tool="aviso", file=file).json
    assert again["sent_before"] == 1
    assert post(f"/{again['id']}/start").json["error"]["code"] == "sent_before"


def test_the_api_refuses_a_phone_that_cannot_exist(talcual):
    key = key_headers(talcual, "tools", tools=["gracias"])
    body = {"customer": {"phone": "+52 55 1234 567"}}
    refusal = talcual.http.post("/api/v1/tools/gracias/run?wait=0", json=body, headers=key)
    assert (refusal.status_code, refusal.json["error"]["field"]) == (422, "customer.phone")


def test_the_console_explains_a_wrong_file_and_schedules_a_right_one(talcual, world, clock):
    clock.set(1_900_000_000)
    admin = logged_in(talcual)

    def upload(data):
        form = {"tool": "aviso", "file": (io.BytesIO(data), "<b>.csv")}
        return admin.post("/campaigns/", data=form, follow_redirects=True)

    assert "necesita una columna" in upload(b"phone\n5512345678\n").text
    assert "#1 &lt;b&gt;.csv" in upload(listed(2)).text
    for at, said in (("2020-01-01T09:00", "entre ahora"), ("2030-03-20T09:00", "Programada")):
        assert said in admin.post("/campaigns/1/start", data={"at": at}, follow_redirects=True).text
    work(talcual)
    assert not world.sent and "Programada" in admin.get("/campaigns/").text


def test_the_command_asks_sends_and_reports(serve, world):
    server = serve(REMINDERS)
    (server.folder / "lista.csv").write_bytes(listed(3) + b"123,C9,1\n")
    declined = server.run("campaign", "send", "aviso", "lista.csv", input="n\n")
    assert 'Line 5: phone "123"' in declined.stderr and "3 to send" in declined.stderr
    assert declined.returncode and not server.rows("campaigns")
    number = server.run("campaign", "send", "aviso", "lista.csv", "--yes").stdout.strip()
    again = server.run("campaign", "send", "aviso", "lista.csv", "--yes")
    assert again.returncode and f"campaign {number}" in again.stderr
    until(lambda: server.rows("campaigns", status="finished"))
    assert server.run("campaign", "report", number).stdout.count(",sent,") == len(world.sent) == 3
