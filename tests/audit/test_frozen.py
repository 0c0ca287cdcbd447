"""What each format wrote still means what it meant. `freeze.py` says how the samples are made."""

import shutil
from typing import get_args

import pytest

from planbus.core.codec import FORMAT, decode, encode, short_hash
from planbus.core.commands import AnyCommand, decode_command
from planbus.core.facts import AnyFact, decode_fact
from planbus.core.fold import Fold
from planbus.core.history import hash_of
from planbus.core.pack import Pack
from planbus.settings import Settings
from planbus.space import open_space
from planbus_services.orchestrator.partition import Partition
from tests.audit import scenario
from tests.audit.exports import differences, export, problems, records
from tests.audit.freeze import FROZEN
from tests.support.inline import cli, cli_json
from tests.support.packs import task, write_pack


@pytest.fixture(params=range(1, FORMAT + 1))
def frozen(request):
    return FROZEN / f"v{request.param}"


def lines_of(file):
    return file.read_bytes().split(b"\n")[:-1]


def facts_of(frozen):
    return [(int(offset), body) for offset, body in (line.split(b" ", 1) for line in lines_of(frozen / "facts.txt"))]


def fold_of(frozen):
    """The fold after all the facts, and its decisions."""
    body = (frozen / "revision.json").read_bytes()
    fold = Fold({short_hash(body): Pack.model_validate_json(body)})
    return fold, [done for offset, fact in facts_of(frozen) if (done := fold.apply(decode_fact(fact), fact, offset))]


def test_the_samples_have_every_kind_of_fact_and_command_and_each_carries_its_version():
    latest = FROZEN / f"v{FORMAT}"
    facts = [decode_fact(body) for _, body in facts_of(latest)]
    commands = [decode_command(line) for line in lines_of(latest / "commands.jsonl")]
    assert set(map(type, facts)) == set(get_args(AnyFact))
    assert set(map(type, commands)) == set(get_args(AnyCommand))
    history = records(lines_of(latest / "history.jsonl")).values()
    snapshot = decode((latest / "snapshot.json").read_bytes())
    assert {item.v for item in facts + commands} | {r["v"] for r in history} | {int(snapshot["v"])} == {FORMAT}


def test_the_facts_fold_to_the_same_history_and_commands(frozen):
    _, decisions = fold_of(frozen)
    history = records(lines_of(frozen / "history.jsonl")).values()
    assert [hash_of(record) for done in decisions for record in done.history] == [r["hash"] for r in history]
    commands = lines_of(frozen / "commands.jsonl")
    assert sorted(order.body for done in decisions for order in done.decision.orders) == sorted(commands)
    assert [decode(encode(decode_command(command))) for command in commands] == list(map(decode, commands))


def test_the_export_verifies_and_replays(frozen):
    lines = lines_of(frozen / "history.jsonl")
    assert (problems(lines), differences(lines)) == ([], [])


async def test_the_snapshot_loads_as_the_state_that_the_facts_fold_to(frozen, tmp_path):
    fold, _ = fold_of(frozen)
    row = decode((frozen / "snapshot.json").read_bytes())
    async with open_space(Settings().embedded(tmp_path)) as space:
        space.catalog.revisions.update(fold.revisions)
        await space.store.write("snapshot:0", row, 60)
        loaded = (await Partition.load(space, 0, int(row["offset"]))).fold
    assert loaded.tasks.keys() == {"waiting", "paused", "torn"}
    assert decode(encode(loaded.tasks)) == decode(encode(fold.tasks))
    assert (loaded.progress.decided, loaded.progress.passed) == (fold.progress.decided, fold.progress.passed)


def test_both_sqlite_files_are_read_and_a_run_goes_on_in_them(frozen, tmp_path):
    """The open tasks may have passed their deadline by now, so nothing here depends on how they end."""
    data = shutil.copytree(frozen, tmp_path / "data")
    (data / "key").write_text(scenario.KEY)
    before = lines_of(frozen / "history.jsonl")[1:-1]
    for source in ("topic", "sql"):
        assert export("--data", data, "--from", source)[1:-1] == before
    assert cli_json("show", "resolved", "--data", data)[0]["conclusion"] == "seller"
    pack = write_pack(tmp_path / "pack", scenario.pack("http://127.0.0.1:1"), scenario.CODE)
    (tmp_path / "task.json").write_bytes(encode(task("later", "split", card="1")))
    assert "WAITING_APPROVAL" in cli("run", pack, tmp_path / "task.json", "--data", data).stdout
    after = export("--data", data, "--from", "sql")
    assert set(before) < set(after)
    assert (problems(after), differences(after)) == ([], [])
