"""A worker of LangGraph with its SQLite checkpointer."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from bench.peers.langgraph_flows import build
from bench.peers.worker import Build, serve


@asynccontextmanager
async def engine(database: str) -> AsyncIterator[Build]:
    async with AsyncSqliteSaver.from_conn_string(database) as checkpointer:
        await checkpointer.setup()
        # The checkpointer turns on the write-ahead log. With that, this survives a killed process and skips the fsync.
        await checkpointer.conn.execute("PRAGMA synchronous=NORMAL")
        yield partial(build, checkpointer)


if __name__ == "__main__":
    serve(engine)
