"""A list gives the right values, or a reason for each row that does not."""

from datetime import date, datetime, time
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.campaigns.plan import CampaignError
from bot.documents import formats, tables
from bot.documents.text import UnreadableFile
from bot.text import phones
from tests.support.businesses.campaigns import REMINDERS, Sender, listed, workbook
from tests.support.stand_ins import whatsapp_templates

pytestmark = pytest.mark.parametrize("database_url", [None])
HEADER = ["phone", "contrato", "monto", "vence"]


@pytest.fixture
def talcual(deploy):
    return deploy(REMINDERS)


def values(sender):
    stored = sender.talcual.rows("campaign_rows", campaign_id=sender.id, state="waiting")
    return [(row.phone, *row.run["inputs"].values()) for row in stored]


def test_a_check_shows_the_first_messages_and_each_bad_row_and_sends_nothing(talcual):
    sender = Sender(
        talcual,
        "Cobranza de enero;;;\n\nTeléfono;Contrato;MONTO;Nombre\n"
        "55 1234 5678;004417;1.250,50;Ana\n"
        "5.21551E+12;004418;10;Luis\n"
        "+52 55 1234;004419;10;Eva\n"
        "+525512345678;004417;1250,5;Ana otra vez\n"
        "5512345679;4420;10;Sol\n"
        "5512345670;004421;;Mar\n"
        "5512345671;#N/A;10;Paz\n"
        "5512345678;004422;$ 7;Ana\n"
        "Total;;1.297,50;\n",
    )
    assert {row["line"]: row["why"].split(":")[0] for row in sender.report() if row["why"]} == {
        "5": 'Teléfono "5.21551E+12" has lost digits in a spreadsheet',
        "6": 'Teléfono "+52 55 1234" cannot exist',
        "7": "it repeats line 4",
        "8": 'Contrato "4420" may have lost its leading zeros, which others in the column have',
        "9": "MONTO is empty",
        "10": 'Contrato "#N/A" is a spreadsheet\'s error',
        "12": "it is a total",
    }
    details = sender.campaign.details
    assert [(one.line, one.phone, one.messages) for one in details.samples] == [
        (4, "+525512345678", ["aviso · 004417 · $1,250.50\n[Ya pagué] [Mañana]"]),
        (11, "+525512345678", ["aviso · 004422 · $7.00\n[Ya pagué] [Mañana]"]),
    ]
    assert "Nombre" in str(details.notes[0]) and "other values: 1" in str(details.notes[1])
    assert not sender.feed() and not talcual.rows("conversations")


def test_a_workbook_keeps_its_digits_zeros_and_dates(talcual):
    data = workbook(
        [
            ["Cobranza"],
            [],
            HEADER,
            [(5215512345678, "0.00E+00"), (4417, "000000"), 1.234, date(2027, 2, 1)],
            [5512345679, "004418", (0.1 + 0.2, "0.00"), datetime(2027, 2, 3)],
            [5512345670, 93000012345678901234, 5],
            [5512345671, "004419", 5, 46419],
        ]
    )
    sender = Sender(talcual, data)
    assert values(sender) == [
        ("5215512345678", "004417", Decimal("1.234"), "2027-02-01"),
        ("525512345679", "004418", Decimal("0.30"), "2027-02-03"),
    ]
    lost, serial = sender.column("why")[2:]
    assert "lost digits" in lost and serial.startswith('vence "46419" is not a date')


def test_an_hour_in_a_workbook_is_an_hour(deploy):
    tool = "tools: {cita: {parameters: {hora: {type: time, max: '18:00'}}, reply: {template: c, values: ['{{input.hora}}']}}}"
    data = workbook(
        [["phone", "hora"], ["+525512345678", time(9, 30)], ["+525512345679", time(19)]]
    )
    sender = Sender(deploy(tool), data, "cita")
    assert values(sender) == [("525512345678", "09:30")]
    assert "outside" in sender.column("why")[1]


def test_of_several_sheets_the_one_with_phones_is_read_from_its_header(talcual):
    def add_notes(sheet):
        sheet.parent.create_sheet("Notas", 0).append(["Enviar el lunes", "Ana"])

    groups = ["Cliente", None, "Deuda"]
    data = workbook([groups, ["Teléfono", *HEADER[1:]], ["5512345678", "C1", 5]], add_notes)
    assert values(Sender(talcual, data)) == [("525512345678", "C1", 5)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"phone,monto\n+525512345678,5\n", 'column called "contrato". It has: phone, monto'),
        (b"celular,tel,contrato,monto\n1,2,3,4\n", 'column called "phone"'),
        (b"\xd0\xcf\x11\xe0 old", "old .xls"),
        (b"PK\x03\x04 cut short", "is damaged"),
        (workbook([HEADER, [1]], lambda s: s.parent.copy_worksheet(s)), "several sheets"),
        (workbook([HEADER, [1]], lambda s: setattr(s.row_dimensions[2], "hidden", 1)), "filtered"),
        (listed(300) + b"+525512345678,C,1,250.00\n", "line 302 under no column"),
    ],
    ids=range(7),
)
def test_a_file_that_is_in_doubt_is_refused_whole(talcual, data, cause):
    with pytest.raises(CampaignError, match=cause):
        Sender(talcual, data)
    assert not talcual.rows("campaigns")


def test_a_date_or_an_amount_with_two_readings_is_settled_by_its_column_or_refused(talcual):
    doubtful = "phone,contrato,monto,vence\n+525512345678,A,1.250,01/02/2027\n"
    assert "could be two numbers" in Sender(talcual, doubtful).column("why")[0]
    settled = doubtful + "+525512345679,B,2.000.000,13/02/2027\n+525512345670,C,mucho,\n"
    assert values(Sender(talcual, settled))[0] == ("525512345678", "A", 1250, "2027-02-01")
    doubtful = doubtful.replace("1.250", "5")
    assert "could be two dates" in Sender(talcual, doubtful).column("why")[0]
    assert values(Sender(talcual, doubtful, day_first=False))[0][3] == "2027-01-02"


