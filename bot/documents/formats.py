"""Each kind of file as sections of text. This runs in a child process: see `reading`."""

import io
import re
from collections.abc import Callable, Iterator

from bot.documents.passages import Section, labelled, passages_of
from bot.documents.tables import read_table
from bot.documents.text import Unreadable, text_of

MAX_PAGES = 5000
# Word keeps a document that has a password in its old binary container.
OLE = b"\xd0\xcf\x11\xe0"


def parse(suffix: str, data: bytes) -> list[Section]:
    try:
        passages = passages_of(PARSERS[suffix](data))
    except (Unreadable, MemoryError):
        raise
    except Exception:  # each parser has errors of its own, and bugs
        raise Unreadable("unreadable", f"is damaged, or is not a {suffix} file") from None
    if not passages:
        advice = "; if it is a scan, run it through OCR first" if suffix == ".pdf" else ""
        raise Unreadable("empty", f"has no text{advice}")
    return passages


def opening(suffix: str, data: bytes, characters: int) -> str:
    text, last = "", ""
    for place, passage in parse(suffix, data):
        text += f"[{place}]\n{passage}\n\n" if place != last else f"{passage}\n\n"
        last = place
        if len(text) > characters:
            break
    return text.strip()


def _plain(data: bytes) -> Iterator[Section]:
    """A paragraph is a passage, but a short one, such as a title, stays with the next."""
    held = ""
    for paragraph in re.split(r"\n\s*\n", "\n".join(text_of(data).splitlines())):
        held = f"{held}\n\n{paragraph}".strip()
        if len(held) > 200 or (len(held) > 40 and held.endswith((".", "!"))):
            yield Section("", held)
            held = ""
    yield Section("", held)


def _html(data: bytes) -> Iterator[Section]:
    from bot.documents.markup import sections_of

    return sections_of(text_of(data))


def _markdown(data: bytes) -> Iterator[Section]:
    from markdown_it import MarkdownIt

    from bot.documents.markup import sections_of

    front_matter = r"\A---\n\w+:.*\n(?:.*\n){0,50}?---\n"
    text = re.sub(front_matter, "", "\n".join(text_of(data).splitlines()) + "\n")
    # Without `html`, so that "SALDO <contrato>" keeps its second word; but comments stay private.
    text = "".join(part.partition("-->")[2] for part in f"-->{text}".split("<!--"))
    markdown = MarkdownIt("js-default", {"breaks": True})
    for rule in ("em_open", "em_close"):  # *611*2# is a number to dial
        markdown.add_render_rule(rule, lambda _, tokens, index, *__: tokens[index].markup)
    return sections_of(markdown.render(text))


def _word(data: bytes) -> Iterator[Section]:
    import mammoth

    from bot.documents.markup import sections_of

    if data.startswith(OLE):
        raise Unreadable("encrypted", "has a password, or is an old .doc; save it as a plain .docx")
    converted = mammoth.convert_to_html(
        io.BytesIO(data), style_map="p[style-name='Title'] => h1:fresh", convert_image=lambda _: []
    )
    return sections_of(converted.value)


def _pdf(data: bytes) -> Iterator[Section]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise Unreadable("encrypted", "has a password; save a copy without it") from None
        raise
    with document:
        if len(document) > MAX_PAGES:
            raise Unreadable("too_large", f"has over {MAX_PAGES:,} pages")
        for number, page in enumerate(document, 1):
            # PDFium puts this mark for a hyphen at the end of a line, which a code may need.
            text = re.sub("[\x02\ufffe]", "-", page.get_textpage().get_text_bounded())
            page.close()
            yield Section(f"p. {number}", text)


def _csv(data: bytes) -> Iterator[Section]:
    columns, rows = read_table(data)
    return (Section(f"#{n}", labelled(columns, row.cells, "\n")) for n, row in enumerate(rows, 1))


PARSERS: dict[str, Callable[[bytes], Iterator[Section]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _plain,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".docx": _word,
    ".csv": _csv,
    ".tsv": _csv,
}
