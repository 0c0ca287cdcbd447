"""The bodies of the steps, the same for every peer. They give plain data, which is the cheapest to checkpoint."""

import json
from functools import cache
from typing import Any, Literal

from openai import AsyncOpenAI, DefaultAioHttpClient
from pydantic import BaseModel, Field

from bench.workloads import AGENTS, CONCLUSIONS, GOAL, PLAN, PLANNER_FIELDS, VERDICT, Json, pick, work

_CATALOGUE = "\n".join(f"{name}: {agent.description}" for name, agent in AGENTS.items())
_PLANNER = f"Split the goal into subtasks for these agents.\n{_CATALOGUE}"
_VALIDATOR = f"Approve the plan only if these agents can reach its goal by it.\n{_CATALOGUE}"
_CONCLUDER = f"Weigh the results and give the final answer, one of: {', '.join(CONCLUSIONS)}."


class SubTask(BaseModel):
    subtask_id: str
    agent_type: str
    objective: str
    input_data: dict[str, Any] = {}
    dependencies: list[str] = []
    expected_output: str = ""
    timeout_seconds: float = 60
    max_retries: int = 2


class ExecutionPlan(BaseModel):
    goal: str
    subtasks: list[SubTask]
    fallback_strategy: Literal["terminate", "continue", "replan", "human"] = "terminate"


class Verdict(BaseModel):
    approved: bool
    problems: list[str] = []


class Result(BaseModel):
    conclusion: str
    confidence: float = Field(ge=0, le=1)
    evidence: list[str] = []
    reason: str = ""
    output: dict[str, Any] = {}


class FunctionSteps:
    def __init__(self) -> None:
        self.sleeps_begun = 0

    async def plan(self, context: Json) -> Json:
        return PLAN

    async def validate(self, plan: Json) -> Json:
        return VERDICT

    async def agent(self, subtask: Json, data: Json) -> Json:
        return await work()

    async def conclude(self, results: list[Json]) -> Json:
        return await work()

    async def sleep(self, seconds: float) -> Json:
        self.sleeps_begun += 1
        return await work(seconds)


class ModelSteps(FunctionSteps):
    def __init__(self, url: str) -> None:
        super().__init__()
        self._client = AsyncOpenAI(base_url=url, api_key="none", max_retries=0, http_client=DefaultAioHttpClient())

    async def plan(self, context: Json) -> Json:
        request = {"goal": GOAL, "fields": list(context), **pick(context, PLANNER_FIELDS)}
        return await self._ask("planner", _PLANNER, request, ExecutionPlan)

    async def validate(self, plan: Json) -> Json:
        return await self._ask("validator", _VALIDATOR, plan, Verdict)

    async def agent(self, subtask: Json, data: Json) -> Json:
        prompt = AGENTS[subtask["agent_type"]].prompt
        return await self._ask("agent", prompt, {"objective": subtask["objective"], **data}, Result)

    async def conclude(self, results: list[Json]) -> Json:
        return await self._ask("planner", _CONCLUDER, {"goal": GOAL, "results": results}, Result)

    async def _ask(self, model: str, prompt: str, request: Json, answer: type[BaseModel]) -> Json:
        messages = [{"role": "system", "content": prompt}, {"role": "user", "content": json.dumps(request)}]
        body = {"model": model, "messages": messages, "response_format": _response_format(answer)}
        # The client's cheapest call, so that the comparison is of engines and not of ways to use the client.
        response = await self._client.post("/chat/completions", body=body, cast_to=bytes)
        content = json.loads(response)["choices"][0]["message"]["content"]
        return answer.model_validate_json(content).model_dump(exclude_unset=True)


@cache
def _response_format(answer: type[BaseModel]) -> Json:
    return {"type": "json_schema", "json_schema": {"name": answer.__name__, "schema": answer.model_json_schema()}}


def approved_subtasks(plan: Json, verdict: Json, context: Json) -> list[tuple[Json, Json]]:
    """Each subtask, with the part of the context that its agent may see."""
    if not verdict["approved"]:
        raise RuntimeError(f"the plan should be approved, but the verdict is {verdict}")
    return [(subtask, pick(context, AGENTS[subtask["agent_type"]].fields)) for subtask in plan["subtasks"]]
