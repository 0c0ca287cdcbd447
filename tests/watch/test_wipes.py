"""After Redis loses its data, people are asked only about the writes that may have gone out."""

from collections import Counter

from tests.support.backend import backend
from tests.support.cluster import cluster, wipe
from tests.support.engine import until
from tests.support.packs import one_agent, task, write_pack

CODE = "async def a(step):\n    return Result(str(await step.call_tool('refund', order=step.task_id)), 1)"


async def test_a_wipe_sends_the_writes_under_way_to_people_and_not_the_queued_ones(kafka, redis, tmp_path):
    names = [f"t{n}" for n in range(20)]
    with backend(lambda seen: shop.release.wait()) as shop:
        refund = {"http": {"method": "POST", "url": shop.url}, "parameters": {"properties": {"order": {}}}}
        pack = one_agent({"call": "agents:a", "tools": ["refund"], "concurrency": 2}, tools={"refund": refund})
        async with cluster(kafka.address, redis.address, write_pack(tmp_path, pack, CODE)) as c:
            worker = c.start("agent.a", "a")
            await c.submit(*map(task, names))
            await c.client.caught_up("intake", "orchestrator")
            await until(lambda: len(shop.seen) == 2, 90)
            under_way = {seen.body["order"] for seen in shop.seen}
            worker.kill()
            wipe(redis)
            shop.release.set()
            c.start("agent.a", "a")
            views = await c.wait(*names)
    asked = {view["task_id"]: view["tickets"][0]["kind"] for view in views if view["state"] != "SUCCEEDED"}
    assert asked == dict.fromkeys(under_way, "unknown_write")
    assert Counter(seen.body["order"] for seen in shop.seen) == Counter(names)
