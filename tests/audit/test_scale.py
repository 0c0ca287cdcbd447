"""Long histories: after crashes, with decisions that span records, and in memory that stays flat."""

import asyncio
import io
import tracemalloc
from contextlib import closing

import pytest

from planbus.audit.exporting import Export
from planbus.audit.lines import Selection
from planbus.audit.replaying import Replay
from planbus.audit.usage import usage_by
from planbus.catalog import revision_body
from planbus.core import facts
from planbus.core.codec import FORMAT, encode, short_hash
from planbus.core.fold import Fold
from planbus.core.history import decode_entry
from planbus.core.pack import Pack
from planbus.core.plans import Result
from tests.audit.crashes import run_with_kills
from tests.audit.exports import SIGNER, differences, export, problems, records, verdict, with_new_trailer
from tests.support.packs import step


async def test_history_on_kafka_verifies_and_replays_after_a_kill(kafka, redis, tmp_path):
    env, outcomes, _ = await run_with_kills(kafka, redis, tmp_path, 200, ["orchestrator"], 1)
    lines = await asyncio.to_thread(export, env=env)
    assert (problems(lines), differences(lines)) == ([], [])
    ends = {record["hash"] for record in records(lines).values() if "outcome" in record}
    assert ends == {outcome["data"]["history_hash"] for outcome in outcomes}
    assert len(ends) == 200


def exported(tasks, width=1):
    """Tasks of `width` subtasks side by side, one task after another, straight from the fold."""
    playbook = [step(f"s{n}", "a") for n in range(width)]
    body = revision_body(pack := Pack(name="p", agents={"a": {}}, tasks={"job": {"playbook": playbook}}))
    fold, revision, file = Fold({short_hash(body): pack}), short_hash(body), io.BytesIO()
    with closing(Export("default", "topic", Selection())) as gathered:
        for number in range(tasks):
            head = {"v": FORMAT, "task_id": f"t{number}", "uid": f"0-{number}", "at": 1}
            position = facts.Position(0, number, 1)
            queue = [facts.Accepted(**head, position=position, task_type="job", revisions=[revision], content_hash="")]
            for fact in queue:
                done = fold.apply(fact, encode(fact), fold.progress.decided + 1)
                if done.outcome:
                    done.history[-1] = SIGNER.sign(done.history[-1], done.decision.task.history_hash)
                gathered.add(done.history)
                queue += [
                    facts.Finished(**head, run=o.run, turn=0, result=Result("ok", 1.0)) for o in done.decision.orders
                ]
        gathered.write(file, {revision: body}, SIGNER)
    return file.getvalue().split(b"\n")[:-1]


def test_a_decision_that_spans_records_verifies_and_replays_only_when_whole():
    lines = exported(1, width=600)
    assert "fact" not in records(lines)[3]
    assert (problems(lines), differences(lines)) == ([], [])
    torn = with_new_trailer([*lines[:3], *lines[4:]], SIGNER)
    assert ([p.problem for p in problems(torn)], [p.line for p in differences(torn)]) == (["missing"], [4])


READERS = {
    "verify": lambda lines: verdict(lines).tasks,
    "replay": lambda lines: sum(step.entry.seq == 0 for step in Replay().run(lines)),
    "usage": lambda lines: usage_by([["day"]], (decode_entry(x) for x in lines if x.startswith(b'{"v"')))[0][0][
        "tasks"
    ],
}


@pytest.mark.parametrize("reader", READERS)
def test_memory_does_not_grow_with_finished_tasks(reader):
    def peak(tasks):
        lines = exported(tasks)
        tracemalloc.start()
        try:
            assert READERS[reader](lines) == tasks
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1100) - peak(100) < 1000 * 20
