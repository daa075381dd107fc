import io
import json
import zipfile

import pytest
from click.testing import CliRunner

from bot.channels import media
from bot.cli.main import main
from bot.ops import privacy
from bot.store.content.vault import new_key
from bot.store.maintenance import backup, retention
from bot.store.maintenance.schema import metadata
from bot.store.messaging import files
from bot.store.ops import incidents
from bot.store.queries import search
from tests.support.businesses.sample import BALANCE, SECRETS
from tests.support.running.deployment import KEY, Deployment
from tests.support.stand_ins.fake_services import DROP, graph_error
from tests.support.users import channel_drivers
from tests.support.users.agents import Agent
from tests.support.users.console import key_headers

DAY = 86400
INVOICE = files.File("factura.pdf", "application/pdf", bytes(range(256)) * 40)


def run(talcual, *arguments, **variables):
    settings = talcual.settings
    environment = {
        "DATABASE_URL": settings.database_url,
        "REDIS_URL": None,
        "TALCUAL_DATA_DIR": str(settings.data_dir),
        "TALCUAL_SECRET_KEY": KEY,
        "TALCUAL_PRIVATE_HOSTS": "127.0.0.1",
        "OPENAI_API_KEY": settings.openai_api_key and "test-model-key",
        "OPENAI_BASE_URL": settings.openai_base_url,
    }
    words = [str(argument) for argument in arguments]
    return CliRunner().invoke(main, words, env=environment | variables, catch_exceptions=False)


def with_history(talcual, detail="luz roja", **who):
    customer = talcual.customer(**who)
    customer.say("quiero reportar una falla")
    customer.say(detail)
    talcual.database.write(media.attach, customer.conversation.id, INVOICE)
    talcual.database.write(search.catch_up, talcual.database.read(search.pending))
    return customer


def forget_old(talcual):
    while retention.forget_old(talcual.database, talcual.settings.retention_days):
        pass


def test_retention_takes_old_rows_but_no_opt_out_or_dead_letter(talcual, world, clock, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 2)
    gone, back = with_history(talcual, "secreto antiguo"), with_history(talcual, "secreto viejo")
    quiet = talcual.customer()
    quiet.say("baja")
    world.first("/tickets", DROP)
    with_history(talcual, "sigue en duda")
    clock.skip(89 * DAY)
    before = talcual.dump()
    forget_old(talcual)
    assert talcual.dump() == before
    back.say("saldo")
    clock.skip(2 * DAY)
    forget_old(talcual)
    left = talcual.dump()
    assert "secreto" not in left and gone.phone not in left
    assert "sigue en duda" in left and BALANCE in left and len(talcual.rows("files")) == 1
    assert (quiet.conversation.opted_out, quiet.conversation.name) == (True, None)


def test_retention_spares_whoever_a_person_has_yet_to_attend(deploy, clock):
    talcual = deploy("tools: {cancelar: {approval: agent}}")
    waiting, taken, asking, served = (talcual.customer() for _ in range(4))
    for customer in (waiting, taken, served):
        customer.say("quiero hablar con un asesor")
    asking.say("quiero cancelar el servicio")
    assert len(talcual.rows("messages", status="awaiting")) == 1
    eva = Agent(talcual)
    eva.do(taken, "owner", move="take")
    eva.do(served, "owner", move="close")
    spared = [one.conversation for one in (waiting, taken, asking)]
    theirs = [
        one for one in talcual.rows("messages") if one.conversation_id != served.conversation.id
    ]
    clock.skip(91 * DAY)
    forget_old(talcual)
    assert talcual.rows("messages") == theirs
    assert talcual.rows("conversations") == spared


