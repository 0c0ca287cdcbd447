"""The workloads as LangGraph graphs, for any checkpointer."""

import operator
from typing import Annotated, Any, TypedDict

import langsmith
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send

from bench.peers.steps import FunctionSteps, approved_subtasks
from bench.peers.worker import Flow
from bench.workloads import Json, Step, Workload


class State(TypedDict, total=False):
    context: Json
    plan: Json
    results: Annotated[list[Json], operator.add]


Graph = StateGraph[State]


def build(checkpointer: BaseCheckpointSaver[Any], workload: Workload, steps: FunctionSteps) -> Flow:
    langsmith.configure(enabled=False)  # Whatever the environment says, nothing is traced or sent away.
    draw = _fanout if workload.flat else _chains if workload.chains else _dispute
    graph = draw(workload, steps).compile(checkpointer)

    async def flow(task_id: str, context: Json) -> list[Json]:
        # Only "sync" stores each step before the next one starts.
        state = await graph.ainvoke({"context": context}, {"configurable": {"thread_id": task_id}}, durability="sync")
        return list(state["results"])

    return flow


def _dispute(workload: Workload, steps: FunctionSteps) -> Graph:
    async def plan(state: State) -> State:
        return {"plan": await steps.plan(state["context"])}

    async def validate(state: State) -> Command[str]:
        subtasks = approved_subtasks(state["plan"], await steps.validate(state["plan"]), state["context"])
        return Command(goto=[Send("agent", {"subtask": subtask, "data": data}) for subtask, data in subtasks])

    async def agent(state: Any) -> State:
        return {"results": [await steps.agent(state["subtask"], state["data"])]}

    async def conclude(state: State) -> State:
        return {"results": [await steps.conclude(state["results"])]}

    graph = StateGraph(State).add_node(plan).add_node(validate).add_node(agent).add_node(conclude)
    return graph.add_edge(START, "plan").add_edge("plan", "validate").add_edge("agent", "conclude")


def _fanout(workload: Workload, steps: FunctionSteps) -> Graph:
    async def spread(state: State) -> list[Send]:
        return [Send("step", seconds) for [seconds] in workload.chains]

    async def step(state: Any) -> State:
        return {"results": [await steps.sleep(state)]}

    return StateGraph(State).add_node(step).add_conditional_edges(START, spread)


def _chains(workload: Workload, steps: FunctionSteps) -> Graph:
    """One node a step and one edge a dependency, as a plan would be drawn. Such a graph advances in rounds."""
    graph = StateGraph(State)

    def add(step: Step) -> None:
        async def node(state: State) -> State:
            return {"results": [await steps.sleep(step.seconds)]}

        graph.add_node(step.name, node)
        for source in step.after or [START]:
            graph.add_edge(source, step.name)

    for step in workload.steps:
        add(step)
    return graph