def test_a_row_whose_message_cannot_be_written_is_found_however_far_down(deploy, monkeypatch):
    monkeypatch.setattr("bot.campaigns.preview.ALWAYS_WRITTEN", 2)
    talcual = deploy(REMINDERS.replace("monto: {type: number, required", "monto: {required"))
    *good, bad = Sender(talcual, listed(20) + b"+525512345678,C1,mucho\n").column("why")
    assert not any(good) and bad.startswith("the message cannot be written")


def test_the_preview_has_the_approved_templates_own_words(deploy, world):
    whatsapp_templates.serve_templates(world)
    talcual = deploy(
        whatsapp_templates.ACCOUNT + REMINDERS.replace("template: aviso", "template: factura")
    )
    assert Sender(talcual, listed(1)).campaign.details.samples[0].messages[0].startswith("Hola C1")
    notes = Sender(talcual, listed(1), "cobro").campaign.details.notes
    assert "no approved template referencia" in str(notes[-1])


def test_a_workbook_is_a_document_too(database_url):
    data = workbook([["Plan", "Precio"], ["Fibra", (549, "$#,##0.00")]])
    assert formats.parse(".xlsx", data) == [("#1 (Sheet)", "Plan: Fibra\nPrecio: 549.00")]


def test_a_national_number_needs_a_bot_that_names_its_country(deploy):
    talcual = deploy(REMINDERS.replace("locale: es_MX", "local_routing: true"))
    (why,) = Sender(talcual, "phone,contrato,monto\n3121234567,A,1\n").column("why")
    assert "country code" in why


def test_a_sensitive_value_is_never_stored_in_the_clear(deploy):
    talcual = deploy(REMINDERS + "  nip: {parameters: {pin: {sensitive: true}}, reply: Listo.}")
    Sender(talcual, "phone,pin\n+525512345678,918273\n", "nip")
    assert "918273" not in talcual.dump()


@pytest.mark.parametrize(
    ("typed", "country", "digits"),
    [
        ("'+52 1 55 1234-5678", None, "5215512345678"),
        ("\u202a0052 (55) 1234\u20115678\u202c", None, "525512345678"),
        ("5215512345678.0", "MX", "5215512345678"),
        ("573001234567", "MX", "573001234567"),
        ("(51) 98765-4321", "BR", "5551987654321"),
        ("011 15 2345-6789", "AR", "5491123456789"),
        ("+44 (0)20 7946 0958", "MX", "442079460958"),
        ("5215510000000", "MX", None),
        ("551234567", "MX", None),
        ("55123456789", "MX", None),
        ("5512345678 / 5512345679", "MX", None),
        ("5512345678 ext 2", "MX", None),
        ("+999 1234 5678", "MX", None),
    ],
)
def test_a_phone_is_read_whole_or_refused(database_url, typed, country, digits):
    if digits:
        assert phones.read(typed, country) == digits
    else:
        with pytest.raises(ValueError):
            phones.read(typed, country)


@given(typed=st.text("0123456789+ -().,E٣", max_size=20))
def test_reading_a_phone_invents_no_digit(database_url, typed):
    try:
        digits = phones.read(typed, "MX")
    except ValueError:
        return
    assert phones.can_exist(digits) and "".join(filter(str.isdigit, typed)).endswith(digits[-6:])


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (430.17 * 1.16, "$#,##0.00", "499.00"),
        (1.005, '_-[$$-80A]* #,##0.00_-;\\-[$$-80A]* #,##0.00_-;_-* "-"??_-;_-@_-', "1.01"),
        (-2.55, "0.00;[Red](0.0)", "-2.6"),
        (-0.001, "0.00", "0.00"),
        (1248.5, '"S/. "#,##0', "1249"),
        (2.5, "0.0##", "2.5"),
        (0.12345, "0.0%", "12.3%"),
        (16, "0\\%", "16"),
        (4417.2, "00\\-0000", "00-4417"),
        (498.9972, "General", "498.9972"),
        (1234.5, '#,##0,"K"', "1234.5"),
        (2.25, "# ?/?", "2.25"),
    ],
)
def test_a_workbooks_number_is_the_one_that_it_shows(database_url, value, style, shown):
    assert tables.read_table(workbook([["n"], [(value, style)]])).rows[0].cells == [shown]


@pytest.mark.parametrize(
    "rows", ["1,A,2,300,\n", "1,A,5,Ana\n2,B,2,300,\n", "1,A,5,Ana\n2,Pérez, Ana,5,\n"]
)
def test_a_row_that_is_wider_than_its_header_is_refused(database_url, rows):
    with pytest.raises(UnreadableFile, match=f"line {len(rows.splitlines()) + 1} under no column"):
        tables.read_table(f"phone,contrato,monto,nombre\n{rows}".encode())


def test_every_row_may_end_in_a_separator(database_url):
    table = tables.read_table(b"phone,monto\n5512345678,300,\n5512345679,20,\n")
    assert [row.cells[1] for row in table.rows] == ["300", "20"]


@pytest.mark.parametrize("amounts", [("100", "50%"), ("$100", "20", "50%"), ("5%", "8%", "0.5")])
def test_a_percentage_and_an_amount_share_no_column(talcual, amounts):
    rows = "".join(f"551234567{n},C,{amount}\n" for n, amount in enumerate(amounts))
    *good, odd = Sender(talcual, "phone,contrato,monto\n" + rows).column("why")
    assert not any(good) and odd.startswith(f'monto "{amounts[-1]}" is in another unit')
