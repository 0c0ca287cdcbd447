"""The planner's system prompts. They depend on the pack alone, so providers can cache them."""

from planbus.core.pack import Pack, TaskType
from planbus.models.chat import Json
from planbus.models.results import RESULT_FORMAT
from planbus.worker.roles import agent_list


def classify(types: dict[str, TaskType], no_type: str) -> str:
    lines = "\n".join(f"- {label}: {kind.description or kind.goal}" for label, kind in types.items())
    return (
        f"Work out which type of task the goal asks for. The types:\n{lines}\n"
        f'The conclusion is the name of the type, or "{no_type}" if none fits. {RESULT_FORMAT}'
    )


def plan(pack: Pack, task_type: TaskType) -> str:
    rules = [f"Use the agent {name}." for name in task_type.required_agents]
    rules += [f"Keep this order, through dependencies: {', then '.join(chain)}." for chain in task_type.required_order]
    return "\n".join(
        [
            "You are the planner. Split the goal into a few coarse subtasks, each for one of these agents:",
            agent_list(pack, task_type),
            "Each agent is handed its fields and its dependencies' results, and works out its own steps.",
            "Subtasks run in parallel, so list a dependency only where its result is needed.",
            "Finished subtasks are kept, and you may depend on them. If there are problems, mend them.",
            *rules,
            'Answer with one JSON object: {"goal": string, "subtasks": [{"subtask_id": string, "agent_type": string, '
            '"objective": string, "dependencies": [subtask IDs]}], "fallback_strategy": what to do when a subtask '
            'fails: "terminate", "continue", "replan" or "human"}.',
        ]
    )


def plan_schema(agents: list[str]) -> Json:
    subtask = {
        "type": "object",
        "properties": {
            "subtask_id": {"type": "string"},
            "agent_type": {"type": "string", "enum": agents},
            "objective": {"type": "string"},
            "dependencies": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["subtask_id", "agent_type", "objective"],
        "additionalProperties": False,
    }
    return {
        "title": "ExecutionPlan",
        "type": "object",
        "properties": {
            "goal": {"type": "string"},
            "subtasks": {"type": "array", "items": subtask, "minItems": 1},
            "fallback_strategy": {"type": "string", "enum": ["terminate", "continue", "replan", "human"]},
        },
        "required": ["goal", "subtasks"],
        "additionalProperties": False,
    }


def conclude(task_type: TaskType) -> str:
    choices = f" The conclusion is one of: {', '.join(task_type.conclusions)}." if task_type.conclusions else ""
    return (
        "Write the final answer to the goal from the sub-agents' results, or from their digest. "
        f"A settled conclusion stands as it is. Say so if a subtask failed.{choices} {RESULT_FORMAT}"
    )
