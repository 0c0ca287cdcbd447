"""Spans' names and attributes, in OpenTelemetry's GenAI, messaging and HTTP conventions. Those still change."""

from typing import Any

from planbus.bus import Record
from planbus.core.calls import Call
from planbus.core.codec import decode, encode
from planbus.core.commands import Command, Execute
from planbus.core.pack import Pack
from planbus.core.plans import Usage
from planbus.core.task import Task
from planbus.environment import expand

Attributes = dict[str, str | int | float]
Named = tuple[str, Attributes]

CAPTURE_CONTENT = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
ERROR = "error.type"
TASK_ID = "planbus.task.id"


def messaging(system: str, topic: str, group: str) -> Attributes:
    return {
        "messaging.system": system,
        "messaging.operation.name": "process",
        "messaging.operation.type": "process",
        "messaging.destination.name": topic,
        "messaging.consumer.group.name": group,
    }


def process(record: Record, task_id: str) -> Named:
    place: Attributes = {"messaging.destination.partition.id": str(record.partition)}
    return f"process {record.topic}", place | {"messaging.kafka.offset": record.offset, TASK_ID: task_id}


def _operation(operation: str, subject: str, attributes: Attributes) -> Named:
    return f"{operation} {subject}".rstrip(), {"gen_ai.operation.name": operation, **attributes}


def workflow(task: Task) -> Named:
    about: Attributes = {"gen_ai.workflow.name": task.task_type, TASK_ID: task.task_id}
    about |= {"planbus.task.state": str(task.state), "planbus.revision": task.revisions[0]}
    return _operation("invoke_workflow", task.task_type, about | usage(task.usage))


def agent(command: Command, service: str) -> Named:
    name = command.agent if isinstance(command, Execute) else service
    about: Attributes = {"gen_ai.agent.name": name, "gen_ai.agent.id": service, TASK_ID: command.task_id}
    about |= {"gen_ai.provider.name": "planbus", "gen_ai.agent.version": command.revision}
    about |= {"messaging.message.id": f"{command.run}.{command.turn}", "planbus.command": type(command).__name__}
    if isinstance(command, Execute):
        about |= {"planbus.subtask.id": command.subtask_id, "planbus.attempt": command.attempt}
    return _operation("invoke_agent", name, about)


def call(made: Call, pack: Pack) -> Named:
    if made.kind == "model":
        model = expand(pack.models[made.name].model)
        about: Attributes = {"gen_ai.provider.name": "openai", "gen_ai.request.model": model}
        return _operation("embeddings" if _is_encoding(made) else "chat", model, about)
    if made.kind in ("read", "write"):
        about = {"gen_ai.tool.name": made.name, "gen_ai.tool.call.id": made.key, "gen_ai.tool.type": "function"}
        return _operation("execute_tool", made.name, about | {"planbus.tool.effect": made.kind})
    source = f"{made.kind}:{made.name}"
    return _operation("retrieval", source, {"gen_ai.data_source.id": source})


def _is_encoding(made: Call) -> bool:
    return made.key.startswith("e")


def answer(made: Call) -> Attributes:
    return ({"gen_ai.response.model": made.version} if made.version else {}) | (usage(made.usage) if made.usage else {})


def usage(used: Usage) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": used.input_tokens,
        "gen_ai.usage.output_tokens": used.output_tokens,
        "planbus.cost": used.cost,
    }


def content(made: Call) -> dict[str, bytes]:
    """What was said, as JSON. A model's input is the messages added since its previous call."""
    if made.kind in ("read", "write"):
        return {"gen_ai.tool.call.arguments": bytes(made.input), "gen_ai.tool.call.result": bytes(made.output)}
    if made.kind != "model" or _is_encoding(made):
        return {}
    reply = decode(made.output)
    reason = reply and ("length" if reply.get("cut_off") else "tool_call" if reply.get("tool_calls") else "stop")
    return {
        "gen_ai.input.messages": encode([_message(message) for message in decode(made.input)]),
        "gen_ai.output.messages": encode([_message(reply) | {"finish_reason": reason}] if reply else []),
    }


def _message(message: dict[str, Any]) -> dict[str, Any]:
    role, text = message.get("role", "assistant"), message.get("content")
    if role == "tool":
        parts = [{"type": "tool_call_response", "id": message.get("tool_call_id"), "response": text}]
    else:
        parts = [{"type": "text", "content": text}] if text else []
        parts += [{"type": "tool_call", "id": c.get("id"), **c["function"]} for c in message.get("tool_calls") or ()]
    return {"role": role, "parts": parts}


def request(method: str, route: str, status: int) -> Named:
    about: Attributes = {"http.request.method": method, "http.route": route, "http.response.status_code": status}
    return f"{method} {route}".rstrip(), about
