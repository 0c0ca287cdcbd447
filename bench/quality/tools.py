"""Tool recall, and whether published definitions reach a model in a form that it takes."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import jsonschema_rs

from bench.quality.frame import ENGLISH, Figure, Lines, planbus, read_lines, recall, write_lines, write_pack
from planbus.testing import ModelServer

TOP = 5
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _imported(folder: Path, scratch: Path, sections: dict[str, Any]) -> Path:
    """A pack with one agent, which has every tool of the set."""
    pack = write_pack(scratch, {"models": {"m": {"model": "m"}}, "agents": {"a": {"prompt": "Help."}}, **sections})
    planbus("tools", "import", pack, folder / "tools.jsonl", "--agent", "a")
    return pack


def _tokens(texts: dict[str, str]) -> dict[str, int]:
    from transformers import AutoTokenizer  # rows with no model run without it

    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER)
    return {name: len(tokenizer.tokenize(text)) for name, text in texts.items()}


def _recall(folder: Path, scratch: Path, target: float) -> Iterator[Figure]:
    pack, queries = _imported(folder, scratch, {"tool_recall": {"embedder": ENGLISH}}), folder / "queries.jsonl"
    found = planbus("tools", "search", pack, "--queries", queries, "--top", TOP)
    yield Figure(f"recall@{TOP}", recall(found, read_lines(queries), TOP), at_least=target)
    sent = {t["name"]: json.dumps(t["definition"], separators=(",", ":")) for t in planbus("tools", "list", pack)}
    sizes = _tokens(sent)
    offered = fmean(sum(sizes[hit["id"]] for hit in one["hits"]) for one in found)
    yield Figure("thousand tokens of definitions, with no recall", sum(sizes.values()) / 1000)
    yield Figure("thousand tokens of definitions, with recall", offered / 1000)
    yield Figure("share of those tokens saved", 1 - offered / sum(sizes.values()))


def _sent_to_a_model(folder: Path, scratch: Path) -> Lines:
    with ModelServer({"m": {"conclusion": "done", "confidence": 1}}) as server:
        job = {"playbook": [{"subtask_id": "a", "agent_type": "a", "objective": "Help."}], "approval": "never"}
        models = {"m": {"model": "m", "base_url": server.url}}
        pack = _imported(folder, scratch, {"models": models, "tasks": {"job": job}})
        planbus("run", pack, write_lines(scratch / "task.jsonl", [{"task_id": "t", "task_type": "job"}]))
    return [tool["function"] for tool in server.requests[0].body["tools"]]


def _is_usable(function: dict[str, Any]) -> bool:
    schema = function["parameters"]
    is_valid = schema["type"] == "object" and jsonschema_rs.meta.is_valid(schema)
    return is_valid and bool(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", function["name"]))


def bfcl(data: Path, scratch: Path) -> Iterator[Figure]:
    folder = data / "tools_bfcl"
    names = {function["name"] for function in _sent_to_a_model(folder, scratch / "all") if _is_usable(function)}
    published = len(read_lines(folder / "tools.jsonl"))
    yield Figure("sent with legal, distinct names and valid schemas", len(names), at_least=published)
    yield from _recall(folder, scratch / "recall", 0.85)


def toole(data: Path, scratch: Path) -> Iterator[Figure]:
    return _recall(data / "tools_toole", scratch, 0.80)


ROWS = {"tools_bfcl": bfcl, "tools_toole": toole}
