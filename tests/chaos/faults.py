"""The faults. Each one heals itself before it returns."""

import asyncio
import itertools
import time
from collections import Counter

from aiokafka.admin import AIOKafkaAdminClient

from tests.support.cluster import paused, wipe

SERVICES = ("intake", "orchestrator", "planner", "validator", "agent.reader", "agent.payer", "audit")
MODEL_CALLERS = {"planner": "planner", "agent.reader": "reader"}
KINDS = (
    "kill",
    "wipe_redis",
    "pause",
    "scale",
    "restart_broker",
    "kill",
    "kill_leader",
    "restart_redis",
    "kill",
    "scale",
)


class Faults:
    def __init__(self, cluster, brokers, redis, random):
        self.cluster, self.brokers, self.redis, self.random = cluster, brokers, redis, random
        self.counts = Counter()
        self.cuts = []
        """When calls to a model were cut off from their record: (model, from, to)."""
        self.losses = []
        """When Redis lost data, and how many records were uncommitted then."""
        self._numbers = itertools.count()
        self._targets = {}
        self.replicas = {service: {} for service in SERVICES}
        for service in (*SERVICES, "orchestrator"):
            self._start(service)

    async def inject(self, index):
        kind = KINDS[index % len(KINDS)]
        # Each kind works through the services in its own shuffled order, so that every one meets every fault.
        service = next(self._targets.setdefault(kind, itertools.cycle(self.random.sample(SERVICES, len(SERVICES)))))
        self.counts[kind] += 1
        await getattr(self, kind)(service)

    def _start(self, service, instance=None):
        instance = instance or f"{service}-{next(self._numbers)}"
        self.replicas[service][instance] = self.cluster.start(service, instance)

    def _pick(self, service):
        return self.random.choice(list(self.replicas[service].items()))

    def _note_cut(self, service, began):
        if service in MODEL_CALLERS:
            self.cuts.append((MODEL_CALLERS[service], began, time.time()))

    def exited(self):
        return [
            name for group in self.replicas.values() for name, process in group.items() if process.poll() is not None
        ]

    async def kill(self, service):
        instance, process = self._pick(service)
        process.kill()
        process.wait()
        self._note_cut(service, time.time())
        del self.replicas[service][instance]
        self._start(service, instance if self.random.random() < 0.6 else None)

    async def pause(self, service):
        """Sometimes for longer than its session and its lease, so that it wakes as a zombie."""
        began = time.time()
        with paused(self._pick(service)[1].pid):
            await asyncio.sleep(self.random.choice((2, 13, 13)))
        self._note_cut(service, began)

    async def scale(self, service):
        if len(self.replicas[service]) < 2:
            self._start(service)
            return
        instance, process = self._pick(service)
        process.terminate()
        await asyncio.to_thread(process.wait, 60)
        del self.replicas[service][instance]

    async def restart_broker(self, _):
        broker = self.random.choice(self.brokers)
        await asyncio.to_thread(broker.stop)
        await asyncio.to_thread(broker.start)

    async def kill_leader(self, _):
        admin = AIOKafkaAdminClient(bootstrap_servers=[broker.address for broker in self.brokers])
        await admin.start()
        (facts,) = await admin.describe_topics([self.cluster.space.topics.facts])
        ports = {node["node_id"]: node["port"] for node in (await admin.describe_cluster())["brokers"]}
        await admin.close()
        port = ports[Counter(partition["leader"] for partition in facts["partitions"]).most_common(1)[0][0]]
        (leader,) = (broker for broker in self.brokers if broker.address.endswith(f":{port}"))
        leader.kill()
        await asyncio.sleep(12 if len(self.brokers) > 1 else 1)  # long enough for another to be elected
        await asyncio.to_thread(leader.start)

    async def wipe_redis(self, _):
        await self._note_loss()
        wipe(self.redis)

    async def restart_redis(self, _):
        await self._note_loss()
        self.redis.kill()
        await asyncio.sleep(1)
        await asyncio.to_thread(self.redis.start)

    async def _note_loss(self):
        backlogs = [await self.cluster.backlog(name) for name in ("orchestrator", "planner", "agent.test.reader")]
        self.losses.append((time.time(), sum(backlogs)))
