"""The SQL store can be dropped and rebuilt, and its migrations give the schema that the code expects."""

import asyncio
import secrets
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, make_url, select, text

from planbus.audit.rebuilding import rebuild
from planbus.core import facts
from planbus.settings import Settings
from planbus.space import open_space
from planbus.trail import migrations
from planbus.trail.database import make_engine, migrate
from planbus.trail.schema import HEAD, metadata
from planbus.trail.writing import decode_heading, store_records
from tests.audit.exports import differences, export, problems
from tests.audit.scenario import KEY
from tests.support.cluster import cluster
from tests.support.inline import cli_json
from tests.support.packs import one_agent, task, write_pack


class Database:
    """One of its own, on a server or in a file."""

    def __init__(self, folder, server=None):
        self._folder, self._server, self._name = folder, server, f"d{secrets.token_hex(4)}"
        self.url = f"sqlite:///{folder / self._name}"
        if server:
            self.url = make_url(server.address).set(database=self._name).render_as_string(hide_password=False)
        self.engine = make_engine(self.url)
        self.drop()

    def drop(self):
        self.engine.dispose()
        for file in self._folder.glob(f"{self._name}*"):
            file.unlink()
        if self._server:
            admin = make_engine(self._server.address)
            with admin.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
                connection.execute(text(f"DROP DATABASE IF EXISTS {self._name} WITH (FORCE)"))
                connection.execute(text(f"CREATE DATABASE {self._name}"))
            admin.dispose()


def content(engine):
    with engine.connect() as connection:
        return {name: sorted(connection.execute(select(table))) for name, table in metadata.tables.items()}


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    made = Database(tmp_path, request.getfixturevalue("postgres") if request.param == "postgres" else None)
    yield made
    made.engine.dispose()


def test_the_migrations_give_the_declared_schema(database):
    migrate(database.engine)
    with database.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == HEAD
        for name, table in metadata.tables.items():
            assert inspect(connection).get_pk_constraint(name)["constrained_columns"] == table.primary_key.c.keys()
    assert ScriptDirectory(str(Path(migrations.__file__).parent)).get_heads() == [HEAD]


async def test_a_dropped_database_is_rebuilt_to_the_same_content(database, kafka, redis, tmp_path):
    pack = write_pack(tmp_path / "pack", one_agent({"call": "agents:agree"}, job={"approval": "always"}))
    async with cluster(kafka.address, redis.address, pack, database=database.url, key=KEY) as c:
        await c.run_all([task(f"t{n}\0é") for n in range(30)] + [task("refused", "unknown")])
        await c.answer(facts.Rejected, "t0\0é")
        await c.cancel("t1\0é")
        c.trail.engine.dispose()
        env = {"PLANBUS_KAFKA": kafka.address, "PLANBUS_DATABASE": database.url, "PLANBUS_KEY": KEY}
        env["PLANBUS_SPACE"] = c.space.settings.space
    before = content(database.engine)
    database.drop()
    assert not inspect(database.engine).get_table_names()
    for _ in range(2):
        done = await asyncio.to_thread(cli_json, "audit", "rebuild", env=env)
        assert done == [{"records": 33, "tasks": 31, "revisions": 1, "skipped": 0}]
        assert content(database.engine) == before
    exported = await asyncio.to_thread(export, "--from", "sql", env=env)
    assert (len(exported), problems(exported), differences(exported)) == (36, [], [])


async def test_a_rebuild_mends_what_a_running_sink_put_into_the_emptied_database(database, data, lines):
    migrate(database.engine)
    store_records(database.engine, "default", [(decode_heading(line), line.decode()) for line in lines[-10:-1]])
    async with open_space(Settings.load(data)) as space:
        await rebuild(space, database.engine)
    assert content(database.engine) == content(make_engine(str(data / "audit.sqlite")))
