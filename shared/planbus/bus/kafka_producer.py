"""Publishes an outbox to Kafka with acks=all, in order, however long that takes.

The producer is not idempotent: every consumer drops repeats anyway, and an idempotent one can stick for good.
Order holds because a partition has one batch in flight, and the next waits for its acknowledgement.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError, RecordListTooLargeError, UnknownTopicOrPartitionError

from planbus.bus import Outbox, Outgoing
from planbus.core import limits
from planbus.errors import PlanbusError
from planbus.outages import persist

OUTAGES = (KafkaError, OSError, TimeoutError)
SEND_SECONDS = 10
BATCH_BYTES = 900_000


async def close_quietly(closing: Awaitable[None]) -> None:
    """Closing a client can hang or fail while its broker is away."""
    task = asyncio.ensure_future(closing)
    await asyncio.wait([task], timeout=2)
    task.cancel()
    task.add_done_callback(lambda done: done.cancelled() or done.exception())


class Producer:
    def __init__(self, connection: dict[str, Any], exact: set[str]) -> None:
        self._connection, self._exact = connection, exact
        self._producer: AIOKafkaProducer | None = None

    def partitions(self, topic: str) -> int:
        return len(self._producer.client.cluster.partitions_for_topic(topic) or ()) if self._producer else 0

    async def publish(self, outbox: Outbox) -> None:
        while outbox:
            await persist("Kafka", OUTAGES, lambda: self._round(outbox))

    async def _round(self, outbox: Outbox) -> None:
        """Send one batch to each partition, and take what was acknowledged out of the outbox."""
        try:
            async with asyncio.timeout(SEND_SECONDS):
                producer = self._producer or await self._connect()
                counts = {topic: len(await producer.partitions_for(topic)) for topic in {topic for topic, _ in outbox}}
                for topic, lane in [place for place in outbox if place[1] >= counts[place[0]]]:
                    if topic in self._exact:  # the new producer of the next round fetches the metadata afresh
                        raise UnknownTopicOrPartitionError(f"{topic} has no partition {lane}")
                    outbox.setdefault((topic, lane % counts[topic]), []).extend(outbox.pop((topic, lane)))
                sent = [(place, *await self._send(producer, *place, records)) for place, records in outbox.items()]
                for place, count, acknowledgement in sent:
                    await acknowledgement
                    del outbox[place][:count]
                    if not outbox[place]:
                        del outbox[place]
        except (MessageSizeTooLargeError, RecordListTooLargeError) as error:
            topics = ", ".join(sorted({topic for topic, _ in outbox}))
            raise PlanbusError(
                f"Kafka refused a record: set max.message.bytes={limits.RECORD_BYTES} on {topics}"
            ) from error
        except OUTAGES:
            await self.close()
            raise

    async def _send(
        self, producer: AIOKafkaProducer, topic: str, partition: int, records: list[Outgoing]
    ) -> tuple[int, Awaitable[Any]]:
        batch = producer.create_batch()
        for key, value, headers in records:
            if batch.append(key=key, value=value, timestamp=None, headers=list(headers)) is None:
                break
        acknowledgement = await producer.send_batch(batch, topic, partition=partition)
        acknowledgement.add_done_callback(_retrieve)
        return batch.record_count(), acknowledgement

    async def _connect(self) -> AIOKafkaProducer:
        self._producer = AIOKafkaProducer(
            **self._connection, acks="all", max_batch_size=BATCH_BYTES, max_request_size=limits.RECORD_BYTES
        )
        await self._producer.start()
        return self._producer

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await close_quietly(producer.stop())
            await close_quietly(producer.client.close())


def _retrieve(future: asyncio.Future[Any]) -> None:
    """The first failure of a round speaks for the rest."""
    with suppress(asyncio.CancelledError):
        future.exception()
