"""Tools in a rehearsal. A write is never sent, and a read is answered from the record where there is one."""

from typing import Any

from msgspec import Raw, Struct

from planbus.clock import now_ms
from planbus.core.calls import Call
from planbus.core.codec import canonical, encode
from planbus.core.limits import clip
from planbus.errors import PlanbusError
from planbus.worker.host import Host
from planbus.worker.runs import Run

NOT_RECORDED = "the record has no reply to"
USUAL_REPLY = {"ok": True}


class Recorded(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What a tool once answered."""

    tool: str
    arguments: dict[str, Any] = {}
    reply: Any = None
    error: str = ""


def recordings(host: Host) -> dict[str, list[Recorded]]:
    """The replies that this process holds for rehearsals, by task ID."""
    return host.shared("recordings", dict)


def rehearse(run: Run, call: Call, occurrence: int) -> Call | None:
    """The call with its answer. None for a read that may go to the real tool.

    It passes no gate, so that a made-up answer says nothing about the real tool's health and uses none of its limits.
    """
    known = recordings(run.host).get(run.command.task_id, ())
    same = [r for r in known if r.tool == call.name and canonical(r.arguments) == bytes(call.input)]
    if same:
        answer = same[:occurrence][-1]
    elif call.kind == "write":
        reply = run.pack.tools[call.name].rehearsal_reply
        answer = Recorded(call.name, reply=USUAL_REPLY if reply is None else reply)
    elif run.pack.rehearsal == "live_reads":
        return None
    else:
        raise PlanbusError(f"{NOT_RECORDED} {call.name} {clip(bytes(call.input).decode(), 200)}")
    call.at, call.version = now_ms(), "rehearsal"
    call.status, call.error, call.output = (
        "refused" if answer.error else "done",
        answer.error,
        Raw(encode(answer.reply)),
    )
    run.calls.append(call)
    return call
