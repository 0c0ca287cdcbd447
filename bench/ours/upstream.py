"""An upstream system: another Kafka client, which publishes tasks and reads their outcomes."""

import time
from collections.abc import Iterable

import msgspec
from confluent_kafka import Consumer, Producer, TopicPartition

from bench.workloads import context

PATIENCE_SECONDS = 120


class Data(msgspec.Struct):
    task_id: str
    conclusion: str | None
    reason: str


class Event(msgspec.Struct):
    data: Data


_decode = msgspec.json.Decoder(Event).decode


class Upstream:
    def __init__(self, kafka: str, space: str) -> None:
        self._tasks, results = f"{space}.tasks", f"{space}.results"
        self._producer = Producer({"bootstrap.servers": kafka, "acks": "all", "linger.ms": 2})
        self._consumer = Consumer({"bootstrap.servers": kafka, "group.id": "upstream", "enable.auto.commit": False})
        partitions = self._consumer.list_topics(results).topics[results].partitions
        self._consumer.assign([TopicPartition(results, partition, 0) for partition in partitions])
        self.sent = 0

    def prepare(self, task_type: str, count: int) -> Iterable[bytes]:
        first, self.sent = self.sent, self.sent + count
        for index in range(first, self.sent):
            yield msgspec.json.encode({"task_id": f"task-{index}", "task_type": task_type, "context": context(index)})

    def send(self, tasks: Iterable[bytes]) -> None:
        for task in tasks:
            self._producer.produce(self._tasks, task)
        self._producer.flush()

    def time_one(self, task_type: str, conclusion: str) -> tuple[float, int]:
        """The seconds from sending a task to its outcome, and how many other outcomes came in between."""
        (task,) = self.prepare(task_type, 1)
        start, others = time.perf_counter(), 0
        self.send([task])
        while self.receive(1, conclusion) != f"task-{self.sent - 1}":
            others += 1
        return time.perf_counter() - start, others

    def receive(self, count: int, conclusion: str | None) -> str:
        """Wait for so many outcomes, each with this conclusion. Gives the last one's task ID."""
        heard, last = time.monotonic(), ""
        while count:
            messages = self._consumer.consume(min(count, 1000), 0.1)
            for message in messages:
                if (outcome := _decode(message.value() or b"").data).conclusion != conclusion:
                    raise RuntimeError(f"{outcome} should conclude {conclusion}")
                last = outcome.task_id
            count -= len(messages)
            heard = time.monotonic() if messages else heard
            if time.monotonic() - heard > PATIENCE_SECONDS:
                raise RuntimeError(f"{count} outcomes did not come")
        return last

    def close(self) -> None:
        self._consumer.close()
