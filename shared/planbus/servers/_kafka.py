"""Apache Kafka, where each node is both a broker and a controller."""

import shlex
import shutil
import subprocess
from functools import partial
from pathlib import Path

from ._container import MOUNT, ContainerServer, use_containers
from ._kafka_jars import VERSION, jars
from ._kafka_probe import OFFSETS_PARTITIONS, is_ready
from ._native import NativeServer, spawn, succeeds
from ._ports import HOST, port_for
from ._programs import find
from ._server import Server, Spec

IMAGE = f"apache/kafka:{VERSION}"

# Any ID will do, as long as the nodes agree on it from one run to the next.
_CLUSTER_ID = "cGxhbmJ1cy1sb2NhbC0wMQ"
_CONFIG = "server.properties"
_JVM = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",  # On two cores, a concurrent collector's threads only compete with the clients.
    "-XX:-UsePerfData",  # A killed JVM would leave its file of counters behind.
    "-XX:+ExitOnOutOfMemoryError",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd HH:mm:ss.SSS",
]
# The optimising compiler saves a busy broker some 40% of its CPU, but only after 20 s in which it doubles it. That pays
# for a single broker. It does not for the formatter, or for a cluster whose nodes would all compile at once.
_QUICK_COMPILER = "-XX:TieredStopAtLevel=1"


def kafka(folder: Path) -> Server:
    """A single broker at `127.0.0.1:PORT`, not yet started. It creates no topic unless it is asked to."""
    spec = _spec(folder)
    if use_containers():
        return _KafkaContainer(spec)
    return _NativeKafka(spec, _settings(1, [spec]))


def kafka_cluster(folder: Path, nodes: int = 3) -> list[Server]:
    """Native brokers, all voters, not yet started. None is ready before all are up, so boot them with `running`."""
    if nodes < 1:
        raise ValueError(f"A cluster needs at least one node, not {nodes}")
    specs = [_spec(folder / f"node-{node}") for node in range(1, nodes + 1)]
    return [_NativeKafka(spec, _settings(node, specs), _QUICK_COMPILER) for node, spec in enumerate(specs, 1)]


def _spec(folder: Path) -> Spec:
    folder = folder.resolve()
    port, controller = port_for(folder, "broker"), port_for(folder, "controller")
    return Spec("Kafka", folder, f"{HOST}:{port}", [port, controller], partial(is_ready, port))


def _settings(node: int, cluster: list[Spec], bind: str = HOST) -> dict[str, object]:
    port, controller = cluster[node - 1].ports
    replicas, in_sync = min(3, len(cluster)), min(2, len(cluster))
    settings: dict[str, object] = {
        "process.roles": "broker,controller",
        "node.id": node,
        "controller.quorum.voters": ",".join(f"{n}@{HOST}:{spec.ports[1]}" for n, spec in enumerate(cluster, 1)),
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{bind}:{port},CONTROLLER://{HOST}:{controller}",
        "advertised.listeners": f"PLAINTEXT://{HOST}:{port}",
        "log.dirs": "data",
        "auto.create.topics.enable": "false",
        "group.initial.rebalance.delay.ms": 0,
        "default.replication.factor": replicas,
        "min.insync.replicas": in_sync,
        "offsets.topic.num.partitions": OFFSETS_PARTITIONS,
        "offsets.topic.replication.factor": replicas,
        "transaction.state.log.replication.factor": replicas,
        "transaction.state.log.min.isr": in_sync,
    }
    if len(cluster) == 1:
        # A killed broker cannot register again until its old session has expired, which by default takes 9 s.
        settings |= {"broker.session.timeout.ms": 3000, "broker.heartbeat.interval.ms": 500}
    return settings


def _write_config(folder: Path, settings: dict[str, object]) -> None:
    (folder / _CONFIG).write_text("".join(f"{name}={value}\n" for name, value in settings.items()))


def _commands(java: str, libs: Path, *flags: str) -> tuple[list[str], list[str]]:
    """The commands that format the data folder and serve it. Both run in the server's folder."""
    jvm = [java, *_JVM, *flags, "-cp", f"{libs}/*"]
    formatter = ["kafka.tools.StorageTool", "format", "--ignore-formatted", "-t", _CLUSTER_ID, "-c", _CONFIG]
    return [*jvm, _QUICK_COMPILER, *formatter], [*jvm, "kafka.Kafka", _CONFIG]


class _NativeKafka(NativeServer):
    def __init__(self, spec: Spec, settings: dict[str, object], *flags: str) -> None:
        super().__init__(spec)
        self._flags = flags
        self._settings = settings

    def _run(self) -> subprocess.Popen[bytes]:
        folder = self._spec.folder
        format_data, serve = _commands(find("java"), jars(), *self._flags)
        if not (folder / "data").exists():
            draft = folder / "data.new"  # So that an interrupted format is not taken for a finished one.
            shutil.rmtree(draft, ignore_errors=True)
            _write_config(folder, self._settings | {"log.dirs": draft.name})
            if not succeeds(spawn(format_data, self.log)):
                raise self._failure("could not format its data folder (it needs Java 17 or later)")
            draft.rename(folder / "data")
        _write_config(folder, self._settings)
        return spawn(serve, self.log)


class _KafkaContainer(ContainerServer):
    """Runs the image's jars directly, because its start script works only as the image's own user."""

    def __init__(self, spec: Spec) -> None:
        format_data, serve = map(shlex.join, _commands("java", Path("/opt/kafka/libs")))
        super().__init__(spec, IMAGE, ["sh", "-c", f"cd {MOUNT} && {format_data} && exec {serve}"], spec.folder)

    def _spawn(self) -> None:
        _write_config(self._spec.folder, _settings(1, [self._spec], bind="0.0.0.0"))
        super()._spawn()
