"""Takes tasks through real Kafka while services are killed, then times the audit commands on their history.

python -m tests.audit.crashes 10000
"""

import asyncio
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from planbus import servers
from tests.audit.exports import SIGNER
from tests.audit.scenario import KEY
from tests.support.cluster import CORE, cluster, wipe
from tests.support.commands import PLANBUS, environment
from tests.support.engine import until
from tests.support.packs import step, task, write_pack

PACK = {
    "agents": {"a": {"fields": ["order"], "call": "agents:agree"}},
    "tasks": {"job": {"playbook": [step("x", "a"), step("y", "a"), step("z", "a"), step("w", "a", after="xyz")]}},
}
# In a small process of its own, since a child's peak memory starts from its parent's.
METER = """
import resource, subprocess, sys, time
began = time.monotonic()
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"  {time.monotonic() - began:.2f} s, {used.ru_utime + used.ru_stime:.2f} s of CPU, {used.ru_maxrss >> 10} MiB")
"""


async def run_with_kills(kafka, redis, folder, count, victims, kills):
    """Gives the environment that reaches the space, its outcomes, and how many values its history topic holds."""
    inline = [name for name in CORE if name not in victims]
    async with cluster(kafka.address, redis.address, write_pack(folder, PACK), inline, key=KEY) as c:

        def start(name):
            return c.start(name, name, PLANBUS_KEY=KEY)

        async def decided():
            return sum((await c.space.bus.ends(c.space.topics.history)).values())

        processes = {name: start(name) for name in {*victims, "agent.a"}}
        tasks = [task(f"t{n}", order=f"A{n}", note="A parcel that never came. " * 8) for n in range(count)]
        for number, victim in zip(range(kills), cycle(victims)):
            wave, before = tasks[number::kills], await decided()
            await c.submit(*wave)
            while await decided() < before + len(wave):  # so that the kill lands in the middle of the wave
                await asyncio.sleep(0.01)
            processes[victim].kill()
            if number == kills // 2:
                wipe(redis)
            processes[victim] = start(victim)
        await until(lambda: len(c.trail.latest("SUCCEEDED")) == count, 200)
        settings = c.space.settings
        env = {"KAFKA": kafka.address, "DATABASE": settings.database_url, "SPACE": settings.space, "KEY": KEY}
        return {f"PLANBUS_{name}": value for name, value in env.items()}, await c.outcomes(), await decided()


def measure(env, *arguments):
    print("planbus", *arguments, flush=True)
    subprocess.run([sys.executable, "-c", METER, *PLANBUS, *map(str, arguments)], env=environment(**env), check=True)


def main(folder, count):
    kafka, redis, file = servers.kafka(folder / "kafka"), servers.redis(folder / "redis"), folder / "history.jsonl"
    with servers.running(kafka, redis):
        victims = ["orchestrator", "agent.a", "orchestrator", "audit", "intake"]
        env, _, values = asyncio.run(run_with_kills(kafka, redis, folder / "pack", count, victims, 10))
        print(f"The history topic holds {values} values, repeats included.\n")
        for source in ("sql", "topic"):
            measure(env, "audit", "export", "--from", source, "-o", file)
        measure(env | {"PLANBUS_DATABASE": folder / "rebuilt.sqlite"}, "audit", "rebuild")
    measure(env, "audit", "verify", file, "--key", SIGNER.public_key)
    measure(env, "audit", "replay", file)
    measure(env, "usage")
    measure(env, "audit", "export", "t0", "--from", "sql", "-o", folder / "one.jsonl")
    measure(env, "audit", "verify", folder / "one.jsonl")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]))
