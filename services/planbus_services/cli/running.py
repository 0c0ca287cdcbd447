"""Commands that run tasks and services."""

import logging
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from planbus.errors import PlanbusError
from planbus_services.cli.console import open_editable
from planbus_services.cli.looking import Reveal
from planbus_services.cli.options import AsJson, Data, PackPath, complete, find_system, open_pack, open_trail
from planbus_services.cli.output import complain, note, print_json, print_table, prints_aside, progress_bar, say

if TYPE_CHECKING:
    from planbus.client import Submitted
    from planbus.pack.loading import PackFolder
    from planbus.trail.reading import Listed, Trail

FILE_HELP = "Tasks as JSON Lines, a JSON array or one JSON object. - is standard input."
Folder = Annotated[Path | None, Option(metavar="DIR", help="Where to keep its state. Use it again to resume.")]


def demo(
    name: Annotated[str, Argument(help="A bundled pack.")] = "disputes",
    list_: Annotated[bool, Option("--list", help="Name the bundled packs.")] = False,
    with_model: Annotated[bool, Option("--with-model", help="Run the samples that call a model.")] = False,
    full: Annotated[bool, Option("--full", help="Show each sample's whole plan.")] = False,
    data: Annotated[Path | None, Option(metavar="DIR", help="Keep its state, to look at tasks or answer them.")] = None,
    as_json: AsJson = False,
) -> None:
    """Run a bundled pack on its sample tasks. It needs no server, model or key."""
    from planbus.text import read_json_values
    from planbus_packs import bundled, find
    from planbus_services.cli.tours import Tour, require_models
    from planbus_services.cli.trees import print_tasks

    if list_:
        rows = [(known, open_pack(folder, with_code=False).pack.description) for known, folder in bundled().items()]
        if as_json:
            print_json({"name": known, "description": description} for known, description in rows)
        else:
            print_table(("pack", "description"), rows)
        return
    source = open_pack(find(name))
    if with_model:
        require_models(source.pack, "or leave out --with-model")
    tour = Tour(source)
    samples = read_json_values(source.folder / ("model_samples.jsonl" if with_model else "samples.jsonl"))
    with tempfile.TemporaryDirectory(prefix="planbus-") as scratch:
        submitted, listed, trail = run_embedded(source, samples, data or Path(scratch))
        if as_json or full:
            print_tasks(trail, listed, as_json=as_json, data=data)
        else:
            tour.show(trail, listed, [task for _, task in samples], data)
    sys.stdout.flush()
    note(tour.closing(listed, data, with_model=with_model))
    _report(submitted)


def run(
    pack: PackPath,
    file: Annotated[Path | None, Argument(help=f"{FILE_HELP} Leave it out to resume the open tasks.")] = None,
    data: Folder = None,
    as_json: AsJson = False,
    reveal: Reveal = False,
) -> None:
    """Run tasks in this process, until each has ended or waits for a person."""
    from planbus.core.states import ENDED
    from planbus.settings import Settings
    from planbus.text import read_json_values
    from planbus_services.cli.trees import print_tasks

    if file is None and data is None:
        raise PlanbusError("name a file of tasks, or a folder to resume with --data")
    source, tasks = open_pack(pack), read_json_values(file) if file else []
    if file and not tasks:
        raise PlanbusError(f"{file} holds no tasks")
    folder, is_open = data or Path(tempfile.mkdtemp(prefix="planbus-")), True
    # `kb add` with no --data stores there. A link, so that resuming from this folder finds it too.
    if data is None and (added := Path(Settings.from_environment().knowledge_location)).is_dir():
        (folder / "knowledge").symlink_to(added.resolve())
    try:
        submitted, listed, trail = run_embedded(source, tasks, folder)
        is_open = any(item.state not in ENDED for item in listed)
        print_tasks(trail, listed, as_json=as_json, data=folder, reveal=reveal)
    finally:
        sys.stdout.flush()
        if is_open and (folder / "bus.sqlite").exists():
            note(f"To go on: planbus run {shlex.quote(str(pack))} --data {shlex.quote(str(folder))}")
        elif data is None:
            shutil.rmtree(folder)
    _report(submitted)


def run_embedded(
    source: "PackFolder", tasks: list[tuple[str, Any]], data: Path
) -> "tuple[Submitted, list[Listed], Trail]":
    """Run these tasks or, given none, the folder's open ones."""
    from planbus.client import Client
    from planbus.core.states import ENDED
    from planbus.settings import Settings
    from planbus_services.hosting.embedded import embedded

    if (data / "logs").is_dir() and not (data / "bus.sqlite").exists() and (data / "audit.sqlite").exists():
        raise PlanbusError(f"{data} belongs to `planbus up`; use `planbus submit`, or name another folder")
    settings = Settings.from_environment().embedded(data)

    async def work() -> "tuple[Submitted, list[Listed], Trail]":
        async with embedded(settings, source) as space:
            client, trail = Client(space), open_trail(settings)
            with progress_bar(len(tasks) or None) as progress:
                submitted = await client.submit(tasks)
                task_ids = list(submitted.task_ids.values())
                if not tasks:
                    await client.caught_up("orchestrator", "audit")
                    task_ids = [item.task_id for item in reversed(trail.latest()) if item.state not in ENDED]
                return submitted, await client.wait(trail, task_ids, progress), trail

    with prints_aside():
        return complete(work())


