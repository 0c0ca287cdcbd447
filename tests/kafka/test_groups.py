import asyncio
import secrets

from planbus.bus.topics import Topic
from planbus.service import beside
from planbus.settings import Settings
from planbus.space import open_space
from tests.support.engine import until


async def test_commits_during_a_rebalance_do_not_keep_it_going(kafka, redis, tmp_path):
    topic = f"s{secrets.token_hex(4)}"
    first, second = (
        Settings(space=topic, data=tmp_path, kafka=kafka.address, redis=redis.address, instance=name) for name in "ab"
    )
    answers = []

    async def fetch(subscription):
        while True:
            await subscription.fetch(0.1, 1)

    async def commit(subscription):
        while True:
            answers.append(await subscription.commit({0: 0, 1: 0}))
            await asyncio.sleep(0.02)

    async with open_space(first) as a, open_space(second) as b:
        await a.bus.create([Topic(topic, 2, {})])
        members = [await space.bus.subscribe(topic, topic) for space in (a, b)]
        async with beside(*map(fetch, members), *map(commit, members)):
            await until(lambda: all(len(member.assigned) == 1 for member in members) and answers[-1:] == [True], 60)
            answers.clear()
            for member in members:  # one is the leader, whose join waits for the other's
                before = member.generation
                member._consumer._coordinator.request_rejoin()
                await until(lambda: member.generation > before)  # noqa: B023
                answers.clear()
                await until(lambda: len(answers) > 100 and all(answers[-100:]), 60)
        for member in members:
            await member.close()
