import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.documents import extract
from bot.documents.child_process import Child
from bot.documents.passages import PASSAGE_CHARACTERS, Section, passages_of
from bot.documents.text import MAX_FILE_BYTES, UnreadableFile
from tests.support.documents import docx, pdf, run

FACT = "La garantía es de 012 meses."
MARKDOWN = """---
title: Ayuda
---
# Ayuda
## Pagos
Envía SALDO <contrato> o entra [aquí](https://pagos.example/a_b). <!-- interno -->

3. Abre la app
4. Paga ~~$500~~ $450

| Plan | Precio |
|---|---|
| Fibra | $1,249.50 |
"""
TABLE = """<table><tr><th>Zona<th>Plan<th>Precio
<tr><td rowspan=2>Norte<td>A<td>100<tr><td>B<td>10<sup>2</sup></table>"""


@pytest.fixture(scope="module")
def read():
    with extract.reader() as child:
        yield lambda name, data: extract.passages_in(child, name, data)


@pytest.mark.parametrize(
    ("name", "data", "place"),
    [
        ("a.txt", FACT.encode("cp1252"), ""),
        ("a.TXT", f"{FACT}\r\n".encode("utf-16"), ""),
        ("a.md", f"Equipos\r\n===\r\n{FACT}".encode("utf-8-sig"), "Equipos"),
        (
            "a.html",
            f"<nav>Inicio</nav><h1>Equipos</h1><script>x</script><p>{FACT}".encode(),
            "Equipos",
        ),
        ("a.docx", docx("Equipos", FACT), "Equipos"),
        ("a.pdf", pdf("", FACT), "p. 2"),
    ],
)
def test_each_format_gives_its_text_and_where_it_stands(read, name, data, place):
    assert read(name, data) == [(place, FACT)]


def test_links_steps_and_tables_survive_and_what_was_struck_out_does_not(read):
    ((place, text),) = read("a.md", MARKDOWN.encode())
    assert place == "Ayuda › Pagos"
    assert [line for line in text.splitlines() if line] == [
        "Envía SALDO <contrato> o entra aquí (https://pagos.example/a_b).",
        "3. Abre la app",
        "4. Paga $450",
        "Plan: Fibra; Precio: $1,249.50",
    ]


def test_figures_are_never_run_together(read):
    assert read("a.md", b"Marca *611*2# **ya**") == [("", "Marca *611*2# ya")]
    assert read("a.txt", b"Fibra 100\t549") == [("", "Fibra 100 | 549")]


def test_a_pdf_keeps_columns_and_raised_cents_apart_and_is_cut_at_headings(read):
    page = pdf(
        "/F 10 Tf (Fibra 100) ' 90 0 Td (549) Tj -90 0 Td\n"
        "/F 10 Tf (Hoy $799) ' /F 6 Tf 4 Ts (00) Tj 0 Ts /F 10 Tf\n"
        "Llama al 800 123 4567.\n/F 14 Tf (Equipos) ' /F 10 Tf\n"
        f"{FACT}\n¿Y si falla?\nSe cambia."
    )
    assert [text for _, text in read("a.pdf", page)] == [
        "Fibra 100 | 549\nHoy $799^00\nLlama al 800 123 4567.",
        f"Equipos\n{FACT}",
        "¿Y si falla?\nSe cambia.",
    ]


def test_word_as_people_format_it(read):
    document = docx(
        "Tarifas",
        run("Fibra 100") + "<w:r><w:tab/></w:r>" + run("549"),
        run("Desde $349", "b"),
        run("Reconexión", "b"),
        run("Cuesta $150.") + run(" Margen: 40%", "vanish") + run(" $200", "dstrike"),
    )
    assert read("a.docx", document) == [
        ("Tarifas", "Fibra 100 | 549\n\nDesde $349"),
        ("Tarifas › Reconexión", "Cuesta $150."),
    ]


def test_a_page_gives_what_a_visitor_can_see_or_unfold(read):
    page = """<h2><button>¿Y si pago tarde?</button></h2><div hidden>Son $50.</div>
    <button aria-expanded=false>Contacto</button>
    <p style="display: none"><a href="mailto:a@example.com?subject=x">Correo</a></p>
    <p style="display: none">Borrador</p><button>Comprar</button><p hidden>Error</p>
    <p><strike>$9</strike><i style="text-decoration: line-through">$8</i>$7"""
    assert read("a.html", page.encode()) == [
        ("¿Y si pago tarde?", "Son $50."),
        ("¿Y si pago tarde? › Contacto", "Correo (a@example.com)\n\n$7"),
    ]
    assert read("a.md", b"Uno<br>dos") == [("", "Uno\ndos")]


@pytest.mark.parametrize(
    ("rows", "last"),
    [
        ("<td>Lunes<td>9:00<td>18:00<tr><td>Sábado<td>9:00<td>14:00", "Sábado | 9:00 | 14:00"),
        ("<td><th>A<th>B<tr><th>Precio<td>349<td>549", "Precio; A: 349; B: 549"),
        (
            "<td><p><b>Plan</b><td>Megas<td>Precio<tr><td>A<td>5<td>9",
            "Plan: A; Megas: 5; Precio: 9",
        ),
    ],
)
def test_only_a_header_names_the_columns(read, rows, last):
    ((_, text),) = read("a.html", f"<table><tr>{rows}</table>".encode())
    assert text.splitlines()[-1] == last


def test_a_merged_cell_does_not_shift_the_columns(read):
    ((_, text),) = read("a.html", TABLE.encode())
    assert text.endswith("Zona: Norte; Plan: B; Precio: 10^2")


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.pdf", lambda: pdf(FACT, password=True), "encrypted"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        ("a.pdf", lambda: pdf(""), "empty"),
        ("a.pdf", lambda: b"<html>", "unreadable"),
        ("a.docx", lambda: docx("a", "b")[:60], "unreadable"),
        ("a.txt", lambda: b"\x89PNG\0\0", "unreadable"),
        ("a.pptx", lambda: b"PK", "unsupported"),
        ("a.txt", lambda: bytes(MAX_FILE_BYTES + 1), "too_large"),
    ],
)
def test_a_bad_file_is_refused_with_its_reason_and_the_next_is_read(read, name, data, reason):
    with pytest.raises(UnreadableFile) as refusal:
        read(name, data())
    assert refusal.value.reason == reason
    assert read("b.txt", b"bien") == [("", "bien")]


@pytest.mark.parametrize(("limits", "cause"), [((1, 0), "over 1 s"), ((60, 150_000_000), "memory")])
def test_a_file_that_takes_too_much_is_stopped(limits, cause):
    with contextlib.closing(Child(*limits)) as child:
        with pytest.raises(UnreadableFile, match=cause):
            extract.passages_in(child, "a.html", b"<p>a</p>" * 2_000_000)
        child._seconds = 60  # on a busy machine, the next child's imports alone take a second
        assert extract.passages_in(child, "b.txt", b"bien") == [("", "bien")]


@given(
    st.lists(
        st.sampled_from(["año ", "$1,249.50 ", "Fin. ", "\n", "\n\n", "x" * 80 + " "]), max_size=60
    ),
    st.integers(1, 30),
)
def test_cutting_loses_no_word_and_splits_none(pieces, times):
    text = "".join(pieces) * times
    passages = [one.text for one in passages_of([Section("", text)])]
    assert " ".join(passages).split() == text.split()
    assert all(len(one) <= PASSAGE_CHARACTERS for one in passages)
