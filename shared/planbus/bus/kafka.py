"""The bus on Kafka: topics, offsets and reads. Producing and group membership have their own files."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import (
    KafkaConnectionError,
    KafkaError,
    NoError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
    for_code,
)

from planbus.bus import Bus, Offsets, Outbox, Record, Subscription
from planbus.bus.kafka_producer import OUTAGES, Producer, close_quietly
from planbus.bus.topics import Topic
from planbus.errors import PlanbusError
from planbus.outages import persist
from planbus.settings import Settings

T = TypeVar("T")


class KafkaBus(Bus):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        connection: dict[str, Any] = {
            "bootstrap_servers": str(settings.kafka).split(","),
            "client_id": "planbus",
            "request_timeout_ms": 15_000,
            "metadata_max_age_ms": 30_000,
        }
        self._group_connection = dict(connection)
        self._security: dict[str, Any] = {}
        if settings.secures_kafka:
            from faststream.kafka.security import parse_security

            from planbus.bus.kafka_security import security_for

            self._group_connection["security"] = security = security_for(settings)
            self._security = parse_security(security)
        self._connection = connection | self._security
        self._producer = Producer(self._connection, self.exact)
        self._admin: AIOKafkaAdminClient | None = None
        self._prober: AIOKafkaConsumer | None = None
        self._asking = asyncio.Lock()

    async def _publish(self, outbox: Outbox) -> None:
        await self._producer.publish(outbox)

    async def _ask(self, question: Callable[[AIOKafkaAdminClient, AIOKafkaConsumer], Awaitable[T]]) -> T:
        async def attempt() -> T:
            try:
                if self._admin is None or self._prober is None:
                    self._admin = AIOKafkaAdminClient(**self._connection)
                    self._prober = AIOKafkaConsumer(**self._connection)
                    await self._admin.start()
                    await self._prober.start()
                return await question(self._admin, self._prober)
            except BaseException as error:
                await self._hang_up()
                if self._security and isinstance(error, KafkaConnectionError):
                    # A client that cannot start does not say why. One bare connection names a bad password or CA.
                    host, port, _ = collect_hosts(self._connection["bootstrap_servers"])[0]
                    (await create_conn(host, port, request_timeout_ms=3000, **self._security)).close()
                raise

        async with self._asking:
            return await persist("Kafka", OUTAGES, attempt)

    async def _hang_up(self) -> None:
        admin, prober, self._admin, self._prober = self._admin, self._prober, None, None
        if admin and prober:
            await close_quietly(admin.close())
            await close_quietly(prober.stop())

    async def create(self, topics: Sequence[Topic]) -> None:
        async def create(admin: AIOKafkaAdminClient, _: AIOKafkaConsumer) -> None:
            existing = set(await admin.list_topics())
            copies = self._settings.replication or min(3, len((await admin.describe_cluster())["brokers"]))
            safety = {"min.insync.replicas": str(max(1, copies - 1)), "unclean.leader.election.enable": "false"}
            new = [
                NewTopic(t.name, t.partitions, copies, None, safety | t.config)
                for t in topics
                if t.name not in existing
            ]
            for name, code, *_message in (await admin.create_topics(new)).topic_errors if new else ():
                if for_code(code) not in (NoError, TopicAlreadyExistsError):
                    raise PlanbusError(f"Kafka would not create the topic {name}: {for_code(code).__name__} {_message}")
            while not {topic.name for topic in topics} <= set(await admin.list_topics()):
                await asyncio.sleep(0.05)

        await self._ask(create)

    async def partitions(self, topic: str) -> int:
        return self._producer.partitions(topic) or len(await self._ask(lambda admin, _: _partitions(admin, topic)))

    async def subscribe(self, topic: str, group: str) -> Subscription:
        from planbus.bus.kafka_consumer import KafkaSubscription  # FastStream is slow to import, and commands need none

        async def exists() -> None:
            if not await self.partitions(topic):
                raise UnknownTopicOrPartitionError("`planbus apply` creates it")

        await persist(f"the topic {topic}", (KafkaError,), exists)
        subscription = KafkaSubscription(self._group_connection, self._settings, topic, group)
        await persist("Kafka", OUTAGES, subscription.join)
        return subscription

    async def starts(self, topic: str) -> Offsets:
        return await self._edge(topic, AIOKafkaConsumer.beginning_offsets)

    async def ends(self, topic: str) -> Offsets:
        return await self._edge(topic, AIOKafkaConsumer.end_offsets)

    async def _edge(self, topic: str, edge: Callable[..., Awaitable[dict[TopicPartition, int]]]) -> Offsets:
        async def ask(admin: AIOKafkaAdminClient, prober: AIOKafkaConsumer) -> Offsets:
            partitions = await _partitions(admin, topic)
            return (
                {tp.partition: offset for tp, offset in (await edge(prober, partitions)).items()} if partitions else {}
            )

        return await self._ask(ask)

    async def committed(self, topic: str, group: str) -> Offsets:
        found = await self._ask(lambda admin, _: admin.list_consumer_group_offsets(group))
        return {tp.partition: at.offset for tp, at in found.items() if tp.topic == topic and at.offset >= 0}

    async def backlog(self, topic: str, group: str) -> int:
        committed, starts, ends = await self.committed(topic, group), await self.starts(topic), await self.ends(topic)
        return sum(max(0, end - max(committed.get(p, 0), starts.get(p, 0))) for p, end in ends.items())

    async def read(
        self, topic: str, start: Offsets | None = None, *, follow: bool = False
    ) -> AsyncIterator[list[Record]]:
        first, ends = await self.starts(topic), await self.ends(topic)
        start = {p: max((start or {}).get(p, 0), first.get(p, 0)) for p in ends}
        left = {TopicPartition(topic, p) for p in ends if follow or start[p] < ends[p]}
        if not left:
            return
        async with self._reader() as consumer:
            consumer.assign(left)
            for tp in left:
                consumer.seek(tp, start[tp.partition])
            while left:
                for records in (await consumer.getmany(*left, timeout_ms=5000 if follow else 200)).values():
                    yield records
                if not follow:
                    left = {tp for tp in left if await consumer.position(tp) < ends[tp.partition]}

    @asynccontextmanager
    async def _reader(self) -> AsyncIterator[AIOKafkaConsumer]:
        async def connect() -> AIOKafkaConsumer:
            consumer = AIOKafkaConsumer(**self._connection, auto_offset_reset="earliest", fetch_max_wait_ms=2000)
            try:
                await consumer.start()
            except BaseException:
                await close_quietly(consumer.stop())
                raise
            return consumer

        consumer = await persist("Kafka", OUTAGES, connect)
        try:
            yield consumer
        finally:
            await close_quietly(consumer.stop())

    async def close(self) -> None:
        await super().close()
        await self._producer.close()
        await self._hang_up()


async def _partitions(admin: AIOKafkaAdminClient, topic: str) -> list[TopicPartition]:
    if topic not in await admin.list_topics():  # asking for one by name could make a broker create it
        return []
    (described,) = await admin.describe_topics([topic])
    return [TopicPartition(topic, partition["partition"]) for partition in described["partitions"]]
