"""A worker of LangGraph with its PostgreSQL checkpointer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg import AsyncConnection
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from bench.peers.langgraph_flows import build
from bench.peers.worker import Build, serve

CONNECTIONS = 4  # A worker is bound by its CPU, and larger pools measure slower.


@asynccontextmanager
async def engine(database: str) -> AsyncIterator[Build]:
    # The settings that the checkpointer gives a connection of its own making.
    settings = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    pool = AsyncConnectionPool[AsyncConnection[DictRow]](database, kwargs=settings, min_size=CONNECTIONS, open=False)
    async with pool:
        checkpointer = AsyncPostgresSaver(pool)
        await checkpointer.setup()
        yield partial(build, checkpointer)


if __name__ == "__main__":
    serve(engine)
