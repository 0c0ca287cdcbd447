import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planbus.core.plans import ExecutionPlan, Result
from planbus.models.answers import BadAnswerError, read_answer

ONE, TWO = (json.dumps({"conclusion": n, "confidence": 0.9}) for n in ("1", "2"))
WRAPPINGS = [
    "@",
    f"<think>{ONE}</think>\n```json\n@\n```",
    f"<think>{ONE}</think>```json\n@\n```",
    f"{ONE}</think>\n```\n@\n```",
    f"<think>\n```json\n{ONE}\n```\n</think>@",
    "Here it is: @ Hope that helps.",
    "```JSON\r\n@\r\n```\r\nThe {braces} above are the answer.",
    "```json @```",
    "\ufeff@",
]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_the_answer_is_read_past_thinking_fences_and_prose(wrapping):
    assert read_answer(wrapping.replace("@", TWO), Result).conclusion == "2"


@pytest.mark.parametrize(
    "text", ["", " \n", f"<think>{ONE}", f"<think>{ONE}</think>", f'{{"output": {ONE}', "[" * 10**5]
)
def test_thinking_and_fragments_are_never_taken_for_an_answer(text):
    with pytest.raises(BadAnswerError):
        read_answer(text, Result)


@given(st.lists(st.sampled_from(["</think>", "<think>", "```", "\n", "{", "}", '"', "é", "x"])).map("".join))
def test_an_answers_own_text_may_hold_tags_and_fences(conclusion):
    answer = json.dumps({"conclusion": conclusion, "confidence": 1})
    for wrapping in ("@", "<think>hm</think>\n```json\n@\n```"):
        assert read_answer(wrapping.replace("@", answer), Result).conclusion == conclusion


def test_nulls_count_as_left_out():
    subtask = {"subtask_id": "a", "agent_type": "a", "objective": "o", "dependencies": None, "input_data": {"x": None}}
    plan = read_answer(json.dumps({"plan_id": None, "goal": "g", "subtasks": [subtask]}), ExecutionPlan)
    assert (plan.subtasks[0].dependencies, plan.subtasks[0].input_data) == ([], {"x": None})
