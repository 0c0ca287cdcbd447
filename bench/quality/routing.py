"""The bundled `complaints` pack, with a public set of labelled questions as its past tickets."""

import random
from collections.abc import Iterator
from pathlib import Path
from shutil import copytree
from statistics import fmean

from ruamel.yaml import YAML

from bench.quality.frame import ENGLISH, Figure, Lines, planbus, read_lines, write_lines, write_pack
from planbus_packs import find

RECLASSIFIED = 3000


def _run(pack: Path, tasks: Lines) -> Lines:
    return planbus("run", pack, write_lines(pack / "tasks.jsonl", tasks), "--data", pack / "data")


def _figures(folder: Path, pack: Path, embedder: dict[str, str] | None) -> tuple[float, float, float]:
    """The threshold is chosen from past tickets, and is in the pack before any case is read."""
    sections = YAML(typ="safe").load(copytree(find("complaints"), pack) / "pack.yaml")
    sections["knowledge"]["past_tickets"] = {"embedder": embedder}
    write_pack(pack, sections)
    planbus("kb", "add", pack, "past_tickets", folder / "train.jsonl", "--data", pack / "data")
    tickets = random.Random(0).sample(read_lines(folder / "train.jsonl"), RECLASSIFIED)
    (chosen,) = _run(pack, [{"task_id": "t", "task_type": "routing_threshold", "context": {"tickets": tickets}}])
    threshold = chosen["output"]["threshold"]
    for subtask in sections["tasks"]["quick_complaint"]["playbook"]:
        if subtask["subtask_id"] == "triage":
            subtask["when"] = f"results.classify.confidence < {threshold}"
    write_pack(pack, sections)

    cases = {case["id"]: case for case in read_lines(folder / "cases.jsonl")}
    contexts = {name: {"complaint": case["text"]} for name, case in cases.items()}
    ended = _run(pack, [{"task_id": n, "task_type": "quick_complaint", "context": c} for n, c in contexts.items()])
    alone = [task for task in ended if task["state"] != "WAITING_APPROVAL"]
    right = fmean(task.get("conclusion") == cases[task["task_id"]]["label"] for task in alone)
    return threshold, len(alone) / len(cases), right


def banking77(data: Path, scratch: Path) -> Iterator[Figure]:
    threshold, routed, right = _figures(data / "routing_en_banking77", scratch / "pack", ENGLISH)
    yield Figure("threshold, from past tickets", threshold)
    yield Figure("share routed with no person", routed, at_least=0.85)
    yield Figure("accuracy of those", right, at_least=0.97)


def by_keywords(data: Path, scratch: Path) -> Iterator[Figure]:
    figures = _figures(data / "routing_en_banking77", scratch / "pack", None)
    return map(Figure, ("threshold, from past tickets", "share routed with no person", "accuracy of those"), figures)


ROWS = {"routing_en_banking77": banking77, "routing_by_keywords": by_keywords}
