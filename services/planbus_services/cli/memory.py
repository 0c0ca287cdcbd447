"""Commands for what a pack remembers about its users."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec import structs
from typer import Argument, Option, Typer

from planbus.errors import PlanbusError
from planbus_services.cli.options import AsJson, Data, complete, find_system, open_pack
from planbus_services.cli.output import note, print_json, print_table, say

if TYPE_CHECKING:
    from planbus.store import Store

app = Typer(help="What a pack remembers about its users.", no_args_is_help=True)

PackName = Annotated[str, Argument(metavar="PACK", help="The pack's name, or its folder.")]


def _name_of(pack: str) -> str:
    return open_pack(Path(pack), with_code=False).pack.name if Path(pack, "pack.yaml").is_file() else pack


@asynccontextmanager
async def _store_of(pack: str, data: Path | None) -> AsyncIterator[tuple["Store", str]]:
    from planbus.pack.problems import suggest
    from planbus.space import open_space

    name = _name_of(pack)
    async with open_space(find_system(data)) as space:
        await space.catalog.catch_up()
        if name not in space.catalog.current:
            raise PlanbusError(f"this space has no pack {name!r}; {suggest(name, list(space.catalog.current))}")
        yield space.store, name


@app.command("list")
def list_(
    pack: PackName,
    user: Annotated[str | None, Argument(help="[default: every user]")] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """List memories, each user's newest first."""
    import asyncio

    from planbus.memory import Memories, users_with_memories

    async def work() -> list[dict[str, Any]]:
        async with _store_of(pack, data) as (store, name):
            users = await users_with_memories(store, name) if user is None else [user]
            found = await asyncio.gather(*(Memories(store, name, each).list() for each in users))
        return [{"user": each} | structs.asdict(m) for each, many in zip(users, found, strict=True) for m in many]

    rows = complete(work())
    if as_json:
        print_json(rows)
    elif rows:
        lines = ((r["user"], r["id"], datetime.fromtimestamp(r["at"] / 1000, UTC).date(), r["text"]) for r in rows)
        print_table(("user", "id", "saved", "text"), lines)
    else:
        note("nothing is remembered")


@app.command()
def erase(
    pack: PackName,
    user: Annotated[str, Argument(help="The `user` in their tasks' context.")],
    ids: Annotated[list[str] | None, Argument(help="Memories, by ID.")] = None,
    everything: Annotated[bool, Option("--all", help="Erase all of this user's memories.")] = False,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Erase some or all of one user's memories."""
    from planbus.memory import Memories

    if bool(ids) == everything:
        raise PlanbusError("give either the memories' IDs, from `planbus memory list`, or --all")

    async def work() -> int:
        async with _store_of(pack, data) as (store, name):
            memories = Memories(store, name, user)
            if unknown := set(ids or ()) - {memory.id for memory in await memories.list()}:
                raise PlanbusError(f"{user} has no memory {min(unknown)}; `planbus memory list` shows the IDs")
            return await memories.erase(None if everything else ids)

    erased = complete(work())
    if as_json:
        print_json([{"user": user, "erased": erased}])
    else:
        say(f"erased {erased} of {user}'s memories")
