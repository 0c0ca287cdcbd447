"""A worker of DBOS, with the workloads as its workflows."""

import asyncio
import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from dbos import DBOS, SetWorkflowID

from bench.peers.steps import FunctionSteps, approved_subtasks
from bench.peers.worker import Build, Flow, serve
from bench.workloads import Json, Workload

CONNECTIONS = 4  # A worker is bound by its CPU, and larger pools measure slower.

# Workflows are registered before the launch and their arguments are stored, so they find the rest by name.
_workloads: dict[str, tuple[Workload, FunctionSteps]] = {}


@DBOS.step()
async def step(name: str, method: str, *arguments: object) -> Json:
    _, steps = _workloads[name]
    answer: Json = await getattr(steps, method)(*arguments)
    return answer


@DBOS.workflow()
async def dispute(name: str, context: Json) -> list[Json]:
    plan = await step(name, "plan", context)
    subtasks = approved_subtasks(plan, await step(name, "validate", plan), context)
    results = await asyncio.gather(*(step(name, "agent", subtask, data) for subtask, data in subtasks))
    return [*results, await step(name, "conclude", results)]


@DBOS.workflow()
async def chain(name: str, sleeps: Sequence[float]) -> list[Json]:
    return [await step(name, "sleep", seconds) for seconds in sleeps]


@DBOS.workflow()
async def chains(name: str, context: Json) -> list[Json]:
    workload, _ = _workloads[name]
    if workload.flat:
        return await asyncio.gather(*(step(name, "sleep", seconds) for [seconds] in workload.chains))
    # Steps must start in the same order on recovery, so sequences that run side by side are child workflows.
    handles = [await DBOS.start_workflow_async(chain, name, sleeps) for sleeps in workload.chains]
    return [result for handle in handles for result in await handle.get_result()]


def build(workload: Workload, steps: FunctionSteps) -> Flow:
    _workloads[workload.name] = workload, steps
    workflow = chains if workload.chains else dispute

    async def flow(task_id: str, context: Json) -> list[Json]:
        # A direct call is as durable as a queued one, and has no polling to wait for.
        with SetWorkflowID(task_id):
            return await workflow(workload.name, context)

    return flow


@asynccontextmanager
async def engine(database: str) -> AsyncIterator[Build]:
    DBOS(
        config={
            "name": "bench",
            "system_database_url": database,
            "sys_db_pool_size": CONNECTIONS,
            "max_executor_threads": CONNECTIONS,  # More would only wait for a connection, and for the GIL.
            "db_engine_kwargs": {"pool_pre_ping": False},  # Saves a round trip on every use of a connection.
            "executor_id": str(os.getpid()),  # Workers that shared an ID would recover each other's workflows.
            "enable_otlp": False,
            "log_level": "ERROR",
        }
    )
    DBOS.launch()
    try:
        yield build
    finally:
        DBOS.destroy()


if __name__ == "__main__":
    serve(engine)
