"""The command line inside the test's own process, which spares most of a second a command."""

import json
from contextvars import copy_context
from types import SimpleNamespace

from typer.testing import CliRunner

from planbus.errors import PlanbusError
from planbus_services.cli import app


def planbus(*arguments, status=0):
    done = copy_context().run(CliRunner().invoke, app, list(map(str, arguments)))
    if not isinstance(done.exception, PlanbusError | SystemExit | None):
        raise done.exception
    stderr = f"{done.stderr}{done.exception or ''}"
    assert done.exit_code == status, stderr
    return SimpleNamespace(stdout=done.stdout, stderr=stderr)


def planbus_json(*arguments):
    return [json.loads(line) for line in planbus(*arguments, "--json").stdout.splitlines()]
