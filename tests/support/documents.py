"""Small documents in the formats that people bring."""

import io
import zipfile

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def pdf(*pages, password=False):
    """With `password`, it declares an encryption that the empty password does not open."""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    for n, text in enumerate(pages):
        # A line that starts with "/" is in PDF's own operators.
        lines = " ".join(one if one[:1] == "/" else f"({one}) '" for one in text.splitlines())
        stream = f"BT /F 10 Tf 12 TL 30 800 Td {lines} ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources{font}/Contents {4 + 2 * n} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    lock = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    trailer = f"<</Size {len(objects) + 1}/Root 1 0 R{lock if password else ''}>>"
    ending = f"xref\n0 {len(objects) + 1}\n{table}trailer\n{trailer}\nstartxref\n{len(body)}\n%%EOF"
    return (body + ending).encode("cp1252")


def run(text, look=None):
    return f"<w:r><w:rPr>{f'<w:{look}/>' if look else ''}</w:rPr><w:t>{text}</w:t></w:r>"


def docx(heading, *paragraphs):
    style = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>'
    body = "".join(
        f"<w:p>{style * (text is heading)}{text if '<' in text else run(text)}</w:p>"
        for text in (heading, *paragraphs)
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        document = f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", document)
    return file.getvalue()
