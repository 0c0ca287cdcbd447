"""The command line in the test's own process, which spares each call a second of imports. Refusals are raised."""

import json
from contextvars import copy_context

from typer.testing import CliRunner

from planbus_services.cli import app


def cli(*arguments, status=0, env=None):
    done = copy_context().run(CliRunner().invoke, app, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert status in (None, done.exit_code), done.output
    return done


def cli_json(*arguments, **options):
    return [json.loads(line) for line in cli(*arguments, "--json", **options).stdout_bytes.splitlines()]
