import asyncio

import redis as redis_client

from planbus.settings import Settings
from planbus.store.redis import RedisStore
from tests.support.engine import until


async def test_fields_are_set_deleted_and_replaced(space):
    store = space.store
    await store.write("row", {"a": "1", "b": "二\0", "": ""}, 60)
    await store.write("row", {"a": None, "c": "3"}, 60)
    assert await store.read("row") == {"b": "二\0", "c": "3", "": ""}
    await store.write("row", {"d": "4"}, 60, replace=True)
    assert await store.read("row") == {"d": "4"}
    assert await store.read("other") == {}


async def test_a_write_whose_condition_fails_changes_nothing_and_gives_the_row(space):
    store = space.store
    assert await store.write("row", {"owner": "a"}, 60, when={"owner": "b"}) == {}
    assert await store.write("row", {"owner": "a"}, 60, when={"owner": None}) is None
    assert await store.write("row", {"owner": "b"}, 60, when={"owner": None}, replace=True) == {"owner": "a"}
    assert await store.write("row", {"owner": "b"}, 60, when={"owner": "a", "stop": None}) is None
    assert await store.read("row") == {"owner": "b"}


async def test_one_of_many_racing_claims_wins(space):
    claims = [space.store.write("row", {"owner": str(n)}, 60, when={"owner": None}) for n in range(500)]
    assert (await asyncio.gather(*claims)).count(None) == 1


async def test_calls_take_effect_in_order_without_being_awaited(space):
    for _ in range(100):
        space.store.count("row", "n", 10**12, 60)
    space.store.count("row", "n", -1, 60)
    assert await space.store.read("row") == {"n": str(10**14 - 1)}


async def test_an_expired_row_is_gone_whole(space):
    async def is_gone():
        return not await space.store.read("row")

    await space.store.write("row", {"old": "1"}, 0.05)
    await until(is_gone)
    assert await space.store.write("row", {"new": "2"}, 60, when={"old": None}) is None
    assert await space.store.read("row") == {"new": "2"}


async def test_the_epoch_stands_while_nothing_is_lost(space):
    assert await space.store.epoch() == await space.store.epoch()


async def test_a_wipe_a_restart_and_a_failover_each_change_the_epoch(redis):
    store, admin = RedisStore(Settings(space="epochs", redis=redis.address)), redis_client.Redis.from_url(redis.address)
    epochs = [await store.epoch()]
    admin.flushall()
    epochs.append(await store.epoch())
    admin.execute_command("REPLICAOF", "127.0.0.1", redis.address.split(":")[2][:-2])
    admin.execute_command("REPLICAOF", "NO", "ONE")
    epochs.append(await store.epoch())
    redis.stop()
    asked = store.epoch()
    await asyncio.to_thread(redis.start)
    epochs.append(await asked)
    await store.close()
    assert len(set(epochs)) == 4
