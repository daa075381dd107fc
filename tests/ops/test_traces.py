from tests.support.users.console import logged_in

ENGLISH = {"Accept-Language": "en"}


def test_each_handoff_shows_in_its_trace_and_the_filter(talcual, world):
    world.first("/tickets", 500)
    ana, ops = talcual.customer(), logged_in(talcual, "ops")
    ana.say("quiero reportar una falla")
    ana.say("luz roja")
    talcual.customer().say("quiero hablar con una persona")

    def shown(path):
        page = ops.get(f"/ops/turns{path}", headers=ENGLISH).text
        reasons = [why for why in ("unknown_write", "asked") if f"Handoff: {why}" in page]
        return reasons, page.count('href="/ops/turns/')

    assert shown("?outcome=handoff") == shown("?handoff=any") == (["unknown_write", "asked"], 2)
    assert shown("?handoff=asked") == (["asked"], 1)
    assert [shown(f"/{one.id}")[0] for one in talcual.rows("turns")] == [
        [],
        ["unknown_write"],
        ["asked"],
    ]


def test_turns_are_found_by_a_phone_without_its_country_code(talcual):
    talcual.customer(phone="525512345678").say("saldo")
    talcual.customer().say("saldo")
    page = logged_in(talcual, "ops").get("/ops/turns", query_string={"q": "55 1234-5678"}).text
    assert page.count('href="/ops/turns/') == 1
