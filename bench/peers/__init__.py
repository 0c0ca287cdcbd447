"""LangGraph and DBOS as systems to measure. Only their worker processes import them."""

from functools import partial

from bench.peers.launch import on_postgres, on_sqlite
from bench.system import Launch

WORKER_COUNTS = (1, 2)

PEERS: dict[str, dict[int, Launch]] = {
    "LangGraph": {workers: partial(on_postgres, "langgraph_postgres", workers) for workers in WORKER_COUNTS},
    "DBOS": {workers: partial(on_postgres, "dbos_postgres", workers) for workers in WORKER_COUNTS},
}
"""Each peer by its number of worker processes."""

EMBEDDED_PEER: Launch = partial(on_sqlite, "langgraph_sqlite")
"""One process and one file, like `planbus run`."""
