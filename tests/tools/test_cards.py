"""A tool's data as a component."""

from hypothesis import given, settings
from hypothesis import strategies as st

from planbus.core.codec import encode
from planbus.core.pack.tools import Component
from planbus.tools.cards import CARD_BYTES, card

ROWS = [{"day": "Mon", "cost": "3.50", "owner": {"name": "Li"}, "secret": "x"}, {"day": "Tue", "cost": 4}]


def test_a_table_leaves_out_a_column_that_no_row_fills():
    drawn = card(Component(type="table", fields=["day", "campaign"]), ROWS)
    assert [field["key"] for field in drawn["options"]["fields"]] == ["day"]
    assert drawn["data"] == [{"day": "Mon"}, {"day": "Tue"}]


def test_a_table_holds_only_its_fields():
    component = Component(
        type="table", title="T", fields=["owner.name", {"key": "cost", "label": "C", "format": "money"}]
    )
    assert card(component, ROWS, "t") == {
        "component": "table",
        "tool": "t",
        "options": {
            "title": "T",
            "total": 2,
            "fields": [
                {"key": "owner.name", "label": "owner.name", "format": "text"},
                {"key": "cost", "label": "C", "format": "money"},
            ],
        },
        "data": [{"owner.name": "Li", "cost": "3.50"}, {"owner.name": None, "cost": 4}],
    }


def test_a_chart_finds_its_axis_and_its_numbers():
    chart = card(Component(type="chart"), ROWS)
    assert (chart["options"]["x"], chart["data"]) == ("day", [{"day": "Mon", "cost": 3.5}, {"day": "Tue", "cost": 4}])


def test_a_form_has_one_row_even_with_no_data():
    form = card(Component(type="form", fields=[{"key": "kind", "choices": ["a"], "required": True}]), None)
    assert (form["data"], form["options"]["fields"][0]["choices"]) == ([{"kind": None}], ["a"])


def test_a_long_table_is_cut_and_says_so():
    table = card(Component(type="table"), [{"text": "x" * 1000}] * 900)
    assert (table["options"]["total"], len(encode(table["data"])) <= CARD_BYTES + 1) == (900, True)


scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=3)
)
values = st.recursive(
    scalars, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("abc"), inner), max_leaves=8
)


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.sampled_from(["table", "chart", "card", "form"]), st.sampled_from([[], ["a"], ["a.b", "c"]]), values)
def test_any_data_gives_flat_rows_with_exactly_the_listed_keys(kind, fields, data):
    drawn = card(Component(type=kind, fields=fields), data)
    keys = {field["key"] for field in drawn["options"]["fields"]} | (
        {drawn["options"]["x"]} if kind == "chart" else set()
    )
    for row in drawn["data"]:
        assert row.keys() == keys
        assert not any(isinstance(cell, dict | list) for cell in row.values())
