"""An agent's use of its user's memory. Each use is a recorded call. A task with no user has no memory."""

from planbus.errors import PlanbusError
from planbus.knowledge.lookups import encoders_of, recorded
from planbus.knowledge.matcher import Entry, Matcher
from planbus.memory import Memories
from planbus.worker.runs import Run


async def recall(run: Run, user: str, query: str) -> list[str]:
    async def find() -> list[str]:
        settings = run.pack.memory
        texts = {memory.id: memory.text for memory in await Memories(run.host.space.store, run.pack.name, user).list()}
        if not texts:
            return []
        matcher = Matcher(encoders_of(run), settings, [Entry(name, text) for name, text in texts.items()])
        return [texts[match.id] for match in await matcher.search(query, top_k=settings.top_k)]

    return list(await recorded(run, "memory", {"query": query}, find)) if user else []


async def remember(run: Run, user: str, text: str) -> None:
    async def save() -> dict[str, str]:
        if run.pack.rehearsal:
            return {}
        memory = await Memories(run.host.space.store, run.pack.name, user).add(text, run.pack.memory.keep_days)
        return {"id": memory.id}

    if not user:
        raise PlanbusError("this task has no `user` in its context, so there is nobody to remember it for")
    await recorded(run, "memory", {"remember": text}, save)
