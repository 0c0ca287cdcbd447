import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planbus.core.pack import Pack
from planbus.core.plans import Usage
from planbus.core.states import SUCCEEDED
from planbus.errors import PlanbusError
from planbus.evals.cases import Case, format_cases, read_cases, read_labels
from planbus.evals.measures import Measure
from planbus.evals.reports import judge, make_report
from planbus.evals.revisions import rehearsal_of
from tests.support.packs import one_agent

AGENT = {"call": "agents:agree", "fields": ["amount", "note"]}
PACK = Pack(name="test", **one_agent(AGENT, job={"conclusions": ["pay", "decline"]}))
CASE = Case(task_id="7", task_type="job", expected="pay", context={"amount": 12.5, "note": "Café, late"})


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cases(folder / name, PACK)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'task_id,amount,note,expected\n7,12.5,"Café, late",pay'),
        ("a.csv", "\ufeffMarch claims;;;\r\n\r\nTask ID;Amount;Note;Label;\r\n7; 12.5 ;Café, late;PAY;\r\n;;;;\r\n"),
        ("a.tsv", "id\tcontext.amount\tnote\texpected\n7\t12.5\tCafé, late\tpay\n".encode("utf-16")),
        ("a.csv", 'task_id,context,expected\n7,"{""amount"": 12.5, ""note"": ""Café, late""}",pay'),
        ("a.jsonl", '{"id": 7, "context": {"amount": 12.5, "note": "Café, late"}, "expected": {"conclusion": "pay"}}'),
    ],
)
def test_each_way_of_saving_a_case_gives_the_same_case(tmp_path, name, content):
    assert read(tmp_path, name, content) == [CASE]


def test_a_workbook_is_read_from_the_sheet_that_has_the_cases(tmp_path):
    def cell(value):
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if isinstance(value, str) else f"<c><v>{value}</v></c>"

    sheets = [[["Read me"]], [["March"], ["task_id", "amount", "note", "expected"], [7, 12.5, "Café, late", "pay"]]]
    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(f'<sheet name="s{n}" sheetId="{n + 1}" r:id="r{n}"/>' for n in range(2))
    links = "".join(
        f'<Relationship Id="r{n}" Type="{schemas}/worksheet" Target="worksheets/{n}.xml"/>' for n in range(2)
    )
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
        root = f'<Relationship Id="r" Type="{schemas}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{schemas}"><sheets>{listed}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, rows in enumerate(sheets):
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(f"xl/worksheets/{n}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")
    assert read_cases(tmp_path / "a.xlsx", PACK) == [CASE]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id;amount\n1;1,234", r"a.csv:2: amount: 1,234 looks like a number .* write it as 1234.5"),
        ("a.csv", "id,note\n1,01/02/2026", "a.csv:2: note: 01/02/2026 looks like a date"),
        ("a.csv", "id,note\n1,late,again", "a.csv:2: this row has more cells"),
        ("a.csv", 'id,note\n1,"late\n2,early', "a.csv:.*quote"),
        ("a.csv", "id,note,expected\n1,x,declin", "a.csv:2: 'declin' is not a conclusion .* did you mean 'decline'"),
        ("a.csv", "id,note\n1,x\n1,y", "a.csv:3: an earlier case has the ID '1'"),
        ("a.csv", "id,label,expected\n1,pay,pay", "'label' and 'expected' mean the same"),
        ("a.csv", "1,x,pay", "no header row"),
        ("a.csv", "id,note\n", "holds no cases"),
        ("a.xlsx", "id,note\n", "cannot be read as a workbook"),
        ("a.jsonl", '{"context": {"a": 1}, "expcted": "pay"}', "a.jsonl:1: unknown key 'expcted'; did you mean"),
        ("a.jsonl", '{"task_type": "jb"}\n{"context": 3}', "(?s)a.jsonl:1: .* no task type 'jb'.*a.jsonl:2: Expected"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_with_its_place(tmp_path, name, content, message):
    with pytest.raises(PlanbusError, match=message):
        read(tmp_path, name, content)


def test_a_column_that_no_agent_sees_or_that_mixes_numbers_and_text_is_pointed_out(tmp_path, caplog):
    read(tmp_path, "a.csv", "id,amount,notes\n1,5,x\n2,n/a,y")
    assert "no agent has a field named 'notes'" in caplog.text
    assert "'amount' holds both numbers and text, such as 'n/a'" in caplog.text


def test_labels_are_read_whatever_a_spreadsheet_did_to_the_other_columns(tmp_path):
    (tmp_path / "a.csv").write_text("task_id;expected;context.amount\n1;pay;12,5\n2;;3\n")
    assert read_labels(tmp_path / "a.csv") == {"1": "pay"}


TRAPS = st.sampled_from(
    ["=1+1", "@a", "-x", "007", "1,5", "TRUE", "null", "", " a ", '"a"', "01/02/2026", "May 5, 2026"]
)
VALUES = st.recursive(
    TRAPS | st.text() | st.none() | st.booleans() | st.integers(-(2**53), 2**53), st.lists, max_leaves=3
)


@given(st.dictionaries(TRAPS | st.text(), VALUES, max_size=4), (TRAPS | st.text(max_size=20)).filter(bool))
def test_any_task_comes_back_from_a_csv_sample_as_it_was(tmp_path_factory, context, task_id):
    case = Case(task_id=task_id, task_type="job", context=context)
    assert read(tmp_path_factory.mktemp("csv"), "a.csv", format_cases([case], as_csv=True)) == [case]


def test_a_rehearsal_holds_no_way_to_make_a_write():
    tools = {"post": {"http": {"url": "http://shop"}}, "run": {"call": "a:b"}, "see": {"call": "a:c", "effect": "read"}}
    rehearsal = rehearsal_of(Pack(name="test", **one_agent(AGENT, tools=tools)))
    assert [tool.http or tool.call for tool in rehearsal.tools.values()] == [None, None, "a:c"]


@pytest.mark.parametrize(
    ("answers", "tolerance", "fails"),
    [("ppdp", None, False), ("dppp", None, True), ("dppp", 0, False), ("dddp", 0.25, True), ("dddp", 0.5, False)],
)
def test_a_broken_case_is_a_regression_unless_the_net_loss_is_tolerated(answers, tolerance, fails):
    def report(letters):
        said = ["pay" if letter == "p" else "decline" for letter in letters]
        measures = [Measure("", SUCCEEDED, word, "", False, False, 0, 1, False, Usage(), []) for word in said]
        return make_report(PACK, [Case(task_id=str(n), expected="pay") for n in range(4)], measures)

    judge(found := report(answers), report("ppdp"), tolerance, None)
    assert bool(found.problems) == fails
