"""The manual's links lead somewhere, and its examples fit the product."""

import ast
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from ruamel.yaml import YAML

from planbus.core.pack import Pack
from planbus_services.cli import app
from tests.support.commands import environment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page
def test_commands_and_their_options_exist(page):
    shell = "".join(blocks(page, "sh")).replace("\\\n", " ")
    lines = re.findall(r"(?:^|\) )planbus ([^\n|&#]*)", shell, re.MULTILINE)
    for line in lines + re.findall(r"`planbus ([^`]*)`", page.read_text("utf-8")):
        command, words = typer.main.get_command(app), shlex.split(line)
        while words and words[0] in getattr(command, "commands", ()):
            command = command.commands[words.pop(0)]
        assert command.name or words[0].startswith("-"), line
        options = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        if not hasattr(command, "commands"):
            assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", " ".join(words))) <= options | {"--help"}, line


@each_page
def test_python_parses_and_packs_fit_their_schema(page):
    for code in blocks(page, "python"):
        compile(code, page.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    for document in map(YAML(typ="safe").load, blocks(page, "yaml")):
        if isinstance(document, dict) and document.keys() & Pack.model_fields.keys():
            Pack.model_validate({"name": "example"} | document)


def test_the_first_pack_in_the_readme_runs(tmp_path):
    script = next(block for block in blocks(PAGES[0], "sh") if "planbus init" in block)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment(PATH=path), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("SUCCEEDED") >= 2
