"""Makes services by name. Each is imported only when it is asked for, so a process holds its own code alone."""

from collections.abc import Sequence
from importlib import import_module

from planbus.errors import PlanbusError
from planbus.pack.loading import PackFolder
from planbus.service import Service
from planbus.space import Space
from planbus.worker.host import Host

CORE = ("intake", "orchestrator", "audit")
ROLES = ("planner", "validator", "summarizer")


def core_service(name: str, space: Space) -> Service:
    service: Service = getattr(import_module(f"planbus_services.{name}"), name.title())(space)
    return service


def role_worker(name: str, host: Host) -> Service:
    service: Service = getattr(import_module(f"planbus_services.{name}"), name.title())(host)
    return service


def agent_workers(host: Host, source: PackFolder, names: Sequence[str] = ()) -> list[Service]:
    from planbus_services.agent import SubAgent

    if not names and not source.pack.agents:
        raise PlanbusError(f"the pack {source.pack.name} has no agents")
    return [SubAgent(host, source, name) for name in names or source.pack.agents]