def submit(
    file: Annotated[Path, Argument(help=FILE_HELP)],
    wait: Annotated[bool, Option("--wait", help="Wait until each has ended or waits for a person.")] = False,
    data: Data = None,
    as_json: AsJson = False,
    reveal: Reveal = False,
) -> None:
    """Publish tasks to a running system."""
    from planbus.client import Client
    from planbus.text import read_json_values
    from planbus_services.cli.trees import print_tasks
    from planbus_services.hosting.embedded import attended

    settings, tasks = find_system(data), read_json_values(file)
    if not tasks:
        raise PlanbusError(f"{file} holds no tasks")
    trail = open_trail(settings) if wait else None

    async def work() -> "tuple[Submitted, list[Listed]]":
        async with attended(settings) as (space, has_workers):
            if wait and not has_workers:
                raise PlanbusError(f"nothing is running in {settings.data}; use `planbus run`")
            client = Client(space)
            with progress_bar(len(tasks)) as progress:
                submitted = await client.submit(tasks, None if wait else 5)
                return submitted, await client.wait(trail, list(submitted.task_ids.values()), progress) if trail else []

    submitted, listed = complete(work())
    sent = [task_id for place, task_id in submitted.task_ids.items() if place not in submitted.refused]
    if trail:
        print_tasks(trail, listed, as_json=as_json, data=data, reveal=reveal)
    elif as_json:
        print_json({"task_id": task_id} for task_id in sent)
    else:
        say(f"Submitted {len(sent)} of {len(tasks)}." + ("" if submitted.taken_in else " Intake has not read all yet."))
    _report(submitted)


def _report(submitted: "Submitted") -> None:
    for place, reason in submitted.refused.items():
        complain(f"{place}: {reason}")
    if submitted.refused:
        raise Exit(1)


def up(
    packs: Annotated[list[Path], Argument(metavar="PACK...", help="The packs to apply and serve.")],
    data: Annotated[Path | None, Option(metavar="DIR", help="Where to keep its state. [default: .planbus]")] = None,
    replicas: Annotated[list[str] | None, Option(metavar="NAME=N", help="Such as agent.logistics=4.")] = None,
    as_json: AsJson = False,
) -> None:
    """Start local Kafka and Redis unless they are configured, and every service as its own process."""
    from planbus import backend
    from planbus.servers import ServerError
    from planbus.settings import Settings
    from planbus_services.hosting.supervisor import Supervisor

    counts = {name: count for name, _, count in (item.rpartition("=") for item in replicas or ())}
    if not all(count.isdecimal() for count in counts.values()):
        raise PlanbusError("--replicas takes NAME=N, such as agent.logistics=4")
    settings = Settings.from_environment()
    settings.data = data or settings.data
    sources = open_editable(packs, settings)
    os.environ[backend.VARIABLE] = str(backend.backends_in(settings.data).resolve())  # agents are not told the folder

    def ready(state: dict[str, Any]) -> None:
        if as_json:
            print_json([state])
        else:
            count = sum(map(len, state["processes"].values()))
            say(f"Ready: {count} services, Kafka at {state['kafka']}, logs in {settings.data / 'logs'}. Ctrl-C stops.")
            if state["gateway"]:
                say(f"The console: {state['link']}")
            sys.stdout.flush()

    note("Starting...")
    try:
        complete(Supervisor(settings, sources, {name: int(count) for name, count in counts.items()}).run(ready))
    except ServerError as error:
        raise PlanbusError(str(error)) from None


def serve(
    service: Annotated[
        str, Argument(help="intake, orchestrator, planner, validator, summarizer, audit, gateway or agent.")
    ],
    pack: Annotated[Path | None, Option(help="For `agent`: the pack's folder.")] = None,
    agent: Annotated[list[str] | None, Option(help="For `agent`: which to run. [default: all]")] = None,
    data: Data = None,
) -> None:
    """Run one service. SIGTERM drains it."""
    from planbus_services.hosting import run_loop, serving
    from planbus_services.hosting.services import CORE, ROLES

    if service.startswith("agent."):
        service, agent = "agent", [service.removeprefix("agent.")]
    if service not in (known := (*CORE, *ROLES, "gateway", "agent")):
        raise PlanbusError(f"there is no service {service!r}; choose from: {', '.join(known)}")
    if service == "agent" and pack is None:
        raise PlanbusError("an agent needs its pack's folder: add --pack")
    settings = find_system(data)
    if not settings.kafka:
        raise PlanbusError("services on their own need Kafka: set PLANBUS_KAFKA and PLANBUS_REDIS, or use `planbus up`")
    source = open_pack(pack, with_code=False) if pack and service == "agent" else None
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", force=True)
    logging.getLogger("planbus").setLevel(logging.INFO)
    run_loop(serving.serve(settings, service, source, agent or ()))
