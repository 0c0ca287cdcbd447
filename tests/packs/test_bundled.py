"""What every bundled pack promises."""

import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from planbus.errors import PlanbusError
from planbus.pack.loading import load_pack
from planbus_packs import bundled
from tests.packs.harness import samples
from tests.support.commands import planbus
from tests.support.inline import cli, cli_json

DOCS = Path(__file__).parents[2] / "docs"
EXTRAS = {"boto3", "sentence_transformers", "psycopg", "confluent_kafka", "python_calamine", "pypdf", "docx"}
each_pack = pytest.mark.parametrize("name", bundled())


def pack_of(name):
    return load_pack(bundled()[name], with_code=False).pack


def test_the_list_names_every_pack():
    listed = cli_json("demo", "--list")
    assert [row["name"] for row in listed] == list(bundled())
    assert all(row["description"] for row in listed)


def test_the_packs_can_share_a_space():
    task_types = [kind for name in bundled() for kind in pack_of(name).tasks]
    assert len(task_types) == len(set(task_types))


@pytest.mark.parametrize("arguments", [("demo", "nothing"), ("init", "unmade", "--from", "nothing")])
def test_an_unknown_name_gets_the_choices(arguments):
    with pytest.raises(PlanbusError, match=r"no bundled pack 'nothing'; choose from: .*code_review"):
        cli(*arguments)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "pack.yaml").write_text("mine")
    with pytest.raises(PlanbusError, match=r"would overwrite pack\.yaml"):
        cli("init", tmp_path, "--from", "code-review")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_demo_with_a_model_names_the_missing_variable(monkeypatch):
    monkeypatch.delenv("STRONG_MODEL", raising=False)
    with pytest.raises(PlanbusError, match="set STRONG_MODEL"):
        cli("demo", "code_review", "--with-model")


@each_pack
def test_a_pack_has_its_files_and_its_page(name):
    folder, pack = bundled()[name], pack_of(name)
    assert pack.name == name
    assert (folder / "backend.sql").is_file()
    for file in ("samples.jsonl", "model_samples.jsonl", "cases.jsonl", "model_cases.jsonl"):
        tasks = samples(name, file)
        assert len({task["task_id"] for task in tasks}) == len(tasks) > 1, file
        assert {task["task_type"] for task in tasks} <= set(pack.tasks), file
        assert all(task.get("expected") for task in tasks) == file.endswith("cases.jsonl"), file
    told = YAML(typ="safe").load(folder / "demo.yaml")["samples"]
    assert set(told) == {task["task_id"] for task in samples(name) + samples(name, "model_samples.jsonl")}
    assert (DOCS / "applications" / f"{name}.md").is_file()
    assert f"(applications/{name}.md)" in (DOCS / "applications.md").read_text("utf-8")


@each_pack
def test_a_demo_needs_no_extra_and_says_what_ran(name):
    done = planbus("demo", name, env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
    assert "planbus" in imported
    assert not imported & (EXTRAS | {"openai"})
    assert all(f"\n{task['task_id']}  " in done.stdout for task in samples(name))
    assert "→ FAILED" not in done.stdout
    told = YAML(typ="safe").load(bundled()[name] / "demo.yaml")["without_model"]
    assert "".join(f"No model was called, and the data is made up. {told}".split()) in "".join(done.stderr.split())


@each_pack
def test_a_copy_checks_clean_and_runs_its_samples(name, tmp_path):
    copy = tmp_path / "my copy"
    cli("init", copy, "--from", name)
    assert cli_json("check", copy) == [{"pack": name, "valid": True, "problems": [], "warnings": []}]
    tasks = cli_json("run", copy, copy / "samples.jsonl", "--data", tmp_path / "data")
    states = [task["state"] for task in tasks]
    assert len(tasks) == len(samples(name))
    assert set(states) <= {"SUCCEEDED", "WAITING_APPROVAL"}
    assert states.count("SUCCEEDED") * 2 >= len(states)
    assert not any(task["usage"]["input_tokens"] for task in tasks)


@each_pack
def test_a_pack_passes_its_regression_set(name):
    cli("eval", bundled()[name], bundled()[name] / "cases.jsonl", "--min-accuracy", 1)
