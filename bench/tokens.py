"""Tokens, counted with a real tokenizer on the requests that planbus sends. The answers are scripted."""

import json
import os
import random
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from shutil import copytree
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import hf_hub_download
from ruamel.yaml import YAML
from tokenizers import Tokenizer

from bench.ours.deployed import PLANBUS
from bench.workloads import GOAL, Json, context
from planbus.testing import ModelServer, Request, ToolCall
from tests.packs import disputes

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
PRICES = {"strong": (2.5, 10.0), "small": (0.15, 0.6)}
"""For a million tokens in and out."""


@cache
def _tokenizer() -> Any:
    return Tokenizer.from_file(hf_hub_download(TOKENIZER, "tokenizer.json")).compile()


def tokens(value: Any) -> int:
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return len(_tokenizer().encode(text).ids)


def input_tokens(request: Request) -> int:
    parts = [m.get("content") or m.get("tool_calls") for m in request.messages]
    return sum(
        tokens(part) for part in [*parts, request.body.get("tools"), request.body.get("response_format")] if part
    )


def _requests(pack: Json, tasks: list[Json], script: Callable[[Request], Any]) -> list[Request]:
    with TemporaryDirectory(prefix="bench-") as name, ModelServer(script) as server:
        folder = copytree(disputes.PACK, Path(name) / "pack")
        (folder / "pack.yaml").write_text(json.dumps(pack))
        environment = os.environ | disputes.model_environment(server.url)
        command = [*PLANBUS, "run", str(folder), "-", "--json"]
        done = subprocess.run(command, input=json.dumps(tasks), env=environment, text=True, capture_output=True)
        if [json.loads(line)["state"] for line in done.stdout.splitlines()] != ["SUCCEEDED"] * len(tasks):
            raise RuntimeError(done.stdout + done.stderr)
        return server.requests


def _finding(name: str) -> Json:
    number = int(name[1:])
    words = context(number)["tracking"].split()
    evidence = [" ".join(words[start : start + 14]) for start in (0, 14, 28)]
    figures = {"amount": random.Random(number).randint(10, 9000), "days": number % 30}
    return {"conclusion": " ".join(words[42:50]), "confidence": 0.9, "evidence": evidence, "output": figures}


def planner_input(subtasks: int) -> tuple[int, int]:
    """The planner's input tokens, and what they would be if it read all results again after each subtask.

    The digest is the one that the summarizer builds by rule, so no scripted answer decides its size.
    """
    names = [f"s{number}" for number in range(subtasks)]
    plan = {"goal": GOAL, "subtasks": [{"subtask_id": name, "agent_type": "a", "objective": name} for name in names]}

    def script(request: Request) -> Json:
        return plan if request.wants == "ExecutionPlan" else _finding(request.input.get("objective", "s0"))

    models = {name: {"model": name} for name in PRICES}
    pack = {"name": "wide", "models": models, "agents": {"a": {"model": "small"}}, "tasks": {"job": {"goal": GOAL}}}
    requests = _requests(pack, [{"task_id": "t", "task_type": "job"}], script)
    planning, concluding = (request for request in requests if request.model == "strong")
    frame = input_tokens(concluding) - tokens(concluding.messages[1]["content"]) + tokens({"goal": GOAL})
    sizes = [tokens({name: _finding(name)}) for name in names]
    rereading = sum(frame + sum(sizes[: done + 1]) for done in range(subtasks))
    return input_tokens(planning) + input_tokens(concluding), input_tokens(planning) + rereading


def _disputes(*, whole_context: bool) -> list[Request]:
    pack = YAML(typ="safe").load(disputes.PACK / "pack.yaml")
    for agent in pack["agents"].values() if whole_context else ():
        agent["fields"] = sorted({field for sample in disputes.MODEL_SAMPLES for field in sample["context"]})
    return _requests(pack, disputes.MODEL_SAMPLES, disputes.script)


def sub_agent_input() -> tuple[float, float]:
    """The sub-agents' input tokens for a bundled dispute, and what they are when each gets the whole context."""
    narrow, whole = (
        sum(input_tokens(request) for request in _disputes(whole_context=everything) if disputes.agent_of(request))
        for everything in (False, True)
    )
    return narrow / len(disputes.MODEL_SAMPLES), whole / len(disputes.MODEL_SAMPLES)


def dispute_cost() -> tuple[float, float]:
    """The cost of a bundled dispute with the small model for sub-agents, and with the strong one everywhere."""
    mixed = strong = 0.0
    for request in _disputes(whole_context=False):
        answer = disputes.script(request)
        used = input_tokens(request), tokens(vars(answer) if isinstance(answer, ToolCall) else answer)
        cost = {model: (used[0] * price[0] + used[1] * price[1]) / 1e6 for model, price in PRICES.items()}
        mixed += cost["small" if disputes.agent_of(request) else "strong"]
        strong += cost["strong"]
    return mixed / len(disputes.MODEL_SAMPLES), strong / len(disputes.MODEL_SAMPLES)
