import base64
import time

import pytest
from alembic import command
from sqlalchemy import insert

from bot.ops import privacy
from bot.store.content.vault import new_key
from bot.store.db.migrate import alembic_config, migrate
from bot.store.db.tables import conversations, messages
from bot.store.maintenance import retention
from bot.store.maintenance.schema import metadata
from tests.support.running.deployment import KEY, Deployment
from tests.support.users import channel_drivers

DAY = 86400
PHONE = "5215512345678"
WAMID = "wamid." + base64.b64encode(b"\x1c\x18\r%s\x15\x023EB0C767" % PHONE.encode()).decode()


@pytest.fixture
def ana(talcual):
    return talcual.customer(phone=PHONE, user_id="MX.ana")


def erase(talcual, who=f"+{PHONE}"):
    return privacy.erase(talcual.services, who, "eva")


def reopened(talcual, secret_key):
    return Deployment(
        talcual.world, talcual.folder, talcual.settings.database_url, secret_key=secret_key
    )


def test_a_redelivery_is_known_by_a_hash_that_expires(talcual, ana, world, clock):
    paying = ana.message("quiero pagar", id=WAMID)
    talcual.deliver(paying)
    talcual.settle()
    erase(talcual)
    assert WAMID not in talcual.dump()
    clock.skip(7 * DAY)
    retention.forget_old(talcual.database, 90)
    talcual.deliver(paying)
    assert not talcual.rows("conversations")
    assert ana.say("saldo") and len(world.hits("/references")) == 1
    clock.skip(2 * DAY)
    retention.forget_old(talcual.database, 90)
    assert not talcual.rows("erased_messages")


@pytest.mark.parametrize(
    "door", [channel_drivers.WhatsApp, channel_drivers.Sms, channel_drivers.Telegram]
)
def test_an_opt_out_outlives_erasure_and_stops_a_template(talcual, api, world, door):
    luis = door(talcual)
    luis.arrive(), luis.say("baja")
    erase(talcual, luis.phone)
    assert luis.phone[2:] not in talcual.dump()
    sent, other_spelling = len(world.sent), f"+521{luis.phone[2:]}"
    ran = api.run("pago_recibido", {"phone": other_spelling, "channel": "main"}, monto=5)
    assert [(one["status"], one["error"]) for one in ran["messages"]] == [("held", "opted_out")]
    assert len(world.sent) == sent


def test_one_with_a_hidden_phone_stays_opted_out_until_they_opt_in(talcual):
    ana = talcual.customer(phone=None)
    ana.say("baja")
    erase(talcual, ana.user_id)
    ana.say("hola")
    assert ana.conversation.opted_out
    ana.say("alta")
    erase(talcual, ana.user_id)
    ana.say("hola")
    assert not ana.conversation.opted_out


def test_the_hashes_survive_a_rotation_of_the_key(talcual, ana):
    leaving, key = ana.message("baja"), new_key()
    talcual.deliver(leaving)
    talcual.settle()
    erase(talcual)
    rotating = reopened(talcual, f"{key},{KEY}")
    rotating.database.write(rotating.services.vault.rotate)
    rotating.close()
    ana.talcual = rotated = reopened(talcual, key)
    rotated.deliver(leaving)
    assert not rotated.rows("messages")
    ana.say("hola")
    assert ana.conversation.opted_out
    rotated.close()


@pytest.mark.parametrize("written", [PHONE, "+52 (55) 1234-5678", "llamar al 55 1234 5678"])
def test_runs_with_no_customer_go_if_they_name_the_phone(talcual, api, world, written):
    def invoice(account, key=None):
        return api.post("/tools/facturar/run", {"parameters": {"cuenta": account}}, key)

    invoice(written, f"factura-{PHONE}"), invoice("+1 551 234 5678")
    world.first("/invoices", {"avisados": [PHONE, "5215599990000"]})
    invoice("todas")
    exported = privacy.export(talcual.services, f"+{PHONE}", "eva")
    assert written in exported and "5599990000" not in exported and "551 234" not in exported
    assert erase(talcual) == 2
    left = talcual.dump()
    assert written not in left and PHONE not in left and "+1 551 234 5678" in left
    invoice(written, f"factura-{PHONE}")
    assert len(world.hits("/invoices")) == 3 and PHONE not in talcual.dump()


def test_the_ids_that_the_first_release_kept_become_hashes(talcual, ana):
    def as_released(db):
        metadata.drop_all(db)
        for table in ("search_index", "alembic_version"):
            db.exec_driver_sql(f"DROP TABLE IF EXISTS {table}")
        command.upgrade(alembic_config(db), "0001")
        now = time.time()
        nobody = {"channel": "erased", "address": "a1", "status": "erased", "created_at": now}
        db.execute(insert(conversations).values(id=7, **nobody))
        kept = {"channel": "main", "provider_id": WAMID, "author": "customer", "kind": "erased"}
        kept |= {"text": "", "status": "deleted", "sent_at": now, "created_at": now}
        db.execute(insert(messages).values(conversation_id=7, **kept))

    talcual.database.write(as_released)
    migrate(talcual.database)
    talcual.publish()
    talcual.deliver(ana.message("quiero pagar", id=WAMID))
    assert WAMID not in talcual.dump() and not talcual.rows("conversations")
