"""Group membership on Kafka.

FastStream builds and stops the consumer, but runs no handler: none of its modes gives both many records in flight
and no loss. So the services fetch and commit for themselves.
"""

import asyncio
import logging
from collections.abc import Iterable
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import FencedInstanceIdError, IllegalStateError, KafkaError
from faststream import AckPolicy
from faststream.kafka import KafkaBroker

from planbus.bus import Offsets, Record, Subscription
from planbus.bus.kafka_producer import OUTAGES, close_quietly
from planbus.errors import PlanbusError
from planbus.outages import persist
from planbus.settings import Settings

log = logging.getLogger("planbus")


class KafkaSubscription(Subscription, ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, connection: dict[str, Any], settings: Settings, topic: str, group: str) -> None:
        self._connection, self._settings, self._topic, self._group = connection, settings, topic, group
        self._rejoining = False

    async def join(self) -> None:
        settings = self._settings
        self._broker = KafkaBroker(**self._connection, consumer_only=True, logger=None)
        subscriber = self._broker.subscriber(
            self._topic,
            group_id=self._group,
            group_instance_id=settings.instance,
            ack_policy=AckPolicy.MANUAL,
            listener=self,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            session_timeout_ms=int(settings.session_seconds * 1000),
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=int(settings.max_poll_seconds * 1000),
            fetch_max_wait_ms=500,
        )
        try:
            await self._broker.start()
        except BaseException:
            await self.close()
            raise
        self._consumer: Any = subscriber.consumer

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        """Most partitions come straight back, so running work goes on."""
        self._rejoining = True

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.assigned = frozenset(tp.partition for tp in assigned)
        self.generation += 1
        self._rejoining = False

    async def fetch(self, timeout: float, most: int) -> dict[int, list[Record]]:
        consumer = self._consumer
        if not most:
            consumer.pause(*consumer.assignment())
        elif paused := consumer.paused():
            consumer.resume(*paused)
        try:
            fetched = await consumer.getmany(timeout_ms=timeout * 1000, max_records=most or 1)
        except FencedInstanceIdError:
            raise PlanbusError("another process has the same PLANBUS_INSTANCE; give each replica its own") from None
        except KafkaError as error:
            # Some errors end a consumer's coordination for good, so it is replaced after any.
            log.warning("joining %s again (%r)", self._group, error)
            await self.close()
            await asyncio.sleep(0.5)
            await persist("Kafka", OUTAGES, self.join)
            return {}
        return {tp.partition: records for tp, records in fetched.items()}

    def seek(self, partition: int, offset: int) -> None:
        tp = TopicPartition(self._topic, partition)
        if tp in self._consumer.assignment():
            self._consumer.seek(tp, offset)

    async def commit(self, offsets: Offsets) -> bool:
        # Its refusal would arrive just after the join, and aiokafka would then forget the new generation and join
        # again. With a commit always owed, that never ends.
        if self._rejoining:
            return False
        mine = {TopicPartition(self._topic, p): offset for p, offset in offsets.items() if p in self.assigned}
        try:
            async with asyncio.timeout(5):
                if mine:
                    await self._consumer.commit(mine)
        except (*OUTAGES, IllegalStateError):
            return False
        return True

    async def close(self) -> None:
        await close_quietly(self._broker.stop())
