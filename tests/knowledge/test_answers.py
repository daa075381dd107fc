import contextlib
import shutil

import pytest

from bot.documents import extract
from bot.documents.text import UnreadableFile
from bot.services import Services
from tests.support.documents import pdf
from tests.support.stand_ins.fake_services import completion

BOT = """
bots: {soporte: {tools: [saldo, ayuda]}, otro: {tools: [ayuda]}}
tools: {ayuda: {uses: knowledge.search, examples: ["¿Tienen garantía?"]}}
"""
WARRANTY = "El módem tiene garantía de 12 meses."
FEE = "La instalación cuesta $450 y tarda dos días."
HELP = f"# Equipos\n{WARRANTY}\n# Altas\n{FEE}\n".encode()
NOTHING = "No encontré eso en nuestros documentos."
sqlite_only = pytest.mark.parametrize("database_url", [None])


def add(talcual, name="ayuda.md", data=HELP, bot="soporte"):
    with extract.reader() as child:
        return talcual.services.library.add(child, bot, name, data)


def texts(services, question, bot="soporte"):
    return [passage.text for passage in services.library.search(bot, "es", question).passages]


@sqlite_only
def test_with_no_model_the_best_passage_is_sent_with_its_source(deploy):
    talcual = deploy(BOT)
    add(talcual)
    ana, cited = talcual.customer(), f"Equipos\n{WARRANTY}\n\nFuente: ayuda.md, Equipos"
    assert ana.say("cuanto cuestan las INSTALACIONES") == [
        f"Altas\n{FEE}\n\nFuente: ayuda.md, Altas"
    ]
    assert ana.say("¿Tienen garantía?") == [cited]
    add(talcual, "planes.csv", b"Plan;Precio\nA;349\nB;499")
    assert ana.say("qué planes tienen") == [
        "Plan: A\nPrecio: 349\n\nPlan: B\nPrecio: 499\n\nFuente: planes.csv, #1 #2"
    ]
    assert ana.say("¿cuántos días tiene un año en Marte?") == [talcual.text("not_understood")]
    assert ana.tap("Hacer una pregunta") == ["¿Qué quieres saber?"]
    assert ana.say("capital de Francia") == [NOTHING]


@sqlite_only
def test_the_model_answers_from_the_passages_and_they_are_cited(deploy, world):
    talcual = deploy(BOT, model=True)
    add(talcual)
    ana, search = talcual.customer(), completion(("ayuda", {"question": "precio instalación"}))
    world.first("/completions", search, completion("Son $450."))
    assert ana.say("¿cobran por ponerlo?") == ["Son $450.\n\nFuente: ayuda.md, Altas"]
    given = world.hits("/completions")[-1].json["messages"][-1]["content"]
    assert FEE in given and WARRANTY not in given
    world.first("/completions", completion(("ayuda", {"question": "garantía"})), 400)
    assert ana.say("¿y si se rompe?") == [f"Equipos\n{WARRANTY}\n\nFuente: ayuda.md, Equipos"]
    world.script["¿venden pan?"] = ("ayuda", {"question": "pan"})
    assert ana.say("¿venden pan?") == [NOTHING]


def test_every_machine_follows_what_is_added_replaced_and_removed(deploy, tmp_path):
    talcual = deploy(BOT)
    url = talcual.database.engine.url.render_as_string(hide_password=False)
    elsewhere = {"database_url": url, "data_dir": tmp_path / "elsewhere"}
    other = Services(talcual.settings.model_copy(update=elsewhere))
    with contextlib.closing(other.database):
        assert (add(talcual), add(talcual)) == ("added", "unchanged")
        add(talcual, "privado.pdf", pdf("La garantía del otro bot"), bot="otro")
        assert texts(other, "garantia") == [WARRANTY]
        with pytest.raises(UnreadableFile):
            add(talcual, data=b"\0")
        assert texts(other, "garantia") == [WARRANTY]
        assert add(talcual, data="Garantía: 24 meses".encode()) == "replaced"
        assert texts(other, "garantia") == ["Garantía: 24 meses"]
        assert talcual.services.library.remove("soporte", "ayuda.md")
        assert texts(other, "garantia") == []
    assert [row.place for row in talcual.rows("passages")] == ["p. 1"]


@sqlite_only
def test_a_lost_or_damaged_index_is_made_again(deploy):
    talcual = deploy(BOT)
    add(talcual)
    folder = talcual.settings.data_dir / "knowledge"
    for harm in (
        lambda: None,
        lambda: next(folder.glob("*/meta.json")).write_text("{"),
        lambda: shutil.rmtree(folder),
    ):
        harm()
        del talcual.services.library
        assert texts(talcual.services, 'garantía" OR (*:') == [WARRANTY]