@pytest.mark.parametrize("typed", ["+52 1 (55) 1234-5678", "00525512345678", "MX.ana"])
def test_erasure_leaves_nothing_of_one_customer_and_all_of_the_others(talcual, world, typed):
    ana = with_history(
        talcual, "vivo en Sol 12, xochimilco " * 300, phone="5215512345678", user_id="MX.ana"
    )
    luis, paying = with_history(talcual, "sin señal"), ana.message("quiero pagar")
    talcual.deliver(paying)
    talcual.settle()
    talcual.deliver(ana.message("otra de Sol 12"), luis.message("hola"), number_id="777")
    exported = run(talcual, "customer", "export", typed).stdout
    (conversation,) = json.loads(exported)["conversations"]
    assert len(conversation["writes"]) == 2 and conversation["files"][0]["name"] == "factura.pdf"
    assert "otra de Sol 12" in exported and luis.phone not in exported

    assert run(talcual, "customer", "erase", typed, "--yes").exit_code == 0
    stored = talcual.dump().encode()
    stored += b"".join(path.read_bytes() for path in talcual.folder.glob("data/talcual.db*"))
    assert not [
        word for word in (b"5512345678", b"MX.ana", b"Sol 12", b"ochimilco") if word in stored
    ]
    assert "sin señal" in talcual.dump() and len(talcual.database.read(incidents.unsettled)) == 1
    talcual.deliver(paying)  # the provider's retry
    talcual.settle()
    assert len(world.hits("/references")) == 1
    assert "Nobody has" in run(talcual, "customer", "export", typed).stderr


def test_erasure_by_phone_reaches_every_channel_and_spelling(deploy, world):
    channel_drivers.serve_providers(world)
    talcual = deploy(channel_drivers.CHANNELS)
    talcual.customer(phone="5491155667788").say("saldo")
    sms, telegram = channel_drivers.Sms(talcual, "+541155667788"), channel_drivers.Telegram(talcual)
    telegram.phone = "5491155667788"
    sms.say("saldo"), telegram.arrive(), telegram.say("saldo")
    said = {"user": "ana@example.com", "phone": "+541155667788", "text": "saldo"}
    talcual.http.post("/api/v1/chat?wait=0", json=said, headers=key_headers(talcual, "chat"))
    talcual.settle()
    addresses = [one.address for one in talcual.rows("conversations")]
    assert privacy.erase(talcual.services, "+54 9 11 5566-7788", "eva") == 4
    assert not [one for one in ("1155667788", *addresses) if one in talcual.dump()]


def test_a_customer_with_an_unknown_write_is_not_erased(talcual, world):
    world.first("/tickets", DROP)
    ana = with_history(talcual)
    with pytest.raises(privacy.PrivacyError, match="write_in_doubt"):
        privacy.erase(talcual.services, ana.phone, "eva")
    assert ana.conversation


@pytest.fixture(params=["to_sqlite", "to_postgresql"])
def elsewhere(request, world, tmp_path):
    url = request.param == "to_postgresql" and request.getfixturevalue("cluster").new_database()
    other = Deployment(world, tmp_path / "elsewhere", url or None)
    yield other
    other.close()


def test_a_backup_restores_whole_into_either_database(talcual, elsewhere, tmp_path):
    ana, file = with_history(talcual, "ñandú 😀\n\u2028\\ 'x'"), tmp_path / "copy.zip"
    ana.say("quiero cancelar el servicio")
    assert run(talcual, "backup", file).exit_code == 0
    assert file.stat().st_mode & 0o777 == 0o600
    with zipfile.ZipFile(file) as archive:
        assert SECRETS["API_TOKEN"].encode() not in b"".join(map(archive.read, archive.namelist()))
    assert run(elsewhere, "restore", file, "--resume").exit_code == 0
    assert len(elsewhere.database.read(search.pending)) == len(elsewhere.rows("messages"))
    for table in set(metadata.tables) - {"search_entries", "search_progress"}:
        assert elsewhere.rows(table) == talcual.rows(table), table
    ana.talcual = elsewhere
    assert ana.tap("Confirmar") == ["Servicio cancelado. Folio B-77."]
    assert elsewhere.customer().say("saldo") == [BALANCE]
    assert "already holds data" in run(elsewhere, "restore", file).stderr
    assert "exists already" in run(talcual, "backup", file).stderr
    assert "No such file" in run(talcual, "backup", tmp_path / "unmounted").stderr


