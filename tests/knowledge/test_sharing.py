"""One base in several hands: running agents, and processes on an S3-compatible server."""

import asyncio

import boto3
import pytest
from moto.server import ThreadedMotoServer

from planbus.errors import PlanbusError
from planbus.knowledge.objects import open_objects
from tests.knowledge.support import file, found, kb, opened, pack_with, records
from tests.support.commands import planbus
from tests.support.engine import engine, until
from tests.support.packs import models, one_agent, task, write_pack


@pytest.fixture(scope="module")
def s3_server():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    server.stop()


@pytest.fixture
def s3(s3_server, monkeypatch):
    variables = {"ENDPOINT_URL": s3_server, "ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}
    for name, value in (variables | {"DEFAULT_REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    boto3.Session().client("s3").create_bucket(Bucket="bases")
    return "s3://bases/team"


async def test_two_processes_share_one_base_on_s3(tmp_path, server, s3):
    def elsewhere(*arguments):
        command, *rest = arguments
        pack = tmp_path / "pack"
        return asyncio.to_thread(planbus, "kb", command, pack, "help", *rest, env={"PLANBUS_KNOWLEDGE": s3})

    async with opened(tmp_path, server, s3, embedder={"model": "embed"}) as base:
        assert await found(base, "reimbursement") == []
        await elsewhere("add", file(tmp_path, "theirs.md", "refund").path)
        assert await until(lambda: found(base, "reimbursement")) == ["theirs.md"]
        await base.add([file(tmp_path, "ours.md", "parcel")])
        await base.remove(["theirs.md"])
        printed = (await elsewhere("search", "package reimbursement")).stdout
    assert ("ours.md" in printed, "theirs.md" in printed) == (True, False)
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_a_write_on_a_stale_version_is_refused(tmp_path, s3, place):
    objects = open_objects(s3 if place == "s3" else str(tmp_path), "versions")
    assert (objects.version("a"), objects.get("a")) == ("", None)
    assert (objects.put("a", b"1", ""), objects.put("a", b"x", "")) == (True, False)
    first = objects.version("a")
    assert (objects.put("a", b"2", first), objects.put("a", b"x", first)) == (True, False)
    assert objects.get("a") == b"2"
    objects.delete("a")
    assert objects.get("a") is None


async def test_a_bucket_that_does_not_exist_is_not_taken_for_an_empty_base(tmp_path, s3):
    async with opened(tmp_path, location="s3://misspelt") as base:
        with pytest.raises(PlanbusError, match="NoSuchBucket"):
            await found(base, "refund")


async def test_a_running_agent_sees_each_change_and_history_shows_its_search(tmp_path, server):
    sections = {"models": models(server, "embed"), "knowledge": {"help": {"embedder": {"model": "embed"}}}}
    agent = {"retrieve": [{"base": "help"}], "fields": ["message"]}
    pack = write_pack(tmp_path / "pack", one_agent(agent, **sections))

    async def after(task_id, command, *arguments):
        await asyncio.to_thread(kb, command, pack, "help", *arguments, "--data", pack / "data")
        outcome = await e.run(task(task_id, message="reimbursement"))
        return [passage["text"] for passage in outcome["output"]["passages"]]

    async with engine(pack) as e:
        assert await after("empty", "list") == []
        assert await after("added", "add", file(tmp_path, "a.md", "refund now").path) == ["refund now"]
        assert await after("changed", "add", file(tmp_path, "a.md", "refund later").path) == ["refund later"]
        assert await after("disabled", "disable", "a.md") == []
        assert await after("enabled", "enable", "a.md") == ["refund later"]
        assert await after("removed", "remove", "a.md") == []
        calls = {call["kind"]: call["name"] for call in e.calls("added")}
    assert calls == {"model": "embed", "lookup": "knowledge:help"}


def test_text_is_added_and_searched_with_no_extra(tmp_path):
    for module in ("boto3", "botocore", "pypdf", "docx", "python_calamine", "sentence_transformers"):
        file(tmp_path, f"absent/{module}.py", "raise ModuleNotFoundError")
    file(tmp_path, "pack/faq.csv", "question,answer\nRefund?,Yes.\n")
    place = (pack_with(tmp_path, documents=["faq.csv"]), "help", "--data", tmp_path / "data")
    files = [source.path for source in (*records(tmp_path, {"a": "refund"}), file(tmp_path, "b.pdf", "%PDF"))]
    bare = {"PYTHONPATH": tmp_path / "absent"}
    assert 'pip install ".[knowledge]"' in planbus("kb", "add", *place, *files, env=bare, status=1).stderr
    assert planbus("kb", "search", *place, "refund", "--json", env=bare).stdout.count('"score"') == 2
