"""People and scripts with access to a `Deployment` or a `Server`."""

import re

from flask.testing import FlaskClient

from bot.store.accounts import api_keys, users


def login_link(talcual, role="admin", name=None):
    """Makes the person, by default named after the role. A link spares the test Argon2."""
    talcual.database.write(users.add, name or role, role, "no password")
    return "/login/" + talcual.database.write(users.log_in, name or role, is_link=True)


class Visitor(FlaskClient):
    """Its POSTs carry the CSRF token, as a script's do, so refusals come as `{"error": ...}`."""

    def __init__(self, talcual):
        talcual.app.testing = True
        super().__init__(talcual.app, talcual.app.response_class)
        self.csrf = re.search(r'name="csrf-token" content="(.*?)"', self.get("/login").text)[1]

    def post(self, *args, headers=(), **options):
        return super().post(*args, headers={"X-CSRFToken": self.csrf, **dict(headers)}, **options)


def logged_in(talcual, role="admin", name=None):
    """A Flask test client for a `Deployment`."""
    client = Visitor(talcual)
    assert client.post(login_link(talcual, role, name)).status_code == 302
    return client


def log_in(page, server, path="/", role="admin", name=None):
    """Takes a browser's page to `path` of a `Server`."""
    page.goto(server.url + login_link(server, role, name) + "?next=/account")
    page.get_by_role("button", name="Entrar").click()
    page.wait_for_url(server.url + "/account")
    page.goto(server.url + path)


def key_headers(talcual, *scopes, name="script", tools=(), runs_writes=False):
    token = talcual.database.write(api_keys.create, name, scopes, tools, runs_writes)
    return {"Authorization": f"Bearer {token}"}
