"""Reads what a model agent answered, and accepts it only if it rests on what the agent was given."""

import re
from contextlib import suppress

from planbus.core import limits
from planbus.core.plans import ANSWERED, HANDOVER, Result
from planbus.knowledge.hits import Hit
from planbus.models.answers import BadAnswerError, read_answer, without_thinking
from planbus.models.results import as_listed, check_result
from planbus.phrases import phrase
from planbus.tools.schemas import validator_for
from planbus_services.agent.citing import Citations
from planbus_services.agent.prompts import GIVE_UP
from planbus_services.agent.tool_use import ToolUse
from planbus_services.agent.work import Work

NOTHING_RELEVANT = "its knowledge holds nothing relevant"
_ASKS_BACK = re.compile(r"(?:(?!\. |。|\n).){1,200}[?？]")


def hand_over(work: Work, reason: str) -> Result:
    return Result(HANDOVER, 1.0, reason=reason, output={"text": phrase("unknown", work.query, work.run.pack)})


class Answering:
    """`passages` is None for an agent that has no knowledge."""

    def __init__(self, work: Work, passages: list[Hit] | None, tools: ToolUse | None) -> None:
        self._work, self._passages, self._tools = work, passages, tools

    @property
    def _must_cite(self) -> bool:
        return self._passages is not None and self._work.agent.grounded and not (self._tools and self._tools.used)

    def read(self, text: str) -> Result:
        work = self._work
        result = self._as_prose(text) if work.agent.answer == "text" else self._as_result(text)
        if result.conclusion.lower() == HANDOVER:
            return hand_over(work, result.reason or "the model could not answer")
        if work.agent.required_tools and (uncalled := work.uncalled):
            raise BadAnswerError(f"it needs a reply from {', '.join(map(work.toolbox.shown, uncalled))}; call it first")
        result.output.pop("cards", None)  # only a tool's own reply is shown as its card
        if self._passages is not None and not self._cite(result) and self._must_cite and not _asks_back(result):
            if not self._passages:
                return hand_over(work, NOTHING_RELEVANT)
            raise BadAnswerError("it cites no passage; cite the ones that it rests on, such as [1], or hand over")
        if cards := work.cards:
            result.output["cards"] = cards
        return result

    def _as_result(self, text: str) -> Result:
        work, task_type = self._work, self._work.run.task_type
        result = read_answer(text, Result)
        result.conclusion = as_listed(result.conclusion, task_type.conclusions)
        if (schema := work.agent.output) and result.conclusion.lower() != HANDOVER:
            key = (work.command.revision, "output", work.command.agent)
            for error in work.run.host.shared(key, lambda: validator_for(schema)).iter_errors(result.output):
                where = ".".join(map(str, ["output", *error.instance_path]))
                raise BadAnswerError(f"{where}: {limits.clip(error.message, 300)}")
        return check_result(result, task_type.min_confidence, work.conclusions)

    def _as_prose(self, written: str) -> Result:
        text = without_thinking(written).strip()
        if text.startswith(("{", "```json")):
            with suppress(BadAnswerError):  # a Result is accepted from any agent
                result = read_answer(text, Result)
                result.output.pop("citations", None)
                if result.conclusion.lower() != HANDOVER:
                    result.output["text"] = str(result.output.get("text") or result.conclusion)
                    result.conclusion = ANSWERED
                return result
        if not text or len(text) > limits.RESULT_BYTES // 8:
            raise BadAnswerError("the answer is too long" if text else "the answer is empty")
        return Result(HANDOVER if GIVE_UP in text else ANSWERED, 1.0, output={"text": text})

    def _cite(self, result: Result) -> bool:
        citations = Citations(self._passages or [])
        if isinstance(text := result.output.get("text"), str):
            result.output["text"] = citations.take(text)
        result.conclusion = citations.take(result.conclusion)
        result.evidence, result.reason = list(map(citations.take, result.evidence)), citations.take(result.reason)
        result.output.pop("citations", None)
        if cited := citations.cited:
            result.output["citations"] = cited
        return bool(cited)

    def shown(self, written: str) -> str:
        """What a visitor may see of an answer that is still being written. None of one that is sure to be refused."""
        text = without_thinking(written).lstrip()
        hidden = GIVE_UP in text or GIVE_UP.startswith(text) or "<think>".startswith(text) or text[0] in "{`"
        if hidden or (self._must_cite and not self._passages) or self._work.uncalled:
            return ""
        try:
            return (text if self._passages is None else Citations(self._passages).take_unfinished(text)).rstrip()
        except BadAnswerError:
            return ""


def _asks_back(result: Result) -> bool:
    """One question, such as "Which campaign?", states nothing that would need a source."""
    return result.conclusion == ANSWERED and bool(_ASKS_BACK.fullmatch(str(result.output.get("text"))))
