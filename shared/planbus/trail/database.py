"""Opens the SQL store, and brings its schema up to date."""

from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, InterfaceError, OperationalError

from planbus.errors import PlanbusError
from planbus.extras import extra
from planbus.trail.schema import HEAD

OUTAGES = (OperationalError, InterfaceError)


def make_engine(address: str) -> Engine:
    try:
        url = make_url(address if "://" in address else f"sqlite:///{address}")
    except ArgumentError:
        url = make_url("unknown://")
    if url.drivername in ("postgres", "postgresql"):
        with extra("postgres", "PostgreSQL"):
            return create_engine(url.set(drivername="postgresql+psycopg"), connect_args={"connect_timeout": 5})
    if url.drivername != "sqlite":
        raise PlanbusError("PLANBUS_DATABASE must be a postgresql:// or sqlite:/// URL")
    Path(url.database or "").parent.mkdir(parents=True, exist_ok=True)
    engine = create_engine(url, connect_args={"timeout": 30})
    event.listen(engine, "connect", _tune_sqlite)
    return engine


def _tune_sqlite(connection: Any, _: Any) -> None:
    connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA cache_size = -16000;")


def migrate(engine: Engine) -> None:
    with engine.begin() as connection:
        if _version(connection) == HEAD:
            return
        # Several services may start at once, and only one may migrate.
        connection.execute(text("BEGIN IMMEDIATE" if engine.name == "sqlite" else "SELECT pg_advisory_xact_lock(7526)"))
        from alembic import command, config, util  # slow to import, and seldom needed

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        try:
            command.upgrade(settings, "head")
        except util.CommandError as error:
            raise PlanbusError(f"the database was written by a later planbus: {error}") from None


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]


def as_column(value: str) -> str:
    """PostgreSQL's text cannot hold NUL, and a task ID may. This escape keeps different IDs different."""
    return value.replace("\ufffd", "\ufffd\ufffd").replace("\0", "\ufffd0")


def from_column(value: str) -> str:
    return "\ufffd".join(part.replace("\ufffd0", "\0") for part in value.split("\ufffd\ufffd"))
