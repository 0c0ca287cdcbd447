"""The `dispute` task type on a real model. `scripts/test-model` runs this file, which a plain `pytest` passes by.

A small model judges badly. That makes it a test of the protocol and of bad answers, and never of verdicts.
"""

import os
import shutil
import socket
import subprocess
from contextlib import suppress
from urllib.request import urlopen

import pytest
from ruamel.yaml import YAML

from tests.packs.disputes import AGENTS, MODEL_SAMPLES, PACK, PLAN, model_environment
from tests.support.commands import planbus_json, wait_for, write_lines

pytestmark = pytest.mark.timeout(900)

# One call at a time, so that no call's timeout is spent in the server's queue.
BOUNDS = {"max_tokens": 160, "concurrency": 1, "parameters": {"temperature": 0}}


@pytest.fixture(scope="module")
def model_url(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --jinja --ctx-size 8192 --parallel 1 --threads 1".split()
    command = ["llama-server", "--model", os.environ["MODEL_GGUF"], *options]
    log = tmp_path_factory.mktemp("llama") / "server.log"

    def is_ready():
        assert server.poll() is None, log.read_text()
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health", timeout=5):
            return True

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            wait_for(is_ready, 120)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def run(samples, model_url, folder, **dispute):
    """Runs a copy of the pack with bounded answers, and checks that each task has ended or has a ticket."""
    pack = shutil.copytree(PACK, folder / "disputes")
    document = YAML(typ="safe").load(pack / "pack.yaml")
    for model in document["models"].values():
        model.update(BOUNDS)
    document["tasks"]["dispute"].update(dispute)
    YAML(typ="safe").dump(document, pack / "pack.yaml")
    file = write_lines(folder / "tasks.jsonl", samples)
    tasks = planbus_json("run", pack, file, "--data", folder / "data", env=model_environment(model_url))

    assert [task["task_id"] for task in tasks] == [sample["task_id"] for sample in samples]
    for task in tasks:
        subtasks = ", ".join(f"{subtask['agent_type']} {subtask['state']}" for subtask in task["subtasks"]) or "none"
        print(f"\n{task['task_id']}: {task['state']}, {task['conclusion'] or task['reason']}")
        print(f"  subtasks: {subtasks}; tokens written: {task['usage']['output_tokens']}")
        assert task["state"] in ("SUCCEEDED", "FAILED", "TERMINATED") or task["tickets"]
        assert task["usage"]["output_tokens"] > 0, "the model never answered"
    return tasks


def test_every_task_ends_or_reaches_a_person(model_url, tmp_path):
    run(MODEL_SAMPLES, model_url, tmp_path, max_plans=1)


def test_so_does_one_whose_plan_is_given(model_url, tmp_path):
    """A model too small to plan would leave the sub-agents untried."""
    playbook = [subtask | {"timeout_seconds": 180, "max_retries": 0} for subtask in PLAN["subtasks"]]
    (task,) = run(MODEL_SAMPLES[:1], model_url, tmp_path, playbook=playbook, uses=["planner"])
    assert {subtask["agent_type"] for subtask in task["subtasks"] if subtask["attempts"]} >= set(AGENTS)
