"""`planbus up` with the disputes pack, used as an upstream system and an operator would use it."""

import itertools
import json
import os
import shutil
import signal
import time

import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from planbus.api import Api
from planbus.testing import ModelServer
from tests.packs import disputes
from tests.support.commands import planbus, planbus_json, up, wait_for, write_lines

VERDICTS = disputes.VERDICTS | disputes.MODEL_VERDICTS
SAMPLES = [sample for sample in disputes.SAMPLES + disputes.MODEL_SAMPLES if VERDICTS[sample["task_id"]]]
EVENT = {"specversion": "1.0", "type": "planbus.task.submitted", "source": "/shop", "id": "1"}


class System:
    def __init__(self, folder, state, models):
        self.pack, self.data, self.state, self.models = folder / "pack", folder / "data", state, models

    def __call__(self, *arguments, **options):
        return planbus_json(*arguments, "--data", self.data, **options)

    def read(self, topic, count):
        consumer = Consumer({"bootstrap.servers": self.state()["kafka"], "group.id": "upstream"})
        consumer.assign([TopicPartition(topic, p, 0) for p in consumer.list_topics(topic).topics[topic].partitions])
        messages, limit = [], time.monotonic() + 150
        while (batch := consumer.consume(1000, 1)) or (len(messages) < count and time.monotonic() < limit):
            messages += batch
        consumer.close()
        return messages


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    folder = tmp_path_factory.mktemp("up")
    shutil.copytree(disputes.PACK, folder / "pack")
    with ModelServer(disputes.script) as models:
        with up(folder / "data", folder / "pack", env=disputes.model_environment(models.url)) as state:
            yield System(folder, state, models)
            pids = [*itertools.chain(*state()["processes"].values()), *state()["servers"].values()]
    assert not [pid for pid in pids if psutil.pid_exists(pid)]
    assert not (folder / "data" / "up.json").exists()


def forms(task):
    binary = [(f"ce_{name}", value) for name, value in EVENT.items()] + [("content-type", "application/json")]
    return [
        {"value": json.dumps(task)},
        {"value": json.dumps(task, indent=2), "key": b"\xff", "headers": [("trace", b"\x00\xff"), ("null", None)]},
        {"value": json.dumps(EVENT | {"data": task}), "headers": [("content-type", "application/cloudevents+json")]},
        {"value": json.dumps(task), "key": "any", "headers": [*binary, ("signature", b"\x80\x81")]},
        {"value": json.dumps(task), "headers": [("reply_to", "elsewhere")], "timestamp": 1},
    ]


def test_a_thousand_tasks_from_another_client_get_their_outcomes_and_bad_ones_cost_only_themselves(system):
    bad = {
        "not valid JSON": b'{"task_id": "broken", ',
        "unknown task type": json.dumps({"task_id": "unknown", "task_type": "nonsense"}),
        "too large": json.dumps({"task_id": "huge", "task_type": "quick_dispute", "context": {"x": "x" * 900_000}}),
        "task_id must be": json.dumps({"task_type": "quick_dispute"}),
    }
    producer = Producer({"bootstrap.servers": system.state()["kafka"], "compression.type": "lz4"})
    expected, pending = {}, list(bad.values())
    for number, sample in zip(range(1000), itertools.cycle(SAMPLES)):
        expected[f"争议 {number}"] = VERDICTS[sample["task_id"]]
        producer.produce("default.tasks", **forms(sample | {"task_id": f"争议 {number}"})[number % 5])
        if number % 250 == 100:
            producer.produce("default.tasks", pending.pop())
    assert producer.flush(60) == 0

    messages = system.read("default.results", 1002)
    events = {message.key().decode(): json.loads(message.value()) for message in messages}
    assert len(messages) == 1002
    assert {name: events[name]["data"]["conclusion"] for name in expected} == expected
    assert {(e["type"], e["specversion"], e["subject"] == name) for name, e in events.items() if name in expected} == {
        ("planbus.task.succeeded", "1.0", True)
    }
    assert [events[name]["type"] for name in ("unknown", "huge")] == ["planbus.task.failed"] * 2
    letters = [json.loads(message.value()) for message in system.read("default.dead-letters", 4)]
    for reason, value in bad.items():
        (letter,) = (letter for letter in letters if reason in letter["reason"])
        assert (letter["topic"], letter["original"]) == (
            "default.tasks",
            value if isinstance(value, str) else value.decode(),
        )
    assert "buyer_phone" in SAMPLES[-1]["context"]
    assert not any(SAMPLES[-1]["context"]["buyer_phone"] in json.dumps(r.body) for r in system.models.requests)
    assert system("show", "争议 7") == [events["争议 7"]["data"]]


