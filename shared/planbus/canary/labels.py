"""The right conclusions for live tasks, as people give them. They live on a compacted topic, by task ID."""

from collections.abc import Mapping

from planbus.bus import Offsets
from planbus.bus.topics import Topic
from planbus.space import Space


class Labels:
    def __init__(self, space: Space) -> None:
        self._bus, self._topic = space.bus, space.topics.labels
        self._position: Offsets = {}
        self._labels: dict[str, str] = {}

    async def create(self) -> None:
        await self._bus.create([Topic(self._topic, 1, {"cleanup.policy": "compact"})])

    async def add(self, labels: Mapping[str, str]) -> None:
        for task_id, label in labels.items():
            self._bus.send(self._topic, 0, task_id.encode(), label.encode())
        await self._bus.acknowledged()

    async def read(self) -> Mapping[str, str]:
        async for records in self._bus.read(self._topic, self._position):
            for record in records:
                task_id, label = ((part or b"").decode(errors="replace") for part in (record.key, record.value))
                self._labels[task_id] = label
                self._position[record.partition] = record.offset + 1
        return self._labels
