import csv
import io
import zipfile
from datetime import date

import docx
import openpyxl
import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from planbus.errors import PlanbusError
from planbus.knowledge import readers
from planbus.knowledge.chunks import split
from planbus.knowledge.files import Source, given_files
from tests.knowledge.support import file

FAQ = [
    ["Question", "Answer", "Category"],
    ["How do I get a refund?", 'Open the order, then choose "Refund".', "billing"],
    ["Where is my parcel?", "Track it; it updates\nhourly.", "shipping"],
    ["如何开发票？", "在订单页面申请。", "billing"],
]
PRICES = [
    ["sku", "name", "price", "since"],
    ["A-1", "Smart plan, yearly", 1234.5, date(2026, 3, 19)],
    ["A-2", "Basic plan", 20, date(2025, 11, 2)],
]


def chunks(folder, name, content, tokens=250):
    return [chunk for document in readers.read(file(folder, name, content), tokens) for chunk in document.chunks]


def outline(*arguments):
    return [(chunk.heading, chunk.text) for chunk in chunks(*arguments)]


def saved(document):
    document.save(out := io.BytesIO())
    return out.getvalue()


def delimited(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def pdf(*pages):
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for lines in pages:
        page, stream = writer.add_blank_page(600, 800), DecodedStreamObject()
        shown = (f"BT /F1 {size} Tf 50 {750 - 40 * n} Td ({text}) Tj ET" for n, (size, text) in enumerate(lines))
        stream.set_data("\n".join(shown).encode())
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F1"): font})}
        )
        page.replace_contents(stream)
    writer.write(out := io.BytesIO())
    return out.getvalue()


def test_markdown_keeps_each_chunks_heading_path_and_a_tables_column_names(tmp_path):
    text = (
        "---\ntitle: Unused\n---\n# Guide\nIntro.\n## *Refunds*\n### Cards\nSee [terms](/t).\n"
        "```sh\n# no heading\n```\n## Prices\n| Plan | Price |\n|-|-|\n| Smart | 5 |\n<!-- draft -->\n## Coming soon\n"
    )
    assert outline(tmp_path, "a.md", text) == [
        ("Guide", "Intro."),
        ("Guide > Refunds > Cards", "See [terms](/t).\n\n```sh\n# no heading\n```"),
        ("Guide > Prices", "Plan: Smart; Price: 5"),
        ("Guide > Coming soon", "Coming soon"),
    ]


def test_plain_text_is_split_at_its_headings_and_questions(tmp_path):
    text = "Refunds\r\n-------\r\nFive days.\r\n\r\nQ: By card?\r\nA: Yes.\r\n问：能开票吗\r\n答：能。"
    assert outline(tmp_path, "Help.TXT", text) == [
        ("Help > Refunds", "Five days."),
        ("Help > Refunds > By card?", "A: Yes."),
        ("Help > Refunds > 能开票吗", "答：能。"),
    ]


def test_a_page_loses_its_scripts_and_menus(tmp_path):
    page = """<title>Shop</title><style>p {}</style><nav><a>Home</a><svg/></nav><script>"<h1>no</h1>"</script>
        <h2>Re<b>funds</b></h2><p>Five &amp; a
        half days.<ul><li><p>card</li><li>cash</ul>
        <table><tr><th>Plan<th>Price<tr><td><p>Smart</p><td>5</table>
        <details><summary>By post?</summary>No.</details><footer>Legal</footer>"""
    refunds, post = outline(tmp_path, "a.html", page)
    assert refunds[0] == "Shop > Refunds"
    assert [line for line in refunds[1].split("\n") if line] == [
        *("Five & a half days.", "- card", "- cash", "Plan: Smart; Price: 5")
    ]
    assert post == ("Shop > Refunds > By post?", "No.")


def test_a_page_that_is_laid_out_as_a_table_keeps_its_headings(tmp_path):
    page = "<table><tr><td>Logo</td></tr><tr><td><h1>Help</h1><p>Ask us.</td></tr></table>"
    assert outline(tmp_path, "a.htm", page) == [("Help", "Logo"), ("Help", "Ask us.")]


