import asyncio

import pytest

from planbus.bus.topics import Topic
from planbus.core import limits


@pytest.fixture
async def topic(space):
    name = f"{space.settings.space}.things"
    await space.bus.create([Topic(name, 3, {"max.message.bytes": str(limits.RECORD_BYTES)})])
    return name


async def take(subscription, count):
    records = []
    async with asyncio.timeout(30):
        while len(records) < count:
            for fetched in (await subscription.fetch(0.1, count - len(records))).values():
                records += fetched
    return records


async def read(bus, topic, start=None):
    return [record async for records in bus.read(topic, start) for record in records]


async def test_a_record_comes_back_as_it_was_sent(space, topic):
    headers = [("binary", b"\xff\x00"), ("null", None)]
    space.bus.send(topic, 1, b"key", b"value", headers)
    await space.bus.acknowledged()
    (record,) = await read(space.bus, topic)
    assert (record.key, record.value, list(record.headers)) == (b"key", b"value", headers)


async def test_a_lane_keeps_its_order_across_batches_and_large_records(space, topic):
    values = [b"%d " % n + b"x" * (3_000_000 if n == 50 else 20_000) for n in range(200)]
    for value in values:
        space.bus.send(topic, 7, None, value)
    await space.bus.acknowledged()
    assert [record.value for record in await read(space.bus, topic)] == values


async def test_reading_from_the_ends_gives_only_what_came_after(space, topic):
    space.bus.send(topic, 0, None, b"before")
    await space.bus.acknowledged()
    ends = await space.bus.ends(topic)
    space.bus.send(topic, 0, None, b"after")
    await space.bus.acknowledged()
    assert [record.value for record in await read(space.bus, topic, ends)] == [b"after"]


async def test_a_group_resumes_at_its_commit_and_not_at_what_it_fetched(space, topic):
    bus = space.bus
    for n in range(10):
        bus.send(topic, 0, None, b"%d" % n)
    await bus.acknowledged()
    first = await bus.subscribe(topic, topic)
    records = await take(first, 10)
    assert await first.commit({0: records[4].offset})
    await first.close()
    assert await bus.backlog(topic, topic) == 6
    second = await bus.subscribe(topic, topic)
    assert await second.fetch(0, 0) == {}
    assert [record.value for record in await take(second, 6)] == [b"4", b"5", b"6", b"7", b"8", b"9"]
    second.seek(0, records[1].offset)
    assert [record.value for record in await take(second, 1)] == [b"1"]
    await second.close()


async def test_an_idle_group_has_no_backlog_on_partitions_that_it_never_committed(space, topic):
    space.bus.send(topic, 0, None, b"only one partition gets a record")
    subscription = await space.bus.subscribe(topic, topic)
    (record,) = await take(subscription, 1)
    await subscription.commit({0: record.offset + 1})
    await subscription.close()
    assert await space.bus.backlog(topic, topic) == 0
