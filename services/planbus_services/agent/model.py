"""A sub-agent that is a model. It is handed what is relevant, and works out its own steps as a bounded tool loop."""

from contextlib import suppress

import msgspec

from planbus.core.expressions import pieces
from planbus.core.plans import Result
from planbus.knowledge.hits import Hit
from planbus.models.asking import converse
from planbus.models.chat import Chat, Json
from planbus.models.results import result_schema
from planbus.streams import TokenStream
from planbus_services.agent import prompts
from planbus_services.agent.answering import NOTHING_RELEVANT, Answering, hand_over
from planbus_services.agent.citing import as_offered
from planbus_services.agent.results import checked
from planbus_services.agent.tool_use import ToolUse
from planbus_services.agent.work import Work

SCHEMA = result_schema()


async def run_model(work: Work) -> Result:
    run, command, agent, pack = work.run, work.command, work.agent, work.run.pack
    turns = prompts.turns_of(work)
    # A follow-up such as "and last month?" says what it is about only with the message before it.
    in_context = f"{turns[-1]['message']}\n{work.query}" if turns else work.query
    inputs, passages = await _passages(work, in_context)
    tools = ToolUse(work) if agent.tools or agent.memory == "write" else None
    if passages == [] and agent.grounded and not tools:
        return hand_over(work, NOTHING_RELEVANT)
    if agent.tools:
        await work.toolbox.recall(_asked_of_tools(work, in_context), agent.required_tools)

    request = prompts.request_of(work, inputs, has_turns=turns is not None)
    if passages is not None:
        request["knowledge"] = as_offered(passages)
    if agent.memory and (memories := await work.recall(work.query)):
        request["about_the_user"] = memories
    chat = Chat(
        run,
        str(agent.model or pack.default_model),
        prompts.system_prompt(work, cites=passages is not None),
        request,
        asked=dict.fromkeys([command.objective, work.query]),
        data=[command.item, *command.data.values()],
        earlier=prompts.as_messages(turns or []),
        prompt=pieces(agent.user_prompt, work.scope) if agent.user_prompt else None,
    )
    answering = Answering(work, passages, tools)
    if agent.answer == "text" and pack.is_chat(command.task_type) and not pack.rehearsal:
        chat.stream = TokenStream(run.host.space.store, pack.name, command.task_id, answering.shown)
    result = await converse(chat, _schema(work), answering.read, tools, agent.max_steps)
    return checked(result, "the model") if tools or passages else result


async def _passages(work: Work, in_context: str) -> tuple[dict[str, Result], list[Hit] | None]:
    """Its own knowledge and, for an agent that writes prose, what the retrievals before it found."""
    inputs, passages = dict(work.command.inputs), None
    if work.agent.knowledge:
        passages = await work.search_all(work.query)
        if not passages and in_context != work.query:
            passages = await work.search_all(in_context)
    if work.agent.answer == "text":
        for name, result in work.command.inputs.items():
            with suppress(KeyError, msgspec.ValidationError):
                passages = (passages or []) + msgspec.convert(result.output["passages"], list[Hit])
                del inputs[name]
    return inputs, passages


def _asked_of_tools(work: Work, in_context: str) -> str:
    data = work.command.data
    if work.agent.query or "message" in data:
        return in_context
    return "\n".join([in_context, *(value[:1000] for value in data.values() if isinstance(value, str))])


def _schema(work: Work) -> Json | None:
    if work.agent.answer == "text":
        return None
    schema = result_schema(work.conclusions) if work.agent.conclusions else SCHEMA
    if not work.agent.output:
        return schema
    properties = schema["properties"] | {"output": work.agent.output}
    return schema | {"properties": properties, "required": [*schema["required"], "output"]}
