"""The validator: checks a plan by the rules and then, if the pack names a model, for contradictions and drift."""

from planbus.core.commands import Validate
from planbus.core.facts import PlanChecked, Reply
from planbus.core.pack import ModelRole, Pack
from planbus.core.plans import Verdict
from planbus.core.rules import check_plan
from planbus.models.asking import ask
from planbus.models.chat import Chat
from planbus.worker.roles import RoleWorker, agent_list
from planbus.worker.runs import Run

PROMPT = """You check a plan before it runs. Its structure is valid already. Reject it only if subtasks contradict \
each other, if it drifts from the goal, or if it leaves out something that the goal needs. The agents:
{agents}
Answer with one JSON object: {{"approved": boolean, "problems": [what the planner must mend]}}.
{extra}"""

SCHEMA = {
    "title": "Verdict",
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "problems": {"type": "array", "items": {"type": "string"}}},
    "required": ["approved"],
    "additionalProperties": False,
}


class Validator(RoleWorker):
    name = "validator"
    takes = (Validate,)

    def role(self, pack: Pack) -> ModelRole | None:
        return pack.validator

    async def handle(self, run: Run) -> Reply:
        command, role, task_type = run.command, run.pack.validator, run.task_type
        assert isinstance(command, Validate)
        problems = check_plan(command.plan, run.pack, task_type)
        if problems or role is None or not task_type.asks("validator"):
            return run.reply(PlanChecked, verdict=Verdict(not problems, problems))
        system = PROMPT.format(agents=agent_list(run.pack, task_type), extra=role.prompt).rstrip()
        chat = Chat(run, role.model, system, {"goal": command.goal, "plan": command.plan})
        return run.reply(PlanChecked, verdict=await ask(chat, Verdict, SCHEMA, lambda verdict: verdict))
