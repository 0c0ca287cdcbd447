"""The planner: works out a task's type, writes its plan, and writes the final answer. It has no tools."""

from collections.abc import Iterable, Mapping

from msgspec import structs

from planbus.core.commands import Classify, Command, Conclude, Plan
from planbus.core.facts import Finished, PlanProposed, Reply
from planbus.core.machine.planning import type_choices
from planbus.core.pack import ModelRole, Pack
from planbus.core.plans import ExecutionPlan, Result
from planbus.errors import PlanbusError
from planbus.models.answers import BadAnswerError
from planbus.models.asking import ask
from planbus.models.chat import Chat
from planbus.models.results import check_result, result_schema
from planbus.worker.roles import RoleWorker, given
from planbus.worker.runs import Run
from planbus_services.planner import prompts

NO_TYPE = "none"


class Planner(RoleWorker):
    name = "planner"
    takes = (Classify, Plan, Conclude)

    def role(self, pack: Pack) -> ModelRole | None:
        return pack.planner_role

    async def handle(self, run: Run) -> Reply:
        command: Command = run.command
        if isinstance(command, Plan):
            return run.reply(PlanProposed, plan=await self._plan(run, command))
        if isinstance(command, Conclude):
            return run.reply(Finished, result=await self._conclude(run, command))
        assert isinstance(command, Classify)
        return run.reply(Finished, result=await self._classify(run, command))

    def _chat(self, run: Run, system: str, request: Mapping[str, object], texts: Iterable[object] = ()) -> Chat:
        role = self.role(run.pack)
        if role is None:
            raise PlanbusError(f"the pack {run.pack.name} declares no model for the planner")
        return Chat(
            run,
            role.model,
            f"{system}\n{role.prompt}".rstrip(),
            given(request),
            asked=[str(request["goal"])],
            data=texts,
        )

    async def _classify(self, run: Run, command: Classify) -> Result:
        packs = {revision: await self.space.catalog.need(revision) for revision in command.revisions}
        types = {label: packs[revision].tasks[name] for label, (revision, name) in type_choices(packs, packs).items()}
        if len(types) == 1:
            return Result(next(iter(types)), 1.0)
        labels = [*types, NO_TYPE]

        def check(result: Result) -> Result:
            if check_result(result, 0, labels).confidence < run.task_type.min_confidence:
                raise BadAnswerError(f"it is too unsure of the task's type; answer {NO_TYPE} if none fits")
            return result

        chat = self._chat(run, prompts.classify(types, NO_TYPE), {"goal": command.goal, "fields": command.field_names})
        return await ask(chat, Result, result_schema(labels), check)

    async def _plan(self, run: Run, command: Plan) -> ExecutionPlan:
        def check(plan: ExecutionPlan) -> ExecutionPlan:
            if any(subtask.when or subtask.for_each for subtask in plan.subtasks):
                raise BadAnswerError("a subtask has no `when` or `for_each`")
            for subtask in plan.subtasks:  # it has not seen most values, so it must not replace them with guesses
                subtask.input_data = {k: v for k, v in subtask.input_data.items() if k not in command.field_names}
            return structs.replace(plan, plan_id=plan.plan_id[:200])

        request = {
            "goal": command.goal,
            "field_names": command.field_names,
            "fields": command.fields,
            "finished_subtasks": command.finished,
            "previous_plan": command.previous,
            "problems": command.problems,
        }
        chat = self._chat(run, prompts.plan(run.pack, run.task_type), request, command.fields.values())
        return await ask(chat, ExecutionPlan, prompts.plan_schema(run.pack.agents_of(run.task_type)), check)

    async def _conclude(self, run: Run, command: Conclude) -> Result:
        among = [command.settled] if command.settled else run.task_type.conclusions
        request = {
            "goal": command.goal,
            "results": command.results,
            "digest": command.digest,
            "tally": command.tally,
            "failures": command.failures,
            "conflicts": command.conflicts,
            "settled_conclusion": command.settled,
        }
        chat = self._chat(run, prompts.conclude(run.task_type), request)
        least = run.task_type.min_confidence
        return await ask(chat, Result, result_schema(among), lambda result: check_result(result, least, among))
