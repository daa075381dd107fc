import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from flask import Flask, g

from bot.cli.main import main
from bot.web.auth import accounts
from bot.web.auth.api_auth import deny_by_default, needs_key
from tests.support.running.deployment import KEY
from tests.support.users.console import Visitor, logged_in, login_link

PASSWORD = "contraseña larga"


@pytest.fixture
def maria(talcual):
    accounts.add(talcual.database, "test", "María", "agent", PASSWORD)

    def log_in(password=PASSWORD, path="/login", **options):
        client = Visitor(talcual)
        client.entry = client.post(path, data={"name": " MARÍA", "password": password}, **options)
        return client

    return log_in


@pytest.fixture
def command(talcual, database_url, monkeypatch):
    monkeypatch.chdir(talcual.folder)
    env = {"DATABASE_URL": database_url, "TALCUAL_SECRET_KEY": KEY}
    return lambda line, typed=None: CliRunner(env=env).invoke(main, line, typed)


def is_in(client):
    return client.get("/account").status_code == 200


def secret_in(page):
    return re.search(r'id="secret">(.*?)<', page.text)[1]


def test_a_password_is_kept_as_argon2_and_only_the_right_one_admits(talcual, maria):
    assert is_in(maria()) and not is_in(maria("contraseña corta"))
    assert "$argon2id$" in talcual.dump() and PASSWORD not in talcual.dump()


def test_guessing_is_throttled_without_locking_out_another_address(maria, clock):
    assert [maria("wrong").entry.status_code for _ in range(6)] == [401] * 5 + [429]
    assert not is_in(maria())
    assert is_in(maria(environ_base={"REMOTE_ADDR": "192.0.2.7"}))
    clock.skip(16 * 60)
    assert is_in(maria())


def test_a_new_password_unlocks_the_name(talcual, maria):
    assert [maria("wrong").entry.status_code for _ in range(6)][-1] == 429
    accounts.set_password(talcual.database, "test", "maría", "x" * 12)
    assert is_in(maria("x" * 12))


@pytest.mark.parametrize("database_url", [None])
def test_behind_a_trusted_proxy_a_guesser_locks_out_only_themselves(deploy):
    talcual = deploy(trusted_proxies="127.0.0.1, 10.0.0.0/8")
    accounts.add(talcual.database, "test", "eva", "agent", PASSWORD)

    def status(password, forwarded, peer="127.0.0.1"):
        options = {"headers": {"X-Forwarded-For": forwarded}, "environ_base": {"REMOTE_ADDR": peer}}
        data = {"name": "eva", "password": password}
        return Visitor(talcual).post("/login", data=data, **options).status_code

    for number in range(5):
        assert status("wrong", f"192.0.2.{number}, 2001:db8::{number}, 10.1.1.1") == 401
    assert status(PASSWORD, "[2001:db8::99]:4711") == 429
    assert status(PASSWORD, "192.0.2.7", peer="2001:db8::1") == 429
    assert status(PASSWORD, "192.0.2.7:4711, 10.1.1.1") == 302
    assert status(PASSWORD, "unknown") == 302


@pytest.mark.parametrize("database_url", [None])
def test_a_login_leads_on_only_within_the_console(talcual):
    wanted = {
        "/inbox/7?view=mine": "/inbox/7?view=mine",
        "//a.example": "/",
        "/%5Ca.example": "/",
        "/%09/a.example": "/",
        "https://a.example": "/",
    }
    for path, reached in wanted.items():
        assert Visitor(talcual).post(f"{login_link(talcual)}?next={path}").location == reached


def test_a_new_password_ends_the_other_logins(maria):
    here, there = maria(), maria()
    assert here.post("/account", data={"current": "wrong", "password": "x" * 12}).status_code == 401
    assert here.post("/account", data={"current": PASSWORD, "password": "short"}).status_code == 400
    here.post("/account", data={"current": PASSWORD, "password": "x" * 12})
    assert is_in(here) and not is_in(there) and is_in(maria("x" * 12))


def test_a_copied_cookie_is_worthless_after_logout(talcual):
    client, copy = logged_in(talcual), Visitor(talcual)
    copy.set_cookie("talcual", client.get_cookie("talcual").value)
    assert is_in(copy)
    client.post("/logout")
    assert not is_in(copy)


