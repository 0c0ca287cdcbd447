"""Test runs and test calls. Each is a task under a rehearsal revision, so workers make it and no write is sent."""

import asyncio
import secrets
from collections.abc import Mapping
from typing import Any

from planbus.client import Client, Submitted
from planbus.core.codec import decode, encode
from planbus.core.pack import Pack, Search
from planbus.core.states import SUCCEEDED
from planbus.errors import DependencyError, PlanbusError, ToolError
from planbus.evals.revisions import alone_type, must_have, rehearsal_of, with_agents_alone
from planbus.pack.editing.drafts import note_trial
from planbus.pack.editing.outline import Json
from planbus.pack.editing.stand_ins import with_stand_ins
from planbus.space import Space
from planbus.submissions import read_submission, rehearsal_header
from planbus.tools.arguments import Signature
from planbus.tools.cards import card
from planbus.tools.presenting import for_model
from planbus.tools.replies import data_in
from planbus.tools.trial import request_shown
from planbus.trail.reading import Trail

TEST_CALL, TEST_ANSWER = "test-call", "test-answer"
RUN_SECONDS = 900
WORKER_START_SECONDS = 30


async def start_run(space: Space, pack: Pack, task_type: str, context: Json, answers: Mapping[str, str]) -> str:
    """`answers` stand in for the people that it would ask, by agent. Gives the task's ID."""
    document = pack.model_dump()
    tried = document["tasks"][must_have(task_type, "task type", pack.tasks)]
    tried["deadline_seconds"] = min(tried["deadline_seconds"], RUN_SECONDS)
    for name, answer in answers.items():
        if answer and (agent := pack.agents[must_have(name, "agent", pack.agents)]).person:
            document["agents"][name] = {"fields": agent.fields, "expression": encode(answer).decode()}
    live = space.catalog.revisions.get(space.catalog.current[pack.name])
    rehearsal = with_stand_ins(rehearsal_of(Pack.model_validate(document)), live)

    task = {"task_id": f"test-{secrets.token_hex(6)}", "task_type": task_type, "pack": pack.name, "context": context}
    task_id, body = read_submission(task).task_id, encode(task)
    await space.bus.create(space.topics.declare(space.settings.partitions, [rehearsal]))
    revision = space.catalog.publish_revision(rehearsal)
    header = rehearsal_header(await space.proofs(), revision, body)
    await space.bus.acknowledged()
    await note_trial(space.store, revision, RUN_SECONDS)
    submitted = Submitted()
    await Client(space).publish([("", task_id, body, [header])], submitted, 10)
    for reason in submitted.refused.values():
        raise PlanbusError(reason)
    return task_id


async def start_agent(space: Space, pack: Pack, name: str, context: Json) -> str:
    """A plan of one step, whose objective is the agent's description."""
    agent = pack.agents[must_have(name, "agent", pack.agents)]
    if agent.person:
        raise PlanbusError(f"the agent {name!r} is a person, and a test run asks nobody")
    alone: Json = with_agents_alone(pack, [(name, "test")]).model_dump() | {"chat": None, "webhooks": {}}
    return await start_run(space, Pack.model_validate(alone), alone_type(name, "test"), context, {})


async def start_answer(space: Space, pack: Pack, search: Search, question: str) -> str:
    """What a model answers from one base, with no prompt of the pack's own. It is one that uses the base, if any."""
    must_have(search.base, "knowledge base", pack.knowledge)
    readers = (a.model for a in pack.agents.values() if a.model and search.base in [s.base for s in a.searches])
    if not (model := next(readers, pack.default_model)):
        raise PlanbusError("this needs a model that can answer; add one under Models")
    agent = {"model": model, "fields": ["message"], "answer": "text", "knowledge": [search]}
    subtask = {"subtask_id": "answer", "agent_type": TEST_ANSWER, "objective": "Answer the message.", "max_retries": 0}
    task_type: Json = {"playbook": [subtask], "outage_wait_seconds": 0}
    kept = pack.model_dump(include={"name", "models", "knowledge", "dates", "translations"})
    alone: Json = kept | {"agents": {TEST_ANSWER: agent}, "tasks": {TEST_ANSWER: task_type}}
    return await start_run(space, Pack.model_validate(alone), TEST_ANSWER, {"message": question}, {})


async def call_tool(space: Space, trail: Trail, pack: Pack, name: str, arguments: Json, context: Json) -> Json:
    """A tool's three faces for one call. For a write, only the request that would be sent."""
    tool = pack.tools[must_have(name, "tool", pack.tools)]
    report: Json = {"sent": False, "error": ""}
    try:
        signature = Signature(name, tool)
        report["arguments"] = signature.checked(arguments, context, from_model=False) | signature.bound(context)
        report["request"] = request_shown(tool, report["arguments"])
        if tool.effect == "read":
            report["sent"] = True
            report["reply"] = await _whole_reply(space, trail, pack, name, arguments, context)
            data = encode(data_in(tool.reply, encode(report["reply"])))
            report |= {"data": decode(data), "for_model": for_model(tool, data)}
            report["card"] = tool.component and card(tool.component, report["data"], name)
    except (ToolError, DependencyError) as error:
        report["error"] = str(error)
    return report


async def _whole_reply(space: Space, trail: Trail, pack: Pack, name: str, arguments: Json, context: Json) -> Any:
    """A worker makes the call, since only workers hold a tool's credentials and code."""
    tool, seconds = pack.tools[name], min(pack.tools[name].timeout_seconds + 1, RUN_SECONDS)
    plain = {"reply": {"max_bytes": tool.reply.max_bytes}, "component": None, "returns": "model", "fallback": None}
    subtask = {"subtask_id": "call", "agent_type": TEST_CALL, "objective": name, "max_retries": 0}
    # Arguments travel in the context, so that each call of one tool is the same revision.
    places = {key: f"argument {index}" for index, key in enumerate(sorted(arguments))}
    agent = {
        "tool": name,
        "fields": [*sorted(tool.bound_fields), *places.values()],
        "arguments": {key: f"{{{{ context['{field}'] }}}}" for key, field in places.items()},
    }
    alone = {
        "name": pack.name,
        "sensitive": pack.sensitive,
        "tools": {name: tool.model_dump() | plain},
        "agents": {TEST_CALL: agent},
        "tasks": {TEST_CALL: {"playbook": [subtask | {"timeout_seconds": seconds}], "outage_wait_seconds": 0}},
    }
    context = context | {field: arguments[key] for key, field in places.items()}
    task_id = await start_run(space, Pack.model_validate(alone), TEST_CALL, context, {})
    try:
        async with asyncio.timeout(seconds + WORKER_START_SECONDS):
            (view,) = trail.views(await Client(space).wait(trail, [task_id]))
    except TimeoutError:
        raise DependencyError(f"no worker has made the call; the task {task_id} shows what it waits for") from None
    if view["state"] != SUCCEEDED or "data" not in view["output"]:
        raise ToolError(view["subtasks"][0].get("reason") or view["reason"])
    return view["output"]["data"]
