"""What holds for every section, including those not yet written."""

import re
from pathlib import Path

import pytest

from bot.web.console.app import sections
from bot.web.console.base import ROLES
from tests.support.users.console import Visitor, logged_in

SECTIONS = {section.name: section for section in sections()}
PUBLIC = {"account.login", "account.link", "account.language"}
# The most that each part of the console may admit besides admins. Any other admits none.
ADMITS = {
    "account": {"agent", "ops"},
    "chat": {"agent", "ops"},
    "connections": {"agent", "ops"},
    "inbox": {"agent"},
    "ops": {"ops"},
    "reports": {"ops"},
}


def routes(app):
    for rule in app.url_map.iter_rules():
        if not rule.endpoint.endswith("static"):
            path = re.sub(r"<any\(\W*(\w+).*?>", r"\1", rule.rule)
            for method in rule.methods - {"HEAD", "OPTIONS"}:
                yield rule.endpoint, method.lower(), re.sub("<.*?>", "1", path)


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize("role", [None, *ROLES])
def test_every_route_admits_only_its_roles(talcual, role):
    client = logged_in(talcual, role) if role else Visitor(talcual)
    app = talcual.app.extensions["apps"].named("console")
    for endpoint, method, path in sorted(routes(app), key=lambda route: "logout" in route[0]):
        roles = app.view_functions[endpoint].roles
        status = getattr(client, method)(path, headers={"X-CSRFToken": client.csrf}).status_code
        if endpoint in PUBLIC:
            assert status != 403
        elif role is None:
            assert status == 401, endpoint
        else:
            assert roles <= {"admin", *ADMITS.get(endpoint.partition(".")[0], ())}, endpoint
            assert (status == 403) == (role not in roles), (endpoint, status)


@pytest.mark.parametrize("database_url", [None])
def test_a_view_that_names_no_role_is_refused_even_to_an_admin(talcual):
    talcual.app.extensions["apps"].named("console").get("/forgotten")(lambda: "open")
    assert logged_in(talcual).get("/forgotten").status_code == 403


@pytest.mark.parametrize("database_url", [None])
def test_no_change_is_taken_without_the_csrf_token(talcual):
    client = logged_in(talcual)
    for endpoint, method, path in routes(talcual.app.extensions["apps"].named("console")):
        if method != "get":
            refusal = client.open(path, method=method)
            assert (refusal.status_code, "caducó" in refusal.text) == (400, True), endpoint


@pytest.mark.parametrize("name", SECTIONS)
def test_every_text_that_a_section_names_is_in_a_catalog(name):
    section = SECTIONS[name]
    for file in Path(section.root_path).rglob("*"):
        if file.suffix in (".py", ".html", ".js"):
            for other, key in re.findall(
                r"""\bt\(\s*["'](?:(\w+)\.)?(\w+)["']\s*[,)]""", file.read_text()
            ):
                owner = SECTIONS[other] if other else section
                assert key in owner.catalog.ids, (file.name, key)
                assert file.suffix != ".js" or key.startswith("js_"), (file.name, key)
