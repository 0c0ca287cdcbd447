"""An agent's accepted answers, as examples in the chat format that fine-tuning services take."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec

from planbus.core.calls import Call
from planbus.core.codec import decode, encode
from planbus.core.facts import Finished
from planbus.core.plans import Result
from planbus.core.states import SUCCEEDED
from planbus.evals.past import Story
from planbus.models.messages import Function, Message
from planbus.tools.definitions import tool_definitions

Json = dict[str, Any]


def examples(story: Story, agent: str, *, reveal: bool) -> Iterator[Json]:
    for fact in story.facts:
        if isinstance(fact, Finished) and (command := story.commands.get(fact.run)) and command.agent == agent:
            calls = [call for call in story.calls[fact.run].values() if call.kind == "model" and call.key[0] == "m"]
            if _accepted(story, command.subtask_id, fact.result) and (messages := _messages(calls, fact.result)):
                tools = tool_definitions(story.pack, agent)
                yield {"messages": messages if reveal else story.hide(messages)} | ({"tools": tools} if tools else {})


def _accepted(story: Story, subtask_id: str, result: Result) -> bool:
    """The task succeeded, and this answer was sure, was the agent's last, and was not overruled."""
    task = story.task
    node, final = task.nodes.get(subtask_id), task.ending and task.ending.result
    if task.state is not SUCCEEDED or node is None or node.result != result or not final:
        return False
    task_type = story.pack.tasks[task.task_type]
    overruled = result.conclusion in task_type.conclusions and result.conclusion != final.conclusion
    return result.confidence >= task_type.min_confidence and not overruled


def _messages(calls: Sequence[Call], result: Result) -> list[Json]:
    """Without the answers that had to be repaired. Empty for an exchange that would teach something wrong."""
    messages: list[Json] = decode(calls[0].input) if calls else []
    if not messages or any("images" in message for message in messages):  # history holds only their hashes
        return []
    for call, following in pairwise(calls):
        said, added = msgspec.json.decode(call.output, type=Message), decode(following.input)
        replies = [message for message in added if message["role"] == "tool"]
        if any(reply["content"].startswith('{"error":"the call to ') for reply in replies):
            return []
        if replies:
            requests = [
                {"id": reply["tool_call_id"], "type": "function", "function": _function(asked.function)}
                for asked, reply in zip(said.tool_calls or (), replies, strict=True)
            ]
            messages += [{"role": "assistant", "content": said.content, "tool_calls": requests}, *added]
    return [*messages, {"role": "assistant", "content": encode(result).decode()}]


def _function(function: Function) -> Json:
    given = function.arguments or "{}"
    return {"name": function.name, "arguments": given if isinstance(given, str) else encode(given).decode()}
