import asyncio

import pytest

from planbus import memory
from planbus.errors import PlanbusError
from planbus.memory import Memories, users_with_memories
from planbus.settings import Settings
from planbus.space import open_space
from planbus.testing import ModelServer, ToolCall
from tests.assistant.support import TALKER, desk, turn
from tests.support.commands import planbus, planbus_json
from tests.support.engine import engine
from tests.support.packs import step


def remembering(request):
    message = request.input["data"]["message"]
    return (
        ToolCall("remember", {"text": message}) if message.startswith("I ") and not request.tool_replies else "Noted."
    )


async def test_a_memory_is_one_users_is_recalled_by_relevance_and_can_be_listed_and_erased(tmp_path):
    data = ("--data", tmp_path / "data")
    with ModelServer(remembering) as server:
        pack = desk(tmp_path, TALKER | {"memory": "write"}, server)

        async def told(e, user):
            await e.run(turn("Where should my parcels go?", f"q{len(server.requests)}", user))
            return server.requests[-1].input.get("about_the_user")

        async with engine(pack) as e:
            await e.run_all([turn("I want parcels left at the door", "1"), turn("I pay by card", "2")])
            assert (await told(e, "ann"), await told(e, "bob")) == (["I want parcels left at the door"], None)

        listed = {row["text"]: row for row in planbus_json("memory", "list", pack, *data)}
        assert [row["user"] for row in listed.values()] == ["ann", "ann"]
        door = listed["I want parcels left at the door"]["id"]
        assert "bob has no memory" in planbus("memory", "erase", "test", "bob", door, *data, status=1).stderr
        assert planbus_json("memory", "erase", "test", "ann", door, *data) == [{"user": "ann", "erased": 1}]
        async with engine(pack) as e:
            assert await told(e, "ann") is None
            assert [kept.text for kept in await Memories(e.space.store, "test", "ann").list()] == ["I pay by card"]


async def test_an_agent_needs_the_right_to_write_and_no_plan_picks_the_user(tmp_path):
    code = "async def a(step):\n    await step.remember('likes tea')"
    reader = {"call": "agents:a", "fields": ["user"], "memory": "read"}
    async with engine(desk(tmp_path, reader, code=code)) as e:
        assert "may not write memory" in (await e.run(turn("Hello")))["reason"]
    with pytest.raises(PlanbusError, match="sets 'user' in input_data"):
        async with engine(desk(tmp_path, reader, code=code, job={"playbook": [step("a", input_data={"user": "bob"})]})):
            pass


async def test_memories_stay_in_their_space_expire_and_are_bounded(tmp_path, redis, kafka, monkeypatch):
    monkeypatch.setattr(memory, "MOST_MEMORIES", 3)
    clock = iter(range(memory.now_ms(), 2**62, 1000))
    monkeypatch.setattr(memory, "now_ms", lambda: next(clock))
    here, there = (
        Settings(kafka=kafka.address, redis=redis.address, space=name, data=tmp_path) for name in ("m1", "m2")
    )
    async with open_space(here) as space, open_space(there) as other:
        anns = Memories(space.store, "desk", "ann")
        for text in ("one", "two", "TWO", "three", "four"):
            await anns.add(text, 1)
        await Memories(space.store, "desk", "bob").add("fleeting", 1e-9)
        assert [kept.text for kept in await anns.list()] == ["four", "three", "TWO"]
        assert await asyncio.gather(*(users_with_memories(s.store, "desk") for s in (space, other))) == [["ann"], []]
        assert await Memories(other.store, "desk", "ann").list() == []
        assert (await anns.erase(), await users_with_memories(space.store, "desk")) == (3, [])
