"""Which passage is sent as it is, and which headings are offered instead."""

import pytest

from bot import clock
from bot.definition.versions.drafts import Draft
from bot.documents import extract
from bot.store.queries import unrecognised
from tests.support.documents import pdf
from tests.support.users.console import logged_in

pytestmark = pytest.mark.parametrize("database_url", [None])
CLINIC = """# Clínica
## ¿Cuánto cuestan los brackets?
Desde $12,000, sin contar radiografías.
## Limpieza dental
Son $600.
## ¿Cuál es su horario?
De lunes a sábado, de 9 a 18.
## ¿Dónde están?
En Reforma 12.
## Coronas
### Garantía
Cinco años.
## Implantes
### Garantía
Diez años.
"""
SHOP = "# Do you accept credit cards?\nYes.\n# Do you ship to Canada?\nYes.\n"


def library_of(talcual, **files):
    with extract.reader() as child:
        for name, data in files.items():
            data = data.encode() if isinstance(data, str) else data
            talcual.services.library.add(child, "soporte", name.replace("_", "."), data)
    return lambda question, language="es": talcual.services.library.search(
        "soporte", language, question
    )


def test_a_passage_answers_only_if_it_holds_the_whole_question(deploy):
    search = library_of(deploy(), faq_md=CLINIC, shop_md=SHOP)
    for question, text in {
        "hola, qué precio tienen los BRACKETS": "Desde $12,000, sin contar radiografías.",
        "cuanto vale una limpieza": "Son $600.",
        "donde estan": "En Reforma 12.",
        "garantía de los implantes": "Diez años.",
    }.items():
        assert search(question).answer.text == text
    for question, headings in {
        "cuanto cuesta una extraccion": [],
        "cuanto cuestan las radiografias": ["¿Cuánto cuestan los brackets?"],
        "abren el sabado?": ["¿Cuál es su horario?"],
        "cuanto cuestan los brakets": ["¿Cuánto cuestan los brackets?"],
        "cuanto cuesta": ["¿Cuánto cuestan los brackets?", "Limpieza dental"],
        "cuánto dura la garantía": ["Coronas › Garantía", "Implantes › Garantía"],
        "garantía": ["Coronas › Garantía", "Implantes › Garantía"],
        "gracias": [],
    }.items():
        found = search(question)
        assert (found.answer, sorted(found.headings)) == (None, sorted(headings)), question
    debit = search("do you accept debit cards?", "en")
    assert (debit.answer, debit.headings) == (None, ["Do you accept credit cards?"])


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_questions_that_are_no_headings_keep_their_answers_apart(deploy, gap):
    bath = "¿Cuánto cuesta el baño?\n$250, sin corte de uñas."
    search = library_of(deploy(), faq_txt=f"¿Hacen envíos a Puebla?\nNo.{gap}{bath}")
    assert search("precio del baño").answer.text == bath
    assert search("cuanto cuesta el envio a puebla").answer is None
    assert search("cuanto cuesta el corte").headings == ["¿Cuánto cuesta el baño?"]


def test_each_offered_heading_finds_its_own_passage(deploy):
    search = library_of(
        deploy(),
        a_csv="Servicio;Precio\nResina chica;700\nResina grande;900",
        b_pdf=pdf("El estacionamiento es gratuito."),
        c_md="# Reglas\n" + "Llega a tiempo. " * 55 + "\n\nLas mascotas esperan afuera. " * 3,
        d_md="# Pagos\nEn efectivo.",
        e_md="# Pagos\nCon tarjeta.",
    )
    for word, count in {"resina": 2, "estacionamiento": 1, "mascotas": 1, "pagos": 2}.items():
        found = search(f"{word} jirafa")
        answers = [search(heading).answer.text for heading in found.headings]
        assert answers == [passage.text for passage in found.passages[:count]]


def test_the_documents_page_gives_a_bot_the_tool(deploy):
    talcual = deploy("bots: {soporte: {tools: [saldo]}}")
    library_of(talcual, faq_md=CLINIC)
    admin = logged_in(talcual)
    page = admin.get("/knowledge/?q=abren+el+sabado").text
    assert "/knowledge/soporte/use" in page and ">¿Cuál es su horario?</a>" in page
    for _ in range(2):
        assert admin.post("/knowledge/soporte/use").status_code == 302
    entries = talcual.database.read(Draft).entries
    assert entries["bots", "soporte"]["tools"] == ["saldo", "documents"]
    assert entries["tools", "documents"] == {"uses": "knowledge.search"}


def test_a_question_that_the_documents_do_not_cover_is_listed_to_teach(deploy):
    talcual = deploy("bots: {soporte: {tools: [ayuda]}}\ntools: {ayuda: {uses: knowledge.search}}")
    library_of(talcual, faq_md=CLINIC)
    ana = talcual.customer()
    ana.say("cuanto vale una limpieza")
    ana.say("cuanto cuesta una extraccion")
    missed = talcual.database.read(unrecognised.unrecognised, 10)
    assert [row.text for row in missed] == ["cuanto cuesta una extraccion"]
    assert talcual.database.read(unrecognised.by_day, int(clock.now()) - 600) == {0: (1, 2)}
