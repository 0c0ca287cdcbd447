"""The arguments that commands share, and how a command reaches a system."""

from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

from planbus.errors import PlanbusError
from planbus_services.cli.output import prints_aside

if TYPE_CHECKING:
    from planbus.pack.loading import PackFolder
    from planbus.settings import Settings
    from planbus.trail.reading import Trail

T = TypeVar("T")

PackPath = Annotated[Path, Argument(metavar="PACK", help="The pack's folder, or the name of a bundled pack.")]
TaskId = Annotated[str, Argument(metavar="ID", help="The task's ID.")]
Data = Annotated[Path | None, Option(metavar="DIR", help="The folder of an earlier `run` or a live `up`.")]
AsJson = Annotated[bool, Option("--json", help="Print only JSON, one object a line.")]

PATIENCE_SECONDS = 10


def find_system(data: Path | None) -> "Settings":
    from planbus.settings import EMBEDDED_FILE, Settings

    settings = Settings.load(data)
    if not settings.kafka and not (settings.data / EMBEDDED_FILE).exists():
        raise PlanbusError(
            f"no system is running in {settings.data}: name the folder of a `run` or a live `up` with --data, "
            "or set PLANBUS_KAFKA, PLANBUS_REDIS and PLANBUS_DATABASE"
        )
    return settings


def open_trail(settings: "Settings") -> "Trail":
    from planbus.trail.database import OUTAGES, make_engine, migrate
    from planbus.trail.reading import Trail

    if not settings.database and not (settings.data / "audit.sqlite").exists():
        raise PlanbusError(
            f"no history in {settings.data}: name the system's folder with --data, or set PLANBUS_DATABASE"
        )
    engine = make_engine(settings.database_url)
    try:
        migrate(engine)
    except OUTAGES as error:
        raise PlanbusError(f"cannot reach the database ({str(error.orig).splitlines()[0]})") from None
    return Trail(engine, settings.space)


def open_pack(path: Path, *, with_code: bool = True) -> "PackFolder":
    from planbus.pack.loading import load_pack
    from planbus_packs import bundled

    with prints_aside():
        return load_pack(path if path.exists() else bundled().get(str(path), path), with_code=with_code)


def complete(work: Coroutine[Any, Any, T]) -> T:
    """Run a command's work. Unlike a service, it gives up on a server that stays away."""
    from planbus.outages import patience
    from planbus_services.hosting import run_loop

    before = patience.set(PATIENCE_SECONDS)
    try:
        return run_loop(work)
    finally:
        patience.reset(before)
