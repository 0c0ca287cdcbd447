"""How a model is asked for a `Result`, and what is checked in one."""

from collections.abc import Sequence

from planbus.core.plans import Result
from planbus.models.answers import BadAnswerError
from planbus.models.chat import Json

RESULT_FORMAT = (
    'Answer with one JSON object: {"conclusion": string, "confidence": number from 0 to 1, "evidence": [short facts], '
    '"reason": string, required when unsure, "output": {data for later steps}}.'
)


def result_schema(conclusions: Sequence[str] = ()) -> Json:
    return {
        "title": "Result",
        "type": "object",
        "properties": {
            "conclusion": {"type": "string", "enum": list(conclusions)} if conclusions else {"type": "string"},
            "confidence": {"type": "number", "minimum": 0, "maximum": 1},
            "evidence": {"type": "array", "items": {"type": "string"}},
            "reason": {"type": "string"},
            "output": {"type": "object"},
        },
        "required": ["conclusion", "confidence"],
        "additionalProperties": False,
    }


def check_result(result: Result, min_confidence: float, among: Sequence[str] = ()) -> Result:
    if among:
        result.conclusion = as_listed(result.conclusion, among)
        if result.conclusion not in among:
            raise BadAnswerError(f"`conclusion` must be one of: {', '.join(among)}")
    if not result.conclusion.strip():
        raise BadAnswerError("`conclusion` is empty")
    if result.confidence < min_confidence and not result.reason.strip():
        raise BadAnswerError("`reason` is required when confidence is low")
    return result


def as_listed(conclusion: str, conclusions: Sequence[str]) -> str:
    """'Carrier.' is the listed 'carrier'. Left as it is, it would count as a finding and hide a conflict."""
    if conclusion in conclusions:
        return conclusion
    loose = conclusion.strip(" \n.。").casefold()
    return next((listed for listed in conclusions if listed.casefold() == loose), conclusion)