def test_every_role_has_a_process_of_its_own_and_one_that_dies_is_started_again(system, tmp_path):
    before = system.state()["processes"]
    assert {"intake", "orchestrator", "planner", "validator", "summarizer", "audit", "agent.logistics"} <= before.keys()
    assert len({pid for (pid,) in before.values()}) == len(before)
    for name in ("orchestrator", "agent.quick_rules"):
        os.kill(before[name][0], signal.SIGKILL)
        wait_for(lambda: system.state()["processes"][name] not in ([], before[name]))  # noqa: B023
    (outcome,) = system("submit", write_lines(tmp_path / "one.jsonl", SAMPLES[:1]), "--wait")
    assert outcome["conclusion"] == VERDICTS[SAMPLES[0]["task_id"]]
    wait_for(lambda: {row["backlog"] for row in system("status")} == {0})


def test_the_gateway_takes_a_task_and_keeps_its_address_when_it_dies(system):
    before = system.state()
    with Api(before["gateway"], before["token"]) as api:
        task_id = api.submit(SAMPLES[0] | {"task_id": "over/http"})
        assert [*api.follow(task_id)][-1] == system("show", task_id)[0]
    os.kill(before["processes"]["gateway"][0], signal.SIGKILL)
    with Api(before["gateway"], before["token"]) as api:
        assert api.task(task_id)["conclusion"] == VERDICTS[SAMPLES[0]["task_id"]]


def test_a_person_settles_what_the_reviewer_cannot(system, tmp_path):
    name = "missing-laptop"
    (sample,) = (sample for sample in disputes.SAMPLES if sample["task_id"] == name)
    (waiting,) = system("submit", write_lines(tmp_path / "one.jsonl", [sample]), "--wait")
    assert (waiting["state"], system("why", name)[0]["tickets"][0]["kind"]) == ("WAITING_APPROVAL", "conflict")
    assert name in [row["task_id"] for row in system("tasks", "--state", "waiting_approval")]
    refused = planbus("resolve", name, "--conclusion", "nobody", "--data", system.data, status=1)
    assert "must be one of buyer, seller, carrier" in refused.stderr
    (ended,) = system("resolve", name, "--conclusion", "seller", "--by", "ada")
    assert (ended["state"], ended["conclusion"], ended["reason"]) == ("SUCCEEDED", "seller", "resolved by ada")


def test_apply_adds_a_task_type_and_an_agent_and_a_refused_task_can_be_redriven(system, tmp_path):
    tasks = write_lines(tmp_path / "new.jsonl", [SAMPLES[0] | {"task_id": "early", "task_type": "second_look"}])
    assert system("submit", tasks, "--wait", status=1)[0]["state"] == "FAILED"
    file, before = system.pack / "pack.yaml", system.state()["processes"]
    agent = "\nagents:\n  second: {fields: [ordered, packed, charged], call: 'agents:check_order'}\n"
    playbook = "  second_look: {playbook: [{subtask_id: s, agent_type: second, objective: Look.}]}\n"
    file.write_text(file.read_text().replace("\nagents:\n", agent, 1) + playbook)
    (applied,) = system("apply", system.pack)
    assert system("dead-letters", "redrive", "early")[0]["refused"] is None
    (outcome,) = system("submit", tasks, "--wait")
    assert (outcome["state"], outcome["revision"]) == ("SUCCEEDED", applied["revision"])
    assert before.items() < system.state()["processes"].items()
