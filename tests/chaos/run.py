"""Real processes under load and faults. Then everything heals, and what the outside world saw is checked."""

import asyncio
import random
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from planbus import servers
from planbus.core import facts
from planbus.core.codec import decode, encode
from planbus.core.states import ENDED
from planbus.testing import ModelServer
from tests.chaos.faults import Faults
from tests.chaos.world import World, chaos_pack, verdict
from tests.support.backend import backend
from tests.support.cluster import cluster
from tests.support.packs import task

CALM_SECONDS = 2
RECORDING_SECONDS = 1
"""A call is in flight until its record is in Redis, which on a loaded machine is a little after its reply."""


@dataclass
class Report:
    figures: dict = field(default_factory=dict)
    violations: list = field(default_factory=list)

    def expect_none(self, what, found):
        self.figures[what] = len(found)
        if found:
            self.violations.append(f"{what}: {list(found)[:5]}")


async def run_chaos(folder, tasks, faults, brokers, seed, say=lambda line: None):
    nodes = servers.kafka_cluster(folder / "kafka", brokers) if brokers > 1 else [servers.kafka(folder / "kafka")]
    redis, world, report = servers.redis(folder / "redis"), World(), Report()
    names = [f"t{n}" for n in range(tasks)]
    with servers.running(redis, *nodes), ModelServer(world.model) as model_server, backend(world.tool) as shop:
        addresses, pack = ",".join(node.address for node in nodes), chaos_pack(folder / "pack", model_server, shop)
        async with cluster(addresses, redis.address, pack, inline=(), partitions=6) as c:
            injector = Faults(c, nodes, redis, random.Random(seed))
            await c.run(task(names[0], order=names[0]))
            for index in range(faults):
                load = asyncio.ensure_future(trickle(c, names[1 + index :: faults]))
                await asyncio.sleep(CALM_SECONDS)
                await injector.inject(index)
                await load
                say(f"fault {index + 1} of {faults}; {len(world.refunds)} refunds so far")
            report.figures |= {"tasks": tasks, "faults": dict(injector.counts)}
            report.figures["unknown writes that a person settled"] = await heal(c, world, names)
            report.expect_none("services that exited by themselves", injector.exited())
            await check_outcomes(c, names, report)
        for node in nodes:
            node.kill()
    check_effects(world, names, report)
    check_repeats(world, injector, report)
    return report


async def trickle(c, names):
    """Spread over the fault's first seconds. Each tenth is sent twice, as an upstream retry would."""
    steps = 40
    for start in range(steps):
        for name in names[start::steps]:
            value = encode(task(name, order=name))
            for _ in range(2 if name.endswith("0") else 1):
                c.space.bus.send(c.space.topics.tasks, random.randrange(6), None, value)
        await asyncio.sleep(2 * CALM_SECONDS / steps)
    await c.space.bus.acknowledged()


async def heal(c, world, names):
    """Play the person who looks in the back end to see whether a write took effect."""
    settled, limit = 0, time.monotonic() + 120 + len(names) / 20
    while time.monotonic() < limit:
        listed = c.trail.latest()
        if len(listed) >= len(names) and all(item.state in ENDED for item in listed):
            break
        proofs, epoch = await c.space.proofs(), await c.space.store.epoch()
        for item in listed:
            for ticket in c.trail.task(item.uid).tickets.values() if item.blocked else ():
                assert ticket.kind == "unknown_write", ticket
                answer = facts.Resolved(
                    v=1, task_id=item.task_id, uid=item.uid, at=int(time.time() * 1000), epoch=epoch, actor="chaos",
                    action_id=ticket.ticket_id, ticket_id=ticket.ticket_id,
                    how="applied" if world.refunds[item.task_id] else "retry",
                )  # fmt: skip
                c.space.tell(answer, proofs)
                settled += 1
        await c.space.bus.acknowledged()
        await c.client.caught_up("orchestrator", "audit", patience=60)
        await asyncio.sleep(1)
    return settled


async def check_outcomes(c, names, report):
    await c.client.caught_up("intake", "orchestrator", "audit", patience=60)
    outcomes, chains = defaultdict(set), defaultdict(set)
    for record in await c.records(c.space.topics.results):
        outcomes[record.key.decode()].add(record.value)
    async for records in c.space.bus.read(c.space.topics.history):
        for entry in (decode(record.value) for record in records):
            chains[entry["task_id"], entry["seq"]].add(entry["hash"])
    ended = {name: decode(next(iter(values)))["data"] for name, values in outcomes.items()}
    report.expect_none("lost or stuck", set(names) - outcomes.keys())
    report.expect_none("with two different outcomes", [name for name, values in outcomes.items() if len(values) > 1])
    report.expect_none(
        "with a wrong outcome", [(n, o["reason"]) for n, o in ended.items() if o["conclusion"] != verdict(n)]
    )
    report.expect_none("history records that differ", [key for key, hashes in chains.items() if len(hashes) > 1])
    stored = {view["task_id"]: view for view in c.trail.views(c.trail.latest())}
    report.expect_none(
        "outcomes that SQL lacks", [name for name, outcome in ended.items() if stored.get(name) != outcome]
    )
    report.expect_none("dead letters", await c.values(c.space.topics.dead_letters))


def check_effects(world, names, report):
    effects = {name: (world.refunds[name], len(world.notices[name])) for name in names}
    report.expect_none("writes applied twice", [name for name, counts in effects.items() if max(counts) > 1])
    report.expect_none("writes never applied", [name for name, counts in effects.items() if min(counts) < 1])


def check_repeats(world, injector, report):
    """Each repeated call must be put down to a fault: in flight when its worker was cut off, or lost with Redis."""
    in_flight, lost, unexplained = 0, 0, []
    for (order, model, _), calls in world.model_calls.items():
        calls.sort()
        for (began, ended), (again, _) in pairwise(calls):
            if any(
                m == model and began <= to + RECORDING_SECONDS and ended >= at - RECORDING_SECONDS
                for m, at, to in injector.cuts
            ):
                in_flight += 1
            elif any(began - RECORDING_SECONDS <= at <= again for at, _ in injector.losses):
                lost += 1
            else:
                unexplained.append((order, model))
    uncommitted = sum(count for _, count in injector.losses)
    report.figures |= {
        "model calls": sum(map(len, world.model_calls.values())),
        "repeated, having been in flight at a fault": in_flight,
        "repeated, after Redis lost data": lost,
        "records uncommitted when Redis lost data": uncommitted,
    }
    report.expect_none("repeated for no reason", unexplained)
    if lost > uncommitted:
        report.violations.append(f"{lost} calls were repeated after a loss, with only {uncommitted} uncommitted")
