"""Makes services by name. Each is imported only when it is asked for, so a process holds its own code alone."""

from collections.abc import Sequence
from dataclasses import replace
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

    if not names and not source.pack.workers:
        raise PlanbusError(f"the pack {source.pack.name} has no agent that needs a process")
    return [SubAgent(host, _that_has(name, host, source), name) for name in names or source.pack.workers]


def _that_has(agent: str, host: Host, source: PackFolder) -> PackFolder:
    """An agent that the folder's `pack.yaml` lacks may be in a revision: an old one, or one from the designer."""
    packs = (source.pack, *reversed(host.space.catalog.revisions.values()))
    found = (pack for pack in packs if pack.name == source.pack.name and agent in pack.agents)
    return replace(source, pack=next(found, source.pack))