def test_what_came_after_a_backup_is_not_in_it_and_its_ids_are_not_given_again(talcual, elsewhere):
    class Slow(io.BytesIO):
        def write(self, data):
            if b"conversations.jsonl" in bytes(data) and not late:
                late.append(talcual.customer())
                late[0].say("saldo")
            return super().write(data)

    talcual.customer().say("saldo")
    late, file = [], Slow()
    backup.write(talcual.database, talcual.services.vault, file)
    backup.restore(elsewhere.database, elsewhere.services.vault, file, 0)
    elsewhere.services.catalog.refresh()
    assert [len(one.rows("messages")) for one in (talcual, elsewhere)] == [4, 2]
    assert elsewhere.customer().say("saldo") == [BALANCE]
    for table in ("conversations", "messages"):
        kept, given = elsewhere.rows(table), talcual.rows(table)
        assert kept[len(kept) // 2].id > given[-1].id


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(("options", "calls"), [([], 0), (["--resume"], 1)])
def test_a_restore_starts_no_write_that_may_have_been_made_since(
    talcual, elsewhere, world, tmp_path, options, calls
):
    talcual.customer().post("quiero pagar")
    run(talcual, "backup", tmp_path / "copy.zip")
    run(elsewhere, "restore", tmp_path / "copy.zip", *options)
    elsewhere.settle()
    assert (len(world.hits("/references")), len(elsewhere.rows("incidents"))) == (calls, 1 - calls)


@pytest.mark.parametrize("database_url", [None])
def test_a_damaged_backup_or_another_key_changes_nothing(talcual, elsewhere, tmp_path):
    with_history(talcual)
    file, empty = tmp_path / "copy.zip", elsewhere.dump()
    run(talcual, "backup", file)
    assert "needs the key" in run(elsewhere, "restore", file, TALCUAL_SECRET_KEY=new_key()).stderr
    whole = file.read_bytes()
    inside = zipfile.ZipFile(io.BytesIO(whole)).getinfo("messages.jsonl").header_offset + 120
    for damaged in (b"", whole[:-200], whole[:inside] + b"oops" + whole[inside + 4 :]):
        file.write_bytes(damaged)
        assert "not a whole backup" in run(elsewhere, "restore", file).stderr
    assert elsewhere.dump() == empty


def test_status_gives_the_headline_and_a_switch_shows_in_it(talcual):
    talcual.customer().post("saldo")
    assert "Did you mean saldo" in run(talcual, "switch", "tool", "sald", "off").stderr
    run(talcual, "switch", "tool", "saldo", "off")
    result = run(talcual, "status")
    words = " ".join(result.stdout.split())
    assert result.exit_code == 1 and words.startswith("No worker is running.")
    assert "Unanswered messages 1, oldest 0:00:" in words and "Stopped tool saldo" in words


@pytest.mark.parametrize("database_url", [None])
def test_doctor_names_each_fault_and_its_remedy(deploy, world, tmp_path):
    talcual = deploy(model=True)
    world.route("/graph/.*", graph_error(190, 401))
    world.route("/model/.*", 401)
    result = run(talcual, "doctor")
    faults = [line for line in result.stdout.splitlines() if line.startswith("FAIL")]
    remedies = ("REDIS_URL", "talcual serve", "talcual secrets set", "OPENAI_API_KEY")
    assert result.exit_code == 1
    assert all(remedy in fault for remedy, fault in zip(remedies, faults, strict=True))
    assert "another key" in run(talcual, "doctor", TALCUAL_SECRET_KEY=new_key()).stdout
    assert (
        "talcual migrate" in run(talcual, "doctor", TALCUAL_DATA_DIR=str(tmp_path / "new")).stdout
    )
    down = f"postgresql://nobody@/none?host={tmp_path}"
    assert "Check DATABASE_URL" in run(talcual, "doctor", DATABASE_URL=down).stdout
