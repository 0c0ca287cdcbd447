"""Commands that get history out of a system, and back into its database."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from planbus.errors import PlanbusError
from planbus_services.cli import verdicts
from planbus_services.cli.options import AsJson, Data, complete, find_system, open_trail
from planbus_services.cli.output import note, print_json, say
from planbus_services.cli.periods import Since, Until, read_period

if TYPE_CHECKING:
    from planbus.audit.exporting import Export
    from planbus.audit.rebuilding import Rebuilt
    from planbus.settings import Settings
    from planbus.signing import Signer

app = Typer(help="Export, verify and replay history.", no_args_is_help=True)


class Source(StrEnum):
    TOPIC = "topic"
    SQL = "sql"


@app.command()
def export(
    task_id: Annotated[str | None, Argument(metavar="[ID]", help="One task. [default: all]")] = None,
    agent: Annotated[str | None, Option(help="The tasks in which this agent got a command.")] = None,
    since: Since = None,
    until: Until = None,
    source: Annotated[Source | None, Option("--from", help="[default: the topic, where there is a bus]")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="In place of standard output.")
    ] = None,
    data: Data = None,
    as_json: AsJson = False,
) -> None:
    """Print whole tasks' history as JSON Lines, with the revisions that they ran on."""
    from planbus.audit.exporting import Export
    from planbus.audit.lines import Selection
    from planbus.settings import EMBEDDED_FILE, Settings

    wanted, settings = Selection(task_id, agent, *read_period(since, until)), Settings.load(data)
    has_bus = settings.kafka or (not settings.database and (settings.data / EMBEDDED_FILE).exists())
    from_topic = source is Source.TOPIC or (source is None and has_bus)
    with closing(Export(settings.space, "topic" if from_topic else "sql", wanted)) as gathered:
        if from_topic:
            revisions = complete(_gather(find_system(data), gathered))
        else:
            trail = open_trail(settings)
            gathered.add(trail.scan(wanted))
            revisions = trail.revision_bodies()
        with _writing(output) as file:
            done = gathered.write(file, revisions, _sealer(settings))
    if output and as_json:
        print_json([done])
    note(f"Exported {done.records} records of {done.tasks} tasks. Digest: {done.digest}")
    if done.skipped:
        note(f"Left out {done.skipped} values that are not history records.")
    if not done.sealed:
        note("There is no key here to seal it with. Keep the digest, and give it to `planbus audit verify --digest`.")


async def _gather(settings: "Settings", gathered: "Export") -> dict[str, bytes]:
    from planbus.audit.topics import published_history, published_revisions
    from planbus.space import open_space

    async with open_space(settings) as space:
        async for records in published_history(space):
            gathered.add(records)
        return await published_revisions(space)


def _sealer(settings: "Settings") -> "Signer | None":
    from planbus.signing import Signer

    try:
        return Signer(settings.keys()[0])
    except (PlanbusError, PermissionError):
        return None  # an auditor may read the topic without holding the key


@contextmanager
def _writing(path: Path | None) -> Iterator[IO[bytes]]:
    """A file is for its owner alone, since it holds sensitive fields, and appears only once it is whole."""
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists() and not path.is_file():
        raise PlanbusError(f"{path} is not a plain file; leave out --output to write to standard output")
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.touch(0o600)
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise PlanbusError(f"{path}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


@app.command()
def key(data: Data = None, as_json: AsJson = False) -> None:
    """Print the public half of the key that signs history, then those of any older keys."""
    keys = verdicts.public_keys(data)
    if as_json:
        print_json({"public_key": public, "signs": index == 0} for index, public in enumerate(keys))
    else:
        say(",".join(keys))


app.command()(verdicts.verify)
app.command()(verdicts.replay)


@app.command()
def rebuild(data: Data = None, as_json: AsJson = False) -> None:
    """Refill an empty database from the topics. Records that it already holds stay as they are."""
    from planbus.audit import rebuilding
    from planbus.space import open_space
    from planbus.trail.database import OUTAGES, make_engine, migrate

    settings = find_system(data)
    if settings.kafka and not settings.database and not settings.data.is_dir():
        raise PlanbusError("name the database to fill: set PLANBUS_DATABASE")
    engine = make_engine(settings.database_url)

    async def work() -> "Rebuilt":
        async with open_space(settings) as space:
            return await rebuilding.rebuild(space, engine)

    try:
        migrate(engine)
        done = complete(work())
    except OUTAGES as error:
        raise PlanbusError(f"cannot write to the database ({str(error.orig).splitlines()[0]})") from None
    finally:
        engine.dispose()
    if as_json:
        print_json([done])
    else:
        say(f"The database holds {done.records} records of {done.tasks} tasks, and {done.revisions} revisions.")
    if done.skipped:
        note(f"Left out {done.skipped} values that are not history records.")
