"""The audit commands, as an auditor uses them."""

import asyncio
import re
import shlex
import shutil
from pathlib import Path

import pytest

from planbus.core.codec import decode
from planbus.core.views import iso_time
from planbus.errors import PlanbusError
from planbus.settings import Settings
from planbus.space import open_space
from tests.audit.exports import SIGNER, export, problems, records, save, verdict
from tests.audit.scenario import CARD
from tests.support.commands import planbus
from tests.support.inline import cli, cli_json


def task_ids(lines):
    return {record["task_id"] for record in records(lines).values()}


def test_an_auditor_goes_from_topic_to_verdict_with_the_public_key_alone(data, tmp_path):
    key, file = cli("audit", "key", "--data", data).stdout.strip(), tmp_path / "history.jsonl"
    (done,) = cli_json("audit", "export", "--data", data, "--output", file)
    assert (key, done["tasks"], file.stat().st_mode & 0o777) == (SIGNER.public_key, 13, 0o600)
    told = planbus("audit", "verify", "-", "--key", key, stdin=file.read_text()).stdout
    assert told.startswith(f"VERIFIED: {done['records']} records of 13 tasks, 3 of them open")
    assert "cannot prove" in told
    assert cli_json("audit", "replay", file) == [
        {"identical": True, "records": done["records"], "tasks": 13, "differences": 0}
    ]
    assert "NOT VERIFIED" in cli("audit", "verify", file, "--key", "ab" * 32, status=1).stdout
    (tmp_path / "keys").write_text(f"{'ab' * 32},{key}\n")
    cli("audit", "verify", file, "--key", tmp_path / "keys")


def test_the_commands_in_the_docs_run_as_written(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "auditing.md").read_text()
    monkeypatch.chdir(tmp_path)
    printed = ""
    for command, file in re.findall(r"^planbus ([^>#\n]+)(?:> (\S+))?", page, re.MULTILINE):
        printed += (output := cli(*shlex.split(command)).stdout)
        if file:
            Path(file).write_text(output)
    assert re.findall("^(VERIFIED|IDENTICAL)", printed, re.MULTILINE) == ["VERIFIED", "IDENTICAL", "IDENTICAL"]


def test_a_problem_is_named_by_line_task_and_record_and_fails_both_commands(data, lines, tmp_path):
    index = max(records(lines, "resolved"))
    file = save(tmp_path / "f", [*lines[:index], lines[index].replace(b"SUCCEEDED", b"FAILED"), *lines[index + 1 :]])
    place = f"line {index + 1}, task 'resolved', record {decode(lines[index])['seq']}"
    assert cli("audit", "verify", file, "--data", data, status=1).stdout.startswith(f"{place}: changed")
    assert cli("audit", "replay", file, status=1).stdout.startswith(f"{place}: differs")
    assert cli_json("audit", "verify", file, "--data", data, status=1)[-1]["verified"] is False


def test_the_topic_and_the_database_give_the_same_records(data, lines):
    assert export("--data", data, "--from", "sql")[1:-1] == list(lines[1:-1])


@pytest.mark.parametrize("source", ["topic", "sql"])
def test_a_selection_holds_whole_tasks_with_their_revision_and_verifies(data, lines, source):
    def select(*options):
        selected = export("--data", data, "--from", source, *options)
        assert problems(selected) == []
        assert "it is a selection" in verdict(selected).cannot_prove[0]
        return selected

    assert select("paid")[1:-1] == [lines[1], *(lines[index] for index in records(lines, "paid"))]
    assert task_ids(select("--agent", "dissent")) == {"resolved", "torn"}
    retried = iso_time(next(iter(records(lines, "failed-retry-1").values()))["at"])
    assert task_ids(select("--since", retried)) == {"failed-retry-1"}
    assert task_ids(select("--until", retried, "--since", "1d")) == task_ids(lines) - {"failed-retry-1"}
    assert len(select("--until", "2001-01-01")) == 2
    with pytest.raises(PlanbusError, match="there is no task 'nobody'"):
        select("nobody")


def test_an_export_made_without_the_key_verifies_by_its_digest(data, tmp_path):
    file, key = tmp_path / "f", SIGNER.public_key
    env = {"PLANBUS_DATABASE": str(data / "audit.sqlite"), "PLANBUS_DATA": str(tmp_path)}
    (done,) = cli_json("audit", "export", "-o", file, env=env)
    assert "has no seal" in cli("audit", "verify", file, "--key", key, status=1).stdout
    assert "no seal" not in cli("audit", "verify", file, "--key", key, "--digest", done["digest"]).stdout
    assert "no seal" in cli("audit", "verify", file, "--key", key, "--unsealed").stdout


def test_repeats_and_junk_on_the_topic_are_left_out_and_a_rival_record_is_kept(data, lines, tmp_path):
    async def publish(*values):
        async with open_space(Settings.load(copy)) as space:
            for value in values:
                space.bus.send(space.topics.history, 0, None, value)
            await space.bus.acknowledged()

    copy = shutil.copytree(data, tmp_path / "data")
    asyncio.run(publish(*lines[2:30], b"\xff junk"))
    again = export("--data", copy)
    assert (again[1:-1], decode(again[0])["skipped"]) == (list(lines[1:-1]), 1)
    asyncio.run(publish(lines[2].replace(b'"A17"', b'\n"B17"')))
    assert "added" in {problem.problem for problem in problems(export("--data", copy))}


def test_replay_shows_a_task_at_any_step_with_what_each_agent_was_given(lines, tmp_path):
    file = save(tmp_path / "f", lines)
    *steps, _ = cli_json("audit", "replay", file, "--task", "approved")
    assert [step["task"]["state"] for step in steps] == [r["state"] for r in records(lines, "approved").values()]
    given = {c["agent"]: c["data"] for step in steps for c in step["commands"] if "agent" in c}
    assert given == {"reader": {"order": "A17"}, "payer": {"card": CARD}}
    assert cli_json("audit", "replay", file, "--task", "approved", "--step", 2)[:-1] == [steps[2]]
    assert "commands to planner" in cli("audit", "replay", file, "--task", "approved").stdout


def test_history_names_who_asked_for_a_retry(data):
    assert "Accepted by tester" in cli("show", "failed-retry-1", "--history", "--data", data).stdout


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("audit verify FILE", "give the public key with --key"),
        ("audit verify FILE --key 12", "64 hex digits"),
        ("audit replay absent", "No such file"),
        ("audit replay EMPTY", "is empty"),
        ("audit replay LATER", "has format 99"),
        ("audit replay FILE --step 1", "add --task"),
        ("audit replay FILE --task nobody", "has no task 'nobody'"),
        ("audit replay FILE --task paid --step 99", "has no step 99"),
        ("audit export", "no history in"),
        ("audit export --data DATA --since soon", "--since takes"),
        ("audit export --data DATA --since 1h --until 2h", "must be later"),
        ("audit export --data DATA -o absent/f", "No such file"),
        ("audit rebuild", "no system is running"),
        ("usage --data DATA --by colour", "--by takes"),
    ],
)
def test_bad_input_is_refused_in_words(data, lines, tmp_path, monkeypatch, command, words):
    monkeypatch.chdir(tmp_path)
    later = [lines[0].replace(b'"export":1', b'"export":99')]
    for name, content in {"FILE": lines, "EMPTY": [], "LATER": later}.items():
        save(tmp_path / name, content)
    with pytest.raises(PlanbusError, match=words):
        cli(*(data if word == "DATA" else word for word in command.split()))