def test_a_word_file_keeps_its_headings_lists_and_tables_in_order(tmp_path):
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Prices", 1)
    for row, texts in zip(document.add_table(2, 2).rows, [("Plan", "Price"), ("Smart", "5")], strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.add_heading("Tax", 2)
    document.add_paragraph("Included.", "List Bullet")
    assert outline(tmp_path, "a.docx", saved(document)) == [
        ("Handbook > Prices", "Plan: Smart; Price: 5"),
        ("Handbook > Prices > Tax", "- Included."),
    ]


def test_a_pdf_is_split_at_its_larger_type_and_keeps_its_pages(tmp_path):
    first = [(24, "Handbook"), (16, "Refunds"), (11, "Refunds take five working days.")]
    second = [(11, "Cards can take two more."), (16, "Parcels"), (11, "Parcels leave within a day.")]
    assert [(c.heading, c.text, c.data) for c in chunks(tmp_path, "a.pdf", pdf(first, second))] == [
        ("Handbook > Refunds", "Refunds take five working days.", {"page": 1}),
        ("Handbook > Refunds", "Cards can take two more.", {"page": 2}),
        ("Handbook > Parcels", "Parcels leave within a day.", {"page": 2}),
    ]


def test_a_row_keeps_its_column_names(tmp_path):
    first = chunks(tmp_path, "a.csv", delimited(PRICES))[0]
    assert first.heading == "Smart plan, yearly"
    assert first.text == "sku: A-1\nname: Smart plan, yearly\nprice: 1234.5\nsince: 2026-03-19"
    assert first.data["sku"] == "A-1"


@pytest.mark.parametrize("header", ["Question,Answer,Similar questions,Tag", "标准问题（必填）,答案,相似问法,TAG"])
def test_a_question_heads_its_answer(tmp_path, header):
    (chunk,) = chunks(tmp_path, "a.csv", f"{header}\nRefund?,Yes.,Money back?|Return?,billing\nOpen?,,,\n")
    assert (chunk.heading, chunk.text, chunk.data) == ("Refund?", "Yes.", {"tag": "billing"})
    assert chunk.summary == "Refund?\nMoney back?\nReturn?"


def test_questions_and_answers_with_no_header_lose_no_row(tmp_path):
    assert outline(tmp_path, "a.csv", "Refund?,Yes.\nCash?,No.\n") == [("Refund?", "Yes."), ("Cash?", "No.")]


def test_one_column_is_not_split_at_its_punctuation(tmp_path):
    assert [c.text for c in chunks(tmp_path, "a.csv", 'Rule\n"Pay, then ship"\nShip; then bill\n')] == [
        "Rule: Pay, then ship",
        "Rule: Ship; then bill",
    ]


SAVINGS = {
    "semicolons.csv": lambda rows: delimited(rows, delimiter=";"),
    "hint.csv": lambda rows: "sep=;\n" + delimited(rows, delimiter=";"),
    "unicode.tsv": lambda rows: delimited(rows, delimiter="\t").encode("utf-16"),
    "BOM.CSV": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "titled.csv": lambda rows: delimited([["Help, March", "", ""], ["Exported:", "today"], [], *rows]),
    "spaced.csv": lambda rows: delimited([x for row in rows for x in (["", *(f" {c}\xa0" for c in row), ""], [])]),
    "paged.csv": lambda rows: delimited([*rows[:2], rows[0], *rows[2:]]),
    "plain.xlsx": lambda rows: saved(workbook(rows)),
    "titled.xlsx": lambda rows: saved(workbook([["Help"], [], *([None, *row] for row in rows)])),
}


@pytest.mark.parametrize("rows", [FAQ, PRICES], ids=["faq", "prices"])
@pytest.mark.parametrize("name", SAVINGS)
def test_a_table_gives_the_same_chunks_however_it_was_saved(tmp_path, rows, name):
    clean = chunks(tmp_path, "clean.csv", delimited(rows, lineterminator="\n"))
    assert len(clean) == len(rows) - 1
    assert chunks(tmp_path, name, SAVINGS[name](rows)) == clean


def test_a_workbook_names_its_sheets_fills_merged_cells_and_keeps_hidden_sheets_out(tmp_path):
    book = workbook([["Region", "Name"], ["North", "Smart"], [None, "Basic"]])
    book.active.title = "2026"
    book.active.merge_cells("A2:A3")
    for title, state in (("2025", "visible"), ("Costs", "hidden")):
        sheet = book.create_sheet(title)
        sheet.sheet_state, sheet["A1"], sheet["A2"] = state, "Name", "Old"
    assert outline(tmp_path, "a.xlsx", saved(book))[1:] == [
        ("2026 > Basic", "Region: North\nName: Basic"),
        ("2025 > Old", "Name: Old"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", 'question,answer\nA?,"open\nB?,b\n', "a.csv:2: .* close each quote"),
        ("a.csv", "question,answer\nA?,one, two\n", "a.csv:2: it has 3 values for 2 columns"),
        ("a.csv", "question,answer\n", "only a header"),
        ("a.csv", "问题,答案\n退款,可以\n".encode("gbk"), "save the file as UTF-8"),
        ("a.md", "", "empty"),
        ("a.jsonl", '{"id": 1, "text": "a"}\n{"text": "b"}', "a.jsonl:2: it needs an `id`"),
        ("a.jsonl", '{"id": 1, "text": "a"}\n{"id": "1", "text": "b"}', "a.jsonl:2: the id '1'"),
        ("a.jsonl", '{"id": 1, "body": "a"}', "needs a `text`"),
        ("a.jsonl", '{"id": 1, "text": "\\ud800"}', "half of a Unicode pair"),
        ("a.pdf", pdf([]), "OCR"),
        ("a.pdf", "<html>", "cannot be read as a PDF"),
        ("a.docx", "words", "cannot be read as a Word file"),
        ("a.xlsx", "a,b", "cannot be read as a workbook"),
        ("a.pptx", "words", "save it as one of"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(tmp_path, name, content, cause):
    with pytest.raises(PlanbusError, match=cause):
        chunks(tmp_path, name, content)


def test_an_upload_is_measured_unpacked_and_refused_by_its_own_name(tmp_path, monkeypatch):
    monkeypatch.setattr(readers, "FILE_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "upload", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 20_000)
    with pytest.raises(PlanbusError, match=r"^big\.docx: it holds more than"):
        readers.read(Source("big.docx", tmp_path / "upload"), 250)


def test_a_folder_gives_its_readable_files_by_their_paths_in_it(tmp_path):
    for name in ("a.md", "sub/a.md", ".git/b.md", "~$c.docx", "logo.png"):
        file(tmp_path, name, "text")
    sources, others = given_files([tmp_path])
    assert ([source.name for source in sources], others) == (["a.md", "sub/a.md"], [tmp_path / "logo.png"])


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["refund ", "days. ", "\n\n", "\n", "发票", "。", "x" * 90]), max_size=200))
def test_splitting_loses_no_text_and_bounds_each_chunk(parts):
    pieces = [chunk.text for chunk in split("", "".join(parts), 30)]
    assert "".join("".join(pieces).split()) == "".join("".join(parts).split())
    assert all(0 < len(piece) <= 30 * 4 for piece in pieces)
