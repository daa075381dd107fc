"""A form of /admin that is sent twice has the effect of once."""

import re

import pytest

from tests.support.users.console import Visitor, logged_in


def secret_in(page):
    found = re.search(r'id="secret">(.*?)<', page.text)
    return found and found[1]


@pytest.mark.parametrize(
    ("path", "fields", "action"),
    [
        ("/admin/", {"action": "add", "name": "Leo", "role": "ops"}, "person.add"),
        ("/admin/", {"action": "password", "name": "agent"}, "person.password"),
        ("/admin/keys", {"name": "site", "scopes": "chat"}, "key.create"),
    ],
)
def test_a_secret_survives_a_double_click_and_a_reload(talcual, clock, path, fields, action):
    admin, _ = logged_in(talcual), logged_in(talcual, "agent")
    number = re.search(r'name="form_number" value="(\w+)"', admin.get(path).text)[1]
    first, second = (
        admin.post(path, data=fields | {"form_number": number}, follow_redirects=True)
        for _ in range(2)
    )
    secret = secret_in(first)
    assert secret and secret == secret_in(second) == secret_in(admin.get(second.request.url))
    assert len(talcual.rows("audit", action=action)) == 1 and secret not in talcual.dump()
    if "keys" not in path:
        login = {"name": fields["name"], "password": secret}
        assert Visitor(talcual).post("/login", data=login).status_code == 302
    another = admin.post(path, data=fields | {"form_number": "other"}, follow_redirects=True)
    assert secret_in(another) != secret
    clock.skip(600)
    assert not secret_in(admin.get(second.request.url))


def test_removing_twice_is_no_error_and_the_audit_takes_an_id_as_it_shows_it(talcual):
    admin, _ = logged_in(talcual), logged_in(talcual, "agent")
    admin.post("/admin/keys", data={"name": "site", "scopes": "chat"})
    for path, fields in 2 * [
        ("", {"action": "remove", "name": "agent"}),
        ("keys", {"revoke": "site"}),
    ]:
        assert admin.post(f"/admin/{path}", data=fields).status_code == 302
    assert admin.get("/admin/audit", query_string={"conversation_id": "#2"}).status_code == 200
