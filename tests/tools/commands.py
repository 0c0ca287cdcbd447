"""`planbus tools` in the test's own process, which spares each call the start of an interpreter."""

import json

from typer.testing import CliRunner

from planbus_services.cli.tools import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def tools(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]
