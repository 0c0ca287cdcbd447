"""The embedded engine inside a test's own event loop."""

import asyncio
import inspect
from contextlib import asynccontextmanager

from planbus.client import Client
from planbus.core import facts
from planbus.core.codec import decode
from planbus.desk import Desk, pick_ticket
from planbus.pack.loading import load_pack
from planbus.settings import Settings
from planbus.trail.database import make_engine
from planbus.trail.reading import Trail
from planbus_services.hosting.embedded import embedded


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.02)


class Engine:
    """Drives a space as its users do, whichever bus it is on."""

    def __init__(self, space):
        self.space, self.client = space, Client(space)
        self.trail = Trail(make_engine(space.settings.database_url), space.settings.space)
        self.desk = Desk(space, self.trail, "tester")

    async def submit(self, *tasks):
        return await self.client.submit([(str(index), task) for index, task in enumerate(tasks)], 0)

    async def wait(self, *task_ids, seconds=90):
        async with asyncio.timeout(seconds):
            await self.client.caught_up("intake")
            return list(self.trail.views(await self.client.wait(self.trail, task_ids)))

    async def run_all(self, tasks):
        await self.submit(*tasks)
        return await self.wait(*(task["task_id"] for task in tasks))

    async def run(self, task):
        return (await self.run_all([task]))[0]

    def view(self, task_id="t"):
        return next(self.trail.views(list(self.trail.find([task_id]).values())), None)

    def history(self, task_id="t"):
        return [decode(record) for record in self.trail.records(self.trail.get(task_id).uid)]

    def calls(self, task_id="t"):
        return [call for entry in self.history(task_id) for call in entry.get("fact", {}).get("calls", ())]

    async def answer(self, kind, task_id="t", subtask=None, **fields):
        task = await self.desk.task(task_id)
        ticket = pick_ticket(task, None, subtask)
        subject = {"subject": ticket.subject} if kind is facts.Approved else {}
        await self.desk.act(task, kind, ticket_id=ticket.ticket_id, **subject, **fields)
        return (await self.wait(task_id))[0]

    async def cancel(self, task_id="t"):
        await self.desk.act(await self.desk.task(task_id), facts.Cancelled)
        return self.view(task_id)

    async def records(self, topic):
        return [record async for records in self.space.bus.read(topic) for record in records]

    async def values(self, topic):
        return [decode(record.value) for record in await self.records(topic)]


@asynccontextmanager
async def engine(pack_folder, **settings):
    async with embedded(Settings(**settings).embedded(pack_folder / "data"), load_pack(pack_folder)) as space:
        yield Engine(space)
