import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planbus.errors import PlanbusError
from planbus.text import read_json_values, read_text
from tests.support.commands import planbus, planbus_json

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
LINE_ENDS = ["\n", "\r\n", "\r"]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8"):
        Path("f").write_bytes(text.encode(encoding))
        return read_json_values(Path("f"))

    return read


@pytest.mark.parametrize("end", LINE_ENDS)
def test_each_value_has_its_line(read, end):
    assert read(f'{{"a": 1}}{end}{end}{{"a": 2}}') == [("f:1", {"a": 1}), ("f:3", {"a": 2})]


@pytest.mark.parametrize("text", ['[{"a": 1},\n{"a": 2}]', '{"a": 1}{"a": 2}', '[{"a": 1}] [{"a": 2}]'])
def test_values_that_start_on_one_line_are_numbered(read, text):
    assert read(text) == [("f:1, item 1", {"a": 1}), ("f:1, item 2", {"a": 2})]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("// a note", "Expecting value at column 1: '// a note'"),
        ('{"a": "b', "Unterminated string starting at column 7: '\"b'"),
        ('{"a": NaN}', "NaN is not a finite number"),
        ('{"a": 1e999}', "1e999 is not a finite number"),
        ("[" * 100_000, "recursion"),
    ],
    ids=["comment", "cut off", "nan", "overflow", "deep"],
)
def test_a_broken_line_costs_only_itself(read, line, problem):
    before, (place, error), after = read(f'{{"a": 1}}\n{line}\n{{"a": 3}}\n')
    assert (before, place, after) == (("f:1", {"a": 1}), "f:2", ("f:3", {"a": 3}))
    assert isinstance(error, ValueError)
    assert problem in str(error)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\r{"a": 1}\r{"a": 2}\r]', "f:3: not valid JSON: Expecting ',' delimiter at column 1"),
        ('{\n "a": [\n  {"b": 1}\n', "f:4: not valid JSON"),
        ('{\n "a": 1\n}\n{\n "a": NaN\n}', "f:4: not valid JSON: NaN"),
        ('```json\n{\n "a": 1\n}\n```', "f:1: not valid JSON: Expecting value at column 1: '```json'"),
    ],
)
def test_no_part_of_a_broken_document_is_read(read, text, message):
    with pytest.raises(PlanbusError, match=message):
        read(text)


def test_a_legacy_encoding_is_refused_with_the_remedy(read):
    with pytest.raises(PlanbusError, match="f: byte 7 is not UTF-8; save the file as UTF-8"):
        read('{"a": "é"}', "cp1252")


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("é\r\n".encode("utf-8-sig")), "ascii"))
    assert read_text(Path("-")) == "é\n"


def test_every_task_of_a_file_with_old_line_ends_is_reported(tmp_path):
    planbus("init", tmp_path / "pack")
    file = tmp_path / "tasks.jsonl"
    file.write_bytes((tmp_path / "pack" / "samples.jsonl").read_bytes().replace(b"\n", b"\r"))
    assert [task["conclusion"] for task in planbus_json("run", tmp_path / "pack", file)] == ["pay", "decline"]


# Python takes U+0085 and U+2028 for line ends, but JSON allows them inside a text.
TEXTS = st.text() | st.text("\x85\u2028\ufeff\r\n{}[")
LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=5)


@given(
    records=st.lists(st.dictionaries(TEXTS, VALUES, max_size=3), min_size=1, max_size=4),
    between=st.sampled_from(["\n", "\n \n", "", None]),
    indent=st.sampled_from([None, 0, 2, "\t"]),
    end=st.sampled_from(LINE_ENDS),
    encoding=st.sampled_from(ENCODINGS),
)
def test_records_come_back_however_they_were_saved(tmp_path_factory, records, between, indent, end, encoding):
    documents = [records] if between is None else records
    text = (between or "").join(json.dumps(document, indent=indent, ensure_ascii=False) for document in documents)
    file = tmp_path_factory.getbasetemp() / "records.json"
    file.write_bytes(text.replace("\n", end).encode(encoding))
    places, values = zip(*read_json_values(file), strict=True)
    assert list(values) == records
    assert len(set(places)) == len(records)
