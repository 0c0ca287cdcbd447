import pytest

from planbus.core.expressions import ExpressionError, condition, fill, follow, parse_path, references

SCOPE = {
    "context": {"order": "A17"},
    "results": {"a": {"conclusion": "ok", "output": {"sizes": [3, 4]}}, "skipped": {"conclusion": None}},
    "item": 7,
}


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("item", ("item",)),
        (" results.a-1.output.sizes[0] ", ("results", "a-1", "output", "sizes", 0)),
        ("""results['two words']["output"]""", ("results", "two words", "output")),
    ],
)
def test_a_path_is_a_root_and_steps(text, path):
    assert parse_path(text) == path


@pytest.mark.parametrize("text", ["", "order", "context", "results[0]", "items", "context.a + 1", "item[-1]"])
def test_anything_else_is_no_path(text):
    with pytest.raises(ExpressionError, match="is not a path"):
        parse_path(text)


@pytest.mark.parametrize("text", ["context.card", "context.order[0]", "results.a.output.sizes[2]", "item.size"])
def test_a_missing_value_is_an_error(text):
    with pytest.raises(ExpressionError, match="does not exist"):
        follow(parse_path(text), SCOPE)


def test_a_skipped_subtask_gives_null():
    assert fill("{{ results.skipped.output.sizes }}", SCOPE) is None


def test_a_whole_reference_keeps_its_type_and_one_in_a_text_is_spelt_out():
    value = {"n": ["{{item}}"], "text": "{{ context.order }}: {{ results.a.output.sizes }} {{ other }}"}
    assert fill(value, SCOPE) == {"n": [7], "text": "A17: [3,4] {{ other }}"}
    assert [path[0] for path in references(value)] == ["item", "context", "results"]


def test_a_filled_value_is_not_read_for_references_again():
    assert fill("Say {{ item }}", SCOPE | {"item": "{{ context.order }}"}) == "Say {{ context.order }}"


def test_a_condition_knows_what_it_reads():
    test = condition("results['a'].conclusion != 'results.b' && context.order == 'A17' && context.size() > 0")
    assert test.reads == [("results", "a"), ("context", "order"), ("context",)]
    assert test.holds(SCOPE) is True
    assert condition("has(context.card)").holds(SCOPE) is False


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("context.card == 1", "does not exist"),
        ("context.order", "neither true nor false"),
        ("context.order +", "not valid CEL"),
        ("context.map(k, k)[0] == 'order'", "cannot use map or filter"),
    ],
)
def test_a_bad_condition_says_what_is_wrong(text, problem):
    with pytest.raises(ExpressionError, match=problem):
        condition(text).holds(SCOPE)