def test_a_link_works_once_and_opening_it_does_not_spend_it(talcual):
    link, first, second = login_link(talcual), Visitor(talcual), Visitor(talcual)
    second.get(link)
    first.post(link)
    second.post(link)
    assert is_in(first) and not is_in(second)


def test_removing_a_person_ends_their_login_and_requeues_their_customers(talcual, eva, ana):
    admin = logged_in(talcual)
    eva.do(ana, "owner", move="take")
    admin.post("/admin", data={"action": "remove", "name": "eva"})
    assert not is_in(eva.http) and ana.conversation.status == "waiting"
    assert "person.remove" in admin.get("/admin/audit?person=Admin").text
    assert "conversation.take" not in admin.get("/admin/audit?person=admin").text


def test_an_admin_adds_people_but_cannot_leave_nobody_in_charge(talcual):
    admin, leo = logged_in(talcual), Visitor(talcual)
    added = admin.post(
        "/admin", data={"action": "add", "name": "Leo", "role": "ops"}, follow_redirects=True
    )
    leo.post("/login", data={"name": "leo", "password": secret_in(added)})
    assert is_in(leo) and leo.get("/inbox").status_code == 403
    admin.post("/admin", data={"action": "role", "name": "leo", "role": "agent"})
    assert leo.get("/inbox").status_code == 200
    for action in ("remove", "role", "add"):
        assert (
            admin.post(
                "/admin", data={"action": action, "name": "admin", "role": "ops"}
            ).status_code
            == 400
        )


def test_the_terminal_manages_people(talcual, command):
    password = command("users add Ana --role ADMIN").output.split()[-1]
    client = Visitor(talcual)
    client.post("/login", data={"name": "ana", "password": password})
    assert is_in(client) and "already exists" in command("users add ana").output
    assert "10 to 256" in command("users password ana --ask", "short\n").output
    command("users password ana --ask", PASSWORD + "\n")
    assert not is_in(client)
    client.post(command("users link ana").output.strip())
    assert is_in(client) and command("users list").output == "ana\tadmin\n"


def test_a_key_is_hashed_scoped_and_revocable(talcual, command):
    app = Flask(__name__)
    app.extensions["services"] = talcual.services
    app.get("/tools", endpoint="tools")(needs_key("tools")(lambda: g.key.tools))
    app.get("/chat", endpoint="chat")(needs_key("chat")(lambda: "open"))
    app.get("/forgotten")(lambda: "open")
    deny_by_default(app)

    def get(path, key):
        return app.test_client().get(path, headers={"Authorization": f"Bearer {key}"})

    admin = logged_in(talcual)
    key = command("keys create billing --tool saldo").output.strip()
    other = secret_in(
        admin.post("/admin/keys", data={"name": "site", "scopes": "chat"}, follow_redirects=True)
    )
    assert get("/tools", key).json == ["saldo"] and get("/chat", other).text == "open"
    assert get("/chat", key).status_code == get("/forgotten", key).status_code == 403
    assert key not in talcual.dump() and key not in admin.get("/admin/keys").text
    assert "no sald" in command("keys create typo --tool sald").output
    admin.post("/admin/keys", data={"revoke": "billing"})
    command("keys revoke site")
    assert get("/tools", key).status_code == get("/chat", other).status_code == 401


@pytest.mark.parametrize("database_url", [None])
def test_pages_follow_the_readers_language_and_allow_no_inline_script(talcual):
    client = logged_in(talcual, "agent")
    page = client.get("/inbox", headers={"Accept-Language": "en-GB,en;q=0.8"})
    assert "Waiting" in page.text and "unsafe" not in page.headers["Content-Security-Policy"]
    client.post("/language", data={"language": "es"})
    assert "En espera" in client.get("/inbox", headers={"Accept-Language": "en"}).text


def test_the_webhooks_app_loads_none_of_the_console():
    loaded = subprocess.check_output(
        [sys.executable, "-c", "import sys, bot.web.app; print(*sys.modules)"], text=True
    )
    assert not {"bot.web.console", "flask_wtf", "argon2"} & set(loaded.split())
