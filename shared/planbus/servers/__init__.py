"""Local Kafka, Redis and PostgreSQL servers, for `planbus up`, the tests and the benchmark.

A server runs in a container where the `docker` extra is installed and an engine answers, and as a native process
otherwise. `PLANBUS_SERVERS=native` forces the second. Either way it keeps its data in the folder it is given, listens
on loopback only, and asks for no password.
"""

from ._kafka import kafka, kafka_cluster
from ._ports import free_port
from ._postgres import postgres
from ._redis import redis
from ._server import Server, ServerError, running

__all__ = ["Server", "ServerError", "free_port", "kafka", "kafka_cluster", "postgres", "redis", "running"]
